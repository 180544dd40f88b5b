// wgmma: each warp of a group multiplies its 16 rows of A by all of B, which is in shared memory. The product is made
// at once, which a program that waits for it cannot tell from the hardware's doing so later.
#include <fmt/core.h>

#include <cstring>

#include "exec/block.hpp"
#include "exec/float/families.hpp"
#include "exec/tensor/arithmetic.hpp"
#include "exec/warp_access.hpp"

namespace lanewise::exec {
namespace {

enum Option : std::uint32_t { kAInRegisters = 1, kTransposeA = 2, kTransposeB = 4 };

// A matrix in shared memory, as a 64-bit descriptor lays it out: in blocks of 8 lines of 16 bytes.
class SharedMatrix {
 public:
  SharedMatrix(const Op& op, Warp& warp, Slot descriptor, bool transposed)
      : op_(op), warp_(warp), memory_(shared_memory(warp)), transposed_(transposed) {
    const std::uint32_t low = warp.read(descriptor)[0], high = warp.read(word(descriptor, 1))[0], swizzle = high >> 30;
    const auto bytes = [](std::uint32_t field) { return (field & 0x3fff) * kLineBytes; };
    start_ = bytes(low);
    across_ = bytes(low >> 16);
    down_ = bytes(high);
    phase_ = high >> 17 & 7;
    width_log2_ = swizzle == 0 ? 0 : 4 - swizzle;
    if (transposed && swizzle == 0) std::swap(across_, down_);
  }

  // The chunk at this place along k, of this group of 8 rows of A or columns of B.
  void load(const TensorCore& core, std::uint32_t group, std::uint32_t chunk, Lanes& to) const {
    const std::uint32_t across = transposed_ ? group : chunk, down = transposed_ ? chunk : group;
    const std::uint32_t within = (1U << width_log2_) - 1;
    std::uint32_t line = start_ + down * down_ + (across >> width_log2_) * across_ + (across & within) * kLineBytes;
    for (std::size_t row = 0; row < 8; ++row, line += kLineBytes << width_log2_) {
      const std::uint32_t address = line ^ ((line / 128 - phase_) & within) * kLineBytes;
      if (address + kLineBytes > memory_.size()) return read_outside(address, to);
      std::memcpy(&to[4 * row], &memory_[address], kLineBytes);
    }
    if (transposed_) core.transpose(to, to);
  }

 private:
  static constexpr std::uint32_t kLineBytes = 16;

  void read_outside(std::uint32_t address, Lanes& to) const {
    to = {};
    state(warp_).fault(FaultKind::kOutOfBounds, op_.instruction, kAllLanes,
                       fmt::format("has a matrix descriptor that leads to shared address {}, and the last is {}",
                                   address, memory_.size() - 1));
  }

  const Op& op_;
  Warp& warp_;
  std::span<const std::byte> memory_;
  bool transposed_;
  std::uint32_t start_, across_, down_, phase_;
  std::uint32_t width_log2_;  // of a swizzled row, in lines
};

// from[1] is the descriptors of A and B. k[3] counts tiles of 8 columns, and k[4] holds Options.
void multiply_by_group(const Op& op, Warp& warp, LaneMask /*lanes*/) {
  const Arithmetic how = arithmetic_of(op);
  const TensorCore core = tensor_core();
  std::array<Lanes, kMostChunks> chunks;
  if ((op.k[4] & kAInRegisters) != 0) {
    std::copy_n(&warp.read(op.from[0]), how.a_registers(), chunks.begin());
  } else {
    const SharedMatrix a(op, warp, op.from[1], (op.k[4] & kTransposeA) != 0);
    for (int at = 0; at < how.a_registers(); ++at) a.load(core, warp_index(warp) % 4 * 2 + at % 2, at / 2, chunks[at]);
  }
  Rows rows;
  core.load_rows(how, chunks.data(), warp.read(op.from[3]), rows);

  Lanes* sums = &warp.write(op.to[0]);
  const std::size_t sum_bytes = sizeof(Lanes) * op.k[3] * how.sum_registers();
  if (op.from[2] == kZero || warp.read(op.from_predicate[0]) == 0)
    std::memset(bytes_of(*sums), 0, sum_bytes);
  else if (op.from[2] != op.to[0])
    std::memmove(sums, &warp.read(op.from[2]), sum_bytes);

  const SharedMatrix b(op, warp, word(op.from[1], 2), (op.k[4] & kTransposeB) != 0);
  for (std::uint32_t tile = 0; tile < op.k[3]; ++tile, sums += how.sum_registers()) {
    for (std::uint32_t at = 0; at < how.chunks; ++at) b.load(core, tile, at, chunks[at]);
    core.accumulate(how, rows, chunks.data(), sums);
  }
}

// gdesc[UR4].negA.tnspB
void take_descriptors(Lowering& in, Op& op, Arithmetic& how) {
  const sass::Operand& operand = in.next();
  if (!operand.name.starts_with("gdesc[") || operand.uniform_base == sass::kZeroRegister)
    in.refuse("this kind of operand");
  op.from[1] = in.bits({.kind = sass::OperandKind::kUniformRegister, .index = operand.uniform_base}, 4);
  std::string_view suffixes = std::string_view(operand.name).substr(operand.name.find(']') + 1);
  while (!suffixes.empty()) {
    const std::string_view suffix = suffixes.substr(0, suffixes.find('.', 1));
    suffixes.remove_prefix(suffix.size());
    if (suffix == ".negA" || suffix == ".negB")
      how.negates = !how.negates;
    else if ((suffix == ".tnspA" || suffix == ".tnspB") && bits_of(how.a) == 16)
      op.k[4] |= suffix == ".tnspA" ? kTransposeA : kTransposeB;
    else
      in.refuse("this operand modifier");
  }
}

void lower_wgmma(Lowering& in) {
  const sass::MatrixShape shape = take_shape(in);
  Arithmetic how = take_arithmetic(in, shape);
  if (shape.m != 64 || shape.n % 8 != 0 || shape.n == 0 || shape.n > 256) in.refuse("this shape");
  const int sums = static_cast<int>(shape.n / 8) * how.sum_registers();
  Op op{.run = multiply_by_group, .to = {in.target(sums)}, .k = {0, 0, 0, shape.n / 8}};
  if (in.peek().kind == sass::OperandKind::kRegister) {
    how.negates = in.peek().negated;
    op.from[0] = in.bits(in.next(), how.a_registers());
    op.k[4] = kAInRegisters;
  }
  take_descriptors(in, op, how);
  op.from[2] = take_registers(in, sums);
  op.from_predicate[0] = in.predicate_or(kAlways);
  op.from[3] = take_metadata(in, how);
  if (in.operands_left() > 0 && in.peek().name == "gsb0") in.next();
  set_arithmetic(op, how);
  in.emit(op);
}

}  // namespace

Rules warpgroup_product_rules() {
  static constexpr Rule kRules[] = {
      {"HGMMA", lower_wgmma}, {"QGMMA", lower_wgmma}, {"IGMMA", lower_wgmma}, {"BGMMA", lower_wgmma}};
  return kRules;
}

}  // namespace lanewise::exec
