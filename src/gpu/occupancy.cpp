#include "gpu/occupancy.hpp"

#include <algorithm>
#include <limits>

namespace lanewise::gpu {
namespace {

constexpr std::uint32_t kThreadsPerWarp = 32;
constexpr std::uint32_t kUnlimited = std::numeric_limits<std::uint32_t>::max();

std::uint64_t round_up(std::uint64_t value, std::uint64_t granule) { return (value + granule - 1) / granule * granule; }

std::uint32_t how_many_fit(std::uint64_t room, std::uint64_t each) { return each == 0 ? kUnlimited : room / each; }

// Each scheduler has a register file of its own, and a warp cannot straddle two.
std::uint32_t warps_in(const Limits& limits, std::uint32_t registers, std::uint32_t registers_per_thread) {
  if (registers_per_thread > limits.registers_per_thread) return 0;
  if (registers_per_thread == 0) return kUnlimited;
  const std::uint64_t per_warp = round_up(registers_per_thread * kThreadsPerWarp, limits.register_granule);
  return how_many_fit(registers / limits.schedulers_per_sm, per_warp) * limits.schedulers_per_sm;
}

std::uint32_t carveout_holding(const Limits& limits, std::uint64_t bytes) {
  const auto found = std::lower_bound(limits.shared_carveouts.begin(), limits.shared_carveouts.end(), bytes);
  return found == limits.shared_carveouts.end() ? limits.shared_bytes_per_sm : *found;
}

}  // namespace

Occupancy occupancy(const Gpu& gpu, const BlockNeeds& block) {
  const Limits& limits = gpu.limits;
  if (block.threads == 0 || block.threads > limits.threads_per_block) return {};
  const std::uint32_t warps = round_up(block.threads, kThreadsPerWarp) / kThreadsPerWarp;
  const bool registers_fit = block.threads <= max_threads_per_block(gpu, block.registers_per_thread);
  const bool shared_fits = block.shared_bytes <= limits.shared_bytes_per_block_opt_in;
  const std::uint64_t shared =
      round_up(std::uint64_t{block.shared_bytes} + limits.reserved_shared_bytes_per_block, limits.shared_granule);
  const bool driver_chooses = block.preferred_carveout < 0;
  const std::uint64_t preferred =
      std::uint64_t{limits.shared_bytes_per_sm} * (driver_chooses ? 100 : block.preferred_carveout) / 100;
  const std::uint32_t carveout = carveout_holding(limits, std::max(preferred, shared));

  // In the order of Limiter.
  const std::uint32_t blocks[] = {
      limits.warps_per_sm / warps, limits.blocks_per_sm,
      registers_fit ? warps_in(limits, limits.registers_per_sm, block.registers_per_thread) / warps : 0,
      shared_fits ? how_many_fit(carveout, shared) : 0,
      limits.barriers_per_sm == 0 ? kUnlimited : how_many_fit(limits.barriers_per_sm, block.barriers)};
  const std::uint32_t* fewest = std::min_element(std::begin(blocks), std::end(blocks));
  // The driver takes more than the blocks need. This rule gives its choice for 32 of 36 kernels on an H100.
  const std::uint64_t wanted = shared == 0 ? 0 : std::max<std::uint64_t>(*fewest * shared * 9 / 5, 32 << 10);
  return {.blocks_per_sm = *fewest,
          .warps_per_sm = *fewest * warps,
          .percent = 100.0 * *fewest * warps / limits.warps_per_sm,
          .limiter = static_cast<Limiter>(fewest - blocks),
          .shared_carveout_bytes = driver_chooses ? carveout_holding(limits, wanted) : carveout};
}

std::uint32_t max_threads_per_block(const Gpu& gpu, std::uint32_t registers_per_thread) {
  const std::uint64_t warps = warps_in(gpu.limits, gpu.limits.registers_per_block, registers_per_thread);
  return std::min<std::uint64_t>(gpu.limits.threads_per_block, warps * kThreadsPerWarp);
}

}  // namespace lanewise::gpu
