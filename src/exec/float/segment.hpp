#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace lanewise::exec {

// The special-function unit splits a function's domain into segments, and at the 17-bit position x within one it
// computes constant + slope * x + curvature * square(x), in units of 2^-40. Its square is x * x >> 19 without the
// partial products that lie below that place.
struct Segment {
  std::int64_t constant;
  std::int32_t slope, curvature;
};

inline constexpr int kPositionBits = 17;
inline constexpr int kLowBits = 9;  // of a sum, which takes 41 bits in all

// Segments as vectors look them up. The constant's low bits lie below the curvature.
template <std::size_t kCount>
struct SegmentTable {
  alignas(64) std::array<std::int32_t, std::bit_ceil(kCount)> constant{}, slope{}, curvature{};
};

template <std::size_t kCount>
constexpr SegmentTable<kCount> by_column(const Segment (&segments)[kCount]) {
  SegmentTable<kCount> table;
  for (std::size_t at = 0; at < kCount; ++at) {
    const Segment& segment = segments[at];
    table.constant[at] = static_cast<std::int32_t>(segment.constant >> kLowBits);
    table.slope[at] = segment.slope;
    table.curvature[at] = segment.curvature << kLowBits | static_cast<std::int32_t>(segment.constant % (1 << kLowBits));
  }
  return table;
}

}  // namespace lanewise::exec
