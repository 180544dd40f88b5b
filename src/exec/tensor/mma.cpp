// mma.sync: products whose operands are all in one warp's registers.
#include <bit>

#include "exec/float/families.hpp"
#include "exec/float/operands.hpp"
#include "exec/float/scalar.hpp"
#include "exec/tensor/arithmetic.hpp"

namespace lanewise::exec {
namespace {

void multiply(const Op& op, Warp& warp, LaneMask /*lanes*/) {
  const Arithmetic how = arithmetic_of(op);
  const TensorCore core = tensor_core();
  Rows rows;
  core.load_rows(how, &warp.read(op.from[0]), warp.read(op.from[3]), rows);
  std::array<Lanes, 4> sums;
  std::copy_n(&warp.read(op.from[2]), how.sum_registers(), sums.begin());
  core.accumulate(how, rows, &warp.read(op.from[1]), sums.data());
  std::copy_n(sums.begin(), how.sum_registers(), &warp.write(op.to[0]));
}

void lower_mma(Lowering& in) {
  const sass::MatrixShape shape = take_shape(in);
  if (shape.n != 8) in.refuse("this shape");
  Arithmetic how = take_arithmetic(in, shape);
  Op op{.run = multiply,
        .to = {in.target(how.sum_registers())},
        .from = {take_registers(in, how.a_registers()), take_registers(in, how.chunks),
                 take_registers(in, how.sum_registers()), take_metadata(in, how)}};
  set_arithmetic(op, how);
  in.emit(op);
}

// A chain of fused multiply-adds in the order of k. k[0] counts groups of 8 rows, and k[1] groups of 4 along k.
void multiply_doubles(const Op& op, Warp& warp, LaneMask /*lanes*/) {
  const auto read = [&](int operand, std::uint32_t value, std::uint32_t lane) {
    const Lanes* pair = &warp.read(op.from[operand]) + std::size_t{2} * value;
    return std::bit_cast<double>(pair[0][lane] | std::uint64_t{pair[1][lane]} << 32);
  };
  std::array<Lanes, 8> sums;
  for (std::size_t at = 0; at < std::size_t{2} * op.k[0]; ++at) {
    for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) {
      const std::uint32_t row = lane / 4, column = lane % 4 * 2 + at % 2;
      double sum = read(2, at, lane);
      for (std::uint32_t k = 0; k < 4 * op.k[1]; ++k)
        sum = fused_double(read(0, k / 4 * op.k[0] + at / 2, 4 * row + k % 4), read(1, k / 4, 4 * column + k % 4), sum);
      sums[2 * at][lane] = static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(sum));
      sums[2 * at + 1][lane] = std::bit_cast<std::uint64_t>(sum) >> 32;
    }
  }
  std::copy_n(sums.begin(), 4 * op.k[0], &warp.write(op.to[0]));
}

void lower_dmma(Lowering& in) {
  const sass::MatrixShape shape = take_shape(in);
  if (shape.n != 8 || (shape.m != 8 && shape.m != 16) || (shape.k != 4 && shape.k != 8 && shape.k != 16))
    in.refuse("this shape");
  const auto rows = static_cast<int>(shape.m / 8), depth = static_cast<int>(shape.k / 4);
  const Op op{
      .run = multiply_doubles,
      .to = {in.target(4 * rows)},
      .from = {take_registers(in, 2 * rows * depth), take_registers(in, 2 * depth), take_registers(in, 4 * rows)},
      .k = {shape.m / 8, shape.k / 4}};
  if (op.from[0] == kZero && 2 * rows * depth > kWidestOperand) in.refuse("RZ as so wide an operand");
  emit_rounded(in, take_rounding(in), op);
}

void lower_movm(Lowering& in) {
  if (!in.take("16") || !in.take("MT88")) in.refuse("this layout");
  in.emit({.run = [](const Op& op, Warp& warp,
                     LaneMask) { tensor_core().transpose(warp.read(op.from[0]), warp.write(op.to[0])); },
           .to = {in.target()},
           .from = {in.source()}});
}

}  // namespace

Rules warp_product_rules() {
  static constexpr Rule kRules[] = {{"HMMA", lower_mma}, {"QMMA", lower_mma},  {"IMMA", lower_mma},
                                    {"BMMA", lower_mma}, {"DMMA", lower_dmma}, {"MOVM", lower_movm}};
  return kRules;
}

}  // namespace lanewise::exec
