#include "measure/timing/fetch.hpp"

namespace lanewise::measure {
namespace {

constexpr std::uint32_t kInstructionLineBytes = 128;
constexpr std::uint32_t kNearConstantBytes = 64, kFarConstantBytes = 256, kFarConstantLines = 256;

double miss_latency(const gpu::Performance& card, bool cold) {
  return cold ? card.dram.latency + card.l2.far_latency / 2 : card.l2.latency;
}

}  // namespace

InstructionFetch::InstructionFetch(const gpu::Performance& card, std::size_t instructions, bool cold)
    : card_(card),
      cold_(cold),
      capacity_(static_cast<std::uint64_t>(card.sm.instruction_cache_bytes) / kInstructionLineBytes),
      lines_(instructions / kPerLine + 1) {}

void InstructionFetch::demand(std::uint32_t index, double now) {
  const bool is_refill = lines_[index].demanded;
  const double interval = kPerLine * (is_refill || !cold_ ? card_.sm.fetch_cycles : card_.sm.cold_fetch_cycles);
  const double latency = is_refill ? interval : miss_latency(card_, cold_);
  // The launch has already asked for the start of the kernel.
  const bool is_first = fills_ == 0;
  const std::size_t ahead = is_first ? capacity_ / 2 : static_cast<std::size_t>(latency / std::max(interval, 1.0));
  double arrival = (is_first ? now : now + latency) - interval;
  for (std::size_t next = index; next < std::min(index + 1 + ahead, lines_.size()); ++next) {
    Line& line = lines_[next];
    arrival += interval;
    if (line.fill == 0 || fills_ - line.fill > capacity_) line = {arrival, ++fills_, line.demanded};
    line.arrival = std::min(line.arrival, arrival);
  }
  lines_[index].demanded = true;
}

double ConstantFetch::arrival(std::uint32_t address, double now) {
  const std::uint32_t number = address / kNearConstantBytes, far_number = address / kFarConstantBytes;
  Line& near = near_[(number ^ address >> 13) % near_.size()];
  if (near.number == number) return near.arrival;
  far_.resize(kFarConstantLines);
  Line& far = far_[(far_number ^ address >> 11) % kFarConstantLines];
  if (far.number != far_number) far = {far_number, now + miss_latency(card_, cold_)};
  near = {number, std::max(far.arrival, now + card_.sm.constant_miss_latency)};
  return near.arrival;
}

}  // namespace lanewise::measure
