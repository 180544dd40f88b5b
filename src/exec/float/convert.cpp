// Conversions of one value. The common ones are vectorised, and the rest share one scalar handler each.
#include <algorithm>
#include <cstddef>

#include "exec/float/families.hpp"
#include "exec/float/integer_type.hpp"
#include "exec/per_lane.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/float/convert.cpp"
#include <hwy/foreach_target.h>

#include "exec/float/float-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

// An operation's constants.
struct Conversion {
  Format from{}, to{};
  IntegerType integer{};
  Rounding rounding = Rounding::kNearest;
  std::uint32_t flush = 0, nan_is_zero = 0;
};

Conversion conversion_of(const Op& op) { return std::bit_cast<Conversion>(op.k); }
auto constants_of(Conversion conversion) { return std::bit_cast<decltype(Op::k)>(conversion); }

int words_of(Format format) { return format == kF64 ? 2 : 1; }

double read_real(Lane lane, const Conversion& how) {
  const std::uint64_t bits = how.from == kF64 ? lane.from64(0) : lane.from(0);
  return decode(how.from, how.flush != 0 && how.from == kF32 ? flush_subnormal(kF32, bits) : bits);
}

void write_bits(Lane lane, int width, std::uint64_t bits) {
  width == 64 ? lane.set64(bits) : lane.set(static_cast<std::uint32_t>(bits));
}

// A NaN keeps its payload to and from double precision.
void write_real(Lane lane, const Conversion& how, double value) {
  std::uint64_t bits = encode(how.to, value, how.rounding);
  if (std::isnan(value) && (how.from == kF64 || how.to == kF64)) {
    const std::uint64_t payload =
        std::bit_cast<std::uint64_t>(value) % kF64.least_normal() >> (kF64.fraction_bits - how.to.fraction_bits);
    bits = (std::signbit(value) ? how.to.sign() : 0) | how.to.infinity() | how.to.least_normal() / 2 | payload;
  }
  write_bits(lane, how.to.width, how.flush != 0 && how.to == kF32 ? flush_subnormal(kF32, bits) : bits);
}

void convert_reals(const Op& op, Warp& warp, LaneMask lanes) {
  const Conversion how = conversion_of(op);
  for_each_lane(lanes, [&](std::uint32_t index) {
    write_real({op, warp, index}, how, read_real({op, warp, index}, how));
  });
}

// A part's doubles in lane order: those of its lower lanes, then those of its upper lanes.
struct Doubles {
  F64 lower, upper;
};
constexpr hn::Half<Tag<std::uint32_t>> kHalfOfWords;

HWY_INLINE Doubles doubles_of(Halves value) {
  const auto join_words = [](auto low, auto high) {
    const Tag<std::uint64_t> wide;
    return as<double>(hn::PromoteTo(wide, low) | hn::ShiftLeft<32>(hn::PromoteTo(wide, high)));
  };
  return {join_words(hn::LowerHalf(kHalfOfWords, value.low), hn::LowerHalf(kHalfOfWords, value.high)),
          join_words(hn::UpperHalf(kHalfOfWords, value.low), hn::UpperHalf(kHalfOfWords, value.high))};
}

template <class V>
HWY_INLINE Halves promoted(V value) {
  const hn::Half<hn::DFromV<V>> half;
  const U32 lower = as<std::uint32_t>(hn::PromoteTo(Tag<double>(), hn::LowerHalf(half, value)));
  const U32 upper = as<std::uint32_t>(hn::PromoteTo(Tag<double>(), hn::UpperHalf(half, value)));
  return {hn::ConcatEven(kWords, upper, lower), hn::ConcatOdd(kWords, upper, lower)};
}

template <class T>
HWY_INLINE Vector<T> demoted(Doubles value) {
  const hn::Half<Tag<T>> half;
  return hn::Combine(Tag<T>(), hn::DemoteTo(half, value.upper), hn::DemoteTo(half, value.lower));
}

// Highway's portable target clamps what it demotes, and rounds to an integer in its own way.
constexpr bool kNative = HWY_TARGET != HWY_EMU128;

template <class V>
HWY_INLINE V rounded(V value, std::uint32_t rounding) {
  switch (static_cast<Rounding>(rounding)) {
    case Rounding::kNearest: return hn::Round(value);
    case Rounding::kDown: return hn::Floor(value);
    case Rounding::kUp: return hn::Ceil(value);
    default: return hn::Trunc(value);
  }
}

constexpr int kRoundingAt = offsetof(Conversion, rounding) / sizeof(std::uint32_t);
constexpr int kFlushAt = offsetof(Conversion, flush) / sizeof(std::uint32_t);

template <class Part>
HWY_INLINE F32 rounded_single(const Part& part) {
  const F32 value = as<float>(part.from(0));
  return rounded(part.k(kFlushAt) != 0 ? flushed(value) : value, part.k(kRoundingAt));
}

Op start_conversion(Lowering& in, const Conversion& how, int target_words) {
  return {.to = {in.target(target_words)}, .from = {take_part(in, how.from)}, .k = constants_of(how)};
}

// The operand's sign and bars apply to the double, since they leave a NaN alone.
void lower_widening_to_double(Lowering& in, const Conversion& how) {
  const Slot to = in.target(2);
  const Real value = take_real(in, kF32);
  const Handler widen_all = vectorised([](auto& part) { part.set64(promoted(as<float>(part.from(0)))); });
  in.emit({.run = kNative && how.flush == 0 ? widen_all : convert_reals,
           .to = {to},
           .from = {value.slot},
           .k = constants_of(how)});
  if (value.changed()) in.emit({.run = double_sign_handler(), .to = {to}, .from = {to}, .k = {value.keep, value.flip}});
}

void lower_f2f(Lowering& in) {
  const Format to = take_format(in).value_or(kF32), from = take_format(in).value_or(kF32);
  const Conversion how{.from = from, .to = to, .rounding = take_rounding(in), .flush = in.take("FTZ")};
  if (from == kF32 && to == kF64) return lower_widening_to_double(in, how);
  Op op = start_conversion(in, how, words_of(to));
  op.run = convert_reals;
  if (!kNative || how.flush != 0) return in.emit(op);
  if (from == kF64 && to == kF32) {
    op.run = vectorised([](auto& part) { part.set(demoted<float>(doubles_of(part.from64(0)))); });
    return emit_rounded(in, how.rounding, op);
  }

  if (from == kF32 && how.rounding == Rounding::kNearest) {
    if (to == kF16) op.run = vectorised([](auto& part) { part.set(pack<kF16>(as<float>(part.from(0)))); });
    if (to == kBf16) op.run = vectorised([](auto& part) { part.set(pack<kBf16>(as<float>(part.from(0)))); });
  }
  in.emit(op);
}

void lower_frnd(Lowering& in) {
  const Format format = take_format(in).value_or(kF32);
  Op op = start_conversion(
      in, {.from = format, .to = format, .rounding = take_integer_rounding(in), .flush = in.take("FTZ")},
      words_of(format));
  if (kNative && format == kF32) {
    op.run = vectorised([](auto& part) { part.set(canonical(rounded_single(part))); });
  } else if (kNative && format == kF64) {
    op.run = vectorised([](auto& part) {
      const auto value = widen<double>(part.from64(0));
      part.set64(halves(rounded(value.even, part.k(kRoundingAt)), rounded(value.odd, part.k(kRoundingAt))));
    });
  } else {
    op.run = per_lane([](Lane lane) {
      const Conversion how = conversion_of(lane.op);
      write_real(lane, how, round_to_integer(read_real(lane, how), how.rounding));
    });
  }
  in.emit(op);
}

// Saturates. A NaN gives the top bit alone, or zero under .NTZ.
void real_to_integer(Lane lane) {
  const Conversion how = conversion_of(lane.op);
  const double value = round_to_integer(read_real(lane, how), how.rounding);
  const IntegerType type = how.integer;
  std::uint64_t bits = 0;
  if (std::isnan(value))
    bits = how.nan_is_zero != 0 ? 0 : std::uint64_t{1} << (type.bits - 1);
  else if (value >= static_cast<double>(type.greatest()))
    bits = type.greatest();
  else if (value < 0)
    bits = static_cast<std::int64_t>(std::max(value, static_cast<double>(type.least())));
  else
    bits = static_cast<std::uint64_t>(value);
  write_bits(lane, type.bits, bits);
}

void lower_f2i(Lowering& in) {
  const IntegerType type = take_integer_type(in).value_or(IntegerType{});
  const Conversion how{.from = take_format(in).value_or(kF32),
                       .integer = type,
                       .rounding = take_integer_rounding(in),
                       .flush = in.take("FTZ"),
                       .nan_is_zero = in.take("NTZ")};
  Op op = start_conversion(in, how, type.words());
  op.run = per_lane([](Lane lane) { real_to_integer(lane); });
  if (kNative && how.from == kF32 && how.nan_is_zero != 0 && type.bits == 32 && type.is_signed == 0) {
    op.run = vectorised([](auto& part) {
      const F32 value = rounded_single(part), top = splat<float>(0x1p31F);
      const auto large = value >= top;
      const I32 rest = hn::ConvertTo(Tag<std::int32_t>(), value - hn::IfThenElseZero(large, top));
      part.set(hn::IfThenElseZero(word_mask(value > splat<float>(0)),
                                  as<std::uint32_t>(rest) | hn::IfThenElseZero(word_mask(large), splat(kSign))));
    });
  } else if (kNative && how.from == kF32 && how.nan_is_zero != 0 && type.bits <= 32) {
    op.from[1] = in.constant(static_cast<std::uint32_t>(type.least()));
    op.from[2] = in.constant(static_cast<std::uint32_t>(type.greatest()));
    op.run = vectorised([](auto& part) {
      const F32 value = rounded_single(part);
      const I32 whole = hn::ConvertTo(Tag<std::int32_t>(), hn::IfThenElseZero(is_number(value), value));
      part.set(hn::Clamp(whole, as<std::int32_t>(part.from(1)), as<std::int32_t>(part.from(2))));
    });
  } else if (kNative && how.from == kF64 && how.nan_is_zero == 0 && type.bits == 32 && type.is_signed != 0) {
    op.run = vectorised([](auto& part) {
      const auto whole = [&](F64 value) {
        return hn::IfThenElse(is_number(value), rounded(value, part.k(kRoundingAt)), splat<double>(-0x1p31));
      };
      const Doubles value = doubles_of(part.from64(0));
      part.set(demoted<std::int32_t>({whole(value.lower), whole(value.upper)}));
    });
  }
  in.emit(op);
}

void integer_to_real(Lane lane) {
  const Conversion how = conversion_of(lane.op);
  const int spare = 64 - how.integer.bits;
  const std::uint64_t raised = (spare == 0 ? lane.from64(0) : lane.from(0)) << spare;
  const bool negative = how.integer.is_signed != 0 && raised >> 63 != 0;
  write_bits(lane, how.to.width, encode_scaled(how.to, negative, negative ? -raised : raised, -spare, how.rounding));
}

// Rounds the sum of a word's two halves to nearest, and steps back where that went the wrong way.
template <class Word>
HWY_INLINE F32 word_to_single(Vector<Word> word, Rounding rounding) {
  const auto exactly = [](Vector<Word> half) { return hn::ConvertTo(Tag<float>(), as<std::int32_t>(half)); };
  const F32 upper = exactly(hn::ShiftRight<16>(word)) * splat<float>(0x1p16F),
            lower = exactly(word & splat<Word>(0xffff));
  const F32 sum = upper + lower, added = sum - upper;
  if (rounding == Rounding::kNearest) return sum;
  const I32 bits = as<std::int32_t>(sum), upward = hn::ShiftRight<31>(bits) | splat<std::int32_t>(1);
  const auto step = [&](auto where) { return hn::IfThenElseZero(hn::RebindMask(Tag<std::int32_t>(), where), upward); };
  const I32 down = bits - step(added > lower), up = bits + step(added < lower);
  return as<float>(rounding == Rounding::kDown ? down : rounding == Rounding::kUp ? up : hn::Min(down, up));
}

// I2F and I2FP.
void lower_i2f(Lowering& in) {
  const Conversion how{.to = take_format(in).value_or(kF32),
                       .integer = take_integer_type(in).value_or(IntegerType{}),
                       .rounding = take_rounding(in)};
  const IntegerType type = how.integer;
  Op op{.run = per_lane([](Lane lane) { integer_to_real(lane); }),
        .to = {in.target(words_of(how.to))},
        .from = {type.bits == 64 ? in.source(2) : take_part(in, std::nullopt)},
        .k = constants_of(how)};
  const bool is_u32 = type.bits == 32 && type.is_signed == 0;
  if (how.to == kF32 && is_u32) {
    op.run = vectorised([](auto& part) {
      part.set(word_to_single<std::uint32_t>(part.from(0), static_cast<Rounding>(part.k(kRoundingAt))));
    });
  } else if (how.to == kF32 && type.bits == 32 && how.rounding != Rounding::kNearest) {
    op.run = vectorised([](auto& part) {
      part.set(
          word_to_single<std::int32_t>(as<std::int32_t>(part.from(0)), static_cast<Rounding>(part.k(kRoundingAt))));
    });
  } else if (how.to == kF32 && type.bits <= 32) {
    const auto sign = static_cast<std::uint32_t>(-type.least());
    op.k = {static_cast<std::uint32_t>(type.greatest()) | sign, sign};
    op.run = vectorised([](auto& part) {
      part.set(hn::ConvertTo(Tag<float>(), as<std::int32_t>(signed_word(part, 0) - part.splat_k(1))));
    });
  } else if (how.to == kF64 && type.bits == 32 && !is_u32) {
    op.run = vectorised([](auto& part) { part.set64(promoted(as<std::int32_t>(part.from(0)))); });
  }
  in.emit(op);
}

}  // namespace

Rules conversion_rules() {
  static constexpr Rule kRules[] = {
      {"F2F", lower_f2f}, {"FRND", lower_frnd}, {"F2I", lower_f2i}, {"I2F", lower_i2f}, {"I2FP", lower_i2f}};
  return kRules;
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(conversion_rules)
