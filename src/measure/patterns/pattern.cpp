#include "measure/patterns/pattern.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <vector>

namespace lanewise::measure {
namespace {

std::vector<std::uint64_t> addresses_in_lane_order(const Request& request) {
  std::vector<std::uint64_t> addresses;
  addresses.reserve(exec::kWarpSize);
  exec::for_each_lane(request.lanes, [&](std::uint32_t lane) { addresses.push_back(request.addresses[lane]); });
  return addresses;
}

// How many of the first addresses are evenly spaced.
std::size_t even_prefix(const std::vector<std::uint64_t>& addresses) {
  std::size_t count = 2;
  while (count < addresses.size() && addresses[count] - addresses[count - 1] == addresses[1] - addresses[0]) ++count;
  return count;
}

std::uint64_t gap_between(std::uint64_t a, std::uint64_t b) { return a < b ? b - a : a - b; }

std::optional<Pattern> as_rows(const std::vector<std::uint64_t>& addresses, std::uint32_t offset) {
  const std::size_t run = even_prefix(addresses);
  if (run >= addresses.size() || addresses.size() < 4) return std::nullopt;
  for (std::size_t index = run; index < addresses.size(); ++index)
    if (addresses[index] - addresses[index - run] != addresses[run] - addresses[0]) return std::nullopt;
  return Pattern{Shape::kRows, gap_between(addresses[0], addresses[1]), gap_between(addresses[0], addresses[run]),
                 static_cast<std::uint32_t>(run), offset};
}

// The gap that most neighbours have, as in a strided index that wraps around or is clamped.
std::optional<std::uint64_t> usual_gap(const std::vector<std::uint64_t>& sorted) {
  std::vector<std::uint64_t> gaps;
  for (std::size_t index = 1; index < sorted.size(); ++index) gaps.push_back(sorted[index] - sorted[index - 1]);
  std::ranges::sort(gaps);
  const std::uint64_t median = gaps[gaps.size() / 2];
  const auto agreeing = static_cast<std::size_t>(std::ranges::count(gaps, median));
  return 8 * agreeing >= 7 * gaps.size() ? std::optional(median) : std::nullopt;
}

}  // namespace

Pattern pattern_of(const Request& request) {
  const std::vector<std::uint64_t> addresses = addresses_in_lane_order(request);
  std::vector<std::uint64_t> distinct = addresses;
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  const auto offset = static_cast<std::uint32_t>(distinct.front() % exec::kSectorBytes);

  if (distinct.size() == 1) return {Shape::kUniform, 0, 0, 0, offset};
  if (distinct.back() - distinct.front() == (distinct.size() - 1) * request.bytes)
    return {offset == 0 ? Shape::kContiguous : Shape::kOffset, request.bytes, 0, 0, offset};
  const bool one_run = even_prefix(distinct) == distinct.size();
  if (const std::optional<Pattern> rows = one_run ? std::nullopt : as_rows(addresses, offset)) return *rows;
  if (const auto gap = usual_gap(distinct); gap && *gap > request.bytes) return {Shape::kStrided, *gap, 0, 0, offset};
  return {Shape::kScattered, 0, 0, 0, offset};
}

std::string describe(const Pattern& pattern) {
  switch (pattern.shape) {
    case Shape::kUniform: return "one address for all lanes";
    case Shape::kContiguous: return "lanes side by side";
    case Shape::kOffset:
      return fmt::format("lanes side by side, at an offset of {} bytes into a sector", pattern.offset);
    case Shape::kStrided: return fmt::format("a stride of {} bytes between lanes", pattern.stride);
    case Shape::kRows:
      return fmt::format("runs of {} lanes with a stride of {} bytes, {} bytes apart", pattern.row_lanes,
                         pattern.stride, pattern.row_pitch);
    case Shape::kScattered: break;
  }
  return "scattered addresses";
}

std::uint32_t most_lanes_at_one_address(const Request& request) {
  const std::vector<std::uint64_t> addresses = addresses_in_lane_order(request);
  std::ptrdiff_t most = 0;
  for (const std::uint64_t address : addresses) most = std::max(most, std::ranges::count(addresses, address));
  return static_cast<std::uint32_t>(most);
}

}  // namespace lanewise::measure
