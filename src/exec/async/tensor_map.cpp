#include "exec/async/tensor_map.hpp"

#include <algorithm>

namespace lanewise::exec {
namespace {

// The positions are those that ptxas uses for tensormap.replace.
struct MapField {
  std::uint32_t position, bits;

  std::uint64_t in(const TensorMapBits& words) const {
    return words[position / 32] >> position % 32 & ((std::uint64_t{1} << bits) - 1);
  }
  void set(TensorMapBits& words, std::uint64_t value) const {
    words[position / 32] |= static_cast<std::uint32_t>((value & ((std::uint64_t{1} << bits) - 1)) << position % 32);
  }
  MapField operator[](std::uint32_t index) const { return {position + index * bits, bits}; }
};

constexpr MapField kAddress{0, 32}, kDimensions{68, 3}, kType{71, 4}, kInterleave{75, 2}, kSwizzle{77, 2},
    kFillsWithNan{79, 1}, kRoundsToTf32{80, 1}, kPromotion{81, 2}, kStrideLow{96, 32}, kStrideHigh{224, 4},
    kExtent{256, 32}, kStep{416, 3}, kBox{440, 8};

// The card's code for each TensorMap::Type, and the size of its elements.
constexpr std::array<std::uint32_t, 13> kTypeCodes{0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 8, 7, 8};
constexpr std::array<std::uint32_t, 13> kElementBytes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};

}  // namespace

std::uint32_t TensorMap::element_bytes() const { return kElementBytes[type]; }

std::optional<std::string> tensor_map_problem(const TensorMap& map) {
  if (map.type > TensorMap::kTf32Ftz) return "its element type is unknown";
  if (map.rank < (map.interleave == 0 ? 1U : 3U) || map.rank > kMostTensorDimensions)
    return "it needs from 1 to 5 dimensions, and 3 to interleave";
  if (map.interleave > 2 || map.swizzle > 3 || map.l2_promotion > 3) return "one of its modes is unknown";
  const std::uint32_t alignment = map.interleave == 2 ? 32 : 16;
  if (map.address % alignment != 0) return "its address is no multiple of " + std::to_string(alignment);
  for (std::uint32_t axis = 0; axis < map.rank; ++axis) {
    if (map.extents[axis] - 1 > 0xffffffff) return "each extent must be from 1 to 2^32";
    if (map.box[axis] - 1 > 255) return "each side of its box must be from 1 to 256";
    if (map.steps[axis] - 1 > 7) return "each element stride must be from 1 to 8";
    if (axis > 0 && (map.strides[axis - 1] % alignment != 0 || map.strides[axis - 1] >> 40 != 0))
      return "each stride must be below 2^40, and a multiple of " + std::to_string(alignment) + " bytes";
  }
  const std::uint32_t row_bytes = map.box[0] * map.element_bytes();
  if (map.interleave == 0 && row_bytes % 16 != 0) return "a row of its box is no multiple of 16 bytes";
  if (map.interleave == 0 && map.swizzle != 0 && row_bytes > 16U << map.swizzle)
    return "a row of its box is longer than its swizzle";
  if (map.fills_with_nan && map.type < TensorMap::kF16) return "integers cannot be filled with NaN";
  return std::nullopt;
}

TensorMapBits encode_tensor_map(const TensorMap& map) {
  TensorMapBits bits{};
  kAddress[0].set(bits, map.address);
  kAddress[1].set(bits, map.address >> 32);
  kDimensions.set(bits, map.rank - 1);
  kType.set(bits, kTypeCodes[map.type]);
  kRoundsToTf32.set(bits, map.type >= TensorMap::kTf32 ? 1 : 0);
  kInterleave.set(bits, map.interleave);
  kSwizzle.set(bits, map.swizzle);
  kFillsWithNan.set(bits, map.fills_with_nan ? 1 : 0);
  kPromotion.set(bits, map.l2_promotion);
  for (std::uint32_t axis = 0; axis < map.rank; ++axis) {
    kExtent[axis].set(bits, map.extents[axis] - 1);
    kStep[axis].set(bits, map.steps[axis] - 1);
    kBox[axis].set(bits, map.box[axis] - 1);
    if (axis == 0) continue;
    kStrideLow[axis - 1].set(bits, map.strides[axis - 1] >> 4);
    kStrideHigh[axis - 1].set(bits, map.strides[axis - 1] >> 36);
  }
  return bits;
}

TensorMap decode_tensor_map(const TensorMapBits& bits) {
  const auto small = [&](MapField field) { return static_cast<std::uint32_t>(field.in(bits)); };
  const auto* const code =
      std::find(kTypeCodes.begin() + (small(kRoundsToTf32) != 0 ? TensorMap::kTf32 : TensorMap::kU8), kTypeCodes.end(),
                small(kType));
  const auto* const plain = std::find(kTypeCodes.begin(), kTypeCodes.end(), small(kType));
  TensorMap map{.address = kAddress[0].in(bits) | kAddress[1].in(bits) << 32,
                .type = static_cast<TensorMap::Type>((code != kTypeCodes.end() ? code : plain) - kTypeCodes.begin()),
                .rank = small(kDimensions) + 1,
                .interleave = small(kInterleave),
                .swizzle = small(kSwizzle),
                .l2_promotion = small(kPromotion),
                .fills_with_nan = small(kFillsWithNan) != 0};
  for (std::uint32_t axis = 0; axis < kMostTensorDimensions; ++axis) {
    map.extents[axis] = kExtent[axis].in(bits) + 1;
    map.steps[axis] = small(kStep[axis]) + 1;
    map.box[axis] = small(kBox[axis]) + 1;
    if (axis > 0) map.strides[axis - 1] = kStrideLow[axis - 1].in(bits) << 4 | kStrideHigh[axis - 1].in(bits) << 36;
  }
  return map;
}

}  // namespace lanewise::exec
