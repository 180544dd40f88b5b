// Exchanges between the lanes of a warp.
#include "exec/block.hpp"
#include "exec/families.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/warp/collective.cpp"
#include <hwy/foreach_target.h>

#include "exec/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

enum class Shuffle { kIndex, kUp, kDown, kButterfly };

HWY_INLINE U32 pick_lanes(const Lanes& values, U32 picks) {
  const auto within = hn::IndicesFromVec(kWords, picks & splat(kPartLanes - 1));
  U32 result = splat(0);
  for_each_part([&](std::uint32_t at) HWY_ATTR {
    result =
        hn::IfThenElse(picks - splat(at) < splat(kPartLanes), hn::TableLookupLanes(load(values, at), within), result);
  });
  return result;
}

template <Shuffle kMode>
HWY_FLATTEN void shuffle(const Op& op, Warp& warp, LaneMask lanes) {
  Lanes offered{};
  const Lanes &values = warp.read(op.from[0]), &steps = warp.read(op.from[1]), &limits = warp.read(op.from[2]);
  assign(offered, lanes, [&](std::uint32_t at) HWY_ATTR { return load(values, at); });
  LaneMask in_range = 0;
  assign(warp.write(op.to[0]), lanes, [&](std::uint32_t at) HWY_ATTR {
    const U32 lane = hn::Iota(kWords, at), step = load(steps, at) & splat(31);
    const U32 segment = hn::ShiftRight<8>(load(limits, at)) & splat(31);
    const I32 limit = as<std::int32_t>((lane & segment) | hn::AndNot(segment, load(limits, at) & splat(31)));
    const U32 source = kMode == Shuffle::kIndex  ? (lane & segment) | hn::AndNot(segment, step)
                       : kMode == Shuffle::kUp   ? lane - step
                       : kMode == Shuffle::kDown ? lane + step
                                                 : lane ^ step;
    const Mask beyond = hn::RebindMask(
        kWords, kMode == Shuffle::kUp ? as<std::int32_t>(source) < limit : limit < as<std::int32_t>(source));
    in_range |= to_lanes(hn::Not(beyond), at);
    return pick_lanes(offered, hn::IfThenElse(beyond, lane, source));
  });
  warp.write(op.to_predicate[0], lanes, in_range);
}

void lower_shfl(Lowering& in) {
  constexpr Handler kHandlers[] = {shuffle<Shuffle::kIndex>, shuffle<Shuffle::kUp>, shuffle<Shuffle::kDown>,
                                   shuffle<Shuffle::kButterfly>};
  const Predicate in_range = in.predicate_target_if_any();
  in.emit({.run = kHandlers[in.take_one_of({"IDX", "UP", "DOWN", "BFLY"}).value_or(0)],
           .to = {in.target()},
           .from = {in.source(), in.source(), in.source()},
           .to_predicate = {in_range, kNoPredicate}});
}

void broadcast(const Op& op, Warp& warp, LaneMask lanes, std::uint32_t value) {
  assign(warp.write(op.to[0]), lanes, [&](std::uint32_t) HWY_ATTR { return splat(value); });
}

// VOTE, and VOTEU with its uniform results.
template <bool kUniform>
void lower_vote(Lowering& in) {
  in.emit({.run =
               [](const Op& op, Warp& warp, LaneMask lanes) {
                 const LaneMask ballot = warp.read(op.from_predicate[0]) & lanes;
                 const bool answers[] = {ballot == lanes, ballot != 0, ballot == lanes || ballot == 0};
                 broadcast(op, warp, kUniform ? kAllLanes : lanes, ballot);
                 warp.write(op.to_predicate[0], kUniform ? kAllLanes : lanes, answers[op.k[0]] ? kAllLanes : 0);
               },
           .to = {in.next_is_predicate() ? kDiscard : in.target()},
           .to_predicate = {in.predicate_target(), kNoPredicate},
           .from_predicate = {in.predicate()},
           .k = {static_cast<std::uint32_t>(in.take_one_of({"ALL", "ANY", "EQ"}).value_or(0))}});
}

void match(const Op& op, Warp& warp, LaneMask lanes) {
  const Lanes &low = warp.read(op.from[0]), &high = warp.read(op.from[1]);
  Lanes peers{};
  for (LaneMask left = lanes; left != 0;) {
    const std::uint32_t lane = __builtin_ctz(left);
    const LaneMask same = lanes & lanes_where([&](std::uint32_t at) HWY_ATTR {
                            return hn::And(load(low, at) == splat(low[lane]), load(high, at) == splat(high[lane]));
                          });
    assign(peers, same, [&](std::uint32_t) HWY_ATTR { return splat(same); });
    left &= ~same;
  }
  const bool all_same = peers[__builtin_ctz(lanes)] == lanes, voided = op.k[0] != 0 && !all_same;
  assign(warp.write(op.to[0]), lanes, [&](std::uint32_t at) HWY_ATTR { return voided ? splat(0) : load(peers, at); });
  warp.write(op.to_predicate[0], lanes, all_same ? kAllLanes : 0);
}

void lower_match(Lowering& in) {
  const bool wide = in.take("U64"), all = in.take_one_of({"ANY", "ALL"}) == 1;
  const Predicate all_same = in.predicate_target_if_any();
  const Slot to = in.target(), value = in.source(wide ? 2 : 1);
  in.emit({.run = match,
           .to = {to},
           .from = {value, wide ? word(value, 1) : kZero},
           .to_predicate = {all_same, kNoPredicate},
           .k = {all ? 1U : 0U}});
}

// k[0] is the identity, and k[1] turns a signed order into an unsigned one.
template <class Combine>
Handler reduction(Combine /*combine*/) {
  return [](const Op& op, Warp& warp, LaneMask lanes) {
    const Lanes& values = warp.read(op.from[0]);
    std::uint32_t result = op.k[0];
    for (std::uint32_t lane = 0; lane < kWarpSize; ++lane)
      result = Combine{}(result, (lanes >> lane & 1) != 0 ? values[lane] ^ op.k[1] : op.k[0]);
    broadcast(op, warp, kAllLanes, result ^ op.k[1]);
  };
}

void lower_redux(Lowering& in) {
  using Word = std::uint32_t;
  const Handler handlers[] = {reduction([](Word a, Word b) { return a & b; }),
                              reduction([](Word a, Word b) { return std::min(a, b); }),
                              reduction([](Word a, Word b) { return std::max(a, b); }),
                              reduction([](Word a, Word b) { return a | b; }),
                              reduction([](Word a, Word b) { return a ^ b; }),
                              reduction([](Word a, Word b) { return a + b; })};
  const int kind = in.take_one_of({"AND", "MIN", "MAX", "OR", "XOR", "SUM"}).value_or(0);
  const bool orders_signed = in.take_one_of({"U32", "S32"}) == 1 && (kind == 1 || kind == 2);
  in.emit({.run = handlers[kind],
           .to = {in.target()},
           .from = {in.source()},
           .k = {kind < 2 ? ~0U : 0U, orders_signed ? 0x80000000 : 0}});
}

// The predicate, if asked for, marks the lanes that disagree with the first.
void lower_r2ur(Lowering& in) {
  in.ignore({"OR", "BROADCAST"});
  const Predicate differs = in.predicate_target_if_any();
  in.emit({.run =
               [](const Op& op, Warp& warp, LaneMask lanes) {
                 const Lanes& values = warp.read(op.from[0]);
                 const std::uint32_t value = values[__builtin_ctz(lanes)];
                 const LaneMask others =
                     lanes_where([&](std::uint32_t at) HWY_ATTR { return load(values, at) != splat(value); });
                 warp.write(op.to_predicate[0], lanes, others | warp.read(op.from_predicate[0]));
                 broadcast(op, warp, kAllLanes, value);
               },
           .to = {in.target()},
           .from = {in.source()},
           .to_predicate = {differs, kNoPredicate},
           .from_predicate = {in.instruction().has("OR") ? differs : kNever}});
}

void lower_elect(Lowering& in) {
  in.ignore({"IGNOREKILL"});
  const Predicate elected = in.predicate_target();
  const Slot number = in.target();
  const bool by_predicate = in.next_is_predicate();
  in.emit({.run =
               [](const Op& op, Warp& warp, LaneMask lanes) {
                 const LaneMask candidates =
                     lanes & warp.read(op.from_predicate[0]) & warp.read(op.from[0])[__builtin_ctz(lanes)];
                 warp.write(op.to_predicate[0], lanes, candidates & -candidates);
                 broadcast(op, warp, kAllLanes, candidates == 0 ? 0 : __builtin_ctz(candidates));
               },
           .to = {number},
           .from = {by_predicate ? in.constant(kAllLanes) : in.source()},
           .to_predicate = {elected, kNoPredicate},
           .from_predicate = {in.predicate_or(kAlways)}});
}

}  // namespace

Rules collective_rules() {
  static constexpr Rule kRules[] = {{"SHFL", lower_shfl},   {"VOTE", lower_vote<false>}, {"VOTEU", lower_vote<true>},
                                    {"MATCH", lower_match}, {"REDUX", lower_redux},      {"CREDUX", lower_redux},
                                    {"R2UR", lower_r2ur},   {"ELECT", lower_elect}};
  return kRules;
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(collective_rules)
