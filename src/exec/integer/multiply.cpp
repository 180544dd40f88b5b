// Integer multiplication, which the compiler also uses for moves, additions and shifts.
#include "exec/families.hpp"
#include "exec/integer/addend.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/integer/multiply.cpp"
#include <hwy/foreach_target.h>

#include "exec/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

template <class T, class Part>
HWY_INLINE Wide<std::uint64_t> wide_product(const Part& part) {
  const U32 a = part.from(0), b = part.from(1);
  return {as<std::uint64_t>(hn::MulEven(as<T>(a), as<T>(b))),
          as<std::uint64_t>(hn::MulEven(as<T>(hn::DupOdd(a)), as<T>(hn::DupOdd(b))))};
}

// The 64-bit product plus (from[2] ^ k[0]) plus a carry. Sets the carry out.
template <class T, class Part>
HWY_INLINE Halves multiply_add_with_carry(Part& part) {
  const auto wide = wide_product<T>(part);
  const Halves product = halves(wide.even, wide.odd);
  const U32 low = product.low + (part.from(2) ^ part.splat_k(0));
  const U32 carried_low = low - hn::VecFromMask(kWords, part.predicate(0));
  const U32 high = product.high + (part.from(2, 1) ^ part.splat_k(0));
  const U32 carried_high = high - hn::VecFromMask(kWords, hn::Or(low < product.low, carried_low < low));
  part.set_predicate(hn::Or(high < product.high, carried_high < high));
  return {carried_low, carried_high};
}

template <class T>
Handler wide_handler(bool high_only, bool plain) {
  if (high_only) return vectorised([](auto& part) { part.set(multiply_add_with_carry<T>(part).high); });
  if (!plain) return vectorised([](auto& part) { part.set64(multiply_add_with_carry<T>(part)); });
  return vectorised([](auto& part) {
    const auto product = wide_product<T>(part);
    const auto base = widen<std::uint64_t>(part.from64(2));
    part.set64(halves(product.even + base.even, product.odd + base.odd));
  });
}

// IMAD, and IMUL without its addend.
template <bool kAdds>
void lower_multiply(Lowering& in) {
  const bool is_unsigned = in.take("U32"), extended = in.take("X"), wide = in.take("WIDE"), high = in.take("HI");
  in.ignore({"MOV", "IADD", "SHL", "S32", "LO"});
  Op op{.to = {in.target(wide ? 2 : 1)}};
  if (wide || high) op.to_predicate[0] = in.predicate_target_if_any();
  const Slot a = in.source(), b = in.source();
  const Addend c = kAdds ? addend(in, wide || high ? 2 : 1) : Addend{};
  op.from = {a, b, c.slot};
  op.k = {c.inversion, c.carry};
  op.from_predicate[0] = extended ? in.predicate() : c.carry != 0 ? kAlways : kNever;
  const bool plain = !extended && c.inversion == 0 && op.to_predicate[0] == kNoPredicate;

  if (wide || high) {
    op.run = is_unsigned ? wide_handler<std::uint32_t>(high, plain) : wide_handler<std::int32_t>(high, plain);
  } else if (!extended && (a == kZero || b == kZero)) {
    op.from = {c.slot};
    op.run = exec::move_handler();
  } else if (plain) {
    op.run = vectorised([](auto& part) { part.set(part.from(0) * part.from(1) + part.from(2)); });
  } else {
    op.run = vectorised([](auto& part) {
      part.set(part.from(0) * part.from(1) + (part.from(2) ^ part.splat_k(0)) -
               hn::VecFromMask(kWords, part.predicate(0)));
    });
  }
  in.emit(op);
}

// The field of `bits` bits at `position`, extended by its sign or by zeros.
HWY_INLINE U32 field(U32 packed, std::uint32_t position, std::uint32_t bits, bool is_signed) {
  const U32 top = hn::ShiftLeftSame(packed, 32 - bits - position);
  return is_signed ? as<std::uint32_t>(hn::ShiftRightSame(as<std::int32_t>(top), 32 - bits))
                   : hn::ShiftRightSame(top, 32 - bits);
}

// dp4a and dp2a.
void lower_dot_product(Lowering& in) {
  const bool pairs = in.take_one_of({"4A", "2A"}) == 1;
  const std::uint32_t first_byte = in.take_one_of({"LO", "HI"}) == 1 ? 2 : 0;
  const auto take_signed = [&] {
    return static_cast<std::uint32_t>(in.take_one_of({"U8", "S8", "U16", "S16"}).value_or(0) & 1);
  };
  in.emit({.run = vectorised([](auto& part) {
             U32 sum = part.from(2);
             const std::uint32_t bits = part.k(2);
             for (std::uint32_t at = 0; at * bits < 32; ++at)
               sum = sum + field(part.from(0), at * bits, bits, part.k(0) != 0) *
                               field(part.from(1), 8 * (part.k(3) + at), 8, part.k(1) != 0);
             part.set(sum);
           }),
           .to = {in.target()},
           .from = {in.source(), in.source(), in.source()},
           .k = {take_signed(), take_signed(), pairs ? 16U : 8U, first_byte}});
}

}  // namespace

Rules multiply_rules() {
  static constexpr Rule kRules[] = {
      {"IMAD", lower_multiply<true>}, {"IMUL", lower_multiply<false>}, {"IDP", lower_dot_product}};
  return kRules;
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(multiply_rules)
