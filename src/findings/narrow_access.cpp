#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "findings/neighbours.hpp"
#include "findings/rules.hpp"

namespace lanewise::findings {
namespace {

using measure::Request;

constexpr std::uint32_t kWidestAccess = 16;
constexpr int kLanesToTrust = 8;  // fewer may be aligned by chance

// The wider access that an instruction could be a part of.
struct Merger {
  std::uint32_t bytes = 0;
  std::uint32_t parts = 0;
  bool leads = false;  // it has the lowest address, and so stands for the merged access
};

bool is_always_at(const measure::SampledRequests& sampled, std::uint32_t width, std::uint64_t place) {
  bool always = true;
  for (const Request& request : sampled.requests)
    exec::for_each_lane(request.lanes, [&](std::uint32_t lane) { always &= request.addresses[lane] % width == place; });
  return always;
}

std::optional<Merger> widest_merger(const Observation& seen, std::uint32_t index, const Neighbourhood& neighbourhood) {
  const measure::SampledRequests* sampled = seen.sampled(index, exec::Space::kGlobal);
  if (!sampled || seen.instruction(index).has("STRONG")) return std::nullopt;  // volatile accesses must stay apart
  const Request& request = sampled->requests.front();
  if (is_atomic(request.kind) || std::popcount(request.lanes) < kLanesToTrust) return std::nullopt;

  for (std::uint32_t width = kWidestAccess; width > request.bytes; width /= 2) {
    const auto place = static_cast<std::int64_t>(request.first_address() % width);
    if (!is_always_at(*sampled, width, place)) continue;
    std::uint32_t covered = 0, parts = 0;
    for (const Neighbour& other : neighbourhood.around(request, width)) {
      const std::int64_t start = place + other.distance;
      const bool in_step = other.parallel && other.request->ordinal == request.ordinal &&
                           seen.counts(other.instruction).enabled_lanes == seen.counts(index).enabled_lanes;
      if (!in_step || start < 0 || start >= width || other.request->bytes >= width || (covered >> start & 1) != 0)
        continue;
      covered |= ((1U << other.request->bytes) - 1) << start;
      ++parts;
    }
    if (covered == (1U << width) - 1) return Merger{width, parts, place == 0};
  }
  return std::nullopt;
}

std::string_view vector_type(std::uint32_t part_bytes, std::uint32_t bytes) {
  if (part_bytes == 8) return "double2";
  if (part_bytes == 1 && bytes <= 4) return bytes == 4 ? "uchar4" : "uchar2";
  return bytes == 16 ? "float4 or int4" : bytes == 8 ? "float2 or int2" : "half2 or short2";
}

}  // namespace

Flaws narrow_access(const Observation& seen) {
  Instructions narrow = wasteful_global_accesses(seen);
  if (narrow.empty()) return {};
  const Neighbourhood neighbourhood(seen);
  std::map<std::uint32_t, Merger> mergers;
  std::erase_if(narrow, [&](std::uint32_t index) {
    const std::optional<Merger> merger = widest_merger(seen, index, neighbourhood);
    if (merger) mergers[index] = *merger;
    return !merger;
  });

  Flaws flaws;
  for (const Instructions& line : seen.by_line(narrow)) {
    const Merger& merger = mergers[line.front()];
    const Request& request = seen.sampled(line.front(), exec::Space::kGlobal)->requests.front();
    // The merged access touches the sectors that its first part does.
    measure::WhatIf remedy;
    std::ranges::copy_if(line, std::back_inserter(remedy.removed), [&](std::uint32_t i) { return !mergers[i].leads; });
    const std::string_view noun = access_noun(request.kind);
    flaws.push_back({.instructions = line,
                     .evidence = fmt::format("Each thread makes {} {}-bit {}s of adjacent, aligned data that one "
                                             "{}-bit {} could move.",
                                             merger.parts, 8 * request.bytes, noun, 8 * merger.bytes, noun),
                     .fix = fmt::format("Access the data as {}, or declare its struct alignas({}) and copy it whole.",
                                        vector_type(request.bytes, merger.bytes), merger.bytes),
                     .remedy = std::move(remedy),
                     .weight = static_cast<double>(seen.traffic(line, exec::Space::kGlobal).transactions),
                     .mended_together = true});
  }
  return flaws;
}

}  // namespace lanewise::findings
