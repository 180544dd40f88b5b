#pragma once

#include <array>
#include <cstdint>

namespace lanewise::exec {

inline constexpr std::uint32_t kWarpSize = 32;

// One bit a lane.
using LaneMask = std::uint32_t;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

// One register of a warp.
struct alignas(64) Lanes : std::array<std::uint32_t, kWarpSize> {};

template <class Visit>
void for_each_lane(LaneMask lanes, Visit&& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<std::uint32_t>(__builtin_ctz(lanes)));
}

}  // namespace lanewise::exec
