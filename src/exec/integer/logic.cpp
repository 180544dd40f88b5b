// Bitwise logic, shifts and byte permutations.
#include <algorithm>

#include "exec/families.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/integer/logic.cpp"
#include <hwy/foreach_target.h>

#include "exec/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

HWY_INLINE U32 pick_bits(U32 selector, U32 if_set, U32 if_clear) { return if_clear ^ (selector & (if_set ^ if_clear)); }

// k[0] and k[1] hold the truth table, a byte of ones or zeros for each row.
template <class Part>
HWY_INLINE U32 look_up(const Part& part) {
  const auto row = [&](int at) HWY_ATTR { return splat(static_cast<std::int8_t>(part.k(at / 4) >> at % 4 * 8)); };
  const U32 b = part.from(1), c = part.from(2);
  return pick_bits(part.from(0), pick_bits(b, pick_bits(c, row(7), row(6)), pick_bits(c, row(5), row(4))),
                   pick_bits(b, pick_bits(c, row(3), row(2)), pick_bits(c, row(1), row(0))));
}

void lower_lop3(Lowering& in) {
  in.ignore({"LUT"});
  const Join how = in.take("PAND") ? Join::kAnd : Join::kOr;
  const Predicate nonzero = in.predicate_target_if_any();
  Op op{.to = {in.target()}, .from = {in.source(), in.source(), in.source()}, .to_predicate = {nonzero, kNoPredicate}};
  const std::uint32_t table = in.immediate();
  for (int row = 0; row < 8; ++row) op.k[row / 4] |= (table >> row & 1) * 0xff << row % 4 * 8;
  const Predicate other = in.predicate_or(kNever);
  op.from_predicate = {how == Join::kAnd ? other : kAlways, how == Join::kOr ? other : kNever};

  if (nonzero != kNoPredicate) {
    op.run = vectorised([](auto& part) {
      const U32 result = look_up(part);
      part.set(result);
      part.set_predicate(hn::Or(hn::And(result != splat(0), part.predicate(0)), part.predicate(1)));
    });
  } else if (table == 0xc0) {
    op.run = vectorised([](auto& part) { part.set(part.from(0) & part.from(1)); });
  } else if (table == 0x3c) {
    op.run = vectorised([](auto& part) { part.set(part.from(0) ^ part.from(1)); });
  } else {
    op.run = vectorised([](auto& part) { part.set(look_up(part)); });
  }
  in.emit(op);
}

// One word of from[2]:from[0], shifted by min(from[1] & k[0], k[1]). k[2] picks the word.
template <class Part, class Shift>
HWY_INLINE void funnel_shift(Part& part, Shift shift) {
  const U32 distance = hn::Min(part.from(1) & part.splat_k(0), part.splat_k(1));
  const auto value = widen<std::uint64_t>({part.from(0), part.from(2)});
  // In two steps, as a CPU's shift by 64 is undefined.
  const auto first = widen<std::uint64_t>({hn::ShiftRight<1>(distance), splat(0)});
  const auto second = widen<std::uint64_t>({distance - hn::ShiftRight<1>(distance), splat(0)});
  const Halves result =
      halves(shift(shift(value.even, first.even), second.even), shift(shift(value.odd, first.odd), second.odd));
  part.set(part.k(2) != 0 ? result.high : result.low);
}

// The 32 bits at `position` of high:low, which has zeros below it, and zeros or its sign above.
void emit_fixed_shift(Lowering& in, Slot to, Slot low, Slot high, int position, bool is_signed) {
  const auto within = static_cast<std::uint32_t>(position & 31);
  if (is_signed && position >= 32) {
    in.emit(
        {.run = vectorised([](auto& part) { part.set(hn::ShiftRightSame(as<std::int32_t>(part.from(0)), part.k(0))); }),
         .to = {to},
         .from = {high},
         .k = {position >= 64 ? 31 : within}});
    return;
  }
  const auto word_at = [&](int at) { return at == 0 ? low : at == 1 ? high : kZero; };
  in.emit({.run = vectorised([](auto& part) {
             part.set(hn::ShiftRightSame(part.from(0), part.k(0)) |
                      hn::ShiftLeftSame(hn::ShiftLeft<1>(part.from(1)), 31 - part.k(0)));
           }),
           .to = {to},
           .from = {word_at(position >> 5), word_at((position >> 5) + 1)},
           .k = {within}});
}

void lower_shf(Lowering& in) {
  const bool right = in.take_one_of({"L", "R"}) == 1, wraps = in.take("W"), high = in.take("HI");
  const int type = in.take_one_of({"U32", "S32", "U64", "S64"}).value_or(0);
  const bool is_signed = (type & 1) != 0;
  const std::uint32_t limit = type >= 2 ? 64 : 32, mask = wraps ? limit - 1 : ~0U;
  const Slot to = in.target(), low = in.source();
  if (in.peek().kind == sass::OperandKind::kInteger) {
    const auto distance = static_cast<int>(std::min(in.immediate() & mask, limit));
    return emit_fixed_shift(in, to, low, in.source(), (high ? 32 : 0) + (right ? distance : -distance),
                            is_signed && right);
  }
  Op op{.to = {to}, .from = {low, in.source(), in.source()}, .k = {mask, limit, high ? 1U : 0U}};
  if (!right) {
    op.run = vectorised([](auto& part) { funnel_shift(part, [](U64 value, U64 by) HWY_ATTR { return value << by; }); });
  } else if (!is_signed) {
    op.run = vectorised([](auto& part) { funnel_shift(part, [](U64 value, U64 by) HWY_ATTR { return value >> by; }); });
  } else {
    op.run = vectorised([](auto& part) {
      funnel_shift(part, [](U64 value, U64 by)
                             HWY_ATTR { return as<std::uint64_t>(as<std::int64_t>(value) >> as<std::int64_t>(by)); });
    });
  }
  in.emit(op);
}

void lower_prmt(Lowering& in) {
  // Each fixed mode chooses among four selectors by the operand's two low bits.
  static constexpr std::uint64_t kModes[] = {0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
                                             0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  const auto mode = in.take_one_of({"F4E", "B4E", "RC8", "ECL", "ECR", "RC16"});
  const Slot to = in.target(), low = in.source();
  Slot selector = in.source();
  if (mode) {
    const Slot chosen = in.temporary(), modes = in.constant64(kModes[*mode]);
    in.emit({.run = vectorised([](auto& part) {
               const U32 choice = part.from(0);
               const U32 pair = hn::IfThenElse(hn::TestBit(choice, splat(2)), part.from(1, 1), part.from(1));
               part.set(pair >> hn::ShiftLeft<4>(choice & splat(1)));
             }),
             .to = {chosen},
             .from = {selector, modes}});
    selector = chosen;
  }
  in.emit({.run = vectorised([](auto& part) {
             U32 result = splat(0), nibbles = part.from(1);
#pragma GCC unroll 4
             for (int byte = 0; byte < 4; ++byte, nibbles = hn::ShiftRight<4>(nibbles)) {
               const U32 source = hn::IfThenElse(hn::TestBit(nibbles, splat(4)), part.from(2), part.from(0));
               const U32 top = source << hn::ShiftLeft<3>(hn::AndNot(nibbles, splat(3)));
               const U32 sign = as<std::uint32_t>(hn::ShiftRight<31>(as<std::int32_t>(top)));
               const U32 picked = hn::IfThenElse(hn::TestBit(nibbles, splat(8)), sign, top);
               result = hn::ShiftRight<8>(result) | (picked & splat(0xff000000));
             }
             part.set(result);
           }),
           .to = {to},
           .from = {low, selector, in.source()}});
}

}  // namespace

Rules logic_rules() {
  static constexpr Rule kRules[] = {{"LOP3", lower_lop3}, {"SHF", lower_shf}, {"PRMT", lower_prmt}};
  return kRules;
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(logic_rules)
