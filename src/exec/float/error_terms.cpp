#include "exec/float/error_terms.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/float/error_terms.cpp"
#include <hwy/foreach_target.h>

#include "exec/float/float-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

template <class V>
struct Precise {
  V value, error;
};

// All ones or all zeros in each lane, as wide as the values.
template <class V>
struct Outcome {
  V error, differs, far, not_finite;
  hn::Vec<hn::RebindToSigned<hn::DFromV<V>>> bits_lost;
};

// `result` and `two_step` are the fused and the unfused result in `kFormat`, which may be narrower than V.
template <Format kFormat, class V>
HWY_INLINE Outcome<V> outcome_of(Precise<V> a, Precise<V> b, Precise<V> c, V result, V two_step) {
  const hn::DFromV<V> tag;
  const hn::RebindToSigned<decltype(tag)> integers;
  constexpr Format kWide = sizeof(hn::TFromV<V>) == 8 ? kF64 : kF32;
  const V product = a.value * b.value, sum = product + c.value, share = sum - product;
  const V own =
      ((sum - result) + ((product - (sum - share)) + (c.value - share))) + fused(a.value, b.value, hn::Neg(product));
  const V error = own + fused(a.value, b.error, fused(a.error, b.value + b.error, c.error));

  const V infinity = hn::BitCast(tag, hn::Set(integers, kWide.infinity())), power = hn::And(result, infinity);
  const V two_ulps =
      hn::Max(power * hn::Set(tag, 2.0 / kFormat.least_normal()), hn::Set(tag, kFormat == kF16 ? 0x1p-23 : 0));
  const auto exponent = [&](V value) {
    return hn::ShiftRight<kWide.fraction_bits>(hn::BitCast(integers, hn::And(value, infinity)));
  };
  const auto lost = hn::Min(hn::Max(exponent(product), exponent(c.value)) - exponent(result),
                            hn::Set(integers, 2 * kFormat.fraction_bits + 2));
  const auto same = hn::Or(result == two_step, hn::Not(hn::Or(is_number(result), is_number(two_step))));
  const auto near = hn::And(hn::Abs(result - two_step) <= two_ulps, power < infinity);
  return {hn::IfThenElseZero(hn::Abs(error) < infinity, error), hn::VecFromMask(tag, hn::Not(same)),
          hn::VecFromMask(tag, hn::Not(hn::Or(same, near))), hn::VecFromMask(tag, power == infinity),
          hn::IfThenZeroElse(hn::RebindMask(integers, hn::Or(result == hn::Zero(tag), power == infinity)),
                             hn::Max(lost, hn::Zero(integers)))};
}

template <Format kFormat, class V>
HWY_INLINE Outcome<V> outcome_of(const std::array<Precise<V>, 3>& operands) {
  const auto& [a, b, c] = operands;
  if constexpr (kFormat.width > 16) {
    return outcome_of<kFormat>(a, b, c, fused(a.value, b.value, c.value), a.value * b.value + c.value);
  } else {
    const auto narrowed = [](F32 value) { return unpack<kFormat>(pack<kFormat>(value)); };
    return outcome_of<kFormat>(a, b, c, narrowed(fused_halves<kFormat>(a.value, b.value, c.value)),
                               narrowed(narrowed(a.value * b.value) + c.value));
  }
}

// The word that holds the signs, of the value and of its error term.
HWY_INLINE Precise<U32> signed_words(const Tracked& operand, int at_word, std::uint32_t first) {
  const U32 raw = load(operand.value[at_word], first), value = (raw & splat(operand.keep)) ^ splat(operand.flip);
  return {value, load(operand.error[at_word], first) ^ raw ^ value};
}

template <Format kFormat>
HWY_FLATTEN SumFacts track_sum(const std::array<Tracked, 3>& operands, LaneMask lanes, Lanes* error) {
  SumFacts facts;
  I32 all_lost = splat<std::int32_t>(0), most_lost = all_lost;
  for_each_part([&](std::uint32_t first) {
    const Mask enabled = to_mask(lanes, first);
    const auto set = [&](int at_word, U32 bits) {
      store(hn::IfThenElse(enabled, bits, load(error[at_word], first)), error[at_word], first);
    };
    const auto note = [&](const Outcome<F32>& outcome) {
      facts.differs |= to_lanes(hn::MaskFromVec(outcome.differs), first) & lanes;
      facts.far |= to_lanes(hn::MaskFromVec(outcome.far), first) & lanes;
      facts.not_finite |= to_lanes(hn::MaskFromVec(outcome.not_finite), first) & lanes;
      const I32 lost = hn::IfThenElseZero(hn::RebindMask(Tag<std::int32_t>(), enabled), outcome.bits_lost);
      all_lost = all_lost + lost;
      most_lost = hn::Max(most_lost, lost);
    };
    const auto compute = [&](auto read) {
      return outcome_of<kFormat>(std::array{read(operands[0]), read(operands[1]), read(operands[2])});
    };

    if constexpr (kFormat == kF64) {
      const auto of_parity = [&](F64 Wide<double>::*parity) {
        return compute([&](const Tracked& operand) {
          const Precise<U32> high = signed_words(operand, 1, first);
          return Precise<F64>{widen<double>({load(*operand.value, first), high.value}).*parity,
                              widen<double>({load(*operand.error, first), high.error}).*parity};
        });
      };
      const Outcome<F64> even = of_parity(&Wide<double>::even), odd = of_parity(&Wide<double>::odd);
      const auto low = [](auto x, auto y) { return as<float>(halves(x, y).low); };
      note({splat<float>(0), low(even.differs, odd.differs), low(even.far, odd.far),
            low(even.not_finite, odd.not_finite), as<std::int32_t>(low(even.bits_lost, odd.bits_lost))});
      set(0, halves(even.error, odd.error).low);
      set(1, halves(even.error, odd.error).high);
    } else if constexpr (kFormat == kF32) {
      const Outcome<F32> outcome = compute([&](const Tracked& operand) {
        const Precise<U32> words = signed_words(operand, 0, first);
        return Precise<F32>{as<float>(words.value), as<float>(words.error)};
      });
      note(outcome);
      set(0, as<std::uint32_t>(outcome.error));
    } else {
      U32 terms = splat(0);
      for (const int shift : {0, 16}) {
        const Outcome<F32> outcome = compute([&](const Tracked& operand) {
          const Precise<U32> words = signed_words(operand, 0, first);
          return Precise<F32>{unpack<kFormat>(hn::ShiftRightSame(words.value, shift)),
                              unpack<kBf16>(hn::ShiftRightSame(words.error, shift))};
        });
        note(outcome);
        terms = terms | hn::ShiftLeftSame(pack<kBf16>(outcome.error), shift);
      }
      set(0, terms);
    }
  });
  facts.runs = std::popcount(lanes);
  facts.differing = std::popcount(facts.differs);
  facts.bits_lost = hn::GetLane(hn::SumOfLanes(Tag<std::int32_t>(), all_lost)) / (kFormat.width == 16 ? 2 : 1);
  facts.most_bits_lost = hn::GetLane(hn::MaxOfLanes(Tag<std::int32_t>(), most_lost));
  return facts;
}

}  // namespace

std::array<SumTracker, 4> sum_trackers() {
  return {track_sum<kF64>, track_sum<kF32>, track_sum<kF16>, track_sum<kBf16>};
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(sum_trackers)

#if HWY_ONCE
lanewise::exec::SumTracker lanewise::exec::sum_tracker(Format format) {
  return sum_trackers()[format == kF64 ? 0 : format == kF32 ? 1 : format == kF16 ? 2 : 3];
}
#endif
