// Logic on predicates, and their moves to and from registers.
#include "exec/families.hpp"
#include "exec/per_lane.hpp"

namespace lanewise::exec {
namespace {

LaneMask look_up(std::uint32_t table, LaneMask a, LaneMask b, LaneMask c) {
  const auto pick = [](LaneMask selector, LaneMask if_set, LaneMask if_clear) {
    return if_clear ^ (selector & (if_set ^ if_clear));
  };
  const auto pair = [&](int row) { return pick(c, -(table >> (row + 1) & 1), -(table >> row & 1)); };
  return pick(a, pick(b, pair(6), pair(4)), pick(b, pair(2), pair(0)));
}

// A predicate, or a register's sign bit.
Predicate logic_input(Lowering& in) {
  if (in.next_is_predicate()) return in.predicate();
  if (in.peek().name != "SIGN") in.refuse("this kind of operand");
  const Predicate sign = in.temporary_predicate();
  in.emit({.run = per_lane([](Lane lane) { lane.set_predicate(lane.from(0) >> 31 != 0); }),
           .from = {in.bits(in.next())},
           .to_predicate = {sign, kNoPredicate}});
  return sign;
}

void lower_plop3(Lowering& in) {
  in.ignore({"LUT"});
  in.emit({.run =
               [](const Op& op, Warp& warp, LaneMask lanes) {
                 const LaneMask a = warp.read(op.from_predicate[0]), b = warp.read(op.from_predicate[1]),
                                c = warp.read(op.from_predicate[2]);
                 warp.write(op.to_predicate[0], lanes, look_up(op.k[0], a, b, c));
                 if (op.to_predicate[1] != kNoPredicate)
                   warp.write(op.to_predicate[1], lanes, look_up(op.k[1], a, b, c));
               },
           .to_predicate = {in.predicate_target(), in.predicate_target()},
           .from_predicate = {logic_input(in), logic_input(in), logic_input(in)},
           .k = {in.immediate(), in.immediate()}});
}

// Takes PR or UPR, and gives the index of its first predicate.
std::uint32_t predicate_file(Lowering& in) {
  const std::string& name = in.next().name;
  if (name != "PR" && name != "UPR") in.refuse("this kind of operand");
  return name == "PR" ? 0 : Predicate::kFirstUniform;
}

constexpr std::uint32_t kWritablePredicates = 0x7f;

void lower_p2r(Lowering& in) {
  const auto shift = static_cast<std::uint32_t>(8 * in.take_one_of({"B0", "B1", "B2", "B3"}).value_or(0));
  const Slot to = in.target();
  const std::uint32_t file = predicate_file(in);
  const bool merges = in.operands_left() > 0;
  in.emit({.run = per_lane([](Lane lane) {
             const std::uint32_t chosen = lane.from(1) & 0xff;
             std::uint32_t packed = 0;
             for_each_lane(chosen & kWritablePredicates, [&](std::uint32_t bit) {
               packed |= (lane.warp.predicates[lane.k(0) + bit] >> lane.index & 1) << bit;
             });
             lane.set((lane.from(0) & ~(chosen << lane.k(1))) | packed << lane.k(1));
           }),
           .to = {to},
           .from = {merges ? in.source() : kZero, merges ? in.source() : in.constant(0xff)},
           .k = {file, shift}});
}

void lower_r2p(Lowering& in) {
  const std::uint32_t file = predicate_file(in);
  const sass::Operand& packed = in.next();
  const std::string& byte = packed.name;
  if (!byte.empty() && (byte.size() != 2 || byte[0] != 'B' || byte[1] < '0' || byte[1] > '3')) in.refuse("this suffix");
  in.emit({.run =
               [](const Op& op, Warp& warp, LaneMask lanes) {
                 const Lanes& values = warp.read(op.from[0]);
                 for_each_lane(warp.read(op.from[1])[0] & kWritablePredicates, [&](std::uint32_t bit) {
                   LaneMask set = 0;
                   for (std::uint32_t lane = 0; lane < kWarpSize; ++lane)
                     set |= (values[lane] >> (op.k[1] + bit) & 1) << lane;
                   warp.write(Predicate{static_cast<std::uint8_t>(op.k[0] + bit)}, lanes, set);
                 });
               },
           .from = {in.bits(packed), in.operands_left() > 0 ? in.source() : in.constant(0xff)},
           .k = {file, byte.empty() ? 0U : 8U * (byte[1] - '0')}});
}

}  // namespace

Rules predicate_rules() {
  static constexpr Rule kRules[] = {
      {"PLOP3", lower_plop3}, {"P2R", lower_p2r}, {"P2UR", lower_p2r}, {"R2P", lower_r2p}, {"R2UP", lower_r2p}};
  return kRules;
}

}  // namespace lanewise::exec
