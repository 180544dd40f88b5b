#include <fmt/core.h>

#include <algorithm>

#include "base/wording.hpp"
#include "findings/rules.hpp"
#include "measure/patterns/pattern.hpp"

namespace lanewise::findings {
namespace {

constexpr double kCrowd = 4;  // lanes of one warp at one address
constexpr std::uint32_t kAggregationReach = 16;

struct Contention {
  exec::Space space = exec::Space::kGlobal;
  double crowd = 1;          // lanes of a warp at its busiest address
  double block_updates = 1;  // that a block makes to each address
  bool aggregated = false;
};

// The compiler turns a warp's integer atomics on one address into a vote and one lane's atomic.
bool is_aggregated(const Observation& seen, std::uint32_t atomic) {
  for (std::uint32_t index = atomic - std::min(atomic, kAggregationReach); index < atomic; ++index)
    if (seen.instruction(index).mnemonic == "VOTEU" && seen.listing.line_of(index) == seen.listing.line_of(atomic))
      return seen.instruction(atomic).guard.has_value();
  return false;
}

std::optional<Contention> contention_at(const Observation& seen, std::uint32_t index) {
  for (const exec::Space space : {exec::Space::kGlobal, exec::Space::kShared}) {
    const measure::SampledRequests* sampled = seen.sampled(index, space);
    if (!sampled || sampled->updates == 0) continue;
    Contention contention{space, 0, static_cast<double>(sampled->updates) / sampled->updated_addresses};
    for (const measure::Request& request : sampled->requests)
      contention.crowd += static_cast<double>(most_lanes_at_one_address(request)) / sampled->requests.size();

    const exec::InstructionCounts& counts = seen.counts(index);
    if (space == exec::Space::kShared) {
      // Shared memory counts a warp's increments of one word in one pass.
      const exec::Traffic& traffic = counts.in(space);
      const bool spins = seen.instruction(index).has("SPIN");
      // In a retry loop, n lanes at one address make (n + 1) / 2 attempts for each success.
      if (spins) contention.crowd = 2.0 * counts.enabled_lanes / traffic.lanes - 1;
      if ((spins || traffic.transactions >= kCrowd * traffic.requests) && contention.crowd >= kCrowd) return contention;
      continue;
    }
    contention.aggregated = is_aggregated(seen, index);
    if (contention.aggregated) contention.crowd = static_cast<double>(counts.active_lanes) / counts.executed;
    // One update of each address from each block is the cure, not the flaw.
    if (contention.block_updates > 1.01 || (contention.crowd >= kCrowd && counts.executed > 1)) return contention;
  }
  return std::nullopt;
}

// Without contention, the loop around a compare-and-swap runs once.
void add_retry_loop(const Observation& seen, std::uint32_t atomic, Instructions& loop) {
  if (!seen.instruction(atomic).has("SPIN")) return;
  const auto in_loop = [&](std::uint32_t index) {
    return seen.counts(index).active_lanes == seen.counts(atomic).active_lanes;
  };
  std::uint32_t first = atomic;
  while (first > 0 && in_loop(first - 1)) --first;
  for (; first < seen.execution.counts.size() && in_loop(first); ++first) loop.push_back(first);
}

std::string evidence_of(const Contention& contention, std::uint64_t updates) {
  if (contention.aggregated)
    return fmt::format(
        "Every thread updates one address. The compiler merges each warp's updates, and the {} that "
        "remain take turns.",
        count_text(updates));
  if (contention.crowd >= kCrowd)
    return fmt::format("{} lanes of each warp update the same address, and take turns: {} in all.",
                       rounded_text(contention.crowd), counted(updates, "atomic"));
  return fmt::format("{} go to so few addresses that they queue.", counted(updates, "atomic"));
}

}  // namespace

Flaws atomic_contention(const Observation& seen) {
  Flaws flaws;
  for (const Instructions& line :
       seen.by_line(seen.select([&](std::uint32_t index) { return contention_at(seen, index).has_value(); }))) {
    const Contention contention = *contention_at(seen, line.front());
    const exec::Traffic traffic = seen.traffic(line, contention.space);
    // Lanes that meet are a flaw in themselves. Warps that meet are one where it costs, and the author who has
    // already left the atomic to one lane is told only of a large gain.
    const bool one_lane = traffic.lanes == traffic.requests;
    measure::WhatIf remedy{.uncontended = line};
    for (const std::uint32_t index : line) add_retry_loop(seen, index, remedy.converged);
    flaws.push_back(
        {.instructions = line,
         .evidence = evidence_of(contention, traffic.lanes),
         .fix = contention.space == exec::Space::kShared
                    ? "Combine the warp's values first with shuffles, or keep several copies of the counters."
                    : "Accumulate within each block first, in shared memory or with shuffles, then make one "
                      "atomic for each block and address.",
         .remedy = std::move(remedy),
         .weight = static_cast<double>(traffic.lanes),
         .needed_speedup = contention.crowd >= kCrowd ? 0
                           : one_lane                 ? 2
                                                      : 1.1});
  }
  return flaws;
}

}  // namespace lanewise::findings
