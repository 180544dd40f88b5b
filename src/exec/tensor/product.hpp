// The arithmetic of the tensor cores, on one warp's tile of 16 x 8 sums.
//
// Operands come in chunks: a register that holds 16 bytes along k for each of 8 rows of A, or 8 columns of B, with
// the words of one row in four adjacent lanes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "exec/float/format.hpp"
#include "exec/lanes.hpp"

namespace lanewise::exec {

enum class Element : std::uint8_t { kF16, kBf16, kTf32, kE4M3, kE5M2, kU8, kS8, kU4, kS4, kBit, kSignedBit };

constexpr int bits_of(Element element) {
  return std::array{16, 16, 32, 8, 8, 8, 8, 4, 4, 1, 1}[static_cast<int>(element)];
}
constexpr bool is_integer(Element element) { return element >= Element::kU8; }

inline constexpr int kChunkBits = 128;
inline constexpr int kMostChunks = 4;  // along k

inline std::byte* bytes_of(Lanes& chunk) { return reinterpret_cast<std::byte*>(chunk.data()); }
inline const std::byte* bytes_of(const Lanes& chunk) { return reinterpret_cast<const std::byte*>(chunk.data()); }

// How products are summed.
struct Arithmetic {
  Element a = Element::kF16, b = Element::kF16;
  std::uint8_t chunks = 1;         // along k, as if A were dense
  std::uint8_t group_chunks = 1;   // the products that are aligned and added at once
  std::uint8_t aligned_bits = 25;  // kept below the greatest exponent in a group
  std::uint8_t row_groups = 2;     // of 8 rows
  bool half_sums = false, saturates = false, sparse = false;
  std::uint8_t selector = 0;  // of the threads whose sparsity metadata counts
  bool negates = false;
  std::uint8_t unused = 0;

  int sum_registers() const { return row_groups * (half_sums ? 1 : 2); }
  int a_registers() const { return row_groups * chunks / (sparse ? 2 : 1); }
};

// One element of each word of a chunk, as a single.
struct Plane {
  Lanes value, exponent;
};
inline constexpr int kMostPlanes = 64;

// Exponents that stand for a class of value. No sum of two is taken for an ordinary one.
inline constexpr int kZeroExponent = -1000, kAbsentExponent = -1001, kNotFiniteExponent = 4000;
// Terms are never aligned to a lower exponent than this.
inline constexpr int kLeastAlignment = -133;

// The rows of A, ready for any number of tiles.
using Rows = std::array<std::array<Plane, kMostPlanes>, 2>;

struct TensorCore {
  // `a` alternates between the upper and the lower 8 rows.
  void (*load_rows)(const Arithmetic& how, const Lanes* a, const Lanes& metadata, Rows& rows);
  // Adds the product of the rows and the chunks of B to the sums, which are laid out as mma.sync has them.
  void (*accumulate)(const Arithmetic& how, const Rows& rows, const Lanes* b, Lanes* sums);
  // Transposes 8 x 8 values of 16 bits.
  void (*transpose)(const Lanes& from, Lanes& to);
};
TensorCore tensor_core();

// One term of a sum that is too unusual for the vectorised path.
struct Term {
  double value;
  int exponent;
};
std::uint32_t sum_of_terms(const Arithmetic& how, std::span<const Term> terms);

// A sparse A with zeros put in, and which of its bits were present.
struct DenseRows {
  std::array<Lanes, 2 * kMostChunks> values{}, present{};
};
DenseRows expand_sparse(const Arithmetic& how, const Lanes* a, const Lanes& metadata);

}  // namespace lanewise::exec
