// The parts of a matrix product that run one value at a time.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "exec/float/scalar.hpp"
#include "exec/tensor/product.hpp"

namespace lanewise::exec {

std::uint32_t sum_of_terms(const Arithmetic& how, std::span<const Term> terms) {
  double plain = 0;
  int greatest = kLeastAlignment;
  for (const Term& term : terms) {
    plain += term.value;
    greatest = std::max(greatest, term.exponent);
  }
  if (!std::isfinite(plain)) return encode(kF32, plain);

  const int unit = greatest - how.aligned_bits;
  double sum = 0;
  for (const Term& term : terms) sum += std::trunc(std::ldexp(term.value, -unit));
  sum = std::ldexp(sum, unit);
  if (how.half_sums) sum = decode(kF16, encode(kF16, sum));
  const std::uint64_t bits = encode(kF32, sum, std::abs(sum) >= 0x1p128 ? Rounding::kNearest : Rounding::kTowardZero);
  const int dropped = std::max(kF32.fraction_bits - how.aligned_bits, 0);
  const std::uint64_t kept = bits >> dropped << dropped;
  return kept == kF32.sign() ? 0 : kept;
}

DenseRows expand_sparse(const Arithmetic& how, const Lanes* a, const Lanes& metadata) {
  // Each nibble places two units of a row among four. The elements of tf32 are two units, and those of 4 bits half of
  // one.
  const int unit_bytes = bits_of(how.a) >= 16 ? 2 : 1, nibbles = how.chunks * 4 / unit_bytes, threads = nibbles / 4;
  DenseRows dense;
  for (int row = 0; row < 16; ++row) {
    const int lower = row / 8, quad = row % 8 * 4;
    const auto place = [&](auto* chunks, int unit) {
      const int byte = unit * unit_bytes;
      return bytes_of(chunks[byte / 16 * 2 + lower]) + quad * 4 + byte % 16;
    };
    for (int nibble = 0; nibble < nibbles; ++nibble) {
      const int thread = how.selector * threads + (unit_bytes == 2 ? nibble / 4 : nibble / 8 * 2 + lower);
      const std::uint32_t indices =
          metadata[quad + thread % 4] >> 4 * (unit_bytes == 2 ? nibble % 4 + 4 * lower : nibble % 8);
      for (int kept = 0; kept < 2; ++kept) {
        const int unit = 4 * nibble + static_cast<int>(indices >> 2 * kept & 3);
        std::memcpy(place(dense.values.data(), unit), place(a, 2 * nibble + kept), unit_bytes);
        std::memset(place(dense.present.data(), unit), 0xff, unit_bytes);
      }
    }
  }
  return dense;
}

}  // namespace lanewise::exec
