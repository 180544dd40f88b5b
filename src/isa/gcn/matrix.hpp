#pragma once

#include <cstdint>
#include <optional>

#include "gpu/amd.hpp"
#include "isa/gcn/opcodes.hpp"

namespace lanewise::gcn {

// What one MFMA or WMMA instruction multiplies.
struct MatrixShape {
  std::uint32_t m = 0, n = 0, k = 0;
  std::uint32_t blocks = 1;                       // independent products
  gpu::MatrixType type = gpu::MatrixType::kFp16;  // of the inputs
  bool sparse = false;
  bool half_rate = false;  // the first bf16 instructions

  bool is_integer() const { return type == gpu::MatrixType::kInt8 || type == gpu::MatrixType::kInt4; }
  // For the wave, a sparse matrix counting as dense.
  std::uint32_t operations() const { return 2 * m * n * k * blocks; }
};

std::optional<MatrixShape> matrix_shape(const Mnemonic& mnemonic);

// None where the chip has no matrix instructions for this type.
std::optional<double> matrix_cycles(const MatrixShape& shape, const gpu::GcnUnit& unit);

}  // namespace lanewise::gcn
