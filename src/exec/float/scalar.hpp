// Floating point one value at a time, in any format. A double holds a value of each format exactly.
#pragma once

#include <cstdint>

#include "exec/float/format.hpp"

namespace lanewise::exec {

// Pays no heed to bits above the format's.
double decode(Format format, std::uint64_t bits);
std::uint64_t encode(Format format, double value, Rounding rounding = Rounding::kNearest);
// The greatest number stands in for any beyond it.
std::uint64_t encode_finite(Format format, double value, Rounding rounding = Rounding::kNearest);
// significand * 2^exponent
std::uint64_t encode_scaled(Format format, bool negative, std::uint64_t significand, int exponent, Rounding rounding);

std::uint64_t flush_subnormal(Format format, std::uint64_t bits);
double round_to_integer(double value, Rounding rounding);

// a * b + c for operands of at most 26 bits, such that rounding it again to such a format rounds only once.
double fused_to_odd(double a, double b, double c);
// a * b + c with the GPU's choice of NaN.
double fused_double(double a, double b, double c);

// What atomics compute.
std::uint32_t add_f32(std::uint32_t a, std::uint32_t b, bool flush);
std::uint64_t add_f64(std::uint64_t a, std::uint64_t b);
std::uint32_t add_pair(Format format, std::uint32_t a, std::uint32_t b);
std::uint32_t extreme_pair(Format format, std::uint32_t a, std::uint32_t b, bool minimum);

}  // namespace lanewise::exec
