#pragma once

#include <cstdint>

namespace lanewise::exec {

// A binary floating-point format.
struct Format {
  // What the highest exponent holds.
  enum class Top : std::uint8_t { kInfinityAndNans, kOneNan, kNumbers };

  std::uint8_t exponent_bits = 0, fraction_bits = 0;
  Top top = Top::kInfinityAndNans;
  std::uint8_t width = 1 + exponent_bits + fraction_bits;

  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr int least_exponent() const { return 1 - bias(); }
  constexpr std::uint64_t sign() const { return std::uint64_t{1} << (exponent_bits + fraction_bits); }
  constexpr std::uint64_t least_normal() const { return std::uint64_t{1} << fraction_bits; }
  constexpr std::uint64_t one() const { return bias() * least_normal(); }
  constexpr std::uint64_t infinity() const { return sign() - least_normal(); }
  constexpr std::uint64_t greatest() const {
    return top == Top::kInfinityAndNans ? infinity() - 1 : sign() - (top == Top::kOneNan ? 2 : 1);
  }
  // The NaN that the GPU's arithmetic gives.
  constexpr std::uint64_t nan() const { return width == 64 ? 0xfff8000000000000 : sign() - 1; }

  bool operator==(const Format&) const = default;
};

inline constexpr Format kF64{11, 52}, kF32{8, 23}, kTf32{8, 10}, kF16{5, 10}, kBf16{8, 7};
inline constexpr Format kE5M2{5, 2}, kE4M3{4, 3, Format::Top::kOneNan};
inline constexpr Format kE3M2{3, 2, Format::Top::kNumbers}, kE2M3{2, 3, Format::Top::kNumbers};
inline constexpr Format kE2M1{2, 1, Format::Top::kNumbers};

enum class Rounding : std::uint32_t { kNearest, kDown, kUp, kTowardZero };

}  // namespace lanewise::exec
