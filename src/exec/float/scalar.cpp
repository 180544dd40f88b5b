#include "exec/float/scalar.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace lanewise::exec {
namespace {

std::uint64_t bits_of(double value) { return std::bit_cast<std::uint64_t>(value); }

double quieted(double nan) { return std::bit_cast<double>(bits_of(nan) | kF64.least_normal() / 2); }

// Whether a directed rounding takes an inexact magnitude to the next greater one.
bool rounds_outward(Rounding rounding, bool negative) {
  return rounding == (negative ? Rounding::kDown : Rounding::kUp);
}

std::uint64_t rounded_shift(std::uint64_t value, int places, bool negative, Rounding rounding) {
  if (places <= 0) return value << -places;
  constexpr std::uint64_t kHalf = std::uint64_t{1} << 63;
  const std::uint64_t kept = places < 64 ? value >> places : 0;
  const std::uint64_t lost = places <= 64 ? value << (64 - places) : 1;
  if (rounding == Rounding::kNearest) return kept + (lost > kHalf - (kept & 1) ? 1 : 0);
  return kept + (lost != 0 && rounds_outward(rounding, negative) ? 1 : 0);
}

template <class Combine>
std::uint32_t each_half(Format format, std::uint32_t a, std::uint32_t b, Combine combine) {
  const auto half = [&](int at) {
    return encode(format, combine(decode(format, a >> at), decode(format, b >> at))) << at;
  };
  return static_cast<std::uint32_t>(half(0) | half(16));
}

}  // namespace

double decode(Format format, std::uint64_t bits) {
  if (format == kF64) return std::bit_cast<double>(bits);
  const std::uint64_t magnitude = bits & (format.sign() - 1), sign = (bits & format.sign()) != 0 ? kF64.sign() : 0;
  const std::uint64_t aligned = magnitude << (kF64.fraction_bits - format.fraction_bits);
  if (magnitude > format.greatest()) return std::bit_cast<double>(sign | kF64.infinity() | aligned);
  const std::uint64_t rebias = kF64.one() - format.bias() * kF64.least_normal();
  if (magnitude >= format.least_normal()) return std::bit_cast<double>(sign | (aligned + rebias));
  const std::uint64_t least_normal = rebias + kF64.least_normal();
  const double subnormal = std::bit_cast<double>(least_normal + aligned) - std::bit_cast<double>(least_normal);
  return std::copysign(subnormal, sign != 0 ? -1.0 : 1.0);
}

std::uint64_t encode_scaled(Format format, bool negative, std::uint64_t significand, int exponent, Rounding rounding) {
  const std::uint64_t sign = negative ? format.sign() : 0;
  if (significand == 0) return sign;
  const int leading = std::max(exponent + 63 - std::countl_zero(significand), format.least_exponent());
  const std::uint64_t magnitude =
      (leading - format.least_exponent()) * format.least_normal() +
      rounded_shift(significand, leading - format.fraction_bits - exponent, negative, rounding);
  if (magnitude <= format.greatest()) return sign | magnitude;
  const bool to_infinity = format.top == Format::Top::kInfinityAndNans &&
                           (rounding == Rounding::kNearest || rounds_outward(rounding, negative));
  return sign | (to_infinity ? format.infinity() : format.greatest());
}

std::uint64_t encode(Format format, double value, Rounding rounding) {
  if (std::isnan(value)) return format.nan();
  if (std::isinf(value)) return (value < 0 ? format.sign() : 0) | format.infinity();
  const std::uint64_t magnitude = bits_of(value) & ~kF64.sign();
  const std::uint64_t binades = std::max(magnitude >> kF64.fraction_bits, std::uint64_t{1}) - 1;
  return encode_scaled(format, std::signbit(value), magnitude - binades * kF64.least_normal(),
                       static_cast<int>(binades) + kF64.least_exponent() - kF64.fraction_bits, rounding);
}

std::uint64_t encode_finite(Format format, double value, Rounding rounding) {
  const double greatest = decode(format, format.greatest());
  return encode(format, std::clamp(value, -greatest, greatest), rounding);
}

std::uint64_t flush_subnormal(Format format, std::uint64_t bits) {
  return (bits & format.infinity()) == 0 ? bits & format.sign() : bits;
}

double round_to_integer(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::kNearest: return std::rint(value);
    case Rounding::kDown: return std::floor(value);
    case Rounding::kUp: return std::ceil(value);
    default: return std::trunc(value);
  }
}

double fused_to_odd(double a, double b, double c) {
  const double product = a * b, sum = product + c, share = sum - product;
  const double error = (product - (sum - share)) + (c - share);
  if (!std::isfinite(sum) || error == 0) return sum;
  return std::bit_cast<double>((bits_of(sum) - (std::signbit(error) != std::signbit(sum) ? 1 : 0)) | 1);
}

double fused_double(double a, double b, double c) {
  const double result = std::fma(a, b, c);
  if (!std::isnan(result)) return result;
  for (const double operand : {b, c, a})
    if (std::isnan(operand)) return quieted(operand);
  return std::bit_cast<double>(kF64.nan());
}

std::uint32_t add_f32(std::uint32_t a, std::uint32_t b, bool flush) {
  const auto flushed = [&](std::uint32_t bits) {
    return flush ? static_cast<std::uint32_t>(flush_subnormal(kF32, bits)) : bits;
  };
  const float sum = std::bit_cast<float>(flushed(a)) + std::bit_cast<float>(flushed(b));
  return std::isnan(sum) ? kF32.nan() : flushed(std::bit_cast<std::uint32_t>(sum));
}

std::uint64_t add_f64(std::uint64_t a, std::uint64_t b) {
  // Unlike DADD, the memory system leaves a signalling NaN as it is.
  for (const std::uint64_t operand : {b, a})
    if (std::isnan(std::bit_cast<double>(operand))) return operand;
  return bits_of(fused_double(std::bit_cast<double>(a), 1, std::bit_cast<double>(b)));
}

std::uint32_t add_pair(Format format, std::uint32_t a, std::uint32_t b) {
  return each_half(format, a, b, [](double x, double y) { return x + y; });
}

std::uint32_t extreme_pair(Format format, std::uint32_t a, std::uint32_t b, bool minimum) {
  return each_half(format, a, b, [&](double x, double y) {
    const bool less = x == y ? std::signbit(x) : x < y;
    return std::isnan(y) || (!std::isnan(x) && less == minimum) ? x : y;
  });
}

}  // namespace lanewise::exec
