// Integer comparison, selection, minimum and maximum.
#include "exec/families.hpp"
#include "exec/integer/addend.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/integer/compare.cpp"
#include <hwy/foreach_target.h>

#include "exec/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

// k[0] and k[1] are the results for less and greater, from_predicate[1] that for equal: with .EX, the lower words'.
template <class T>
HWY_FLATTEN void compare(const Op& op, Warp& warp, LaneMask lanes) {
  const Lanes &a = warp.read(op.from[0]), &b = warp.read(op.from[1]);
  const LaneMask less = lanes_where([&](std::uint32_t at) HWY_ATTR { return as<T>(load(a, at)) < as<T>(load(b, at)); });
  const LaneMask equal = lanes_where([&](std::uint32_t at) HWY_ATTR { return load(a, at) == load(b, at); });
  const LaneMask result = (less & op.k[0]) | (~(less | equal) & op.k[1]) | (equal & warp.read(op.from_predicate[1]));
  set_compared(op, warp, lanes, result, static_cast<Join>(op.k[2]));
}

// The bits of a relation are less, equal and greater.
Op comparison(int relation, bool is_signed, Slot a, Slot b) {
  return {.run = is_signed ? compare<std::int32_t> : compare<std::uint32_t>,
          .from = {a, b},
          .from_predicate = {kAlways, (relation & 2) != 0 ? kAlways : kNever},
          .k = {(relation & 1) != 0 ? kAllLanes : 0, (relation & 4) != 0 ? kAllLanes : 0}};
}

// Emits the comparison of the lower words, and gives that of the upper ones.
Op comparison64(Lowering& in, int relation, bool is_signed, Slot a, Slot b) {
  Op low = comparison(relation, false, a, b), high = comparison(relation, is_signed, word(a, 1), word(b, 1));
  low.to_predicate[0] = high.from_predicate[1] = in.temporary_predicate();
  in.emit(low);
  return high;
}

void lower_isetp(Lowering& in) {
  const auto relation = in.take_one_of({"F", "LT", "EQ", "LE", "GT", "NE", "GE", "T"});
  if (!relation) in.refuse("a comparison without its relation");
  const int type = in.take_one_of({"U32", "S32", "U64", "S64"}).value_or(1), words = type >= 2 ? 2 : 1;
  const std::array targets{in.predicate_target(), in.predicate_target_if_any()};
  const Slot a = in.source(words), b = in.source(words);
  Op op = words == 2 ? comparison64(in, *relation, type == 3, a, b) : comparison(*relation, type == 1, a, b);
  op.to_predicate = targets;
  op.k[2] = static_cast<std::uint32_t>(in.take_join());
  op.from_predicate[0] = in.predicate_or(kAlways);
  if (in.take("EX")) op.from_predicate[1] = in.predicate();
  in.emit(op);
}

void emit_select(Lowering& in, Slot to, Slot a, Slot b, Predicate takes_a, int words) {
  for (int at = 0; at < words; ++at)
    in.emit(
        {.run = vectorised([](auto& part) { part.set(hn::IfThenElse(part.predicate(0), part.from(0), part.from(1))); }),
         .to = {word(to, at)},
         .from = {word(a, at), word(b, at)},
         .from_predicate = {takes_a}});
}

void lower_sel(Lowering& in) {
  const int words = in.take("64") ? 2 : 1;
  const Slot to = in.target(words), a = in.source(words), b = in.source(words);
  emit_select(in, to, a, b, in.predicate(), words);
}

// The predicate asks for the minimum. k[0] is the least result allowed.
template <class T>
Handler extremum_handler() {
  return vectorised([](auto& part) {
    const auto a = as<T>(part.from(0)), b = as<T>(part.from(1));
    const U32 result =
        hn::IfThenElse(part.predicate(0), as<std::uint32_t>(hn::Min(a, b)), as<std::uint32_t>(hn::Max(a, b)));
    part.set(hn::Max(as<T>(result), as<T>(part.splat_k(0))));
  });
}

struct Extremum {
  enum Type { kU32, kS32, kU16x2, kS16x2, kU64, kS64 };
  Type type;
  bool relu;

  explicit Extremum(Lowering& in)
      : type(static_cast<Type>(in.take_one_of({"U32", "S32", "U16x2", "S16x2", "U64", "S64"}).value_or(kS32))),
        relu(in.take("RELU")) {}

  int words() const { return type >= kU64 ? 2 : 1; }

  void emit(Lowering& in, Slot to, Slot a, Slot b, Predicate minimum) const {
    if (type >= kU64) {
      Op differs = comparison64(in, 4, type == kS64, a, b);
      differs.to_predicate[0] = in.temporary_predicate();
      differs.from_predicate[0] = minimum;
      differs.k[2] = static_cast<std::uint32_t>(Join::kXor);
      in.emit(differs);
      return emit_select(in, to, a, b, differs.to_predicate[0], 2);
    }
    const Handler handlers[] = {extremum_handler<std::uint32_t>(), extremum_handler<std::int32_t>(),
                                extremum_handler<std::uint16_t>(), extremum_handler<std::int16_t>()};
    constexpr std::uint32_t kLowest[] = {0, 0x80000000, 0, 0x80008000};
    in.emit({.run = handlers[type],
             .to = {to},
             .from = {a, b},
             .from_predicate = {minimum},
             .k = {relu ? 0 : kLowest[type]}});
  }
};

// IMNMX and VIMNMX, and VIMNMX3 with its third operand.
template <int kOperands>
void lower_extremum(Lowering& in) {
  const Extremum extremum(in);
  const auto refuse_predicate_results = [&] {
    while (in.next_is_predicate())
      if (in.predicate_target() != kNoPredicate) in.refuse("a predicate result");
  };
  refuse_predicate_results();
  const Slot to = in.target(extremum.words());
  refuse_predicate_results();
  Slot a = in.source(extremum.words()), b = in.source(extremum.words());
  const Slot c = kOperands == 3 ? in.source() : kZero;
  const Predicate minimum = in.predicate();
  if (in.predicate_or(kNever) != kNever) in.refuse("a second predicate");
  if (kOperands == 3) {
    const Slot first = in.temporary();
    extremum.emit(in, first, a, b, minimum);
    a = first;
    b = c;
  }
  extremum.emit(in, to, a, b, minimum);
}

void lower_add_extremum(Lowering& in) {
  const Extremum extremum(in);
  const Slot to = in.target(), sum = in.temporary();
  const Addend a = addend(in), b = addend(in);
  in.emit(short_sum(sum, a, b, extremum.type >= Extremum::kU16x2));
  const Slot c = in.source();
  extremum.emit(in, to, sum, c, in.predicate());
}

}  // namespace

Rules compare_rules() {
  static constexpr Rule kRules[] = {{"ISETP", lower_isetp},         {"SEL", lower_sel},
                                    {"IMNMX", lower_extremum<2>},   {"VIMNMX", lower_extremum<2>},
                                    {"VIMNMX3", lower_extremum<3>}, {"VIADDMNMX", lower_add_extremum}};
  return kRules;
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(compare_rules)
