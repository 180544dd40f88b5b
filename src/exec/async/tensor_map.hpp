#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace lanewise::exec {

inline constexpr std::uint32_t kMostTensorDimensions = 5;

// A tiled tensor, in the terms of cuTensorMapEncodeTiled. Dimension 0 is the contiguous one.
struct TensorMap {
  // The values are CUtensorMapDataType's.
  enum Type : std::uint32_t { kU8, kU16, kU32, kS32, kU64, kS64, kF16, kF32, kF64, kBf16, kF32Ftz, kTf32, kTf32Ftz };

  std::uint64_t address = 0;
  Type type = kU8;
  std::uint32_t rank = 0;
  std::array<std::uint64_t, kMostTensorDimensions> extents{};
  std::array<std::uint64_t, kMostTensorDimensions - 1> strides{};  // in bytes, from dimension 1 on
  std::array<std::uint32_t, kMostTensorDimensions> box{};
  std::array<std::uint32_t, kMostTensorDimensions> steps{1, 1, 1, 1, 1};
  std::uint32_t interleave = 0;
  std::uint32_t swizzle = 0;  // over 32, 64 or 128 bytes for 1, 2 or 3
  std::uint32_t l2_promotion = 0;
  bool fills_with_nan = false;

  std::uint32_t element_bytes() const;
};

// The card's own layout, since kernels can change a map's fields in place.
using TensorMapBits = std::array<std::uint32_t, 32>;

// Why the driver would refuse this map, if it would.
std::optional<std::string> tensor_map_problem(const TensorMap& map);
TensorMapBits encode_tensor_map(const TensorMap& map);
TensorMap decode_tensor_map(const TensorMapBits& bits);

}  // namespace lanewise::exec
