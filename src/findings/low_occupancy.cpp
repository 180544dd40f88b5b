#include <fmt/core.h>

#include <algorithm>

#include "findings/rules.hpp"

namespace lanewise::findings {
namespace {

struct BlockChoice {
  std::uint32_t threads = 0;
  gpu::Occupancy occupancy;
};

BlockChoice best_block(const measure::LaunchFacts& launch) {
  BlockChoice best{launch.needs.threads, launch.occupancy};
  for (const std::uint32_t threads : {256, 128, 512, 64, 1024, 192, 384, 768, 96, 160, 320, 640}) {
    if (launch.kernel.max_block && threads > launch.kernel.max_block->volume()) continue;
    gpu::BlockNeeds needs = launch.needs;
    needs.threads = threads;
    const gpu::Occupancy occupancy = gpu::occupancy(launch.gpu, needs);
    if (occupancy.warps_per_sm > best.occupancy.warps_per_sm) best = {threads, occupancy};
  }
  return best;
}

std::string limit_words(const measure::LaunchFacts& launch) {
  switch (launch.occupancy.limiter) {
    case gpu::Limiter::kRegisters: return fmt::format("{} registers a thread", launch.needs.registers_per_thread);
    case gpu::Limiter::kSharedMemory:
      return fmt::format("{} bytes of shared memory a block", launch.needs.shared_bytes);
    case gpu::Limiter::kBarriers: return fmt::format("{} barriers a block", launch.needs.barriers);
    case gpu::Limiter::kBlocks:
      return fmt::format("the {} blocks that an SM can hold", launch.gpu.limits.blocks_per_sm);
    case gpu::Limiter::kWarps: break;
  }
  return "the size of a block";
}

// How far the limiting resource must shrink for `blocks` to fit on an SM.
std::string resource_advice(const measure::LaunchFacts& launch, std::uint32_t blocks) {
  const auto largest_that_fits = [&](std::uint32_t gpu::BlockNeeds::*resource, std::uint32_t step) {
    gpu::BlockNeeds needs = launch.needs;
    needs.*resource -= needs.*resource % step;
    while (needs.*resource != 0 && gpu::occupancy(launch.gpu, needs).blocks_per_sm < blocks) needs.*resource -= step;
    return needs.*resource;
  };
  if (launch.occupancy.limiter == gpu::Limiter::kRegisters)
    if (const std::uint32_t registers = largest_that_fits(&gpu::BlockNeeds::registers_per_thread, 8))
      return fmt::format("With {} registers, {} blocks fit: try __launch_bounds__({}, {}), and watch for spills.",
                         registers, blocks, launch.needs.threads, blocks);
  if (launch.occupancy.limiter == gpu::Limiter::kSharedMemory)
    if (const std::uint32_t bytes = largest_that_fits(&gpu::BlockNeeds::shared_bytes, 1024))
      return fmt::format("With {} bytes of shared memory, {} blocks fit.", bytes, blocks);
  return "";
}

}  // namespace

Flaws low_occupancy(const Observation& seen) {
  const measure::LaunchFacts& launch = seen.launch;
  const gpu::Occupancy& now = launch.occupancy;
  const bool blocks_wait = launch.grid.volume() > std::uint64_t{now.blocks_per_sm} * launch.gpu.sm_count;
  if (now.blocks_per_sm == 0 || now.percent > 50 || !blocks_wait) return {};

  const BlockChoice best = best_block(launch);
  const bool better_block = 4 * best.occupancy.warps_per_sm >= 5 * now.warps_per_sm;
  const std::uint32_t warps_per_block = now.warps_per_sm / now.blocks_per_sm;
  const std::uint32_t blocks = better_block
                                   ? std::max(best.occupancy.warps_per_sm / warps_per_block, now.blocks_per_sm + 1)
                                   : 2 * now.blocks_per_sm;

  std::string fix = resource_advice(launch, blocks);
  if (better_block)
    fix = fmt::format("Blocks of {} threads would reach {:.0f}%.{}{}", best.threads, best.occupancy.percent,
                      fix.empty() ? "" : " ", fix);
  // Kernels that work in registers give up half their occupancy on purpose.
  const bool deliberate = now.limiter == gpu::Limiter::kRegisters && now.percent > 25 && !better_block;
  return {{.evidence = fmt::format("An SM holds {} of its {} warps ({:.0f}%), limited by {}.", now.warps_per_sm,
                                   launch.gpu.limits.warps_per_sm, now.percent, limit_words(launch)),
           .fix = fix.empty() ? "Use fewer registers and less shared memory; no block size helps." : fix,
           .remedy = measure::WhatIf{.blocks_per_sm = blocks},
           .needed_speedup = deliberate ? 1.1 : 0}};
}

}  // namespace lanewise::findings
