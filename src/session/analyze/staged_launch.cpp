#include "session/analyze/staged_launch.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "base/wording.hpp"

namespace lanewise::session {
namespace {

using Kind = Argument::Kind;

// Made-up buffers have room to spare on both sides, since their sizes are estimates. Untouched pages cost nothing.
constexpr std::uint64_t kRoomBefore = 2 << 20;
constexpr std::uint64_t kRoomAfter = 1ULL << 30, kRoomAfterIn32Bits = 32 << 20;
constexpr std::uint64_t kLargestFill = 4ULL << 30, kLargestGuessedFill = 64 << 20;
constexpr std::uint64_t kAddressSpace = 1ULL << 40;

// Whether the estimated buffers would fit on the card is not the question.
gpu::Gpu with_room(gpu::Gpu card) {
  card.memory_bytes = kAddressSpace;
  return card;
}

std::uint64_t split_mix(std::uint64_t& state) {
  std::uint64_t bits = state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

// Reals lie between 0 and 1, and integers are good indices into the other buffers.
void fill(std::span<std::byte> bytes, const Argument& argument, std::uint64_t indices) {
  const load::Scalar scalar = argument.parameter->scalar.value_or(load::Scalar{load::Scalar::Kind::kFloat});
  const auto range = static_cast<double>(scalar.is_real() ? 1 : scalar.kind == load::Scalar::Kind::kBool ? 2 : indices);
  std::uint64_t state = std::uint64_t{argument.parameter->offset} << 40;
  for (std::size_t at = 0; at + scalar.bytes <= bytes.size(); at += scalar.bytes) {
    const double share = (static_cast<double>(split_mix(state) >> 12) + 0.5) * 0x1p-52;
    scalar.store(argument.kind == Kind::kRandom ? share * range : argument.number, &bytes[at]);
  }
}

// The fewest elements that any buffer holds.
std::uint64_t common_length(const LaunchPlan& plan) {
  std::uint64_t length = plan.grid.volume() * plan.block.volume();
  for (const Argument& argument : plan.arguments)
    if (argument.buffer_bytes > 0 && argument.parameter->scalar)
      length = std::min(length, argument.buffer_bytes / argument.parameter->scalar->bytes);
  return std::clamp<std::uint64_t>(length, 1, 0x7fffffff);
}

}  // namespace

StagedLaunch::StagedLaunch(const Subject& subject, const LaunchPlan& plan, const Options& options, bool sampled)
    : device(with_room(*subject.gpu), options),
      request{.grid = plan.grid,
              .block = plan.block,
              .cluster = plan.cluster,
              .dynamic_shared_bytes = plan.dynamic_shared_bytes,
              .dynamic_shared_limit = plan.dynamic_shared_bytes,
              .cooperative = plan.cooperative,
              .sampled = sampled && !plan.cooperative},
      subject_(subject),
      module_(device.link(subject.module)),
      parameters_(subject.kernel->parameter_bytes) {
  for (const Argument& argument : plan.arguments) {
    std::uint64_t bits = argument.bits;
    if (argument.kind != Kind::kBits) {
      buffers.push_back({argument.parameter, argument.kind == Kind::kFile
                                                 ? stage_file(argument)
                                                 : stage_made_up(argument, common_length(plan))});
      bits = reinterpret_cast<std::uint64_t>(buffers.back().bytes.data());
    }
    // A listing's parameters end with the last word that it reads.
    const std::size_t offset = std::min<std::size_t>(argument.parameter->offset, parameters_.size());
    const std::size_t bytes = std::min<std::size_t>(argument.parameter->bytes, parameters_.size() - offset);
    std::copy_n(reinterpret_cast<const std::byte*>(&bits), bytes, parameters_.data() + offset);
  }
  request.parameters = parameters_;
}

StagedLaunch::~StagedLaunch() {
  for (const std::span<std::byte> mapping : low_mappings_) munmap(mapping.data(), mapping.size());
}

std::byte* StagedLaunch::allocate(const Parameter& parameter, std::uint64_t bytes) {
  if (parameter.bytes == 8) {
    void* start = device.memory().allocate(bytes, exec::MemoryKind::kDevice);
    if (start == nullptr)
      throw unsupported("there is no room for the {} of {}", bytes_text(static_cast<double>(bytes)), parameter.name);
    return static_cast<std::byte*>(start);
  }
  // Code with 32-bit pointers needs its memory in the first 4 GB.
  constexpr std::uint64_t kLowStart = 1 << 30, kStep = 2 << 20;
  const std::uint64_t last_end =
      low_mappings_.empty() ? kLowStart : reinterpret_cast<std::uint64_t>(&low_mappings_.back().back());
  auto* wanted = reinterpret_cast<std::byte*>((last_end / kStep + 2) * kStep);
  void* start = mmap(wanted, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start != MAP_FAILED) low_mappings_.emplace_back(static_cast<std::byte*>(start), bytes);
  if (start != wanted || (reinterpret_cast<std::uint64_t>(wanted) + bytes) >> 32 != 0)
    throw unsupported("there is no room for {} among 32-bit addresses", parameter.name);
  device.memory().borrow(start, bytes);
  return wanted;
}

std::span<std::byte> StagedLaunch::stage_file(const Argument& argument) {
  const FileContents file(argument.path);
  const std::span<const std::byte> array = read_array(argument, file);
  std::byte* start = allocate(*argument.parameter, std::max<std::size_t>(array.size(), 1));
  std::copy(array.begin(), array.end(), start);
  return {start, array.size()};
}

std::span<std::byte> StagedLaunch::stage_made_up(const Argument& argument, std::uint64_t indices) {
  const Parameter& parameter = *argument.parameter;
  const std::uint64_t total =
      kRoomBefore + argument.buffer_bytes + (parameter.bytes == 8 ? kRoomAfter : kRoomAfterIn32Bits);
  std::byte* start = allocate(parameter, total);
  // A sample touches a little of each huge page, and clearing them would take longer than the launch.
  if (request.sampled && argument.kind == Kind::kZeros) madvise(start, total, MADV_NOHUGEPAGE);
  const std::span<std::byte> bytes(start + kRoomBefore, argument.buffer_bytes);
  if (argument.kind == Kind::kZeros) return bytes;
  if (argument.kind == Kind::kPointers) {
    std::byte* const shared_target = allocate(parameter, kRoomAfter);
    std::fill_n(reinterpret_cast<std::byte**>(bytes.data()), std::min(bytes.size(), kLargestGuessedFill) / 8,
                shared_target);
    return bytes;
  }
  if (!argument.guessed && bytes.size() > kLargestFill)
    throw bad_input("--arg {}: that would take {} of data, and the most that is made up is {}", parameter.name,
                    bytes_text(static_cast<double>(bytes.size())), bytes_text(kLargestFill));
  fill(bytes.first(std::min(bytes.size(), argument.guessed ? kLargestGuessedFill : kLargestFill)), argument, indices);
  return bytes;
}

}  // namespace lanewise::session
