// Conversions that pack two narrow values into a word, or take them out of one.
#include <algorithm>
#include <string>

#include "exec/float/families.hpp"
#include "exec/float/integer_type.hpp"
#include "exec/per_lane.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/float/pack.cpp"
#include <hwy/foreach_target.h>

#include "exec/float/float-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

// The bits that a value takes in a word: six-bit formats are padded to a byte.
constexpr int field_bits(Format format) { return std::bit_ceil(format.width); }

// Calls `function` with the narrow format as a template argument.
template <class Function>
Handler for_format(Lowering& in, Format format, Function function) {
  if (format == kF16) return function.template operator()<kF16>();
  if (format == kBf16) return function.template operator()<kBf16>();
  if (format == kE4M3) return function.template operator()<kE4M3>();
  if (format == kE5M2) return function.template operator()<kE5M2>();
  if (format == kE3M2) return function.template operator()<kE3M2>();
  if (format == kE2M3) return function.template operator()<kE2M3>();
  if (format == kE2M1) return function.template operator()<kE2M1>();
  in.refuse("this format");
}

// The two values in the low bits of a word, as singles: the upper one first.
std::array<Slot, 2> take_unpacked(Lowering& in, Format format) {
  const std::array singles{in.temporary(), in.temporary()};
  in.emit({.run = for_format(in, format,
                             []<Format kFormat>() {
                               return vectorised([](auto& part) {
                                 const U32 pair = part.from(0);
                                 part.set(unpack<kFormat>(hn::ShiftRight<field_bits(kFormat)>(pair)));
                                 part.set(unpack<kFormat>(pair), 1);
                               });
                             }),
           .to = singles,
           .from = {take_part(in, std::nullopt)}});
  return singles;
}

struct Packing {
  Format format;
  Rounding rounding;
  std::uint32_t rectify, finite;
  std::array<std::uint32_t, 2> unused{};
};

std::uint32_t packed(const Packing& how, std::uint32_t single) {
  double value = decode(kF32, single);
  if (how.rectify != 0 && value <= 0) value = 0;
  return static_cast<std::uint32_t>((how.finite != 0 ? encode_finite : encode)(how.format, value, how.rounding));
}

// from[0] goes above from[1], and the low bits of from[2] above both.
Handler packing_handler(Lowering& in, const Packing& how) {
  if (how.format == kTf32)
    return per_lane(
        [](Lane lane) { lane.set(packed(std::bit_cast<Packing>(lane.op.k), lane.from(1)) << (32 - kTf32.width)); });
  if (how.rounding != Rounding::kNearest || how.rectify != 0 || (how.finite != 0) != (how.format.width < 16)) {
    return per_lane([](Lane lane) {
      const auto own = std::bit_cast<Packing>(lane.op.k);
      const int bits = field_bits(own.format);
      lane.set((lane.from(2) << bits | packed(own, lane.from(0))) << bits | packed(own, lane.from(1)));
    });
  }
  return for_format(in, how.format, []<Format kFormat>() {
    return vectorised([](auto& part) {
      const U32 upper = hn::ShiftLeft<field_bits(kFormat)>(part.from(2)) | pack<kFormat>(as<float>(part.from(0)));
      part.set(hn::ShiftLeft<field_bits(kFormat)>(upper) | pack<kFormat>(as<float>(part.from(1))));
    });
  });
}

void lower_f2fp(Lowering& in) {
  enum Layout { kPackAb, kPackAbMergeC, kPackB, kUnpackB, kUnpackBMergeC };
  const Format to = take_format(in).value_or(kF16), from = take_format(in).value_or(kF32);
  const int layout =
      in.take_one_of({"PACK_AB", "PACK_AB_MERGE_C", "PACK_B", "UNPACK_B", "UNPACK_B_MERGE_C"}).value_or(kPackAb);
  if ((from == kF32) != (layout < kUnpackB) || (to == kTf32) != (layout == kPackB) || to.width > kTf32.width)
    in.refuse("this pair of formats");
  const Packing how{to, take_rounding(in), in.take("RELU"), in.take("SATFINITE")};
  const Slot target = in.target();
  const auto take_single = [&] { return applied(in, take_real(in, kF32)); };
  const auto [a, b] = layout >= kUnpackB ? take_unpacked(in, from)
                                         : std::array{layout == kPackB ? kZero : take_single(), take_single()};
  const Slot c = layout == kPackAbMergeC || layout == kUnpackBMergeC ? take_part(in, std::nullopt) : kZero;
  in.emit(
      {.run = packing_handler(in, how), .to = {target}, .from = {a, b, c}, .k = std::bit_cast<decltype(Op::k)>(how)});
}

IntegerType take_narrow_type(Lowering& in) {
  const auto type = take_integer_type(in);
  if (!type || type->bits > 16) in.refuse("this format");
  in.ignore({"S32", "SAT"});
  return *type;
}

// Saturates two integers and packs them, below the low bits of the next operand.
void emit_integer_packing(Lowering& in, IntegerType type, Slot to, Slot a, Slot b) {
  const sass::Operand& rest = in.next();
  if (!rest.name.empty() && rest.name != std::to_string(32 - 2 * type.bits)) in.refuse("this operand modifier");
  in.emit({.run = vectorised([](auto& part) {
             const auto field = [&](int operand) {
               const I32 value = hn::Clamp(as<std::int32_t>(part.from(operand)), as<std::int32_t>(part.splat_k(0)),
                                           as<std::int32_t>(part.splat_k(1)));
               return as<std::uint32_t>(value) & splat((1U << part.k(2)) - 1);
             };
             const auto bits = static_cast<int>(part.k(2));
             part.set(hn::ShiftLeftSame(hn::ShiftLeftSame(part.from(2), bits) | field(0), bits) | field(1));
           }),
           .to = {to},
           .from = {a, b, in.bits(rest)},
           .k = {in.take("RELU") ? 0 : static_cast<std::uint32_t>(type.least()),
                 static_cast<std::uint32_t>(type.greatest()), type.bits}});
}

void lower_i2ip(Lowering& in) {
  const Slot to = in.target(), a = in.source(), b = in.source();
  emit_integer_packing(in, take_narrow_type(in), to, a, b);
}

void lower_f2ip(Lowering& in) {
  in.ignore({"F32"});
  const IntegerType type = take_narrow_type(in);
  if (!in.take("NTZ")) in.refuse("a form without .NTZ");
  const Slot to = in.target();
  const std::array wholes{in.temporary(), in.temporary()};
  in.emit({.run = per_lane([](Lane lane) {
             for (int operand = 0; operand < 2; ++operand) {
               const double value =
                   round_to_integer(std::bit_cast<float>(lane.from(operand)), static_cast<Rounding>(lane.k(0)));
               lane.set(std::isnan(value) ? 0 : static_cast<std::int32_t>(std::clamp(value, -0x1p16, 0x1p16)), operand);
             }
           }),
           .to = wholes,
           .from = {applied(in, take_real(in, kF32)), applied(in, take_real(in, kF32))},
           .k = {static_cast<std::uint32_t>(take_integer_rounding(in))}});
  emit_integer_packing(in, type, to, wholes[0], wholes[1]);
}

void lower_i2i(Lowering& in) {
  const IntegerType type = take_narrow_type(in);
  in.emit({.run = vectorised([](auto& part) {
             part.set(hn::Clamp(as<std::int32_t>(part.from(0)), as<std::int32_t>(part.splat_k(0)),
                                as<std::int32_t>(part.splat_k(1))));
           }),
           .to = {in.target()},
           .from = {in.source()},
           .k = {static_cast<std::uint32_t>(type.least()), static_cast<std::uint32_t>(type.greatest())}});
}

}  // namespace

Rules packed_conversion_rules() {
  static constexpr Rule kRules[] = {
      {"F2FP", lower_f2fp}, {"F2IP", lower_f2ip}, {"I2IP", lower_i2ip}, {"I2I", lower_i2i}};
  return kRules;
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(packed_conversion_rules)
