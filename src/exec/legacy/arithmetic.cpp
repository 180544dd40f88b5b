// Integer arithmetic, whose carry goes through a condition code (.CC and .X), and conversion between integers.

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "exec/integer/addend.hpp"
#include "exec/legacy/translator.hpp"
#include "exec/per_lane.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::exec::legacy {
namespace {

using sass::OperandKind;

struct Destination {
  Slot slot;
  bool sets_flags;
};

Destination take_destination(Lowering& in) {
  const sass::Operand& operand = in.next();
  return {in.target(operand), operand.name == "CC"};
}

// A negation is an inversion and a carry in, which .X replaces with the flag. The zero flag then covers both words.
void emit_sum(Lowering& in, Destination to, Addend a, Addend b, Addend c = {}) {
  const bool extended = in.take("X");
  in.emit({.run = per_lane([](Lane lane) {
             const std::uint64_t sum = std::uint64_t{lane.from(0) ^ lane.k(0)} + (lane.from(1) ^ lane.k(1)) +
                                       (lane.from(2) ^ lane.k(2)) + lane.k(3) + (lane.predicate(0) ? 1 : 0);
             lane.set(static_cast<std::uint32_t>(sum));
             lane.set_predicate(static_cast<std::uint32_t>(sum) == 0 && lane.predicate(1), 1);
             lane.set_predicate(sum >> 32 != 0);
           }),
           .to = {to.slot},
           .from = {a.slot, b.slot, c.slot},
           .to_predicate = {to.sets_flags ? kCarry : kNoPredicate, to.sets_flags ? kZeroFlag : kNoPredicate},
           .from_predicate = {extended ? kCarry : kNever, extended ? kZeroFlag : kAlways},
           .k = {a.inversion, b.inversion, c.inversion,
                 extended ? 0 : a.carry + b.carry + c.carry + (in.take("PO") ? 1 : 0)}});
}

// Runs `step` into a temporary, which then stands in the sum with the sign of `like`.
Addend computed(Lowering& in, Op step, Addend like = {}) {
  like.slot = step.to[0] = in.temporary();
  in.emit(step);
  return like;
}

void lower_add(Lowering& in) {
  const Destination to = take_destination(in);
  Addend a = addend(in), b = addend(in);
  const Addend c = in.operands_left() > 0 ? addend(in) : Addend{};
  // IADD3 can shift the sum of its first two terms by 16 bits.
  if (const auto shift = in.take_one_of({"RS", "LS"})) {
    a = computed(in, {.run = per_lane([](Lane lane) {
                        const std::uint64_t sum =
                            std::uint64_t{lane.from(0) ^ lane.k(0)} + (lane.from(1) ^ lane.k(1)) + lane.k(2);
                        lane.set(static_cast<std::uint32_t>(lane.k(3) == 0 ? sum >> 16 : sum << 16));
                      }),
                      .from = {a.slot, b.slot},
                      .k = {a.inversion, b.inversion, a.carry + b.carry, static_cast<std::uint32_t>(*shift)}});
    b = {};
  }
  emit_sum(in, to, a, b, c);
}

void rewrite_subtraction(Rewrite& old) {
  sass::Operand& term = old.operand(2);
  if (term.kind == OperandKind::kInteger)
    term.integer = -term.integer;
  else
    term.negated = !term.negated;
  old.apply(lower_add);
}

// ISCADD and LEA.
void lower_scaled_add(Lowering& in) {
  const bool high = in.take("HI");
  const Destination to = take_destination(in);
  const Addend a = addend(in), b = addend(in);
  const Slot upper = high ? in.source() : a.slot;
  const Op shift{.run = per_lane([](Lane lane) {
                   lane.set((std::uint64_t{lane.from(1)} << 32 | lane.from(0)) << lane.k(0) >> 32);
                 }),
                 .from = {high ? a.slot : kZero, upper},
                 .k = {in.operands_left() > 0 ? in.immediate() & 31 : 0}};
  emit_sum(in, to, computed(in, shift, a), b);
}

// IMAD and IMUL.
void lower_multiply(Lowering& in) {
  const auto take_signed = [&in] { return in.take_one_of({"U32", "S32"}) == 0 ? 0U : 1U; };
  const Destination to = take_destination(in);
  const Addend a = addend(in), b = addend(in);
  const Op product{.run = per_lane([](Lane lane) {
                     const auto factor = [&](int at) -> std::uint64_t {
                       return lane.k(at) != 0 ? static_cast<std::int32_t>(lane.from(at)) : std::int64_t{lane.from(at)};
                     };
                     lane.set(static_cast<std::uint32_t>(factor(0) * factor(1) >> lane.k(2)));
                   }),
                   .from = {a.slot, b.slot},
                   .k = {take_signed(), take_signed(), in.take("HI") ? 32U : 0U}};
  const Addend sign{.inversion = a.inversion ^ b.inversion, .carry = a.carry ^ b.carry};
  const Addend term = computed(in, product, sign);
  emit_sum(in, to, term, in.operands_left() > 0 ? addend(in) : Addend{});
}

// Maxwell's 16 by 16 bit multiply-add, of which a 32-bit product takes three.
void lower_xmad(Lowering& in) {
  enum Field { kShiftA, kShiftB, kSignedA, kSignedB, kProductShift, kMode };
  enum Mode { kWhole, kLowHalf, kHighHalf, kSignFix, kCross };
  const Destination to = take_destination(in);
  const sass::Operand &a = in.next(), &b = in.next();
  const auto take_signed = [&in] { return in.take_one_of({"U16", "S16"}) == 1 ? 1U : 0U; };
  Op op{.from = {in.bits(a), in.bits(b), in.source()},
        .k = {a.name == "H1" ? 16U : 0U, b.name == "H1" ? 16U : 0U, take_signed(), take_signed(),
              in.take("PSL") ? 16U : 0U,
              static_cast<std::uint32_t>(in.take_one_of({"CLO", "CHI", "CSFU", "CBCC"}).value_or(-1) + 1)}};
  static constexpr auto kHalf = [](Lane lane, int at) -> std::int64_t {
    const auto half = static_cast<std::uint16_t>(lane.from(at) >> lane.k(kShiftA + at));
    return lane.k(kSignedA + at) != 0 ? static_cast<std::int16_t>(half) : half;
  };
  op.run = per_lane([](Lane lane) {
    lane.set(static_cast<std::uint32_t>(kHalf(lane, 0) * kHalf(lane, 1)) << lane.k(kProductShift));
  });
  const Addend product = computed(in, op);
  op.run = per_lane([](Lane lane) {
    const std::uint32_t c = lane.from(2);
    // .CSFU makes up for those cross products of a signed multiply that were negative, and were added as unsigned.
    const auto is_negative_cross = [&](int at) {
      return kHalf(lane, at) < 0 && (lane.from(1 - at) & 0xffff) != 0 ? 1U : 0U;
    };
    const std::uint32_t negatives = is_negative_cross(0) + is_negative_cross(1);
    const std::uint32_t terms[] = {c, c & 0xffff, c >> 16, c - (negatives << 16), c + (lane.from(1) << 16)};
    lane.set(terms[lane.k(kMode)]);
  });
  const Addend term = op.k[kMode] == kWhole ? Addend{op.from[2]} : computed(in, op);
  if (!in.take("MRG")) return emit_sum(in, to, product, term);
  const Slot sum = in.temporary();
  emit_sum(in, {sum, to.sets_flags}, product, term);
  in.emit({.run = per_lane([](Lane lane) { lane.set((lane.from(0) & 0xffff) | lane.from(1) << 16); }),
           .to = {to.slot},
           .from = {sum, op.from[1]}});
}

// I2I, which also serves for negation and absolute value.
void lower_integer_conversion(Lowering& in) {
  enum Field { kTo, kFrom, kShift, kAbsolute, kNegated, kSaturates };
  const auto take_type = [&in] {
    return static_cast<std::uint32_t>(in.take_one_of({"U8", "S8", "U16", "S16", "U32", "S32"}).value_or(5));
  };
  const Slot to = in.target();
  const sass::Operand& source = in.next();
  const std::uint32_t shift =
      source.name.size() == 2 ? (source.name[1] & 3) * (source.name[0] == 'H' ? 16 : 8) % 32 : 0;
  in.emit({.run = per_lane([](Lane lane) {
             const auto count = [](std::uint32_t type) { return std::int64_t{1} << (8 << type / 2); };
             const auto least = [&](std::uint32_t type) { return type % 2 == 0 ? 0 : -count(type) / 2; };
             const auto wrapped = [&](std::int64_t value, std::uint32_t type) {
               return ((value - least(type)) & (count(type) - 1)) + least(type);
             };
             std::int64_t value = wrapped(lane.from(0) >> lane.k(kShift), lane.k(kFrom));
             if (lane.k(kAbsolute) != 0) value = std::abs(value);
             if (lane.k(kNegated) != 0) value = -value;
             const std::uint32_t type = lane.k(kTo);
             if (lane.k(kSaturates) != 0) value = std::clamp(value, least(type), least(type) + count(type) - 1);
             lane.set(static_cast<std::uint32_t>(wrapped(value, type)));
           }),
           .to = {to},
           .from = {in.bits(source)},
           .k = {take_type(), take_type(), shift, source.absolute, source.negated, in.take("SAT")}});
}

// I2F could negate its source, or take its absolute value.
void rewrite_integer_to_real(Rewrite& old) {
  sass::Operand& source = old.operand(1);
  if (!source.absolute && !source.negated) return old.keep();
  if (sass::conversion_types(old.instruction).from != "S32" || (source.negated && source.absolute))
    old.refuse("this operand modifier");
  const bool absolute = std::exchange(source.absolute, false);
  old.take("S32");
  const std::string modifiers = old.take_the_rest();
  old.become(absolute ? "IABS UR0, B" : "IADD3 UR0, B, RZ, RZ");
  old.become("I2F" + modifiers + (absolute ? ".U32 A, UR0" : " A, UR0"));
}

void rewrite_three_way_extremum(Rewrite& old) {
  const std::string first = old.take_one_of("MX MN"), second = old.take_one_of("MAX MIN");
  if (second.empty()) old.refuse("this form");
  old.become(first == "MX" ? "IMNMX UR0, B, C, !PT" : "IMNMX UR0, B, C, PT");
  old.become(second == "MAX" ? "IMNMX A, UR0, D, !PT" : "IMNMX A, UR0, D, PT");
}

}  // namespace

RewriteRules arithmetic_rewrites() {
  static constexpr RewriteRule kRules[] = {
      {"IADD IADD3", [](Rewrite& old) { old.apply(lower_add); }},
      {"ISUB", rewrite_subtraction},
      {"ISCADD LEA", [](Rewrite& old) { old.apply(lower_scaled_add); }},
      {"IMAD IMUL", [](Rewrite& old) { old.apply(lower_multiply); }},
      {"XMAD", [](Rewrite& old) { old.apply(lower_xmad); }},
      {"I2I", [](Rewrite& old) { old.apply(lower_integer_conversion); }},
      {"I2F", rewrite_integer_to_real},
      {"ISAD", [](Rewrite& old) { old.become("VABSDIFF" + old.take_the_rest() + " A, B, C, D"); }},
      {"VMNMX", rewrite_three_way_extremum},
      {"IMNMX IDP", [](Rewrite& old) { old.keep(); }},
  };
  return kRules;
}

}  // namespace lanewise::exec::legacy
