#pragma once

#include <array>
#include <cstdint>

#include "exec/observer.hpp"
#include "exec/op.hpp"
#include "exec/texture/texture.hpp"

namespace lanewise::exec {

// One warp's use of textures or surfaces. Observers see it as a global access, for the caches' sake; the counters of
// global memory leave it out, as the card's do.
class TexelTraffic {
 public:
  TexelTraffic(const Op& op, Warp& warp, AccessKind kind) : op_(op), warp_(warp), kind_(kind) {}

  // Faults where the handle is of no object, or of one whose memory has been freed.
  const Texture& texture(std::uint32_t handle, std::uint32_t lane);

  void touch(const std::byte* texel);
  void report(LaneMask lanes);

 private:
  static constexpr std::size_t kMostTexels = kWarpSize * 16;  // eight texels in each of two levels

  const Op& op_;
  Warp& warp_;
  AccessKind kind_;
  const Texture* texture_ = nullptr;
  std::uint32_t handle_ = 0;
  std::array<std::uint64_t, kMostTexels> sectors_;
  std::size_t sector_count_ = 0;
};

}  // namespace lanewise::exec
