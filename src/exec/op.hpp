#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "exec/lanes.hpp"

namespace lanewise::exec {

// Where 32 lanes of a value live: a byte offset into the warp's registers or, if negative, back from the end of the
// launch's constant pool. Immediates, constants and uniform registers hold the same word in every lane, so that one
// handler serves every kind of operand.
using Slot = std::int32_t;

// The slot `index` words into a value that takes several registers.
constexpr Slot word(Slot first, int index) { return first + index * static_cast<Slot>(sizeof(Lanes)); }

// A warp's registers, in order.
inline constexpr int kWidestOperand = 8;
inline constexpr int kTemporaries = 26;  // the last two hold what RPCMOV saves
inline constexpr int kUniformRegisters = 128;
inline constexpr Slot kDiscard = 0;  // where writes to RZ go
inline constexpr Slot kFirstTemporary = word(kDiscard, kWidestOperand);
inline constexpr Slot kFirstUniformRegister = word(kFirstTemporary, kTemporaries);
inline constexpr Slot kFirstRegister = word(kFirstUniformRegister, kUniformRegisters);
inline constexpr int kConstantBanks = 18;
inline constexpr Slot kZero = word(0, -kWidestOperand);

// A warp's predicates, in order: P0 to P6, PT, UP0 to UP6, where writes to PT go, and temporaries.
struct Predicate {
  static constexpr std::uint8_t kTrue = 7, kFirstUniform = 8, kDiscard = 15, kFirstTemporary = 16, kCount = 20;

  std::uint8_t index = kTrue;
  std::int8_t flip = 0;  // -1 inverts it

  constexpr Predicate operator!() const { return {index, static_cast<std::int8_t>(~flip)}; }
  bool operator==(const Predicate&) const = default;
};
inline constexpr Predicate kAlways{}, kNever = !kAlways, kNoPredicate{Predicate::kDiscard};

// The values of one warp: all that an arithmetic instruction sees.
struct Warp {
  std::byte* registers = nullptr;
  const std::byte* constants_end = nullptr;
  std::array<LaneMask, Predicate::kCount> predicates{};

  const Lanes& read(Slot slot) const {
    return *reinterpret_cast<const Lanes*>((slot < 0 ? constants_end : registers) + slot);
  }
  Lanes& write(Slot slot) const { return *reinterpret_cast<Lanes*>(registers + slot); }

  LaneMask read(Predicate predicate) const { return predicates[predicate.index] ^ LaneMask(predicate.flip); }
  void write(Predicate predicate, LaneMask lanes, LaneMask value) {
    predicates[predicate.index] = (predicates[predicate.index] & ~lanes) | (value & lanes);
  }
};

struct Op;

// Runs an operation in `lanes`, which is never empty.
using Handler = void (*)(const Op& op, Warp& warp, LaneMask lanes);

// One step of an instruction. Most instructions lower to one; rare modifiers add steps before or after it.
struct Op {
  Handler run = nullptr;
  std::array<Slot, 2> to{kDiscard, kDiscard};
  std::array<Slot, 4> from{kZero, kZero, kZero, kZero};
  std::array<Predicate, 2> to_predicate{kNoPredicate, kNoPredicate};
  std::array<Predicate, 3> from_predicate{};
  std::array<std::uint32_t, 6> k{};  // the handler's own constants

  // Set by Lowering::emit.
  enum Flag : std::uint8_t { kGuarded = 1, kUniform = 2, kEndsRun = 4 };
  std::uint8_t flags = 0;
  Predicate guard{};
  std::uint32_t instruction = 0;
};

// How a comparison's result joins a further predicate.
enum class Join : std::uint32_t { kAnd, kOr, kXor };

constexpr LaneMask join(Join how, LaneMask a, LaneMask b) {
  return how == Join::kAnd ? a & b : how == Join::kOr ? a | b : a ^ b;
}

// The end of every xSETP: the result and its inverse, each joined with from_predicate[0].
inline void set_compared(const Op& op, Warp& warp, LaneMask lanes, LaneMask result, Join how) {
  const LaneMask other = warp.read(op.from_predicate[0]);
  warp.write(op.to_predicate[0], lanes, join(how, result, other));
  if (op.to_predicate[1] != kNoPredicate) warp.write(op.to_predicate[1], lanes, join(how, ~result, other));
}

}  // namespace lanewise::exec
