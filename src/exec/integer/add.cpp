// Additions, with their carries and scaled operands.
#include "exec/families.hpp"
#include "exec/integer/addend.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/integer/add.cpp"
#include <hwy/foreach_target.h>

#include "exec/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

// first + from[1] + from[2] + two carries, each term inverted by its k. The carry out is 0, 1 or 2, in two predicates.
template <class Part>
HWY_INLINE void add_with_carries(Part& part, U32 first, U32 third) {
  const U32 a = first ^ part.splat_k(0);
  const U32 ab = a + (part.from(1) ^ part.splat_k(1));
  const U32 abc = ab + third;
  const U32 sum = abc - hn::VecFromMask(kWords, part.predicate(0)) - hn::VecFromMask(kWords, part.predicate(1));
  const Mask x = ab < a, y = abc < ab, z = sum < abc;
  part.set(sum);
  part.set_predicate(hn::Or(hn::Or(x, y), z));
  part.set_predicate(hn::Or(hn::And(x, y), hn::And(hn::Or(x, y), z)), 1);
}

// A negation is an inversion and a carry in; .X names its own carries instead.
void set_carries_in(Lowering& in, Op& op, bool extended, int negations) {
  if (negations > (extended ? 0 : 2)) in.refuse("so many negations");
  op.from_predicate[0] = in.predicate_or(negations > 0 ? kAlways : kNever);
  op.from_predicate[1] = in.predicate_or(negations > 1 ? kAlways : kNever);
}

void lower_add64(Lowering& in, int terms) {
  const Slot to = in.target(2);
  if (in.predicate_target_if_any() != kNoPredicate || in.predicate_target_if_any() != kNoPredicate)
    in.refuse("a carry out of 64 bits");
  const Addend a = addend(in, 2), b = addend(in, 2), c = terms == 3 ? addend(in, 2) : Addend{};
  in.emit({.run = vectorised([](auto& part) {
             const auto x = widen<std::uint64_t>({part.from(0) ^ part.splat_k(0), part.from(0, 1) ^ part.splat_k(0)});
             const auto y = widen<std::uint64_t>({part.from(1) ^ part.splat_k(1), part.from(1, 1) ^ part.splat_k(1)});
             const auto z = widen<std::uint64_t>({part.from(2) ^ part.splat_k(2), part.from(2, 1) ^ part.splat_k(2)});
             const U64 ones = splat<std::uint64_t>(part.k(3));
             part.set64(halves(x.even + y.even + z.even + ones, x.odd + y.odd + z.odd + ones));
           }),
           .to = {to},
           .from = {a.slot, b.slot, c.slot},
           .k = {a.inversion, b.inversion, c.inversion, a.carry + b.carry + c.carry}});
}

// IADD3, and IADD and VIADD with their two terms.
template <int kTerms>
void lower_add(Lowering& in) {
  if (in.take("64")) return lower_add64(in, kTerms);
  in.ignore({"32", "U32", "S32"});
  const bool extended = in.take("X");
  Op op{.to = {in.target()}, .to_predicate = {in.predicate_target_if_any(), in.predicate_target_if_any()}};
  std::uint32_t negations = 0;
  for (int term = 0; term < kTerms; ++term) {
    const Addend value = addend(in);
    op.from[term] = value.slot;
    op.k[term] = value.inversion;
    negations += value.carry;
  }
  op.k[3] = negations;
  const bool carries_out = op.to_predicate[0] != kNoPredicate || op.to_predicate[1] != kNoPredicate;
  const bool inverts = (op.k[0] | op.k[1] | op.k[2]) != 0;
  if (extended || carries_out) set_carries_in(in, op, extended, static_cast<int>(negations));

  if (!extended && !carries_out && !inverts) {
    op.run = vectorised([](auto& part) { part.set(part.from(0) + part.from(1) + part.from(2)); });
  } else if (!carries_out) {
    if (!extended) op.from_predicate = {kNever, kNever};
    op.run = vectorised([](auto& part) {
      part.set((part.from(0) ^ part.splat_k(0)) + (part.from(1) ^ part.splat_k(1)) + (part.from(2) ^ part.splat_k(2)) +
               part.splat_k(3) - hn::VecFromMask(kWords, part.predicate(0)) -
               hn::VecFromMask(kWords, part.predicate(1)));
    });
  } else if (!extended && !inverts && op.from[2] == kZero && op.to_predicate[1] == kNoPredicate) {
    op.run = vectorised([](auto& part) {
      const U32 a = part.from(0), sum = a + part.from(1);
      part.set(sum);
      part.set_predicate(sum < a);
    });
  } else {
    op.run = vectorised([](auto& part) { add_with_carries(part, part.from(0), part.from(2) ^ part.splat_k(2)); });
  }
  in.emit(op);
}

void lower_viadd(Lowering& in) {
  if (!in.take_one_of({"16x2", "U16x2", "S16x2"})) return lower_add<2>(in);
  const Slot to = in.target();
  const Addend a = addend(in), b = addend(in);
  in.emit(short_sum(to, a, b, true));
}

// The upper word of from[2]:from[0] << k[2].
template <class Part>
HWY_INLINE U32 scaled(const Part& part) {
  return hn::ShiftLeftSame(part.from(2), part.k(2)) |
         hn::ShiftRightSame(hn::ShiftRight<1>(part.from(0)), 31 - part.k(2));
}

void lower_lea(Lowering& in) {
  const bool high = in.take("HI"), extended = in.take("X"), sign_extends = in.take("SX32");
  Op op{.to = {in.target()}, .to_predicate = {in.predicate_target_if_any(), kNoPredicate}};
  const Addend a = addend(in), b = addend(in);
  Slot upper = a.slot;
  if (sign_extends) {
    upper = in.temporary();
    in.emit({.run = vectorised([](auto& part) { part.set(hn::ShiftRight<31>(as<std::int32_t>(part.from(0)))); }),
             .to = {upper},
             .from = {a.slot}});
  } else if (high) {
    upper = in.source();
  }
  op.from = {high ? a.slot : kZero, b.slot, upper};
  op.k = {a.inversion, b.inversion, in.immediate() & 31};
  set_carries_in(in, op, extended, static_cast<int>(a.carry + b.carry));

  if ((a.inversion | b.inversion) != 0 || (extended && op.to_predicate[0] != kNoPredicate)) {
    op.run = vectorised([](auto& part) { add_with_carries(part, scaled(part), splat(0)); });
  } else if (op.to_predicate[0] != kNoPredicate) {
    op.run = vectorised([](auto& part) {
      const U32 base = part.from(1), sum = scaled(part) + base;
      part.set(sum);
      part.set_predicate(sum < base);
    });
  } else {
    op.run = vectorised(
        [](auto& part) { part.set(scaled(part) + part.from(1) - hn::VecFromMask(kWords, part.predicate(0))); });
  }
  in.emit(op);
}

void lower_iabs(Lowering& in) {
  in.emit({.run = vectorised([](auto& part) { part.set(hn::Abs(as<std::int32_t>(part.from(0)))); }),
           .to = {in.target()},
           .from = {in.source()}});
}

void lower_mov(Lowering& in) {
  const int words = in.take("64") ? 2 : 1;
  const Slot to = in.target(words), from = in.source(words);
  if (in.operands_left() > 0 && in.immediate() != 0xf) in.refuse("a mask of lanes within a quad");
  in.move(to, from, words);
}

}  // namespace

Handler move_handler() {
  return vectorised([](auto& part) { part.set((part.from(0) ^ part.splat_k(0)) + part.splat_k(1)); });
}

Handler pair_add_handler() {
  return vectorised([](auto& part) {
    using Half = std::uint16_t;
    part.set(as<Half>(part.from(0) ^ part.splat_k(0)) + as<Half>(part.from(1) ^ part.splat_k(1)) +
             splat<Half>(static_cast<Half>(part.k(2))));
  });
}

Handler word_add_handler() {
  return vectorised([](auto& part) {
    part.set((part.from(0) ^ part.splat_k(0)) + (part.from(1) ^ part.splat_k(1)) + part.splat_k(2));
  });
}

Rules add_rules() {
  static constexpr Rule kRules[] = {{"IADD3", lower_add<3>}, {"IADD", lower_add<2>}, {"VIADD", lower_viadd},
                                    {"LEA", lower_lea},      {"IABS", lower_iabs},   {"MOV", lower_mov}};
  return kRules;
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(add_rules)
LANEWISE_EXPORT(move_handler)
LANEWISE_EXPORT(pair_add_handler)
LANEWISE_EXPORT(word_add_handler)
