#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/wording.hpp"
#include "findings/rules.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::findings {
namespace {

// Of the launch's instructions. Guards at the edge of the data stay well below it.
constexpr double kWastedShare = 0.1;
// A guarded store or atomic loses fewer instructions than this.
constexpr double kWastedByEachWarp = 6;
// One lane that finishes a warp's work in so few instructions is the usual end of a reduction.
constexpr double kShortEpilogue = 40;

// Warps that stay this full have only a ragged edge, which is a flaw where it takes time.
constexpr double kNearlyFull = 24, kRaggedSpeedup = 1.1;

// A stretch of code at whose end the lanes that entered it meet again, without the stretches nested in it.
struct Region {
  std::uint32_t end_offset = 0;
  double entry_lanes = 0;  // for each warp
  Instructions splits;     // the branches that divide warps
  Instructions thinned;    // what runs with fewer lanes than entered
  double wasted = 0;       // executions that warps as full as at the entry would save
  bool retries_atomic = false;
};

double lanes_per_execution(const exec::InstructionCounts& counts) {
  return counts.executed == 0 ? 0 : static_cast<double>(counts.active_lanes) / counts.executed;
}

std::vector<Region> regions_of(const Observation& seen) {
  std::vector<Region> regions{{~0U, lanes_per_execution(seen.counts(0))}};
  std::vector<std::size_t> open{0};
  for (std::uint32_t index = 0; index < seen.execution.counts.size(); ++index) {
    const sass::Instruction& instruction = seen.instruction(index);
    const exec::InstructionCounts& counts = seen.counts(index);
    while (instruction.offset >= regions[open.back()].end_offset) open.pop_back();
    if (counts.executed == 0) continue;

    // Idle lanes are charged to the region in which they fell idle.
    double full_executions = counts.executed;
    for (auto level = open.rbegin(); level != open.rend(); ++level) {
      Region& region = regions[*level];
      const double needed = std::min(full_executions, counts.active_lanes / region.entry_lanes);
      if (needed < full_executions) region.thinned.push_back(index);
      region.wasted += full_executions - needed;
      full_executions = needed;
    }
    Region& innermost = regions[open.back()];
    if (counts.divergent != 0) innermost.splits.push_back(index);
    innermost.retries_atomic |= instruction.has("CAST") || instruction.has("CAS");

    const sass::Operand* meeting = sass::find_operand(instruction, sass::OperandKind::kTarget);
    if (meeting && sass::opcode(instruction).flow == sass::Flow::kMark) {
      open.push_back(regions.size());
      regions.push_back({static_cast<std::uint32_t>(meeting->integer), lanes_per_execution(counts)});
    }
  }
  return regions;
}

// A subroutine lies outside the region that calls it. Its idle lanes go to the region with the most splits.
void adopt_orphaned_waste(const Observation& seen, std::vector<Region>& regions) {
  const auto split_count = [&](const Region& region) {
    std::uint64_t count = 0;
    for (const std::uint32_t index : region.splits) count += seen.counts(index).divergent;
    return count;
  };
  Region& whole = regions.front();
  Region& busiest = *std::ranges::max_element(regions, {}, split_count);
  if (&busiest == &whole || 4 * split_count(whole) > split_count(busiest)) return;
  busiest.wasted += std::exchange(whole.wasted, 0);
  busiest.thinned.insert(busiest.thinned.end(), whole.thinned.begin(), whole.thinned.end());
}

bool closes_loop(const sass::Instruction& branch) {
  const sass::Operand* target = sass::find_operand(branch, sass::OperandKind::kTarget);
  return target && sass::opcode(branch).flow == sass::Flow::kBranch && target->integer <= branch.offset;
}

// The branch is within a division or a math function: the author's line makes no choice.
bool is_compilers_own(const Observation& seen, std::uint32_t branch) {
  const std::string_view code = seen.code_at(seen.listing.line_of(branch));
  return !code.empty() && sass::opcode(seen.instruction(branch)).flow == sass::Flow::kBranch &&
         code.find_first_of("?&|<>{}") == std::string_view::npos &&
         !has_word(code, "if else for while do switch case") && code.ends_with(';') &&
         code.find('=') != std::string_view::npos;
}

}  // namespace

Flaws divergence(const Observation& seen) {
  if (seen.select([&](std::uint32_t index) { return seen.counts(index).divergent > 1; }).empty()) return {};
  std::vector<Region> regions = regions_of(seen);
  adopt_orphaned_waste(seen, regions);

  // Each region is blamed on the line that splits warps most often.
  std::map<std::uint32_t, const Region*> blamed;
  Instructions culprits;
  for (const Region& region : regions) {
    Instructions choices = region.splits;
    std::erase_if(choices, [&](std::uint32_t branch) { return is_compilers_own(seen, branch); });
    if (choices.empty() || region.retries_atomic) continue;
    culprits.push_back(std::ranges::max(choices, {}, [&](std::uint32_t i) { return seen.counts(i).divergent; }));
    blamed[culprits.back()] = &region;
  }

  Flaws flaws;
  for (const Instructions& line : seen.by_line(culprits)) {
    measure::WhatIf remedy;
    double wasted = 0, executed = 0, lanes = 0;
    std::uint64_t splits = 0;
    bool loops = false;
    for (const std::uint32_t branch : line) {
      const Region& region = *blamed[branch];
      wasted += region.wasted;
      splits += seen.counts(branch).divergent;
      loops |= std::ranges::any_of(region.splits, [&](std::uint32_t i) { return closes_loop(seen.instruction(i)); });
      remedy.converged.insert(remedy.converged.end(), region.thinned.begin(), region.thinned.end());
    }
    for (const std::uint32_t index : remedy.converged) {
      executed += seen.counts(index).executed;
      lanes += seen.counts(index).active_lanes;
    }
    const double share = wasted / seen.total_executed();
    const bool is_epilogue = lanes < 1.5 * executed && executed < kShortEpilogue * splits;
    if (share < kWastedShare || wasted < kWastedByEachWarp * seen.counts(0).executed || splits < 2 || is_epilogue)
      continue;
    flaws.push_back({line,
                     fmt::format("Warps split here, and go on with {} of 32 lanes active. Full warps would run {} "
                                 "fewer instructions in all.",
                                 rounded_text(lanes / executed), percent_text(share)),
                     loops ? "A warp loops as long as its slowest lane. Give neighbouring threads equal amounts of "
                             "work: sort it by size, or share each long item among a warp."
                           : "Let the 32 lanes of a warp decide alike: branch on the warp's index, or sort or compact "
                             "the work so that neighbouring threads take the same path.",
                     std::move(remedy), wasted, lanes > kNearlyFull * executed ? kRaggedSpeedup : 0});
  }
  return flaws;
}

}  // namespace lanewise::findings
