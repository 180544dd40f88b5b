#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace lanewise {

// The bits of the nearest fp16 or bf16 number.
inline std::uint32_t sixteen_bit_float(double value, bool bfloat) {
  const int fraction_bits = bfloat ? 7 : 10, least_exponent = bfloat ? -126 : -14;
  const std::uint32_t sign = std::signbit(value) ? 0x8000 : 0, infinity = bfloat ? 0x7f80 : 0x7c00;
  const double magnitude = std::fabs(value);
  if (std::isnan(magnitude)) return 0x7fff;
  if (magnitude == 0) return sign;
  if (magnitude > 0x1p128) return sign | infinity;
  const int exponent = std::max(std::ilogb(magnitude), least_exponent);
  const auto significand = static_cast<std::uint32_t>(std::lrint(std::ldexp(magnitude, fraction_bits - exponent)));
  return sign | std::min(infinity, ((exponent - least_exponent) << fraction_bits) + significand);
}

}  // namespace lanewise
