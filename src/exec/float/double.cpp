// Double-precision arithmetic and comparisons.
#include "exec/float/families.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/float/double.cpp"
#include <hwy/foreach_target.h>

#include "exec/float/float-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

template <class Part>
HWY_INLINE Wide<double> wide_input(const Part& part, int operand) {
  return widen<double>({part.from(operand), signed_word(part, operand, 1)});
}

HWY_INLINE Mask is_nan(Halves value) {
  return ((value.high & splat(~kSign)) | hn::Min(value.low, splat(1))) > splat(kF64.infinity() >> 32);
}

// Every sum and product is a * b + c, as in the hardware. A NaN operand passes its payload on, but not its sign
// modifiers.
HWY_INLINE Halves with_nans(Halves a, Halves b, Halves c, Halves result) {
  Halves nan{splat(0), splat(kF64.nan() >> 32)};
  for (const Halves& value : {a, c, b}) {
    const Mask passes = is_nan(value);
    nan = {hn::IfThenElse(passes, value.low, nan.low), hn::IfThenElse(passes, value.high | splat(1 << 19), nan.high)};
  }
  const Mask invalid = is_nan(result);
  return {hn::IfThenElse(invalid, nan.low, result.low), hn::IfThenElse(invalid, nan.high, result.high)};
}

template <F64 (*kCompute)(F64, F64, F64)>
Handler double_handler() {
  return vectorised([](auto& part) {
    const auto a = wide_input(part, 0), b = wide_input(part, 1), c = wide_input(part, 2);
    const F64 even = kCompute(a.even, b.even, c.even), odd = kCompute(a.odd, b.odd, c.odd);
    const bool numbers = hn::AllTrue(Tag<double>(), hn::And(is_number(even), is_number(odd)));
    part.set64(HWY_LIKELY(numbers) ? halves(even, odd)
                                   : with_nans(part.from64(0), part.from64(1), part.from64(2), halves(even, odd)));
  });
}

HWY_INLINE F64 sum(F64 a, F64 /*b*/, F64 c) { return a + c; }
HWY_INLINE F64 product(F64 a, F64 b, F64 /*c*/) { return a * b; }
HWY_INLINE F64 two_steps(F64 a, F64 b, F64 c) { return a * b + c; }

template <F64 (*kCompute)(F64, F64, F64), bool kMultiplies, bool kAdds>
void lower_double(Lowering& in) {
  Op op{.run = double_handler<kCompute>(), .to = {in.target(2)}};
  set_sources(op,
              {take_real(in, kF64), kMultiplies ? take_real(in, kF64) : Real{}, kAdds ? take_real(in, kF64) : Real{}});
  emit_rounded(in, take_rounding(in), op);
}

// The lanes where `test` holds of the two sources.
template <class Test>
HWY_INLINE LaneMask doubles_where(const Op& op, const Warp& warp, Test test) {
  return lanes_where([&](std::uint32_t first) {
    const auto read = [&](int operand) {
      const U32 high = load(warp.read(word(op.from[operand], 1)), first);
      return widen<double>(
          {load(warp.read(op.from[operand]), first), (high & splat(op.k[2 * operand])) ^ splat(op.k[2 * operand + 1])});
    };
    const auto a = read(0), b = read(1);
    const auto words = [](auto mask) { return as<std::uint32_t>(hn::VecFromMask(Tag<double>(), mask)); };
    return hn::MaskFromVec(hn::OddEven(words(test(a.odd, b.odd)), words(test(a.even, b.even))));
  });
}

HWY_INLINE Ordering order_doubles(const Op& op, const Warp& warp) {
  return {doubles_where(op, warp, [](F64 a, F64 b) { return a < b; }),
          doubles_where(op, warp, [](F64 a, F64 b) { return a == b; }),
          doubles_where(op, warp, [](F64 a, F64 b) { return b < a; })};
}

HWY_FLATTEN void compare_doubles(const Op& op, Warp& warp, LaneMask lanes) {
  set_compared(op, warp, lanes, order_doubles(op, warp).where(op.k[4]), static_cast<Join>(op.k[5]));
}

// DSETP.MIN and .MAX. The first predicate says that the result is a, and the second that both are NaN.
HWY_FLATTEN void choose_double(const Op& op, Warp& warp, LaneMask lanes) {
  const Ordering ordering = order_doubles(op, warp);
  const LaneMask a_is_nan = ~doubles_where(op, warp, [](F64 a, F64) { return is_number(a); });
  const LaneMask b_is_nan = ~doubles_where(op, warp, [](F64, F64 b) { return is_number(b); });
  const LaneMask negative =
      doubles_where(op, warp, [](F64 a, F64) { return hn::CopySign(splat<double>(1), a) < splat<double>(0); });
  const LaneMask wins = ordering.where(op.k[4]) | (ordering.equal & (op.k[4] == kLess ? negative : ~negative));
  const LaneMask other = warp.read(op.from_predicate[0]);
  const auto how = static_cast<Join>(op.k[5]);
  warp.write(op.to_predicate[0], lanes, join(how, wins | (b_is_nan & ~a_is_nan), other));
  warp.write(op.to_predicate[1], lanes, join(how, a_is_nan & b_is_nan, other));
}

void lower_dsetp(Lowering& in) {
  const auto choice = in.take_one_of({"MIN", "MAX"});
  Op op{.run = choice ? choose_double : compare_doubles,
        .to_predicate = {in.predicate_target(), in.predicate_target_if_any()}};
  set_sources(op, {take_real(in, kF64), take_real(in, kF64)});
  op.from_predicate[0] = in.predicate_or(kAlways);
  op.k[4] = !choice ? take_relation(in) : *choice == 0 ? kLess : kGreater;
  op.k[5] = static_cast<std::uint32_t>(in.take_join());
  in.emit(op);
}

}  // namespace

Handler double_sign_handler() {
  return vectorised([](auto& part) {
    const Halves value = part.from64(0);
    part.set64({value.low, hn::IfThenElse(is_nan(value), value.high, signed_word(part, 0, 1))});
  });
}

Twins double_twins() { return {double_handler<fused<F64>>(), double_handler<two_steps>()}; }

Rules double_rules() {
  static constexpr Rule kRules[] = {{"DADD", lower_double<sum, false, true>},
                                    {"DMUL", lower_double<product, true, false>},
                                    {"DFMA", lower_double<fused<F64>, true, true>},
                                    {"DSETP", lower_dsetp}};
  return kRules;
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(double_rules)
LANEWISE_EXPORT(double_twins)
LANEWISE_EXPORT(double_sign_handler)
