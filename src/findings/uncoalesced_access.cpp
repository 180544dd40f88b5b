#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "base/wording.hpp"
#include "findings/neighbours.hpp"
#include "findings/rules.hpp"
#include "measure/patterns/pattern.hpp"

namespace lanewise::findings {
namespace {

using exec::kSectorBytes;
using measure::Pattern;
using measure::Request;
using measure::Shape;

constexpr std::uint64_t kLargestStruct = 128;  // a longer stride is more likely a row of a matrix
constexpr std::uint64_t kStencilReach = 128;

struct Advice {
  std::string cause;
  std::string fix;
  double needed_speedup = 0;
};

// Lanes are side by side, and only their start is at fault.
bool is_only_shifted(const Pattern& pattern, const Request& request) {
  const bool whole_sector_rows = pattern.shape == Shape::kRows && pattern.stride == request.bytes &&
                                 pattern.row_lanes * request.bytes >= kSectorBytes;
  return pattern.shape == Shape::kOffset || pattern.shape == Shape::kContiguous || whole_sector_rows;
}

// A stencil or a sliding window reads the same data at several shifts, and no layout can align them all.
bool is_stencil(const measure::SampledRequests& sampled, const Neighbourhood& neighbourhood) {
  const Request& costliest = telling_request(sampled);
  if (costliest.kind != exec::AccessKind::kLoad || !is_only_shifted(pattern_of(costliest), costliest)) return false;
  return std::ranges::any_of(sampled.requests, [&](const Request& request) {
    return std::ranges::any_of(neighbourhood.around(request, kStencilReach),
                               [](const Neighbour& other) { return other.distance % kSectorBytes != 0; });
  });
}

// The layout is right, and the waste comes of lanes that take no part.
bool has_only_holes(const measure::SampledRequests& sampled) {
  return std::ranges::all_of(sampled.requests,
                             [](const Request& request) {
                               constexpr int kLanesToTrust = 4;
                               return std::popcount(request.lanes) < kLanesToTrust ||
                                      pattern_of(request).shape == Shape::kContiguous;
                             }) &&
         pattern_of(telling_request(sampled)).shape == Shape::kContiguous;
}

// How many bytes of each `stride` the warp's accesses use between them.
std::uint64_t bytes_used(const Request& request, std::uint64_t stride, const Neighbourhood& neighbourhood) {
  std::set<std::uint64_t> used;
  for (const Neighbour& other : neighbourhood.around(request, stride))
    for (std::uint32_t byte = 0; other.parallel && byte < other.request->bytes; ++byte)
      used.insert((other.distance + stride + byte) % stride);
  return used.size();
}

Advice for_stride(const Observation& seen, const Request& request, std::uint64_t stride,
                  const Neighbourhood& neighbourhood) {
  const std::string cause = fmt::format("a stride of {} bytes between lanes", stride);
  if (stride > kLargestStruct)
    return {cause,
            "Let threadIdx.x run along the index that is contiguous in memory: swap the indices, transpose the "
            "data, or pass a tile through shared memory."};
  const std::uint64_t used = bytes_used(request, stride, neighbourhood);
  if (used == request.bytes)
    return {fmt::format("{}, of which each uses {}", cause, used),
            "Pack the values that are used side by side. If they are one field of an array of structs, give that field "
            "an array of its own."};
  const std::string structs =
      fmt::format("an array of {}-byte structs, taken {} at a time", stride, counted(request.bytes, "byte"));
  if (used < stride || stride % 16 != 0) return {structs, "Keep each field in an array of its own."};
  const bool doubles = !seen.select([&](std::uint32_t index) {
                              const std::string& name = seen.instruction(index).mnemonic;
                              return name == "DADD" || name == "DMUL" || name == "DFMA";
                            })
                            .empty();
  return {structs + "; together the accesses use every byte",
          fmt::format("Index the array as {}, one to a thread, or keep each field in a separate array.",
                      doubles ? "double2" : "float4")};
}

Advice advise(const Observation& seen, const measure::SampledRequests* sampled, const Neighbourhood& neighbourhood) {
  if (!sampled) return {"gaps between lanes", "Give neighbouring threads neighbouring addresses."};
  const Request& request = telling_request(*sampled);
  const Pattern pattern = pattern_of(request);
  if (is_only_shifted(pattern, request))
    return {fmt::format("lanes side by side, but at an offset from the start of a {}-byte sector", kSectorBytes),
            "Start each warp's data at a multiple of 32 bytes: shift the array or the index, or pad the rows as "
            "cudaMallocPitch does.",
            // Nearly every 2D block on a matrix of arbitrary width has this.
            pattern.shape == Shape::kRows ? kNoticeableSpeedup : 0};
  if (pattern.shape == Shape::kStrided || (pattern.shape == Shape::kRows && pattern.stride > request.bytes))
    return for_stride(seen, request, pattern.stride, neighbourhood);
  if (pattern.shape == Shape::kRows)
    return {describe(pattern),
            "Let each run of neighbouring lanes cover 32 bytes or more: widen the block in x, or "
            "pass a tile through shared memory."};
  return {describe(pattern),
          "Sort or group the indices so that a warp's lanes fall close together, give a whole warp "
          "to each row or record, or keep a small table in shared memory."};
}

}  // namespace

Flaws uncoalesced_access(const Observation& seen) {
  constexpr exec::Space kSpace = exec::Space::kGlobal;
  Instructions wasteful = wasteful_global_accesses(seen);
  if (wasteful.empty()) return {};
  const Neighbourhood neighbourhood(seen);
  std::erase_if(wasteful, [&](std::uint32_t index) {
    const measure::SampledRequests* sampled = seen.sampled(index, kSpace);
    // Scattering is what a histogram's atomics are for.
    if (is_atomic(seen.counts(index).in(kSpace).kind))
      return !sampled || pattern_of(telling_request(*sampled)).shape == Shape::kScattered;
    return sampled && (has_only_holes(*sampled) || is_stencil(*sampled, neighbourhood));
  });

  Flaws flaws;
  for (Instructions& line : seen.by_line(wasteful)) {
    seen.lead_with_most_wasteful(line, kSpace);
    const exec::Traffic traffic = seen.traffic(line, kSpace);
    const double requests = traffic.requests;
    Advice advice = advise(seen, seen.sampled(line.front(), kSpace), neighbourhood);
    flaws.push_back({line,
                     fmt::format("Each {} touches {} sectors where {} would do: {}.", access_noun(traffic.kind),
                                 rounded_text(traffic.transactions / requests), rounded_text(traffic.ideal / requests),
                                 advice.cause),
                     std::move(advice.fix), measure::WhatIf{.ideal_accesses = line},
                     static_cast<double>(traffic.transactions - traffic.ideal), advice.needed_speedup});
  }
  return flaws;
}

}  // namespace lanewise::findings
