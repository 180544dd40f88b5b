// Single-precision arithmetic and comparisons.
#include "exec/float/families.hpp"
#include "exec/per_lane.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/float/single.cpp"
#include <hwy/foreach_target.h>

#include "exec/float/float-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

enum class Sum { kAdd, kMultiply, kFused, kUnfused };
// What is done to the sources, in rising cost.
enum class Inputs { kPlain, kSigned, kFlushed };

template <Inputs kInputs, class Part>
HWY_INLINE F32 input(const Part& part, int operand) {
  const F32 value = as<float>(kInputs == Inputs::kPlain ? part.from(operand) : signed_word(part, operand));
  return kInputs == Inputs::kFlushed ? flushed(value) : value;
}

template <Sum kSum>
HWY_INLINE F32 compute(F32 a, F32 b, F32 c) {
  if (kSum == Sum::kUnfused) return a * b + c;
  return kSum == Sum::kAdd ? a + b : kSum == Sum::kMultiply ? a * b : fused(a, b, c);
}

// A result is flushed if it would be under the least normal number even with all its bits kept, which shows at twice
// the scale.
template <Sum kSum>
HWY_INLINE F32 compute_flushed(F32 a, F32 b, F32 c) {
  const F32 result = compute<kSum>(a, b, c), least = splat<float>(0x1p-126F);
  if (kSum == Sum::kAdd || HWY_LIKELY(hn::AllFalse(Tag<float>(), hn::Abs(result) == least))) return flushed(result);
  const auto is_tiny = hn::Abs(compute<kSum>(a + a, b, c + c)) < least + least;
  return hn::IfThenElse(is_tiny, hn::CopySign(splat<float>(0), result), result);
}

template <Sum kSum, Inputs kInputs>
Handler single_handler() {
  return vectorised([](auto& part) {
    const F32 a = input<kInputs>(part, 0), b = input<kInputs>(part, 1), c = input<kInputs>(part, 2);
    part.set(canonical(kInputs == Inputs::kFlushed ? compute_flushed<kSum>(a, b, c) : compute<kSum>(a, b, c)));
  });
}

// FMUL.D2, .M4 and the like scale the product by a power of two before it is rounded.
void emit_scaled_product(Lowering& in, Slot to, Real a, Real b, int exponent) {
  in.emit({.run = per_lane([](Lane lane) {
             const auto flush = [&](std::uint64_t bits) { return lane.k(2) != 0 ? flush_subnormal(kF32, bits) : bits; };
             const double product = decode(kF32, flush(lane.from(0))) * decode(kF32, flush(lane.from(1)));
             lane.set(flush(
                 encode(kF32, std::ldexp(product, static_cast<int>(lane.k(0))), static_cast<Rounding>(lane.k(1)))));
           }),
           .to = {to},
           .from = {applied(in, a), applied(in, b)},
           .k = {static_cast<std::uint32_t>(exponent), static_cast<std::uint32_t>(take_rounding(in)), in.take("FTZ")}});
}

void emit_saturation(Lowering& in, Slot slot) {
  in.emit({.run = vectorised([](auto& part) { part.set(saturated(as<float>(part.from(0)))); }),
           .to = {slot},
           .from = {slot}});
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
// Changing the CPU's mode costs as much as ten sums, and expf and __sinf each need it. AVX-512 can do without.
template <Sum kSum, int kMode>
Handler directed_handler() {
  return vectorised([](auto& part) {
    constexpr int kControl = kMode | _MM_FROUND_NO_EXC;
    const auto a = input<Inputs::kSigned>(part, 0).raw, b = input<Inputs::kSigned>(part, 1).raw;
    if constexpr (kSum == Sum::kAdd) part.set(canonical(F32{_mm512_mask_add_round_ps(a, 0xffff, a, b, kControl)}));
    if constexpr (kSum == Sum::kMultiply) part.set(canonical(F32{_mm512_mask_mul_round_ps(a, 0xffff, a, b, kControl)}));
    if constexpr (kSum == Sum::kFused)
      part.set(canonical(F32{_mm512_fmadd_round_ps(a, b, input<Inputs::kSigned>(part, 2).raw, kControl)}));
  });
}
#endif

template <Sum kSum>
void emit_sum(Lowering& in, Op op, bool flush, Rounding rounding) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  if (!flush && rounding != Rounding::kNearest) {
    op.run = rounding == Rounding::kDown ? directed_handler<kSum, _MM_FROUND_TO_NEG_INF>()
             : rounding == Rounding::kUp ? directed_handler<kSum, _MM_FROUND_TO_POS_INF>()
                                         : directed_handler<kSum, _MM_FROUND_TO_ZERO>();
    return in.emit(op);
  }
#endif
  op.run = flush                 ? single_handler<kSum, Inputs::kFlushed>()
           : changes_sources(op) ? single_handler<kSum, Inputs::kSigned>()
                                 : single_handler<kSum, Inputs::kPlain>();
  emit_rounded(in, rounding, op);
}

template <Sum kSum>
void lower_sum(Lowering& in) {
  const Slot to = in.target();
  const Real a = take_real(in, kF32), b = take_real(in, kF32), c = kSum == Sum::kFused ? take_real(in, kF32) : Real{};
  const auto scale = kSum == Sum::kMultiply ? in.take_one_of({"D8", "D4", "D2", "M1", "M2", "M4", "M8"}) : std::nullopt;
  if (scale) {
    emit_scaled_product(in, to, a, b, *scale - 3);
  } else {
    Op op{.to = {to}};
    set_sources(op, {a, b, c});
    emit_sum<kSum>(in, op, in.take("FTZ"), take_rounding(in));
  }
  if (in.take("SAT")) emit_saturation(in, to);
}

// The two values of an operand of FADD2, FMUL2 or FFMA2.
std::array<Real, 2> take_two(Lowering& in) {
  const sass::Operand& operand = in.next();
  const Real first = real(in, operand, kF32);
  if (operand.kind == sass::OperandKind::kFloat || operand.name.empty() || operand.name == "F32") return {first, first};
  if (operand.name != "F32x2.HI_LO" && operand.name != "F32x2.LO_HI") in.refuse("this operand modifier");
  const Slot pair = in.bits(operand, 2);
  const Real low = pair == kZero ? first : Real{pair, first.keep, first.flip};
  const Real high = pair == kZero ? first : Real{word(pair, 1), first.keep, first.flip};
  return operand.name == "F32x2.HI_LO" ? std::array{low, high} : std::array{high, low};
}

template <Sum kSum>
void lower_two_sums(Lowering& in) {
  const Slot to = in.target(2), low = in.temporary();
  const auto a = take_two(in), b = take_two(in), c = kSum == Sum::kFused ? take_two(in) : std::array<Real, 2>{};
  const bool flush = in.take("FTZ");
  const Rounding rounding = take_rounding(in);
  for (int at = 0; at < 2; ++at) {
    Op op{.to = {at == 0 ? low : word(to, 1)}};
    set_sources(op, {a[at], b[at], c[at]});
    emit_sum<kSum>(in, op, flush, rounding);
  }
  in.move(to, low);
}

// FHADD and FHFMA, whose sum is single and whose other operands are halves.
template <Sum kSum>
void lower_mixed_sum(Lowering& in) {
  const Format format = take_format(in).value_or(kF16);
  const auto widened = [&] {
    const Slot half = take_part(in, format), result = in.temporary();
    in.emit({.run = widening_handler(format), .to = {result}, .from = {half}});
    return Real{result};
  };
  Op op{.to = {in.target()}};
  if (kSum == Sum::kFused)
    set_sources(op, {widened(), widened(), take_real(in, kF32)});
  else
    set_sources(op, {widened(), take_real(in, kF32)});
  emit_sum<kSum>(in, op, false, take_rounding(in));
  if (in.take("SAT")) emit_saturation(in, op.to[0]);
}

// k[4] is the relation and k[5] the join.
template <Inputs kInputs>
HWY_FLATTEN void compare_singles(const Op& op, Warp& warp, LaneMask lanes) {
  Ordering ordering;
  for_each_part([&](std::uint32_t first) {
    const auto read = [&](int operand) {
      const F32 value = as<float>((load(warp.read(op.from[operand]), first) & splat(op.k[2 * operand])) ^
                                  splat(op.k[2 * operand + 1]));
      return kInputs == Inputs::kFlushed ? flushed(value) : value;
    };
    add_ordering(ordering, read(0), read(1), first);
  });
  set_compared(op, warp, lanes, ordering.where(op.k[4]), static_cast<Join>(op.k[5]));
}

void emit_comparison(Lowering& in, Predicate holds, Predicate fails) {
  Op op{.run = in.take("FTZ") ? compare_singles<Inputs::kFlushed> : compare_singles<Inputs::kSigned>,
        .to_predicate = {holds, fails}};
  set_sources(op, {take_real(in, kF32), take_real(in, kF32)});
  op.from_predicate[0] = in.predicate_or(kAlways);
  op.k[4] = take_relation(in);
  op.k[5] = static_cast<std::uint32_t>(in.take_join());
  in.emit(op);
}

void lower_fsetp(Lowering& in) {
  const Predicate holds = in.predicate_target();
  emit_comparison(in, holds, in.predicate_target_if_any());
}

template <Inputs kInputs>
Handler select_handler() {
  return vectorised([](auto& part) {
    part.set(hn::IfThenElse(float_mask(part.predicate(0)), input<kInputs>(part, 0), input<kInputs>(part, 1)));
  });
}

void lower_fset(Lowering& in) {
  const Slot to = in.target();
  const Predicate holds = in.temporary_predicate();
  emit_comparison(in, holds, kNoPredicate);
  in.emit({.run = select_handler<Inputs::kPlain>(),
           .to = {to},
           .from = {in.constant(in.take("BF") ? kF32.one() : ~0U), kZero},
           .from_predicate = {holds}});
}

void lower_fsel(Lowering& in) {
  Op op{.run = in.take("FTZ") ? select_handler<Inputs::kFlushed>() : select_handler<Inputs::kSigned>(),
        .to = {in.target()}};
  set_sources(op, {take_real(in, kF32), take_real(in, kF32)});
  op.from_predicate[0] = in.predicate();
  in.emit(op);
}

template <Inputs kInputs>
Handler extreme_handler() {
  return vectorised([](auto& part) {
    part.set(canonical(extreme(input<kInputs>(part, 0), input<kInputs>(part, 1), part.predicate(0), part.k(4))));
  });
}

// FMNMX, and FMNMX3 with its three operands. A true predicate takes the minimum.
template <int kOperands>
void lower_fmnmx(Lowering& in) {
  const std::uint32_t options = take_extreme_options(in);
  const Slot to = in.target();
  std::array<Real, kOperands> operands;
  for (Real& operand : operands) {
    operand = take_real(in, kF32);
    if ((options & kXorSign) != 0) operand.keep = ~0U;  // The signs are those before the bars.
  }
  const Predicate minimum = in.predicate();
  for (int at = 1; at < kOperands; ++at) {
    Op op{.to = {at + 1 == kOperands ? to : in.temporary()}, .from_predicate = {minimum}};
    set_sources(op, {operands[at - 1], operands[at]});
    op.k[4] = options & ~kFlushSubnormals;
    op.run =
        (options & kFlushSubnormals) != 0 ? extreme_handler<Inputs::kFlushed>() : extreme_handler<Inputs::kSigned>();
    in.emit(op);
    operands[at] = {op.to[0]};
  }
}

// True where the quick sequence for a / b might overflow, underflow or meet a special value.
void lower_fchk(Lowering& in) {
  in.ignore({"DIVIDE"});
  const Predicate unsafe = in.predicate_target();
  in.emit(
      {.run = vectorised([](auto& part) {
         const auto exponent = [&](int operand) {
           return as<std::int32_t>(hn::ShiftRight<24>(hn::ShiftLeft<1>(part.from(operand)))) - splat<std::int32_t>(127);
         };
         const auto outside = [](I32 value, int low, int high) {
           return hn::Or(value<splat<std::int32_t>(low), value> splat<std::int32_t>(high));
         };
         const I32 a = exponent(0), b = exponent(1);
         part.set_predicate(hn::Or(hn::Or(outside(a, -102, 127), outside(b, -125, 124)), outside(a - b, -124, 126)));
       }),
       .from = {take_real(in, kF32).slot, take_real(in, kF32).slot},
       .to_predicate = {unsafe, kNoPredicate}});
}

}  // namespace

Handler sign_handler() {
  return vectorised(
      [](auto& part) { part.set(hn::ShiftRightSame(signed_word(part, 0), static_cast<int>(part.k(2)))); });
}

std::vector<Twins> single_twins() {
  const auto twins = []<Inputs kInputs>() {
    return Twins{single_handler<Sum::kFused, kInputs>(), single_handler<Sum::kUnfused, kInputs>()};
  };
  return {twins.operator()<Inputs::kPlain>(), twins.operator()<Inputs::kSigned>(),
          twins.operator()<Inputs::kFlushed>()};
}

Rules single_rules() {
  static constexpr Rule kRules[] = {{"FADD", lower_sum<Sum::kAdd>},
                                    {"FMUL", lower_sum<Sum::kMultiply>},
                                    {"FFMA", lower_sum<Sum::kFused>},
                                    {"FADD2", lower_two_sums<Sum::kAdd>},
                                    {"FMUL2", lower_two_sums<Sum::kMultiply>},
                                    {"FFMA2", lower_two_sums<Sum::kFused>},
                                    {"FHADD", lower_mixed_sum<Sum::kAdd>},
                                    {"FHFMA", lower_mixed_sum<Sum::kFused>},
                                    {"FSETP", lower_fsetp},
                                    {"FSET", lower_fset},
                                    {"FSEL", lower_fsel},
                                    {"FMNMX", lower_fmnmx<2>},
                                    {"FMNMX3", lower_fmnmx<3>},
                                    {"FCHK", lower_fchk}};
  return kRules;
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(single_rules)
LANEWISE_EXPORT(single_twins)
LANEWISE_EXPORT(sign_handler)
