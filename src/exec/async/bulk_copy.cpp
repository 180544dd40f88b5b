// The tensor copy engine, and stores into another block's shared memory. Each copy is complete as soon as it is issued.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "exec/async/mbarrier.hpp"
#include "exec/async/tensor_map.hpp"
#include "exec/families.hpp"
#include "exec/memory/address.hpp"
#include "exec/memory/atomic_operation.hpp"
#include "exec/program_builder.hpp"
#include "exec/worker.hpp"

namespace lanewise::exec {
namespace {

constexpr std::uint32_t kChunk = 16;  // the engine's unit, and a swizzle's
constexpr std::uint32_t kPlainCopy = ~0U;
enum CopyField { kCopySite, kOperation, kRank, kMulticasts };

// One instruction's copy. In global memory it gathers the lines that it touches, to report them as one access.
class Transfer {
 public:
  Transfer(const Op& op, Warp& warp) : op_(op), warp_(state(warp)) {}

  std::uint32_t uniform(int operand, int at = 0) const { return warp_.read(word(op_.from[operand], at))[0]; }
  std::uint64_t uniform64(int operand) const { return uniform(operand) | std::uint64_t{uniform(operand, 1)} << 32; }

  // Null, after a report, where the bytes are not all there.
  std::byte* locate(std::uint64_t address, std::uint32_t bytes, AccessKind kind = AccessKind::kLoad) const {
    std::byte* const found = locate_generic(warp_, 0, address, bytes, kind);
    const bool in_shared = address >> 32 == kSharedWindow;
    if (found == nullptr)
      warp_.fault(FaultKind::kOutOfBounds, op_.instruction, warp_.paths.active,
                  fmt::format("copies {} bytes that are not all within {}", bytes,
                              in_shared ? "the block's shared memory" : "one allocation"));
    return found;
  }
  std::byte* shared(std::uint32_t address, std::uint32_t bytes) const {
    return locate(std::uint64_t{kSharedWindow} << 32 | address, bytes);
  }

  std::byte* global(std::uint64_t address, std::uint32_t bytes) {
    bytes_ += bytes;
    const std::uint64_t counted = address + skew_at(warp_, address);
    for (std::uint64_t sector = counted / kSectorBytes; sector * kSectorBytes < counted + bytes; ++sector) {
      if (lines_.empty()) first_line_ = sector / 4;
      const auto line = static_cast<std::uint32_t>(sector / 4 - first_line_);
      if (lines_.empty() || lines_.back().line != line) lines_.push_back({line, 0});
      sectors_ += (lines_.back().sectors >> sector % 4 & 1) ^ 1;
      lines_.back().sectors |= 1U << sector % 4;
    }
    if (warp_.reductions->may_overlap(address, bytes)) warp_.worker->grid().settle(*warp_.block->cluster->batch, true);
    return locate(address, bytes, warp_.sites[op_.k[kCopySite]].kind);
  }

  void write(std::byte* to, const std::byte* from, std::uint32_t bytes, std::uint32_t operation) const {
    if (to == nullptr || from == nullptr) return;
    if (operation == kPlainCopy) return static_cast<void>(std::memmove(to, from, bytes));
    const AtomicOperation& combine = atomic_operation(operation);
    for (std::uint32_t at = 0; at + combine.bytes <= bytes; at += combine.bytes) {
      Update update{to + at, 0};
      std::memcpy(&update.operand, from + at, combine.bytes);
      combine.fetch(&update, 1, true);
    }
  }

  // Calls `fill(address)` for each block that receives the copy, and signals its barrier.
  template <class Fill>
  void deliver(std::uint32_t bytes, Fill fill) {
    const std::uint32_t address = uniform(0), barrier = uniform(0, 1);
    const LaneMask ranks = op_.k[kMulticasts] != 0 ? uniform(2) >> 16 : 1U << (address >> kRankShift) % 32;
    const auto in_rank = [](std::uint32_t own, std::uint32_t rank) {
      return (own & kSharedOffsetMask) | rank << kRankShift;
    };
    report();
    for_each_lane(ranks, [&](std::uint32_t rank) {
      fill(in_rank(address, rank));
      complete_transaction(op_, warp_, op_.k[kMulticasts] != 0 ? in_rank(barrier, rank) : barrier, bytes);
    });
  }

  void report() const {
    if (bytes_ == 0) return;
    Site& site = warp_.sites[op_.k[kCopySite]];
    site.count((bytes_ + kChunk - 1) / kChunk, sectors_, std::min(sectors_, (bytes_ + kSectorBytes - 1) / kSectorBytes),
               0);
    const Access access{op_.instruction,
                        warp_.index,
                        Space::kGlobal,
                        site.kind,
                        kChunk,
                        1,
                        first_line_ * kLineBytes,
                        &warp_.read(kZero),
                        first_line_,
                        lines_,
                        sectors_,
                        (bytes_ + kLineBytes - 1) / kLineBytes};
    warp_.block->notify(BlockObserver::kGlobalAccesses, [&](BlockObserver& observer) { observer.accessed(access); });
  }

  void require_alignment(std::uint64_t address, std::uint32_t alignment) const {
    if (address % alignment != 0)
      warp_.fault(
          FaultKind::kMisaligned, op_.instruction, warp_.paths.active,
          fmt::format("copies in bulk at an address that is {} past a multiple of {}", address % alignment, alignment));
  }

  TensorMap tensor_map() const {
    TensorMapBits bits{};
    if (const std::byte* stored = locate(uniform64(1), sizeof bits)) std::memcpy(bits.data(), stored, sizeof bits);
    const TensorMap map = decode_tensor_map(bits);
    const std::optional<std::string> problem =
        map.rank != op_.k[kRank] ? "its number of dimensions is another" : tensor_map_problem(map);
    if (problem)
      warp_.fault(FaultKind::kTrap, op_.instruction, warp_.paths.active,
                  "copies through an invalid tensor map: " + *problem);
    if (map.interleave != 0) throw unsupported("interleaved tensor maps are not modelled");
    require_alignment(uniform(0), kLineBytes);
    return map;
  }

 private:
  const Op& op_;
  WarpState& warp_;
  std::vector<LineUse> lines_;
  std::uint64_t first_line_ = 0;
  std::uint32_t sectors_ = 0, bytes_ = 0;
};

template <bool kToShared, bool kFromShared>
void copy_bytes(const Op& op, Warp& warp, LaneMask /*lanes*/) {
  Transfer transfer(op, warp);
  const std::uint32_t bytes = (transfer.uniform(2) & 0xffff) * kChunk;
  transfer.require_alignment(transfer.uniform(0) | transfer.uniform(1), kChunk);
  const std::byte* from =
      kFromShared ? transfer.shared(transfer.uniform(1), bytes) : transfer.global(transfer.uniform64(1), bytes);
  if (kToShared)
    return transfer.deliver(bytes, [&](std::uint32_t address) {
      transfer.write(transfer.shared(address, bytes), from, bytes, op.k[kOperation]);
    });
  transfer.write(transfer.global(transfer.uniform64(0), bytes), from, bytes, op.k[kOperation]);
  transfer.report();
}

// A box of a tensor, as rows laid end to end.
struct Box {
  TensorMap map;
  std::uint32_t row_bytes, pitch, rows = 1;
  std::vector<std::byte> bytes;

  explicit Box(const TensorMap& tensor)
      : map(tensor),
        row_bytes(map.box[0] * map.element_bytes()),
        pitch(map.swizzle == 0 ? row_bytes : kChunk << map.swizzle) {
    constexpr std::uint32_t kMoreThanSharedMemory = 1 << 18;
    for (std::uint32_t axis = 1; axis < map.rank; ++axis)
      rows = std::min(rows * length(axis), kMoreThanSharedMemory / pitch);
    bytes.resize(std::size_t{rows} * row_bytes);
  }

  std::uint32_t length(std::uint32_t axis) const { return (map.box[axis] + map.steps[axis] - 1) / map.steps[axis]; }

  // Calls `visit(own, address, count)` for the bytes of each row that lie within the tensor.
  template <class Visit>
  void for_each_row(const Transfer& transfer, int first_coordinate, Visit visit) {
    const auto corner = [&](std::uint32_t axis) -> std::int64_t {
      return static_cast<std::int32_t>(transfer.uniform(0, first_coordinate + static_cast<int>(axis)));
    };
    const std::int64_t size = map.element_bytes(), begin = std::max<std::int64_t>(corner(0), 0);
    const std::int64_t end = std::min<std::int64_t>(corner(0) + map.box[0], static_cast<std::int64_t>(map.extents[0]));
    for (std::uint32_t row = 0; row < rows && begin < end; ++row) {
      std::uint64_t address = map.address + begin * size;
      bool inside = true;
      for (std::uint32_t axis = 1, rest = row; axis < map.rank; rest /= length(axis++)) {
        const std::uint64_t position = corner(axis) + rest % length(axis) * map.steps[axis];
        inside &= position < map.extents[axis];
        address += position * map.strides[axis - 1];
      }
      if (inside)
        visit(&bytes[row * row_bytes + (begin - corner(0)) * size], address,
              static_cast<std::uint32_t>((end - begin) * size));
    }
  }

  // Calls `visit(own, shared)` for each chunk and its swizzled place.
  template <class Visit>
  void for_each_chunk(const Transfer& transfer, std::uint32_t origin, Visit visit) {
    std::byte* const shared = transfer.shared(origin, rows * pitch);
    const std::uint32_t swizzled_bits = ((1U << map.swizzle) - 1) * kChunk;
    for (std::uint32_t row = 0; row < rows && shared != nullptr; ++row)
      for (std::uint32_t column = 0; column < row_bytes; column += kChunk) {
        const std::uint32_t address = origin + row * pitch + column;
        visit(&bytes[row * row_bytes + column], shared + ((address ^ (address >> 3 & swizzled_bits)) - origin));
      }
  }
};

void round_to_tf32(std::byte* values, std::uint32_t bytes) {
  for (auto* value = reinterpret_cast<std::uint32_t*>(values); bytes >= 4; bytes -= 4, ++value)
    if ((*value & 0x7fffffff) <= 0x7f800000) *value = (*value + 0xfff + (*value >> 13 & 1)) & ~0x1fffU;
}

void load_box(const Op& op, Warp& warp, LaneMask /*lanes*/) {
  constexpr std::uint16_t kNanFill = 0x7ff7;  // a NaN in every format, however often it is repeated
  Transfer transfer(op, warp);
  Box box(transfer.tensor_map());
  if (box.map.fills_with_nan)
    std::fill_n(reinterpret_cast<std::uint16_t*>(box.bytes.data()), box.bytes.size() / 2, kNanFill);
  box.for_each_row(transfer, 2, [&](std::byte* own, std::uint64_t address, std::uint32_t bytes) {
    transfer.write(own, transfer.global(address, bytes), bytes, kPlainCopy);
    if (box.map.type >= TensorMap::kTf32) round_to_tf32(own, bytes);
  });
  transfer.deliver(static_cast<std::uint32_t>(box.bytes.size()), [&](std::uint32_t address) {
    box.for_each_chunk(transfer, address,
                       [](const std::byte* own, std::byte* shared) { std::memcpy(shared, own, kChunk); });
  });
}

constexpr std::string_view kTensorReductions[] = {"ADD", "MIN", "MAX", "INC", "DEC", "AND", "OR", "XOR"};

void store_box(const Op& op, Warp& warp, LaneMask /*lanes*/) {
  constexpr std::string_view kTypes[] = {"U8",  "U16", "U32",  "S32", "U64", "S64", "F16",
                                         "F32", "F64", "BF16", "F32", "F32", "F32"};
  Transfer transfer(op, warp);
  Box box(transfer.tensor_map());
  std::uint32_t operation = op.k[kOperation];
  if (operation != kPlainCopy) {
    const auto found = find_atomic_operation(kTensorReductions[operation], kTypes[box.map.type]);
    if (!found)
      throw unsupported("a tensor reduction by {} on {} is not modelled", kTensorReductions[operation],
                        kTypes[box.map.type]);
    operation = *found;
  }
  box.for_each_chunk(transfer, transfer.uniform(0),
                     [](std::byte* own, const std::byte* shared) { std::memcpy(own, shared, kChunk); });
  box.for_each_row(transfer, 1, [&](const std::byte* own, std::uint64_t address, std::uint32_t bytes) {
    transfer.write(transfer.global(address, bytes), own, bytes, operation);
  });
  transfer.report();
}

// [UR4] here names a run of uniform registers, not an address.
Slot take_registers(Lowering& in, int words) {
  const sass::Operand& operand = in.next();
  if (operand.kind != sass::OperandKind::kAddress || operand.integer != 0) in.refuse("this kind of operand");
  const bool is_uniform = operand.base == sass::kZeroRegister;
  return in.bits({.kind = is_uniform ? sass::OperandKind::kUniformRegister : sass::OperandKind::kRegister,
                  .index = is_uniform ? operand.uniform_base : operand.base},
                 words);
}

void emit_copy(Lowering& in, Op op, AccessKind kind) {
  op.k[kMulticasts] = in.take("MULTICAST") ? 1 : 0;
  if (in.operands_left() > 0 && in.peek().kind == sass::OperandKind::kUniformRegister) op.from[2] = in.source();
  if (in.operands_left() > 0) in.next();  // a cache policy
  Program& program = in.builder().program;
  op.k[kCopySite] = static_cast<std::uint32_t>(program.sites.size());
  program.sites.push_back({in.index(), Space::kGlobal, kind, kChunk});
  if (kind == AccessKind::kReduction) program.talks_across_blocks = program.has_float_reductions = true;
  in.emit(op);
}

template <bool kReduces>
void lower_bulk_copy(Lowering& in) {
  const bool to_shared = in.take_one_of({"G", "S"}) == 1, from_shared = in.take_one_of({"G", "S"}) == 1;
  const Op op{.run = !to_shared    ? copy_bytes<false, true>
                     : from_shared ? copy_bytes<true, true>
                                   : copy_bytes<true, false>,
              .from = {take_registers(in, 2), take_registers(in, from_shared ? 1 : 2)},
              .k = {0, kReduces ? take_atomic_form(in).operation : kPlainCopy}};
  emit_copy(in, op, to_shared ? AccessKind::kLoad : kReduces ? AccessKind::kReduction : AccessKind::kStore);
}

template <AccessKind kKind>
void lower_tensor_copy(Lowering& in) {
  const int rank = 1 + in.take_one_of({"1D", "2D", "3D", "4D", "5D"}).value_or(0);
  Op op{.run = kKind == AccessKind::kLoad ? load_box : store_box,
        .from = {take_registers(in, rank + (kKind == AccessKind::kLoad ? 2 : 1)), take_registers(in, 2)},
        .k = {0, kPlainCopy, static_cast<std::uint32_t>(rank)}};
  for (std::uint32_t at = 0; at < std::size(kTensorReductions) && kKind == AccessKind::kReduction; ++at)
    if (in.take(kTensorReductions[at])) op.k[kOperation] = at;
  emit_copy(in, op, kKind);
}

// st.async and red.async: each lane has an address, and after it its barrier's.
template <bool kReduces>
void lower_remote_store(Lowering& in) {
  const std::uint32_t operation = kReduces ? take_atomic_form(in).operation : kPlainCopy;
  const std::uint32_t bytes = kReduces ? atomic_operation(operation).bytes : take_width(in).bytes;
  in.emit({.run =
               [](const Op& op, Warp& warp, LaneMask lanes) {
                 const Transfer transfer(op, warp);
                 for_each_lane(lanes, [&](std::uint32_t lane) {
                   std::array<std::uint32_t, kWidestOperand> data{};
                   const std::uint32_t size = op.k[0], address = warp.read(op.from[0])[lane];
                   for (std::uint32_t at = 0; at * 4 < size; ++at)
                     data[at] = warp.read(word(op.from[1], static_cast<int>(at)))[lane];
                   transfer.require_alignment(address, size);
                   transfer.write(transfer.shared(address, size), reinterpret_cast<const std::byte*>(data.data()), size,
                                  op.k[kOperation]);
                   complete_transaction(op, state(warp), warp.read(word(op.from[0], 1))[lane], size);
                 });
               },
           .from = {take_registers(in, 2), in.source(static_cast<int>((bytes + 3) / 4))},
           .k = {bytes, operation}});
}

}  // namespace

Rules bulk_copy_rules() {
  static constexpr Rule kRules[] = {{"UBLKCP", lower_bulk_copy<false>},
                                    {"UBLKRED", lower_bulk_copy<true>},
                                    {"UTMALDG", lower_tensor_copy<AccessKind::kLoad>},
                                    {"UTMASTG", lower_tensor_copy<AccessKind::kStore>},
                                    {"UTMAREDG", lower_tensor_copy<AccessKind::kReduction>},
                                    {"STAS", lower_remote_store<false>},
                                    {"REDAS", lower_remote_store<true>}};
  return kRules;
}

}  // namespace lanewise::exec
