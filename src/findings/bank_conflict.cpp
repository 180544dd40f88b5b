#include <fmt/core.h>

#include <algorithm>

#include "base/wording.hpp"
#include "exec/memory/footprint.hpp"
#include "findings/rules.hpp"
#include "measure/patterns/pattern.hpp"

namespace lanewise::findings {
namespace {

using measure::Pattern;
using measure::Request;
using measure::Shape;

constexpr exec::Space kShared = exec::Space::kShared;
constexpr std::uint64_t kShortestRow = 8;  // in elements
constexpr std::uint32_t kBanks = 32, kBankBytes = 4, kPassBytes = kBanks * kBankBytes;

// Whether no lanes would meet in a bank with `padding` bytes after every `pitch`.
bool is_cured(const Request& request, std::uint64_t pitch, std::uint64_t padding) {
  const std::uint64_t start = request.lowest_address();
  exec::Lanes padded{};
  exec::for_each_lane(request.lanes, [&](std::uint32_t lane) {
    const std::uint64_t address = request.addresses[lane];
    padded[lane] = static_cast<std::uint32_t>(address + (address - start) / pitch * padding);
  });
  const exec::Banking banking = request.kind == exec::AccessKind::kLoad ? exec::Banking::kLoad : exec::Banking::kStore;
  const auto [passes, ideal] = shared_wavefronts(padded, request.lanes, request.bytes, banking);
  return passes <= ideal;
}

std::optional<std::uint64_t> smallest_padding(const Request& request, std::uint64_t pitch) {
  const std::uint64_t step = std::max(request.bytes, kBankBytes);
  for (std::uint64_t padding = step; padding < kPassBytes; padding += step)
    if (is_cured(request, pitch, padding)) return padding;
  return std::nullopt;
}

// A tree's stride changes from step to step, and is no array's row.
bool keeps_stride(const Observation& seen, const Instructions& line, std::uint64_t stride) {
  return std::ranges::all_of(line, [&](std::uint32_t index) {
    const measure::SampledRequests* sampled = seen.sampled(index, kShared);
    return !sampled || std::ranges::all_of(sampled->requests, [&](const Request& request) {
      const Pattern own = pattern_of(request);
      return own.shape != Shape::kStrided || own.stride == stride;
    });
  });
}

std::string cure(const Observation& seen, const Instructions& line, const Request& request) {
  const Pattern pattern = pattern_of(request);
  const std::uint64_t pitch = std::max(pattern.stride, pattern.row_pitch);
  const bool steady = keeps_stride(seen, line, pattern.stride);
  if (const auto padding =
          steady && pitch >= kShortestRow * request.bytes ? smallest_padding(request, pitch) : std::nullopt)
    return fmt::format("Pad by {} bytes after every {}: as a row of {}-byte elements, [{}] becomes [{}].", *padding,
                       pitch, request.bytes, pitch / request.bytes, (pitch + *padding) / request.bytes);
  if (pattern.shape == Shape::kScattered)
    return "Lanes meet in a bank by chance, which no padding cures. Order the indices, or give each lane its own "
           "column.";
  const std::uint32_t per_pass = kPassBytes / request.bytes;
  const std::uint64_t padding = std::max(request.bytes, kBankBytes) / request.bytes;
  return fmt::format(
      "Give neighbouring lanes neighbouring elements, or pad by {} after every {} elements: index i "
      "becomes i + i / {}{}.",
      padding, per_pass, per_pass, padding == 1 ? "" : fmt::format(" * {}", padding));
}

bool has_conflicts(const Observation& seen, std::uint32_t index) {
  const exec::Traffic& traffic = seen.counts(index).in(kShared);
  if (traffic.ideal == 0 || 4 * traffic.transactions < 5 * traffic.ideal) return false;
  const measure::SampledRequests* sampled = seen.sampled(index, kShared);
  // A cp.async also takes a pass for each line of global memory that it reads.
  if (seen.counts(index).in(exec::Space::kGlobal).requests != 0 && sampled)
    return !is_cured(telling_request(*sampled), kPassBytes, 0);
  if (!is_atomic(traffic.kind)) return true;
  // Atomics that meet at an address are another rule's, and those that meet by chance have no cure.
  return sampled && most_lanes_at_one_address(telling_request(*sampled)) == 1 &&
         pattern_of(telling_request(*sampled)).shape == Shape::kStrided;
}

}  // namespace

Flaws bank_conflict(const Observation& seen) {
  Flaws flaws;
  for (Instructions& line : seen.by_line(seen.select([&](std::uint32_t i) { return has_conflicts(seen, i); }))) {
    seen.lead_with_most_wasteful(line, kShared);
    const exec::Traffic traffic = seen.traffic(line, kShared);
    const double requests = traffic.requests;
    const measure::SampledRequests* sampled = seen.sampled(line.front(), kShared);
    flaws.push_back(
        {line,
         fmt::format("Each shared {} takes {} passes where {} would do: {}.", access_noun(traffic.kind),
                     rounded_text(traffic.transactions / requests), rounded_text(traffic.ideal / requests),
                     sampled ? describe(pattern_of(telling_request(*sampled))) : "lanes meet in a bank"),
         sampled ? cure(seen, line, telling_request(*sampled)) : "Give the lanes of a warp different banks.",
         measure::WhatIf{.ideal_accesses = line}, static_cast<double>(traffic.transactions - traffic.ideal)});
  }
  return flaws;
}

}  // namespace lanewise::findings
