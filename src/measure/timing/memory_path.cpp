#include "measure/timing/memory_path.hpp"

#include <algorithm>
#include <cmath>

namespace lanewise::measure {
namespace {

// Lines further apart than this share no DRAM page.
constexpr std::int64_t kLinesPerPage = 8;

constexpr double kOneIn32Bits = 0x1p-32;

// Takes `sectors` from what is owed, if any is.
bool settles(double& owed, double sectors) {
  if (owed <= 0) return false;
  owed -= sectors;
  return true;
}

}  // namespace

MemoryPath::MemoryPath(const gpu::Gpu& gpu, const Workload& work, std::uint64_t l1_bytes)
    : card_(*gpu.performance),
      work_(work),
      l1_(l1_bytes / kBytesPerLine),
      dram_(gpu, work.sms_alike),
      owed_(work.steps.size()) {
  totals_.l1_miss_shares.resize(work.steps.size());
}

// The same request, packed into as few sectors as would hold it, in lines that nothing else uses.
std::span<const TracedLine> MemoryPath::made_ideal(std::span<const TracedLine> lines, const Demand& demand) {
  double sectors = 0;
  for (const TracedLine& line : lines) sectors += sectors_in(line.sectors);
  ideal_lines_.clear();
  for (long left = std::max(std::lround(sectors * demand.ideal_share), 1L); left > 0; left -= kSectorsPerLine)
    ideal_lines_.push_back({std::uint64_t{1} << 57 | ++draws_, (1U << std::min<long>(left, kSectorsPerLine)) - 1});
  return ideal_lines_;
}

MemoryPath::Reply MemoryPath::request(const Event& event, std::span<const TracedLine> lines, std::uint64_t base,
                                      double now) {
  const Demand& demand = work_.demands[event.instruction];
  if (demand.ideal_share < 1) lines = made_ideal(lines, demand);
  std::uint32_t sectors = 0;
  for (const TracedLine& line : lines) sectors += sectors_in(line.sectors);
  const auto span = static_cast<std::int64_t>(lines.back().number) - static_cast<std::int64_t>(lines.front().number);
  const bool scattered = std::abs(span) >= kLinesPerPage * static_cast<std::int64_t>(lines.size() - 1);
  totals_.sectors += sectors;

  const L2Outcome& rates = demand.per_sector;
  Owed& owed = owed_[event.instruction];
  owed.asked += sectors;
  owed.missed += sectors * rates.missed;
  owed.pending += sectors * rates.pending;
  owed.far += sectors * rates.far;

  // Lines that this request pushes out of L2, and the sectors that must be read to complete them.
  const double written_back = rates.dram_writes + (rates.missed == 0 ? rates.dram_reads : 0);
  const double evicted_lines = rates.dram_lines * written_back / std::max(rates.dram_reads + rates.dram_writes, 1e-9);

  double done = now;
  for (const TracedLine& traced : lines) {
    const Line line{traced.number + base, sectors_in(traced.sectors), event.instruction, scattered};
    if (written_back > 0) {
      const double work = line.sectors * dram_.work_of(written_back, evicted_lines, scattered && lines.size() > 1);
      dram_room_ = std::max(dram_room_, dram_.write(now, work));
    }
    const bool is_whole = line.sectors == kSectorsPerLine && event.bytes >= sectors * kBytesPerSector * 3 / 4;
    if (event.kind == Event::kLoad) {
      done = std::max(done, load(event, line, traced.sectors, now));
    } else if (event.kind != Event::kStore || !joins_waiting_store(line.number, traced.sectors, now)) {
      done = std::max(done, write_l2(event, line, is_whole, now));
    }
    if (event.kind == Event::kStore && !work_.steps[event.instruction].skips_l1) {
      L1Cache::Line& held = l1_.use(line.number);
      totals_.l1_hits += sectors_in(held.sectors & traced.sectors);
      if (event.bytes >= sectors * kBytesPerSector) held.sectors |= traced.sectors;
    }
  }
  if (event.kind == Event::kLoad) return {done, read_port_.free - card_.l2.latency};
  return {done, std::max({write_port_.free, l2_writes_.free, atomics_.free, dram_room_}) - card_.l2.latency};
}

double MemoryPath::load(const Event& event, const Line& line, unsigned mask, double now) {
  const Demand& demand = work_.demands[event.instruction];
  if (demand.ideal_share < 1 && spread(++draws_) * kOneIn32Bits >= demand.l1_miss_share) return now;
  if (work_.steps[event.instruction].skips_l1 || demand.ideal_share < 1) return read_l2(line, now);
  L1Cache::Line& held = l1_.use(line.number);
  const unsigned absent = mask & ~held.sectors;
  totals_.l1_hits += line.sectors - sectors_in(absent);
  const double fetched =
      absent == 0 ? 0 : read_l2({line.number, sectors_in(absent), line.instruction, line.scattered}, now);
  held.sectors |= absent;
  double done = now;
  for (unsigned sector = 0; sector < kSectorsPerLine; ++sector) {
    if ((absent >> sector & 1) != 0) held.arrivals[sector] = fetched;
    if ((mask >> sector & 1) != 0) done = std::max(done, held.arrivals[sector]);
  }
  return done;
}

// Notes the store where it cannot.
bool MemoryPath::joins_waiting_store(std::uint64_t line, unsigned sectors, double now) {
  for (const WaitingStore& waiting : waiting_stores_)
    if (waiting.line == line && waiting.leaves > now && (sectors & ~waiting.sectors) == 0) return true;
  waiting_stores_[stores_++ % waiting_stores_.size()] = {line, sectors, std::max(write_port_.free, l2_writes_.free)};
  return false;
}

double MemoryPath::read_l2(const Line& line, double now) {
  const auto& l2 = card_.l2;
  totals_.l1_miss_shares[line.instruction] += line.sectors;

  now = read_port_.serve(now, std::max(1 / l2.sm_requests, line.sectors / l2.sm_read_sectors));
  const L2Outcome& rates = work_.demands[line.instruction].per_sector;
  double& owed_merges = owed_[line.instruction].merged;
  if (rates.merged > 0) owed_merges += line.sectors * rates.merged / rates.loaded;
  const bool merged = settles(owed_merges, line.sectors);
  totals_.l2_read_sectors += merged ? 0 : line.sectors;
  now = l2_reads_.serve(now, merged ? 0 : work_.sms_alike * std::max(1 / l2.requests, line.sectors / l2.read_sectors));
  return find_in_l2(line, now) - card_.sm.l1_latency;
}

double MemoryPath::write_l2(const Event& event, const Line& line, bool is_whole, double now) {
  const auto& l2 = card_.l2;
  const bool is_store = event.kind == Event::kStore;
  const double passes = is_store ? 1 : work_.demands[event.instruction].atomic_passes;
  // A packet for each sector and one for the header, which a whole line's store and a lone atomic do without.
  const bool has_header =
      is_store ? !is_whole : event.bytes > 2 * sizeof(double) * event.lines * passes || line.sectors > 1;
  const double packets = passes * (line.sectors + (has_header ? 1 : 0));
  totals_.l2_write_sectors += passes * line.sectors;
  const double packet_rate = event.is_local          ? l2.local_write_packets
                             : is_store && !is_whole ? l2.partial_write_packets
                                                     : l2.write_packets;
  now = write_port_.serve(now, packets / l2.sm_write_packets);
  now = l2_writes_.serve(now, work_.sms_alike * packets / packet_rate);
  if (is_store) return now + l2.latency - card_.sm.l1_latency;

  const double rate = event.kind == Event::kAtomic ? l2.fetching_atomic_sectors : l2.atomic_sectors;
  const double cycles = work_.sms_alike * passes * line.sectors * std::hypot(1 / rate, work_.hot_atomic_share);
  now = atomics_.serve(now, cycles) + cycles;
  const double found = find_in_l2(line, now);
  return (event.kind == Event::kAtomic ? found + l2.far_latency / 2 : now + l2.latency) - card_.sm.l1_latency;
}

// The L2 model has said how often each instruction meets each outcome. They are dealt out evenly.
double MemoryPath::find_in_l2(const Line& line, double now) {
  const auto& dram = card_.dram;
  const L2Outcome& rates = work_.demands[line.instruction].per_sector;
  Owed& owed = owed_[line.instruction];
  const bool missed = settles(owed.missed, line.sectors);
  // What passes between the partitions shares a link with stores. Half of all that DRAM gives does.
  const auto cross = [&](double sectors) {
    return card_.l2.partitions > 1 ? l2_writes_.serve(now, work_.sms_alike * 2 * sectors / card_.l2.write_packets)
                                   : now;
  };
  if (work_.demands[line.instruction].is_unsampled)
    owed.pending += line.sectors * std::min(line.sectors * kBytesPerSector / dram.fetch_bytes, 1.0);
  if (!missed && !settles(owed.pending, line.sectors))
    return card_.l2.latency + (settles(owed.far, line.sectors) ? cross(line.sectors) + card_.l2.far_latency : now);
  const double crossed = missed ? cross(line.sectors / 2.0) : now;

  // Reads of one page at about one time share their luck.
  const std::uint32_t draw =
      scrambled(line.number / kLinesPerPage + (static_cast<std::uint64_t>(now / dram.latency) << 40));
  const bool is_far = card_.l2.partitions > 1 && scrambled(line.number / kLinesPerPartition) % 2 != 0;
  double latency = dram.latency + (is_far ? card_.l2.far_latency : 0);
  if (const double chance = draw * kOneIn32Bits; missed && chance < dram.refresh_share)
    latency += dram.refresh_latency * chance / dram.refresh_share;
  const double read_lines = rates.dram_lines * rates.dram_reads / std::max(rates.dram_reads + rates.dram_writes, 1e-9);
  const double work =
      missed ? line.sectors / rates.missed * dram_.work_of(rates.dram_reads, read_lines, line.scattered) : 0;
  if (first_access_done_ < 0) first_access_done_ = work_.starts_cold ? now + dram.first_access_latency : 0;
  now = std::max(now, first_access_done_);
  return std::max(crossed, now + dram_.read(now, work, scrambled(draw) * kOneIn32Bits)) + latency;
}

PathTotals MemoryPath::totals() {
  for (std::size_t index = 0; index < owed_.size(); ++index)
    totals_.l1_miss_shares[index] /= std::max(owed_[index].asked, 1.0);
  totals_.port_cycles = std::max(read_port_.busy, write_port_.busy);
  totals_.l2_cycles = std::max(l2_reads_.busy, l2_writes_.busy);
  totals_.atomic_cycles = atomics_.busy;
  return std::move(totals_);
}

}  // namespace lanewise::measure
