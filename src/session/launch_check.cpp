#include "session/launch_check.hpp"

#include <fmt/core.h>

namespace lanewise::session {
namespace {

constexpr Dim3 kLargestGrid{0x7fffffff, 65535, 65535}, kLargestBlock{1024, 1024, 64};

using Verdict = std::optional<LaunchRefusal>;

std::string text(Dim3 extent) { return fmt::format("({}, {}, {})", extent.x, extent.y, extent.z); }
bool fits(Dim3 extent, Dim3 most) { return extent.x <= most.x && extent.y <= most.y && extent.z <= most.z; }

Verdict invalid(std::string reason, std::string fix, LaunchStatus status = LaunchStatus::kInvalidValue) {
  return LaunchRefusal{status, std::move(reason), std::move(fix)};
}

Verdict check_shape(const gpu::Gpu& gpu, const load::Kernel& kernel, Dim3 grid, Dim3 block) {
  if (!fits(grid, kLargestGrid))
    return invalid(fmt::format("The grid is {}, and may be at most {}.", text(grid), text(kLargestGrid)),
                   "Put the long dimension in x, or let each block loop over several.");
  if (!fits(block, kLargestBlock) || block.volume() > gpu.limits.threads_per_block)
    return invalid(fmt::format("The block is {}, and may have at most {} threads, {} of them along z.", text(block),
                               gpu.limits.threads_per_block, kLargestBlock.z),
                   "Use smaller blocks, and more of them.");
  if (grid.volume() == 0 || block.volume() == 0)
    return invalid(fmt::format("The grid is {} and the block {}: no dimension may be 0.", text(grid), text(block)),
                   "Round the number of blocks up, and skip the launch where there is no work.");
  if (kernel.max_block && block.volume() > kernel.max_block->volume())
    return invalid(fmt::format("The kernel's __launch_bounds__ allow blocks of {} threads, not {}.",
                               kernel.max_block->volume(), block.volume()),
                   "Use smaller blocks, or raise the bound.");
  if (kernel.required_block && block != *kernel.required_block)
    return invalid(
        fmt::format("The kernel was built for blocks of {}, not {}.", text(*kernel.required_block), text(block)),
        "Launch it with the block that it was built for.");
  const std::uint32_t most = gpu::max_threads_per_block(gpu, kernel.registers);
  if (block.volume() > most)
    return invalid(
        fmt::format("{} registers allow blocks of {} threads, not {}.", kernel.registers, most, block.volume()),
        fmt::format("Use smaller blocks, or add __launch_bounds__({}) so that the compiler uses fewer registers.",
                    block.volume()),
        LaunchStatus::kOutOfResources);
  return std::nullopt;
}

Verdict check_shared_memory(const gpu::Gpu& gpu, const load::Kernel& kernel, const LaunchRequest& request) {
  const std::uint64_t total = std::uint64_t{kernel.static_shared_bytes} + request.dynamic_shared_bytes;
  if (total > gpu.limits.shared_bytes_per_block_opt_in)
    return invalid(fmt::format("The block needs {} bytes of shared memory, and can have at most {}.", total,
                               gpu.limits.shared_bytes_per_block_opt_in),
                   "Use smaller tiles.");
  if (request.dynamic_shared_limit ? request.dynamic_shared_bytes > *request.dynamic_shared_limit
                                   : total > gpu.limits.shared_bytes_per_block)
    return invalid(fmt::format("The launch asks for {} bytes of dynamic shared memory, and the kernel's limit is {}.",
                               request.dynamic_shared_bytes,
                               request.dynamic_shared_limit.value_or(
                                   gpu.limits.shared_bytes_per_block -
                                   std::min(kernel.static_shared_bytes, gpu.limits.shared_bytes_per_block))),
                   "Raise the limit first, with cudaFuncSetAttribute and cudaFuncAttributeMaxDynamicSharedMemorySize.");
  return std::nullopt;
}

Verdict check_cluster(const gpu::Gpu& gpu, const load::Kernel& kernel, const LaunchRequest& request) {
  const Dim3 grid = request.grid, cluster = cluster_of(kernel, request);
  const std::uint32_t most = std::max(gpu.limits.blocks_per_cluster * (request.large_clusters ? 2 : 1), 1U);
  if (!fits(cluster, {most, most, most}) || cluster.volume() == 0 || cluster.volume() > most)
    return invalid(fmt::format("The cluster is {}, and may have from 1 to {} blocks.", text(cluster), most),
                   "Use smaller clusters.", LaunchStatus::kInvalidClusterSize);
  if (kernel.required_cluster && cluster != *kernel.required_cluster)
    return invalid(
        fmt::format("The kernel was built for clusters of {}, not {}.", text(*kernel.required_cluster), text(cluster)),
        "Launch it with the cluster that it was built for.", LaunchStatus::kInvalidClusterSize);
  if (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0)
    return invalid(fmt::format("The grid {} is no multiple of the cluster {}.", text(grid), text(cluster)),
                   "Round the grid up to whole clusters.", LaunchStatus::kInvalidClusterSize);
  return std::nullopt;
}

}  // namespace

gpu::BlockNeeds block_needs(const load::Kernel& kernel, const LaunchRequest& request) {
  return {static_cast<std::uint32_t>(request.block.volume()), kernel.registers,
          kernel.static_shared_bytes + request.dynamic_shared_bytes, kernel.barriers, request.preferred_carveout};
}

Dim3 cluster_of(const load::Kernel& kernel, const LaunchRequest& request) {
  return request.cluster == Dim3{} ? kernel.required_cluster.value_or(Dim3{}) : request.cluster;
}

Verdict check_launch(const gpu::Gpu& gpu, const load::Kernel& kernel, const LaunchRequest& request) {
  if (Verdict refusal = check_shape(gpu, kernel, request.grid, request.block)) return refusal;
  if (Verdict refusal = check_shared_memory(gpu, kernel, request)) return refusal;
  if (Verdict refusal = check_cluster(gpu, kernel, request)) return refusal;
  if (!request.cooperative) return std::nullopt;
  const std::uint64_t resident =
      std::uint64_t{gpu::occupancy(gpu, block_needs(kernel, request)).blocks_per_sm} * gpu.sm_count;
  if (request.grid.volume() <= resident) return std::nullopt;
  return invalid(fmt::format("A cooperative launch needs all its {} blocks on the GPU at once, and only {} fit.",
                             request.grid.volume(), resident),
                 "Size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor.",
                 LaunchStatus::kCooperativeLaunchTooLarge);
}

}  // namespace lanewise::session
