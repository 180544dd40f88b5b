// MUFU, bit for bit as an H100 computes it. Subnormal operands count as zero, and results are truncated.
#include "exec/float/families.hpp"
#include "exec/float/special_tables.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/float/special.cpp"
#include <hwy/foreach_target.h>

#include "exec/float/float-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

constexpr int kFraction = kF32.fraction_bits;
constexpr std::int32_t kFractionMask = (1 << kFraction) - 1;

HWY_INLINE I32 ints(std::int32_t value) { return splat<std::int32_t>(value); }
HWY_INLINE I32 low_bits(I32 value, int count) { return value & ints((1 << count) - 1); }
HWY_INLINE I32 bits_of(F32 value) { return as<std::int32_t>(value); }
HWY_INLINE F32 to_float(I32 value) { return hn::ConvertTo(Tag<float>(), value); }
HWY_INLINE I32 to_int(F32 value) { return hn::ConvertTo(Tag<std::int32_t>(), value); }
HWY_INLINE I32 fraction_of(F32 value) { return low_bits(bits_of(value), kFraction); }
HWY_INLINE I32 exponent_of(F32 value) { return hn::ShiftRight<kFraction>(bits_of(hn::Abs(value))) - ints(kF32.bias()); }
HWY_INLINE F32 single(std::uint32_t bits) { return as<float>(splat(bits)); }

template <class M>
HWY_INLINE F32 unless(M mask, F32 exception, F32 value) {
  return hn::IfThenElse(float_mask(mask), exception, value);
}

// With AVX-512, permuting 32 entries at a time is several times quicker than a gather.
template <std::size_t kCount>
HWY_INLINE I32 look_up(const std::int32_t* column, I32 index) {
  const Tag<std::int32_t> tag;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  if constexpr (kCount == 16) {
    return I32{_mm512_maskz_permutexvar_epi32(0xffff, index.raw, hn::LoadU(tag, column).raw)};
  } else if constexpr (kCount == 32) {
    return I32{_mm512_permutex2var_epi32(hn::LoadU(tag, column).raw, index.raw, hn::LoadU(tag, column + 16).raw)};
  } else {
    constexpr int kHalf = kCount / 2;
    return hn::IfThenElse(hn::TestBit(index, ints(kHalf)), look_up<kHalf>(column + kHalf, index),
                          look_up<kHalf>(column, index));
  }
#else
  return hn::GatherIndex(tag, column, index);
#endif
}

template <std::size_t kCount>
HWY_INLINE I32 look_up(const std::array<std::int32_t, kCount>& column, I32 index) {
  return look_up<kCount>(column.data(), index);
}

HWY_INLINE I32 truncated_square(I32 x) {
  const I32 upper = hn::ShiftRight<9>(x);
  // Each low bit, spread over the word, selects the part of its row that is kept.
  return [&]<int... kBit>(std::integer_sequence<int, kBit...>) HWY_ATTR {
    return hn::ShiftRight<1>(upper * upper) +
           ((hn::ShiftRight<31>(hn::ShiftLeft<31 - kBit>(x)) & hn::ShiftRight<18 - kBit>(x)) + ...);
  }
  (std::integer_sequence<int, 2, 3, 4, 5, 6, 7, 8>());
}

// A value in [0, 2): `high` in units of 2^-31, and `low` in units of 2^-40.
struct Interpolated {
  U32 high;
  I32 low;
};

// The position's upper bits choose the segment.
template <std::size_t kCount>
HWY_INLINE Interpolated interpolate(const SegmentTable<kCount>& table, I32 position) {
  const I32 index = hn::ShiftRight<kPositionBits>(position), x = low_bits(position, kPositionBits);
  const I32 slope = look_up(table.slope, index), packed = look_up(table.curvature, index);
  const I32 curvature = hn::ShiftRight<kLowBits>(packed), square = truncated_square(x);
  const I32 low = low_bits(packed, kLowBits) + slope * low_bits(x, kLowBits) + curvature * low_bits(square, kLowBits);
  const I32 rise = slope * hn::ShiftRight<kLowBits>(x) + curvature * hn::ShiftRight<kLowBits>(square) +
                   hn::ShiftRight<kLowBits>(low);
  return {as<std::uint32_t>(look_up(table.constant, index)) + as<std::uint32_t>(rise), low_bits(low, kLowBits)};
}

// value * 2^exponent, for a value whose leading bit is 2^-kLeadingZeros.
template <int kLeadingZeros>
HWY_INLINE F32 scaled(Interpolated value, I32 exponent) {
  const I32 significand = as<std::int32_t>(hn::ShiftRight<8 - kLeadingZeros>(value.high));
  return as<float>(significand + hn::ShiftLeft<kFraction>(exponent + ints(kF32.bias() - 1 - kLeadingZeros)));
}

// whole + value, truncated.
HWY_INLINE F32 normalised(Interpolated value, I32 whole) {
  const F32 upper =
      to_float(hn::ShiftLeft<16>(whole) + as<std::int32_t>(hn::ShiftRight<15>(value.high))) * splat<float>(0x1p-16F);
  const F32 lower = to_float(hn::ShiftLeft<kLowBits>(low_bits(as<std::int32_t>(value.high), 15)) + value.low) *
                    splat<float>(0x1p-40F);
  const F32 sum = upper + lower, added = sum - upper;
  const auto rounded_outward =
      hn::Or(hn::And(added > lower, sum > splat<float>(0)), hn::And(added < lower, sum < splat<float>(0)));
  return unless(rounded_outward, as<float>(bits_of(sum) - ints(1)), sum);
}

HWY_INLINE F32 reciprocal(F32 x) {
  const I32 fraction = fraction_of(x), exponent = exponent_of(x);
  F32 result = scaled<1>(interpolate(kReciprocalTable, fraction + fraction), hn::Neg(exponent));
  result = unless(fraction == ints(0), as<float>(hn::ShiftLeft<kFraction>(ints(kF32.bias()) - exponent)), result);
  result = unless(hn::Abs(x) > splat<float>(0x1p126F), splat<float>(0), result);
  result = unless(exponent < ints(kF32.least_exponent()), single(kInfinity), result);
  return hn::IfThenElse(is_number(x), hn::CopySign(result, x), single(kNan));
}

// The tables of roots cover [1, 4).
HWY_INLINE I32 root_position(F32 x) { return low_bits(bits_of(x) + ints(1 << kFraction), kFraction + 1); }

// The result of a function that is defined for positive numbers.
HWY_INLINE F32 of_positive(F32 x, F32 result, F32 at_zero, F32 at_infinity) {
  const U32 above_least = as<std::uint32_t>(x) - splat(kF32.least_normal());
  if (HWY_LIKELY(hn::AllTrue(kWords, above_least < splat(kInfinity - kF32.least_normal())))) return result;
  result = hn::IfThenElse(x > splat<float>(0), unless(x == single(kInfinity), at_infinity, result), single(kNan));
  return unless(exponent_of(x) < ints(kF32.least_exponent()), at_zero, result);
}

HWY_INLINE F32 reciprocal_root(F32 x) {
  const I32 position = root_position(x), exponent = hn::Neg(hn::ShiftRight<1>(exponent_of(x)));
  const F32 result = unless(position == ints(0), scaled<0>({splat(kSign), ints(0)}, exponent),
                            scaled<1>(interpolate(kReciprocalRootTable, position), exponent));
  return of_positive(x, result, hn::CopySign(single(kInfinity), x), splat<float>(0));
}

HWY_INLINE F32 root(F32 x) {
  const F32 result = scaled<0>(interpolate(kRootTable, root_position(x)), hn::ShiftRight<1>(exponent_of(x)));
  return of_positive(x, result, hn::CopySign(splat<float>(0), x), x);
}

HWY_INLINE F32 logarithm(F32 x) {
  const I32 exponent = exponent_of(x);
  Interpolated value = interpolate(kLogarithmTable, fraction_of(x));
  // The magnitude loses its last four bits.
  value.low = (value.low + hn::IfThenElseZero(exponent < ints(0), ints(15))) & ints(~15);
  const F32 result = unless(x == splat<float>(1), splat<float>(0), normalised(value, exponent));
  return of_positive(x, result, single(kSign | kInfinity), x);
}

HWY_INLINE F32 exponential(F32 x) {
  const F32 magnitude = hn::IfThenElse(hn::Abs(x) < splat<float>(128), hn::Abs(x), splat<float>(128));
  const I32 fixed = to_int(magnitude * splat<float>(1 << kFraction));
  // A negative operand's fraction is inverted, not negated.
  const I32 negated = hn::IfThenElse((fixed & ints(kFractionMask)) == ints(0), hn::Neg(fixed), hn::Not(fixed));
  const I32 position = hn::IfThenElse(bits_of(x) < ints(0), negated, fixed),
            exponent = hn::ShiftRight<kFraction>(position);
  F32 result = scaled<0>(interpolate(kExponentialTable, position & ints(kFractionMask)), exponent);
  result = unless(exponent < ints(kF32.least_exponent()), splat<float>(0), result);
  return hn::IfThenElse(is_number(x), result, single(kNan));
}

// The operand is in whole turns. The cosine is the sine of its magnitude, a quadrant later.
template <bool kCosine>
HWY_INLINE F32 sine(F32 x) {
  const F32 turns = hn::IfThenElseZero(hn::Abs(x) < splat<float>(1 << kFraction), hn::Abs(x));
  const I32 angle =
      to_int((turns - to_float(to_int(turns))) * splat<float>(4 << kFraction)) + ints(kCosine ? 1 << kFraction : 0);
  const I32 position =
      hn::IfThenElse(hn::TestBit(angle, ints(1 << kFraction)), hn::Not(angle), angle) & ints(kFractionMask);
  const U32 sign =
      (hn::ShiftLeft<30 - kFraction>(as<std::uint32_t>(angle)) ^ (kCosine ? splat(0) : as<std::uint32_t>(x))) &
      splat(kSign);
  const F32 result = hn::Or(normalised(interpolate(kSineTable, position), ints(0)), as<float>(sign));
  return hn::IfThenElse(hn::Abs(x) < single(kInfinity), result, single(kNan));
}

// Each binade from 2^-8 to 8 has its own number of segments.
HWY_INLINE F32 hyperbolic_tangent(F32 x) {
  static constexpr std::array<std::int32_t, 16> kSegments{1, 1, 1, 2, 2, 4, 4, 4, 8, 16, 8};
  static constexpr std::array<std::int32_t, 16> kFirstSegment{0, 1, 2, 3, 5, 7, 11, 15, 19, 27, 43};
  const I32 binade = exponent_of(x) + ints(8), known = hn::Clamp(binade, ints(0), ints(10));
  const I32 position = hn::ShiftLeft<kPositionBits>(look_up(kFirstSegment, known)) +
                       hn::ShiftRight<kFraction - kPositionBits>(fraction_of(x) * look_up(kSegments, known));
  const F32 result = unless(binade > known, splat<float>(1), normalised(interpolate(kTanhTable, position), ints(0)));
  return hn::IfThenElse(is_number(x), unless(binade < known, x, hn::CopySign(result, x)), single(kNan));
}

// RCP64H and RSQ64H take the upper word of a double to that of the result.
template <bool kRoot>
HWY_INLINE F32 of_upper_word(F32 word) {
  constexpr int kPlaces = kF64.fraction_bits - 32, kMore = kFraction - kPlaces;
  constexpr auto kTop = static_cast<std::int32_t>(kF64.infinity() >> 32);
  const I32 magnitude = bits_of(hn::Abs(word)), exponent = hn::ShiftRight<kPlaces>(magnitude) - ints(kF64.bias());
  const I32 position = hn::ShiftLeft<kMore>(low_bits(magnitude + ints(1 << kPlaces), kPlaces + (kRoot ? 1 : 0)));
  const F32 reduced = as<float>(ints(kF32.one()) + position);
  const I32 upper =
      hn::ShiftRight<kMore>(bits_of(kRoot ? reciprocal_root(reduced) : reciprocal(reduced))) +
      hn::ShiftLeft<kPlaces>(ints(kF64.bias() - kF32.bias()) - (kRoot ? hn::ShiftRight<1>(exponent) : exponent));
  F32 result = unless(hn::Or(upper < ints(1 << kPlaces), magnitude == ints(kTop)), splat<float>(0), as<float>(upper));
  result = unless(magnitude > ints(kTop), single(kNan), hn::CopySign(result, word));
  if (kRoot) result = unless(bits_of(word) < ints(0), single(kNan), result);
  return unless(magnitude < ints(1 << kPlaces), hn::CopySign(as<float>(ints(kTop)), word), result);
}

template <F32 (*kFunction)(F32)>
Handler function_handler() {
  return vectorised([](auto& part) { part.set(kFunction(as<float>(signed_word(part, 0)))); });
}

// The forms for halves truncate the single result.
void emit_for_half(Lowering& in, Handler function, Format format) {
  const Slot to = in.target(), value = in.temporary();
  in.emit({.run = widening_handler(format), .to = {value}, .from = {take_part(in, format)}});
  in.emit({.run = function, .to = {value}, .from = {value}, .k = {~0U, 0}});
  in.emit({.run = format == kBf16 ? vectorised([](auto& part) { part.set(hn::ShiftRight<16>(part.from(0))); })
                                  : vectorised([](auto& part) {
                                      const F32 exact = as<float>(part.from(0));
                                      const U32 nearest = pack<kF16>(exact);
                                      const auto outward = hn::And(hn::Abs(unpack<kF16>(nearest)) > hn::Abs(exact),
                                                                   hn::Abs(exact) < splat<float>(0x1p16F));
                                      part.set(nearest - hn::IfThenElseZero(word_mask(outward), splat(1)));
                                    }),
           .to = {to},
           .from = {value}});
}

void lower_mufu(Lowering& in) {
  const std::array handlers{function_handler<of_upper_word<false>>(),
                            function_handler<of_upper_word<true>>(),
                            function_handler<reciprocal>(),
                            function_handler<reciprocal_root>(),
                            function_handler<root>(),
                            function_handler<logarithm>(),
                            function_handler<exponential>(),
                            function_handler<sine<false>>(),
                            function_handler<sine<true>>(),
                            function_handler<hyperbolic_tangent>()};
  const auto function = in.take_one_of({"RCP64H", "RSQ64H", "RCP", "RSQ", "SQRT", "LG2", "EX2", "SIN", "COS", "TANH"});
  if (!function) in.refuse("this function");
  if (const auto half = in.take_one_of({"F16", "BF16"}))
    return emit_for_half(in, handlers[*function], *half == 0 ? kF16 : kBf16);
  Op op{.run = handlers[*function], .to = {in.target()}};
  const bool upper_immediate = *function < 2 && in.peek().kind == sass::OperandKind::kFloat;
  set_sources(op,
              {upper_immediate ? Real{in.constant(immediate_bits(in, in.next(), kF64) >> 32)} : take_real(in, kF32)});
  in.emit(op);
}

}  // namespace

Rules special_function_rules() {
  static constexpr Rule kRules[] = {{"MUFU", lower_mufu}};
  return kRules;
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(special_function_rules)
