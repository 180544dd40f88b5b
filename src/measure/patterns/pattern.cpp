#include "measure/patterns/pattern.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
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

// Fits address = start + (lane % run) * stride + (lane / run) * pitch to the lanes that take part.
std::optional<Pattern> fit_runs(const Request& request, std::uint32_t run) {
  const auto first = static_cast<std::uint32_t>(std::countr_zero(request.lanes));
  const auto column = [&](std::uint32_t lane) { return std::int64_t{lane % run}; };
  const auto row = [&](std::uint32_t lane) { return std::int64_t{lane / run}; };
  const auto gap = [&](std::uint32_t from, std::uint32_t to) {
    return static_cast<std::int64_t>(request.addresses[to] - request.addresses[from]);
  };
  std::optional<std::int64_t> stride, pitch;
  std::uint32_t previous = first;
  exec::for_each_lane(request.lanes, [&](std::uint32_t lane) {
    if (!stride && lane != previous && row(lane) == row(previous)) stride = gap(previous, lane) / (lane - previous);
    previous = lane;
  });
  bool fits = stride.has_value();
  exec::for_each_lane(fits ? request.lanes : 0, [&](std::uint32_t lane) {
    const std::int64_t across_rows = gap(first, lane) - (column(lane) - column(first)) * *stride;
    if (!pitch && row(lane) != row(first)) pitch = across_rows / (row(lane) - row(first));
    fits &= across_rows == (row(lane) - row(first)) * pitch.value_or(0);
  });
  if (!fits) return std::nullopt;
  const auto offset =
      static_cast<std::uint32_t>((request.first_address() - column(first) * *stride) % exec::kSectorBytes);
  return Pattern{Shape::kRows, static_cast<std::uint64_t>(std::abs(*stride)),
                 static_cast<std::uint64_t>(std::abs(pitch.value_or(0))), run, offset};
}

std::optional<Pattern> as_rows(const Request& request) {
  constexpr int kLanesToTrust = 6;
  for (std::uint32_t run = exec::kWarpSize - 1; run >= 2 && std::popcount(request.lanes) >= kLanesToTrust; --run)
    if (const std::optional<Pattern> rows = fit_runs(request, run)) return rows;
  return std::nullopt;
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
  const std::uint64_t first_gap = distinct[1] - distinct[0];
  if (distinct.size() > 2 && std::ranges::adjacent_find(distinct, [&](std::uint64_t a, std::uint64_t b) {
                               return b - a != first_gap;
                             }) == distinct.end())
    return {Shape::kStrided, first_gap, 0, 0, offset};
  // Lanes that take no part leave holes, which are no fault of the layout.
  if (const std::optional<Pattern> line = fit_runs(request, exec::kWarpSize)) {
    const Shape side_by_side = line->offset == 0 ? Shape::kContiguous : Shape::kOffset;
    return {line->stride == request.bytes ? side_by_side : Shape::kStrided, line->stride, 0, 0, line->offset};
  }
  if (const std::optional<Pattern> rows = as_rows(request)) return *rows;
  if (const auto gap = usual_gap(distinct); gap && *gap > request.bytes) return {Shape::kStrided, *gap, 0, 0, offset};
  return {Shape::kScattered, 0, 0, 0, offset};
}

const Request& telling_request(const SampledRequests& sampled) {
  const auto cost = [](const Request* request) {
    return std::pair(request->transactions, std::popcount(request->lanes));
  };
  std::vector<const Request*> costly;
  for (const Request& request : sampled.requests) costly.push_back(&request);
  std::ranges::stable_sort(costly, std::greater{}, cost);
  const std::uint32_t most = costly.front()->transactions;
  std::erase_if(costly, [&](const Request* request) { return 3 * request->transactions < 2 * most; });

  // Clamping at an edge makes a few regular requests look scattered.
  const auto is_regular = [](const Request* request) { return pattern_of(*request).shape != Shape::kScattered; };
  const auto regular = std::ranges::find_if(costly, is_regular);
  if (regular == costly.begin()) return **regular;
  return 3 * std::ranges::count_if(costly, is_regular) >= std::ssize(costly) ? **regular : *costly.front();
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
