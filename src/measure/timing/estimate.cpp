#include "measure/timing/estimate.hpp"

#include <algorithm>

#include "measure/timing/uneven_blocks.hpp"

namespace lanewise::measure {
namespace {

// Simulating an instruction costs about ten times as much as executing it.
struct Budget {
  double share_of_launch, least, most;  // instructions
  double enough;                        // beyond which whole waves are left out
};
constexpr Budget kFullBudget{1.0 / 64, 20e3, 1500e3, 150e3}, kQuickBudget{1.0 / 128, 10e3, 150e3, 10e3};
constexpr std::uint64_t kFewestWaves = 4;
constexpr std::int64_t kSmallestL1 = 8 << 10;

struct Counted {
  double executed = 0, timed = 0;  // they differ in a WhatIf
  bool uses_tensor_cores = false;
};

Counted count_instructions(const Workload& work, const Execution& execution) {
  Counted counted;
  for (std::size_t index = 0; index < work.steps.size(); ++index) {
    const auto executed = static_cast<double>(execution.counts[index].executed);
    counted.executed += executed;
    counted.timed += executed * work.steps[index].share;
    counted.uses_tensor_cores = counted.uses_tensor_cores || (executed != 0 && work.steps[index].uses_tensor_cores);
  }
  return counted;
}

// The `ordinal`th of `count` blocks that stand for the grid.
const BlockTrace& stand_in(const std::vector<BlockTrace>& traces, std::uint64_t ordinal, std::uint64_t count) {
  return traces[count <= traces.size() ? (2 * ordinal + 1) * traces.size() / (2 * count) : ordinal % traces.size()];
}

// Whole waves are left out, so that the last is as full as the real one.
void choose_blocks(Workload& work, const std::vector<BlockTrace>& traces, std::uint64_t real, double affordable) {
  const std::uint64_t wave = work.blocks_per_sm;
  const std::uint64_t wanted = std::max(std::min<std::uint64_t>(affordable, traces.size()), kFewestWaves * wave);
  const std::uint64_t count = real <= wanted ? real : real - (real - wanted + wave - 1) / wave * wave;
  for (std::uint64_t ordinal = 0; ordinal < count; ++ordinal) work.blocks.push_back(&stand_in(traces, ordinal, count));
  work.distinct_blocks = traces.size();
}

// A small launch is spared setting up more of L1 than it could fill.
std::uint64_t l1_bytes_of(const LaunchFacts& launch, const Workload& work) {
  std::int64_t lines = 0;
  for (const BlockTrace* block : work.blocks)
    for (const WarpTrace& warp : block->warps) lines += static_cast<std::int64_t>(warp.lines.size());
  const auto shared_and_l1 = static_cast<std::int64_t>(launch.gpu.performance->sm.l1_bytes);
  return std::min(std::max(shared_and_l1 - launch.occupancy.shared_carveout_bytes, kSmallestL1),
                  4 * lines * kBytesPerLine);
}

double busiest_unit_cycles(const SmRun& sm) {
  return std::max(
      {sm.issue_cycles, sm.memory.port_cycles, *std::max_element(sm.unit_cycles.begin(), sm.unit_cycles.end())});
}

double unevenness_of(const LaunchFacts& launch, const Recording& recording, const Workload& work,
                     const Estimate& result) {
  if (recording.sizes.empty()) return 1;
  std::vector<BlockSize> own;
  const std::uint64_t real = blocks_on_one_sm(launch);
  for (std::uint64_t ordinal = 0; ordinal < real; ++ordinal) {
    const exec::BlockSummary& summary = work.blocks[ordinal * work.blocks.size() / real]->summary;
    own.push_back({static_cast<float>(summary.instructions), static_cast<float>(summary.longest_warp_instructions)});
  }
  return unevenness(launch, recording.sizes, work.blocks_per_sm,
                    {own, result.cycles, busiest_unit_cycles(result.sm) * result.busiest_sm_scale});
}

}  // namespace

Estimate estimate(const LaunchFacts& launch, const Execution& execution, const Recording& recording, Workload work,
                  Effort effort, bool even_waves) {
  const gpu::Gpu& gpu = launch.gpu;
  const gpu::Performance& card = *gpu.performance;
  const Budget& budget = effort == Effort::kFull ? kFullBudget : kQuickBudget;
  const Counted counted = count_instructions(work, execution);
  const auto blocks = static_cast<double>(launch.grid.volume());
  std::uint64_t real = blocks_on_one_sm(launch);
  if (even_waves && real > work.blocks_per_sm) real -= real % work.blocks_per_sm;
  work.sms_alike = std::min(blocks / static_cast<double>(real), static_cast<double>(gpu.sm_count));
  work.most_instructions =
      static_cast<std::uint64_t>(std::clamp(counted.executed * budget.share_of_launch, budget.least, budget.most));
  choose_blocks(work, recording.traces, real, budget.enough * blocks / counted.executed);

  Estimate result{.sm = simulate_sm(gpu, work, l1_bytes_of(launch, work)), .clock_hz = gpu.clock_hz};
  const SmRun& sm = result.sm;
  double instructions = sm.end.instructions;
  if (!sm.is_complete) {
    double executed = 0;
    for (const BlockTrace* block : work.blocks) executed += static_cast<double>(block->summary.instructions);
    instructions = std::max(instructions, executed * counted.timed / counted.executed);
  }
  instructions *= static_cast<double>(real) / static_cast<double>(work.blocks.size());
  const double steady_pace = (sm.steady_to.cycles - sm.steady_from.cycles) /
                             std::max(sm.steady_to.instructions - sm.steady_from.instructions, 1.0);
  result.cycles = sm.end.cycles + (instructions - sm.end.instructions) * steady_pace;
  result.busiest_sm_scale = instructions / std::max(sm.end.instructions, 1.0);
  if (even_waves) {
    result.cycles *= blocks / gpu.sm_count / static_cast<double>(real);
  } else {
    result.cycles *= unevenness_of(launch, recording, work, result);
  }

  // The card lowers its clock while tensor cores are at work all over it.
  if (counted.uses_tensor_cores && 2 * blocks >= gpu.sm_count) result.clock_hz *= card.sm.tensor_clock_share;
  // However unlike the rest the sample was, DRAM must move the whole launch's bytes.
  const DramTotals dram = dram_totals(work, execution);
  const double dram_seconds =
      (dram.read_bytes + dram.written_bytes) / gpu.memory_bytes_per_second / card.dram.read_efficiency;
  result.cycles = std::max(result.cycles, card.launch.block_latency + dram_seconds * result.clock_hz);
  return result;
}

}  // namespace lanewise::measure
