// Floating-point vectors, with the same bits on every CPU target.
#if defined(LANEWISE_EXEC_FLOAT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LANEWISE_EXEC_FLOAT_INL
#undef LANEWISE_EXEC_FLOAT_INL
#else
#define LANEWISE_EXEC_FLOAT_INL
#endif

#include <bit>
#include <cmath>

#include "exec/float/operands.hpp"
#include "exec/float/scalar.hpp"
#include "exec/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {

inline constexpr std::uint32_t kSign = 0x80000000, kInfinity = 0x7f800000, kNan = 0x7fffffff;

// As many 16-bit values as a part has lanes.
inline constexpr hn::Rebind<std::uint16_t, Tag<std::uint32_t>> kShorts;
using Shorts = hn::Vec<decltype(kShorts)>;

// Applies a scalar function to each lane.
template <class ResultTag, class Function, class... V>
HWY_INLINE auto map_lanes(ResultTag tag, Function function, V... operands) {
  const auto spilled = [](auto vector) {
    std::array<hn::TFromV<decltype(vector)>, hn::MaxLanes(ResultTag())> lanes;
    hn::StoreU(vector, hn::DFromV<decltype(vector)>(), lanes.data());
    return lanes;
  };
  std::array<hn::TFromD<ResultTag>, hn::MaxLanes(ResultTag())> results;
  [&](const auto&... lanes) {
    for (std::size_t at = 0; at < results.size(); ++at)
      results[at] = static_cast<hn::TFromD<ResultTag>>(function(lanes[at]...));
  }(spilled(operands)...);
  return hn::LoadU(tag, results.data());
}

template <class V>
HWY_INLINE V fused(V a, V b, V c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  return map_lanes(
      hn::DFromV<V>(), [](auto x, auto y, auto z) { return std::fma(x, y, z); }, a, b, c);
#endif
}

template <class M>
HWY_INLINE Mask word_mask(M mask) {
  return hn::RebindMask(kWords, mask);
}
template <class M>
HWY_INLINE auto float_mask(M mask) {
  return hn::RebindMask(Tag<float>(), mask);
}
HWY_INLINE bool any(Mask mask) { return !hn::AllFalse(kWords, mask); }

template <class V>
HWY_INLINE auto is_number(V value) {
  return value == value;  // NOLINT(misc-redundant-expression)
}

// With the GPU's NaN in place of any other. A branch keeps this out of a chain of dependent results.
HWY_INLINE F32 canonical(F32 value) {
  if (HWY_LIKELY(hn::AllTrue(Tag<float>(), is_number(value)))) return value;
  return hn::IfThenElse(is_number(value), value, as<float>(splat(kNan)));
}

HWY_INLINE F32 flushed(F32 value) {
  const U32 bits = as<std::uint32_t>(value);
  return as<float>(hn::IfThenElse((bits & splat(kInfinity)) == splat(0), bits & splat(kSign), bits));
}

// Clamped to [+0, 1], with 0 for NaN.
HWY_INLINE F32 saturated(F32 value) {
  return hn::IfThenElseZero(value > splat<float>(0), hn::Min(value, splat<float>(1)));
}

// The word that holds the sign of a source that was given by set_sources.
template <class Part>
HWY_INLINE U32 signed_word(const Part& part, int operand, int at_word = 0) {
  return (part.from(operand, at_word) & part.splat_k(2 * operand)) ^ part.splat_k(2 * operand + 1);
}

// The lesser or greater of two values. -0 is less than +0, and a number is preferred to a NaN.
HWY_INLINE F32 extreme(F32 a, F32 b, Mask minimum) {
  const auto key = [](F32 value) {
    const I32 bits = as<std::int32_t>(value);
    return bits ^ (hn::ShiftRight<31>(bits) & splat<std::int32_t>(kNan));
  };
  const F32 chosen = hn::IfThenElse(float_mask(hn::Xor(word_mask(key(a) < key(b)), minimum)), b, a);
  return hn::IfThenElse(is_number(a), hn::IfThenElse(is_number(b), chosen, a), b);
}

// FMNMX and its relatives, with the options in ExtremeOption.
HWY_INLINE F32 extreme(F32 a, F32 b, Mask minimum, std::uint32_t options) {
  if (options == 0) return extreme(a, b, minimum);
  const bool xor_sign = (options & kXorSign) != 0;
  F32 result =
      xor_sign ? hn::CopySign(extreme(hn::Abs(a), hn::Abs(b), minimum), hn::Xor(a, b)) : extreme(a, b, minimum);
  if ((options & kPreferNan) != 0)
    result = hn::IfThenElse(hn::And(is_number(a), is_number(b)), result, as<float>(splat(kNan)));
  return result;
}

HWY_INLINE void add_ordering(Ordering& ordering, F32 a, F32 b, std::uint32_t first) {
  ordering.less |= to_lanes(a < b, first);
  ordering.equal |= to_lanes(a == b, first);
  ordering.greater |= to_lanes(b < a, first);
}

// Highway's portable target converts halves without rounding, infinities or NaNs.
HWY_INLINE F32 from_f16(Shorts halves) {
#if HWY_TARGET == HWY_EMU128
  return map_lanes(
      Tag<float>(), [](std::uint16_t bits) { return decode(kF16, bits); }, halves);
#else
  return hn::PromoteTo(Tag<float>(), hn::BitCast(hn::Rebind<hwy::float16_t, Tag<float>>(), halves));
#endif
}
HWY_INLINE Shorts to_f16(F32 value) {
#if HWY_TARGET == HWY_EMU128
  return map_lanes(
      kShorts, [](float number) { return encode(kF16, number); }, value);
#else
  return hn::BitCast(kShorts, hn::DemoteTo(hn::Rebind<hwy::float16_t, Tag<float>>(), canonical(value)));
#endif
}

// The value in the low bits of each word. The format has at most 16 bits.
template <Format kFormat>
HWY_INLINE F32 unpack(U32 words) {
  if constexpr (kFormat == kBf16) {
    return as<float>(hn::ShiftLeft<16>(words));
  } else if constexpr (kFormat.exponent_bits == kF16.exponent_bits) {
    return from_f16(hn::TruncateTo(kShorts, hn::ShiftLeft<16 - kFormat.width>(words)));
  } else {
    const U32 magnitude = words & splat(kFormat.sign() - 1),
              sign = hn::ShiftLeft<32 - kFormat.width>(words) & splat(kSign);
    const F32 scale = splat<float>(1 << (kF16.bias() - kFormat.bias()));
    const F32 value = unpack<kF16>(hn::ShiftLeft<kF16.fraction_bits - kFormat.fraction_bits>(magnitude)) * scale;
    return as<float>(
        hn::IfThenElse(magnitude > splat(kFormat.greatest()), splat(kNan), as<std::uint32_t>(value) | sign));
  }
}

inline Handler widening_handler(Format half) {
  return half == kBf16 ? vectorised([](auto& part) { part.set(unpack<kBf16>(part.from(0))); })
                       : vectorised([](auto& part) { part.set(unpack<kF16>(part.from(0))); });
}

// The nearest value, in the low bits of each word. Formats of under 16 bits saturate.
template <Format kFormat>
HWY_INLINE U32 pack(F32 value) {
  const U32 bits = as<std::uint32_t>(value);
  if constexpr (kFormat == kF16) {
    return hn::PromoteTo(kWords, to_f16(value));
  } else if constexpr (kFormat == kBf16) {
    const U32 rounded = hn::ShiftRight<16>(bits + splat(0x7fff) + (hn::ShiftRight<16>(bits) & splat(1)));
    return hn::IfThenElse(word_mask(is_number(value)), rounded, splat(kBf16.nan()));
  } else {
    // Adding a power of two whose last place is the format's leaves the rounded significand in the low bits.
    constexpr int kDropped = kF32.fraction_bits - kFormat.fraction_bits;
    constexpr auto kLeast = static_cast<std::uint32_t>(kF32.bias() + kFormat.least_exponent()) << 23;
    const F32 magnitude = hn::Min(hn::Abs(value), splat<float>(0x1p20F));
    const U32 power = hn::Max(as<std::uint32_t>(magnitude) & splat(kInfinity), splat(kLeast));
    const U32 adder = power + splat(kDropped << 23);
    const U32 rounded =
        as<std::uint32_t>(magnitude + as<float>(adder)) - adder + hn::ShiftRight<kDropped>(power - splat(kLeast));
    const U32 sign = hn::ShiftRight<32 - kFormat.width>(bits & splat(kSign));
    return hn::IfThenElse(word_mask(is_number(value)), hn::Min(rounded, splat(kFormat.greatest())) | sign,
                          splat(kFormat.nan()));
  }
}

// Rounds to odd, so that the later rounding to a half is the only one that shows.
template <Format kFormat>
HWY_INLINE F32 fused_halves(F32 a, F32 b, F32 c) {
  const F32 product = a * b, sum = product + c, share = sum - product;
  if constexpr (kFormat == kBf16) {
    const F32 zero = splat<float>(0);
    const auto exact = hn::Or(hn::Abs(product) > splat<float>(0x1p-126F), hn::Or(a == zero, b == zero));
    if (HWY_UNLIKELY(!hn::AllTrue(Tag<float>(), hn::And(exact, is_number(share)))))
      return map_lanes(
          Tag<float>(), [](float x, float y, float z) { return decode(kBf16, encode(kBf16, fused_to_odd(x, y, z))); },
          a, b, c);
  }
  const F32 error = (product - (sum - share)) + (c - share);
  const U32 bits = as<std::uint32_t>(sum);
  const U32 odd = (bits - hn::ShiftRight<31>(bits ^ as<std::uint32_t>(error))) | splat(1);
  return hn::IfThenElse(hn::Abs(error) > splat<float>(0), as<float>(odd), sum);
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
