// Arithmetic and comparisons on pairs of fp16 or bf16 values.
#include "exec/float/families.hpp"
#include "exec/per_lane.hpp"
#include "isa/sass/properties.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/float/half.cpp"
#include <hwy/foreach_target.h>

#include "exec/float/float-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

constexpr std::uint32_t kBothHalves = 0x10001;

enum Finish : std::uint32_t { kAsItIs = 0, kSaturate = 1, kRectify = 2, kFlush = 4 };

// Applies `function` to the values in each half of the words.
template <Format kFormat, class Function, class... Words>
HWY_INLINE U32 on_halves(Function function, Words... words) {
  return pack<kFormat>(function(unpack<kFormat>(words)...)) |
         hn::ShiftLeft<16>(pack<kFormat>(function(unpack<kFormat>(hn::ShiftRight<16>(words))...)));
}

// The same where `function` need not know a value's lane, which lets fp16 convert without shuffles.
template <Format kFormat, class Function, class... Words>
HWY_INLINE U32 on_all_halves(Function function, Words... words) {
  if constexpr (kFormat == kF16) {
    const Shorts lower = to_f16(function(from_f16(hn::LowerHalf(kShorts, as<std::uint16_t>(words)))...));
    const Shorts upper = to_f16(function(from_f16(hn::UpperHalf(kShorts, as<std::uint16_t>(words)))...));
    return as<std::uint32_t>(hn::Combine(Tag<std::uint16_t>(), upper, lower));
  } else {
    return on_halves<kFormat>(function, words...);
  }
}

HWY_INLINE F32 finished(F32 value, std::uint32_t finish) {
  if (HWY_LIKELY(finish == kAsItIs)) return value;
  // Anything less rounds to under the least normal number, even with all its bits kept.
  if ((finish & kFlush) != 0)
    value = hn::IfThenElse(hn::Abs(value) < splat<float>(0x1.ffep-15F), hn::CopySign(splat<float>(0), value), value);
  if ((finish & kRectify) != 0) value = hn::IfThenZeroElse(value <= splat<float>(0), value);
  return (finish & kSaturate) != 0 ? saturated(value) : value;
}

// Single precision is wide enough that a sum or product of halves may be rounded twice.
template <Format kFormat>
Handler half_handler(bool adds, bool multiplies) {
  if (!multiplies)
    return vectorised([](auto& part) {
      part.set(
          on_all_halves<kFormat>([&](F32 a, F32 c) { return finished(a + c, part.k(0)); }, part.from(0), part.from(2)));
    });
  if (!adds && kFormat == kF16)
    return vectorised([](auto& part) {
      part.set(
          on_all_halves<kFormat>([&](F32 a, F32 b) { return finished(a * b, part.k(0)); }, part.from(0), part.from(1)));
    });
  return vectorised([](auto& part) {
    part.set(
        on_all_halves<kFormat>([&](F32 a, F32 b, F32 c) { return finished(fused_halves<kFormat>(a, b, c), part.k(0)); },
                               part.from(0), part.from(1), part.from(2)));
  });
}

template <Format kFormat>
Handler unfused_half_handler() {
  return vectorised([](auto& part) {
    const auto two_steps = [&](F32 a, F32 b, F32 c) {
      return finished(unpack<kFormat>(pack<kFormat>(a * b)) + c, part.k(0));
    };
    part.set(on_halves<kFormat>(two_steps, part.from(0), part.from(1), part.from(2)));
  });
}

Slot flushed_pair(Lowering& in, Slot from) {
  const Slot to = in.temporary();
  in.emit({.run = vectorised([](auto& part) {
             using Half = std::uint16_t;
             const auto bits = as<Half>(part.from(0));
             part.set(hn::IfThenElse((bits & splat<Half>(kF16.infinity())) == splat<Half>(0),
                                     bits & splat<Half>(kF16.sign()), bits));
           }),
           .to = {to},
           .from = {from}});
  return to;
}

// How the operands of an instruction are read.
struct PairReader {
  Lowering& in;
  Format format = in.take("BF16_V2") ? kBf16 : kF16;
  bool flush = format == kF16 && in.take("FTZ");
  bool keeps_signs = false;

  Slot take() const {
    const Slot pair = in.peek().kind == sass::OperandKind::kFloat ? take_immediates() : take_swizzled();
    return flush ? flushed_pair(in, pair) : pair;
  }

  Slot take_immediates() const {
    const std::uint64_t high = immediate_bits(in, in.next(), format);
    return in.constant(static_cast<std::uint32_t>(high << 16 | immediate_bits(in, in.next(), format)));
  }

  Slot take_swizzled() const {
    const sass::Operand& operand = in.next();
    if (operand.name == "F32") return take_single(operand);
    Real value = real(in, operand, format);
    if (keeps_signs) value.keep = ~0U;
    if (operand.name.empty() || operand.name == "H1_H0") return applied(in, value);
    const bool crossed = operand.name == "H0_NH1";
    if (!crossed && operand.name != "H0_H0" && operand.name != "H1_H1") in.refuse("this operand modifier");
    if (!crossed && operand.kind == sass::OperandKind::kRegister && operand.index == sass::kZeroRegister)
      return value.slot;
    const Slot result = in.temporary();
    in.emit({.run = vectorised([](auto& part) {
               const U32 pair = signed_word(part, 0);
               const U32 low = hn::ShiftRightSame(pair, static_cast<int>(part.k(2))) & splat(0xffff);
               part.set((low | hn::ShiftLeft<16>(hn::ShiftRightSame(pair, static_cast<int>(part.k(3))))) ^
                        part.splat_k(4));
             }),
             .to = {result},
             .from = {value.slot},
             .k = {value.keep, value.flip, operand.name == "H0_H0" ? 0U : 16U, operand.name == "H1_H1" ? 16U : 0U,
                   crossed ? 0x8000U : 0U}});
    return result;
  }

  // Turing takes a single in place of a pair, and truncates it.
  Slot take_single(const sass::Operand& operand) const {
    const Slot result = in.temporary();
    in.emit({.run = per_lane([](Lane lane) {
               lane.set(encode(kF16, decode(kF32, lane.from(0)), Rounding::kTowardZero) * kBothHalves);
             }),
             .to = {result},
             .from = {applied(in, real(in, operand, kF32))}});
    return result;
  }
};

// HADD2.F32 is how the compiler widens a half.
void lower_widening_add(Lowering& in, const PairReader& reader) {
  const Slot to = in.target(), a = reader.take(), b = reader.take();
  in.emit({.run = vectorised([](auto& part) {
             part.set(canonical(finished(unpack<kF16>(part.from(0)) + unpack<kF16>(part.from(1)), part.k(0))));
           }),
           .to = {to},
           .from = {a, b},
           .k = {in.take("SAT") ? kSaturate : kAsItIs}});
}

template <bool kAdds, bool kMultiplies>
void lower_half_sum(Lowering& in) {
  in.ignore({"MMA"});
  const PairReader reader{in};
  if (!kMultiplies && reader.format == kF16 && in.take("F32")) return lower_widening_add(in, reader);
  const Slot to = in.target(), minus_zero = in.constant(0x8000 * kBothHalves);
  const Slot one = in.constant(reader.format.one() * kBothHalves);
  const Slot a = reader.take(), b = kMultiplies ? reader.take() : one;
  const Slot c = kAdds ? reader.take() : minus_zero;
  const std::uint32_t finish = (in.take("SAT") ? kSaturate : kAsItIs) | (in.take("RELU") ? kRectify : kAsItIs) |
                               (reader.flush ? kFlush : kAsItIs);
  if (finish == kAsItIs && a == minus_zero && sass::constant_moved_by_hfma2(in.instruction())) return in.move(to, c);
  in.emit({.run = reader.format == kF16 ? half_handler<kF16>(kAdds, b != one) : half_handler<kBf16>(kAdds, b != one),
           .to = {to},
           .from = {a, b, c},
           .k = {finish}});
}

template <Format kFormat>
Handler half_extreme_handler() {
  return vectorised([](auto& part) {
    part.set(on_halves<kFormat>([&](F32 a, F32 b) { return extreme(a, b, part.predicate(0), part.k(0)); }, part.from(0),
                                part.from(1)));
  });
}

// HMNMX2, and VHMNMX with its three operands.
template <int kOperands>
void lower_half_extreme(Lowering& in) {
  PairReader reader{in};
  const std::uint32_t options = take_extreme_options(in);
  if ((options & kFlushSubnormals) != 0) in.refuse("the modifier .FTZ");
  reader.keeps_signs = (options & kXorSign) != 0;
  const Slot to = in.target();
  std::array<Slot, kOperands> operands{};
  for (Slot& operand : operands) operand = reader.take();
  const Predicate minimum = in.predicate();
  for (int at = 1; at < kOperands; ++at) {
    const Slot result = at + 1 == kOperands ? to : in.temporary();
    in.emit({.run = reader.format == kF16 ? half_extreme_handler<kF16>() : half_extreme_handler<kBf16>(),
             .to = {result},
             .from = {operands[at - 1], operands[at]},
             .from_predicate = {minimum},
             .k = {options}});
    operands[at] = result;
  }
}

// One predicate for each half. k[0] is the relation and k[1] the join.
template <Format kFormat>
HWY_FLATTEN void compare_halves(const Op& op, Warp& warp, LaneMask lanes) {
  Ordering low, high;
  for_each_part([&](std::uint32_t first) {
    const U32 a = load(warp.read(op.from[0]), first), b = load(warp.read(op.from[1]), first);
    add_ordering(low, unpack<kFormat>(a), unpack<kFormat>(b), first);
    add_ordering(high, unpack<kFormat>(hn::ShiftRight<16>(a)), unpack<kFormat>(hn::ShiftRight<16>(b)), first);
  });
  const LaneMask other = warp.read(op.from_predicate[0]);
  warp.write(op.to_predicate[0], lanes, join(static_cast<Join>(op.k[1]), low.where(op.k[0]), other));
  warp.write(op.to_predicate[1], lanes, join(static_cast<Join>(op.k[1]), high.where(op.k[0]), other));
}

void emit_half_comparison(const PairReader& reader, std::array<Predicate, 2> results) {
  Lowering& in = reader.in;
  in.emit({.run = reader.format == kF16 ? compare_halves<kF16> : compare_halves<kBf16>,
           .from = {reader.take(), reader.take()},
           .to_predicate = results,
           .from_predicate = {in.predicate_or(kAlways)},
           .k = {take_relation(in), static_cast<std::uint32_t>(in.take_join())}});
}

void lower_hsetp2(Lowering& in) { emit_half_comparison({in}, {in.predicate_target(), in.predicate_target_if_any()}); }

void lower_hset2(Lowering& in) {
  const PairReader reader{in};
  const Slot to = in.target();
  const std::array holds{in.temporary_predicate(), in.temporary_predicate()};
  emit_half_comparison(reader, holds);
  in.emit({.run = vectorised([](auto& part) {
             part.set(hn::IfThenElseZero(part.predicate(0), part.splat_k(0)) |
                      hn::IfThenElseZero(part.predicate(1), splat(part.k(0) << 16)));
           }),
           .to = {to},
           .from_predicate = {holds[0], holds[1]},
           .k = {in.take("BF") ? static_cast<std::uint32_t>(reader.format.one()) : 0xffff}});
}

}  // namespace

std::vector<Twins> half_twins() {
  return {{half_handler<kF16>(true, true), unfused_half_handler<kF16>()},
          {half_handler<kBf16>(true, true), unfused_half_handler<kBf16>()}};
}

Rules half_rules() {
  static constexpr Rule kRules[] = {{"HADD2", lower_half_sum<true, false>},
                                    {"HMUL2", lower_half_sum<false, true>},
                                    {"HFMA2", lower_half_sum<true, true>},
                                    {"HMNMX2", lower_half_extreme<2>},
                                    {"VHMNMX", lower_half_extreme<3>},
                                    {"HSETP2", lower_hsetp2},
                                    {"HSET2", lower_hset2}};
  return kRules;
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(half_rules)
LANEWISE_EXPORT(half_twins)
