#include "isa/gcn/matrix.hpp"

#include <algorithm>

#include "base/scan.hpp"

namespace lanewise::gcn {
namespace {

using gpu::MatrixType;

struct InputType {
  std::string_view name;
  MatrixType type;
  std::uint32_t per_lane;  // elements of A that a lane holds in CDNA 1 and 2's instructions
};

constexpr InputType kInputTypes[] = {
    {"f64", MatrixType::kFp64, 1}, {"f32", MatrixType::kFp32, 1},     {"xf32", MatrixType::kTf32, 2},
    {"f16", MatrixType::kFp16, 4}, {"bf16_1k", MatrixType::kBf16, 4}, {"bf16", MatrixType::kBf16, 2},
    {"fp8", MatrixType::kFp8, 8},  {"bf8", MatrixType::kFp8, 8},      {"f8f6f4", MatrixType::kFp8, 32},
    {"i8", MatrixType::kInt8, 4},  {"iu8", MatrixType::kInt8, 4},     {"iu4", MatrixType::kInt4, 8}};

}  // namespace

// v_mfma_f32_32x32x4_2b_f16 names its blocks. The older v_mfma_f32_32x32x4f16 has as many as fill 64 lanes.
std::optional<MatrixShape> matrix_shape(const Mnemonic& mnemonic) {
  std::string_view text = mnemonic.text;
  const std::size_t cross = text.find('x');
  if (!mnemonic.is(Role::kMatrix) || cross == text.npos) return std::nullopt;
  text.remove_prefix(text.rfind('_', cross) + 1);
  MatrixShape shape{.sparse = mnemonic.stem.starts_with('s')};
  for (std::uint32_t* extent : {&shape.m, &shape.n, &shape.k}) {
    if (extent != &shape.m) scan::take(text, 'x');
    *extent = scan::take_number(text).value_or(0);
    if (*extent == 0 || *extent > 256) return std::nullopt;
  }
  const bool names_blocks = scan::take(text, '_');
  if (const std::optional<std::uint64_t> blocks = scan::take_number(text)) shape.blocks = *blocks;
  scan::take(text, "b_");
  for (const InputType& input : kInputTypes) {
    if (!text.starts_with(input.name)) continue;
    shape.type = input.type;
    shape.half_rate = !names_blocks && input.name == "bf16";
    if (!names_blocks) shape.blocks = std::max(64 * input.per_lane / (shape.m * shape.k), 1U);
    return shape;
  }
  return std::nullopt;
}

std::optional<double> matrix_cycles(const MatrixShape& shape, const gpu::GcnUnit& unit) {
  const std::uint32_t rate = unit.matrix_flops[static_cast<std::size_t>(shape.type)];
  if (rate == 0) return std::nullopt;
  // Later chips doubled their rates for single products only. The others still take two cycles a row.
  if (shape.blocks > 1 || shape.half_rate) return shape.m * (shape.type == MatrixType::kFp64 ? 4.0 : 2.0);
  return shape.operations() / (rate * (shape.sparse ? 2.0 : 1.0));
}

}  // namespace lanewise::gcn
