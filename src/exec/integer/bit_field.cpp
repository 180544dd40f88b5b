// Counting, finding and masking bits, and sums of absolute differences.
#include "exec/families.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/integer/bit_field.cpp"
#include <hwy/foreach_target.h>

#include "exec/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

void lower_popc(Lowering& in) {
  in.emit({.run = vectorised([](auto& part) { part.set(hn::PopulationCount(part.from(0))); }),
           .to = {in.target()},
           .from = {in.source()}});
}

void lower_brev(Lowering& in) {
  in.emit({.run = vectorised([](auto& part) {
             U32 value = part.from(0);
             int distance = 1;
             for (const std::uint32_t low : {0x55555555U, 0x33333333U, 0x0f0f0f0fU, 0x00ff00ffU, 0x0000ffffU}) {
               value =
                   hn::ShiftLeftSame(value & splat(low), distance) | (hn::ShiftRightSame(value, distance) & splat(low));
               distance *= 2;
             }
             part.set(value);
           }),
           .to = {in.target()},
           .from = {in.source()}});
}

// The position of the highest bit that is no sign bit, or -1. With .SH, the shift that would bring it to the top.
void lower_flo(Lowering& in) {
  const Slot to = in.target();
  const Predicate any = in.predicate_target_if_any();
  in.emit({.run = vectorised([](auto& part) {
             const U32 sign = as<std::uint32_t>(hn::ShiftRight<31>(as<std::int32_t>(part.from(0))));
             U32 smeared = part.from(0) ^ (sign & part.splat_k(0));
             for (int distance = 1; distance < 32; distance *= 2)
               smeared = smeared | hn::ShiftRightSame(smeared, distance);
             const Mask found = smeared != splat(0);
             part.set((hn::PopulationCount(smeared) - splat(1)) ^ hn::IfThenElseZero(found, part.splat_k(1)));
             part.set_predicate(found);
           }),
           .to = {to},
           .from = {in.source()},
           .to_predicate = {any, kNoPredicate},
           .k = {in.take("U32") ? 0 : ~0U, in.take("SH") ? 31U : 0U}});
}

// The lowest `count` bits, for any count.
HWY_INLINE U32 low_bits(U32 count) {
  return hn::IfThenElse(count < splat(32), (splat(1) << (count & splat(31))) - splat(1), splat(~0U));
}

std::uint32_t take_count_mask(Lowering& in) { return in.take("W") ? 31 : ~0U; }

void lower_bmsk(Lowering& in) {
  in.emit({.run = vectorised([](auto& part) {
             const U32 position = part.from(0) & part.splat_k(0);
             const U32 mask = low_bits(part.from(1) & part.splat_k(0)) << (position & splat(31));
             part.set(hn::IfThenElseZero(position < splat(32), mask));
           }),
           .to = {in.target()},
           .from = {in.source(), in.source()},
           .k = {take_count_mask(in)}});
}

void lower_sgxt(Lowering& in) {
  in.emit({.run = vectorised([](auto& part) {
             const U32 kept = low_bits(part.from(1) & part.splat_k(0));
             const U32 sign = (kept ^ hn::ShiftRight<1>(kept)) & part.splat_k(1);
             part.set(((part.from(0) & kept) ^ sign) - sign);
           }),
           .to = {in.target()},
           .from = {in.source(), in.source()},
           .k = {take_count_mask(in), in.take("U32") ? 0 : ~0U}});
}

// |from[0] - from[1]| in elements of T. k[0] flips the sign bits of signed ones, which keeps their distances.
template <class T, class Part>
HWY_INLINE U32 distance(const Part& part) {
  const auto a = as<T>(part.from(0) ^ part.splat_k(0)), b = as<T>(part.from(1) ^ part.splat_k(0));
  return as<std::uint32_t>(hn::Max(a, b) - hn::Min(a, b));
}

void lower_vabsdiff(Lowering& in) {
  in.emit({.run = vectorised([](auto& part) { part.set(distance<std::uint32_t>(part) + part.from(2)); }),
           .to = {in.target()},
           .from = {in.source(), in.source(), in.source()},
           .k = {in.take("U32") ? 0 : 0x80000000}});
}

void lower_vabsdiff4(Lowering& in) {
  Op op{.to = {in.target()}, .from = {in.source(), in.source(), in.source()}, .k = {in.take("U8") ? 0 : 0x80808080}};
  if (in.take("ACC")) {
    op.run = vectorised([](auto& part) {
      const U32 bytes = distance<std::uint8_t>(part), even = splat(0x00ff00ff);
      const U32 pairs = (bytes & even) + (hn::ShiftRight<8>(bytes) & even);
      part.set((pairs & splat(0xffff)) + hn::ShiftRight<16>(pairs) + part.from(2));
    });
  } else {
    op.run = vectorised([](auto& part) { part.set(distance<std::uint8_t>(part)); });
  }
  in.emit(op);
}

}  // namespace

Rules bit_field_rules() {
  static constexpr Rule kRules[] = {{"POPC", lower_popc},          {"BREV", lower_brev}, {"FLO", lower_flo},
                                    {"BMSK", lower_bmsk},          {"SGXT", lower_sgxt}, {"VABSDIFF", lower_vabsdiff},
                                    {"VABSDIFF4", lower_vabsdiff4}};
  return kRules;
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(bit_field_rules)
