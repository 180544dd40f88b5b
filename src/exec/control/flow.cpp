// Branches, calls, and the barriers at which a warp's lanes meet again.
#include <bit>

#include "exec/block.hpp"
#include "exec/control/system_calls.hpp"
#include "exec/families.hpp"
#include "exec/per_lane.hpp"
#include "exec/program_builder.hpp"
#include "exec/worker.hpp"

namespace lanewise::exec {
namespace {

using sass::OperandKind;

LaneMask chosen(const Op& op, const Warp& warp, LaneMask lanes) { return lanes & warp.read(op.from_predicate[0]); }

void note_split(const Op& op, WarpState& warp, LaneMask lanes) {
  if (lanes != 0 && lanes != warp.paths.active) ++warp.worker->runs[op.instruction].splits;
}

void jump(const Op& op, WarpState& warp, LaneMask lanes) {
  if (lanes == warp.paths.active) {
    warp.paths.pc = op.k[0];
  } else if (lanes != 0) {
    note_split(op, warp, lanes);
    warp.paths.branch(lanes, op.k[0], warp.paths.pc);
  }
}

// As `chosen`, but the second predicate is counted as a guard is.
LaneMask enabled(const Op& op, Warp& warp, LaneMask lanes) {
  if (op.from_predicate[0] == kAlways) return lanes;
  Worker& worker = *state(warp).worker;
  const LaneMask both = chosen(op, warp, lanes);
  worker.guards[worker.launch().program.entries[op.instruction].first_op].lanes_off += std::popcount(lanes ^ both);
  return both;
}

void branch(const Op& op, Warp& warp, LaneMask lanes) { jump(op, state(warp), enabled(op, warp, lanes)); }

// BRA.DIV and BRA.CONV choose between code for a warp whose members are all here, and code that must gather them.
void branch_on_divergence(const Op& op, Warp& values, LaneMask lanes) {
  WarpState& warp = state(values);
  const LaneMask members = warp.read(op.from[0])[0] & warp.paths.alive;
  const bool diverged = members != warp.paths.active || chosen(op, warp, lanes) != warp.paths.active;
  jump(op, warp, diverged == (op.k[1] != 0) ? warp.paths.active : 0);
}

// BRA.U goes only if every lane would.
void branch_together(const Op& op, Warp& warp, LaneMask lanes) {
  if (chosen(op, warp, lanes) == state(warp).paths.active) state(warp).paths.pc = op.k[0];
}

// Of lanes that differ in a value, the group that goes first: that of the lowest lane, unless it is the majority.
LaneMask first_group(const Lanes& low, const Lanes& high, LaneMask lanes) {
  const auto along_with = [&](std::uint32_t leader) {
    LaneMask along = 0;
    for (std::uint32_t lane = 0; lane < kWarpSize; ++lane)
      along |= LaneMask{((low[lane] ^ low[leader]) | (high[lane] ^ high[leader])) == 0} << lane;
    return along & lanes;
  };
  const LaneMask lowest = along_with(std::countr_zero(lanes));
  if (lowest == lanes || 2 * std::popcount(lowest) <= std::popcount(lanes)) return lowest;
  return along_with(std::countr_zero(lanes & ~lowest));
}

// To the address from[0] + from[1]. One group of lanes goes; the rest take the instruction again later.
void branch_indirect(const Op& op, Warp& values, LaneMask lanes) {
  WarpState& warp = state(values);
  if ((lanes = chosen(op, warp, lanes)) == 0) return;
  const LaneMask going = first_group(warp.read(op.from[0]), warp.read(word(op.from[0], 1)), lanes);

  const Lane first{op, warp, static_cast<std::uint32_t>(std::countr_zero(going))};
  const std::uint64_t address = first.from64(0) + first.from64(1);
  const std::optional<std::uint32_t> target = warp.worker->launch().program.instruction_at(address);
  for_each_lane(target ? 0 : going, [&](std::uint32_t lane) {
    if (!make_system_call(address, op, warp, lane))
      warp.fault(FaultKind::kBadJump, op.instruction, going, "jumps to an address that holds no code");
  });
  note_split(op, warp, going);
  warp.paths.narrow(lanes, warp.paths.pc);
  warp.paths.narrow(going, op.instruction);
  if (target) warp.paths.pc = *target;
}

std::uint64_t section_address(const Lowering& in) {
  const Program& program = in.builder().program;
  return program.section_addresses[program.section_of(in.index())];
}

std::uint64_t address_after(const Lowering& in) { return section_address(in) + in.instruction().offset + 16; }

std::uint64_t take_code_address(Lowering& in, std::uint64_t origin_of_numbers) {
  const sass::Operand& operand = in.next();
  if (operand.kind == OperandKind::kTarget) return section_address(in) + operand.integer;
  if (operand.kind == OperandKind::kInteger) return origin_of_numbers + operand.integer;
  const auto address = operand.kind == OperandKind::kSymbol ? in.builder().resolve(operand.name) : std::nullopt;
  if (!address) in.refuse("a jump to " + operand.name + ", which the module does not define,");
  return *address + operand.integer;
}

std::uint32_t take_target(Lowering& in) {
  const auto target = in.builder().program.instruction_at(take_code_address(in, section_address(in)));
  if (!target) in.refuse("a jump out of the code at hand");
  return *target;
}

void lower_bra(Lowering& in) {
  const auto condition = in.take_one_of({"CONV", "DIV", "U"});
  in.ignore({"INC", "DEC", "ANY"});
  Op op{.run = branch, .from_predicate = {in.predicate_or(kAlways)}};
  if (condition == 2) {
    op.run = branch_together;
  } else if (condition) {
    op.run = branch_on_divergence;
    op.from[0] = in.operands_left() > 1 ? in.source() : in.constant(kAllLanes);
    op.k[1] = *condition;
  }
  op.k[0] = take_target(in);
  in.emit_control(op);
}

// BRX, JMX, CALL and RET: an optional register, plus an address that may be relative.
void lower_jump(Lowering& in, std::uint64_t origin_of_numbers) {
  in.ignore({"NOINC", "NODEC", "INC", "DEC"});
  Op op{.run = branch_indirect, .from_predicate = {in.predicate_or(kAlways)}};
  const bool has_register = in.peek().kind == OperandKind::kRegister || in.peek().kind == OperandKind::kUniformRegister;
  if (has_register) op.from[0] = in.source(2);
  const bool absolute_zero = origin_of_numbers == 0 && in.operands_left() > 0 &&
                             in.peek().kind == OperandKind::kTarget && in.peek().integer == 0 && has_register;
  if (absolute_zero) in.next();
  const std::uint64_t address = in.operands_left() > 0 ? take_code_address(in, origin_of_numbers) : origin_of_numbers;
  op.from[1] = in.constant64(address);
  if (const auto target = in.builder().program.instruction_at(address); target && !has_register) {
    op.run = branch;
    op.k[0] = *target;
  } else if (origin_of_numbers == 0) {
    in.builder().program.has_side_channels = true;  // it may be a system call
  }
  in.emit_control(op);
}

void lower_call_or_return(Lowering& in) {
  lower_jump(in, in.take_one_of({"REL", "ABS"}) == 0 ? section_address(in) : 0);
}

void lower_lepc(Lowering& in) {
  const Slot to = in.target(2);
  const std::uint64_t here = section_address(in) + in.instruction().offset;
  in.move(to, in.constant64(in.operands_left() > 0 ? take_code_address(in, section_address(in)) : here), 2);
}

void lower_exit(Lowering& in) {
  in.ignore({"KEEPREFCOUNT", "NO_ATEXIT"});
  in.emit_control({.run =
                       [](const Op& op, Warp& warp, LaneMask lanes) {
                         lanes = enabled(op, warp, lanes);
                         note_split(op, state(warp), lanes);
                         if (lanes != 0) state(warp).paths.exit(lanes);
                       },
                   .from_predicate = {in.predicate_or(kAlways)}});
}

void lower_trap(Lowering& in) {
  in.ignore({"TRAP", "INT"});
  if (in.operands_left() > 0) in.next();
  in.emit({.run = [](const Op& op, Warp& warp, LaneMask lanes) {
    state(warp).fault(FaultKind::kTrap, op.instruction, lanes, "traps");
  }});
}

std::uint32_t take_convergence_barrier(Lowering& in) {
  const sass::Operand& barrier = in.next();
  if (barrier.kind != OperandKind::kBarrier || barrier.index < 0 || barrier.index >= 16)
    in.refuse("this kind of barrier");
  return barrier.index;
}

void emit_on_convergence_barrier(Lowering& in, Handler handler, bool ends_run) {
  in.ignore({"RECONVERGENT", "RELIABLE"});
  const Op op{.run = handler, .from_predicate = {in.predicate_or(kAlways)}, .k = {take_convergence_barrier(in)}};
  ends_run ? in.emit_control(op) : in.emit(op);
}

void lower_bssy(Lowering& in) {
  emit_on_convergence_barrier(
      in,
      [](const Op& op, Warp& warp, LaneMask lanes) { state(warp).paths.set_members(op.k[0], chosen(op, warp, lanes)); },
      false);
  in.next();  // the lanes meet wherever they reach a BSYNC
}

void lower_break(Lowering& in) {
  emit_on_convergence_barrier(
      in, [](const Op& op, Warp& warp, LaneMask lanes) { state(warp).paths.leave(op.k[0], enabled(op, warp, lanes)); },
      true);
}

// Leaves active only the lanes that take part. False if there are none.
bool narrow_to_chosen(const Op& op, WarpState& warp, LaneMask lanes) {
  lanes = chosen(op, warp, lanes);
  if (lanes != 0) warp.paths.narrow(lanes, warp.paths.pc);
  return lanes != 0;
}

void lower_bsync(Lowering& in) {
  emit_on_convergence_barrier(
      in,
      [](const Op& op, Warp& warp, LaneMask lanes) {
        if (narrow_to_chosen(op, state(warp), lanes)) state(warp).paths.converge(op.k[0]);
      },
      true);
}

// Saves and restores a convergence barrier around a call.
void lower_bmov(Lowering& in) {
  in.ignore({"32", "PQUAD"});
  if (in.peek().kind == OperandKind::kBarrier) {
    const std::uint32_t barrier = take_convergence_barrier(in);
    in.emit({.run =
                 [](const Op& op, Warp& warp, LaneMask lanes) {
                   state(warp).paths.set_members(op.k[0], warp.read(op.from[0])[std::countr_zero(lanes)], true);
                 },
             .from = {in.source()},
             .k = {barrier}});
    return;
  }
  in.emit({.run =
               [](const Op& op, Warp& warp, LaneMask lanes) {
                 const LaneMask members = state(warp).paths.convergence[op.k[0]];
                 for_each_lane(lanes, [&](std::uint32_t lane) { warp.write(op.to[0])[lane] = members; });
                 if (op.k[1] != 0) state(warp).paths.set_members(op.k[0], 0);
               },
           .to = {in.target()},
           .k = {take_convergence_barrier(in), in.take("CLEAR") ? 1U : 0U}});
}

void emit_yield(Lowering& in, Predicate condition) {
  in.emit_control({.run =
                       [](const Op& op, Warp& warp, LaneMask lanes) {
                         if (chosen(op, warp, lanes) != 0) state(warp).paths.yield();
                       },
                   .from_predicate = {condition}});
}

void lower_nanosleep(Lowering& in) {
  in.ignore({"WARP", "RAND", "SYNCS"});
  const Predicate condition = in.predicate_or(kAlways);
  in.source();
  emit_yield(in, condition);
}

enum class WarpSync : std::uint32_t { kPlain, kExclusive, kCollective };

void synchronise_lanes(const Op& op, Warp& values, LaneMask lanes) {
  WarpState& warp = state(values);
  if (!narrow_to_chosen(op, warp, lanes)) return;
  const auto mode = static_cast<WarpSync>(op.k[1]);
  const Lanes& masks = warp.read(op.from[0]);
  LaneMask members = 0;
  for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) members |= masks[lane] & -(warp.paths.active >> lane & 1);
  // Groups with different members go through one after another, unless they only wait and all are here.
  if (mode != WarpSync::kPlain || (members & warp.paths.alive & ~warp.paths.active) != 0) {
    warp.paths.narrow(first_group(masks, masks, warp.paths.active), op.instruction);
    members = masks[std::countr_zero(warp.paths.active)];
    // A mask that leaves out its own lane is against the rules, but programs have them: it waits for nobody.
    if ((members & warp.paths.active) == 0) members = warp.paths.active;
  }
  if (mode == WarpSync::kCollective)
    for_each_lane(warp.paths.active, [&](std::uint32_t lane) { warp.after_collective[lane] = op.k[0]; });
  members &= warp.paths.alive;
  if (mode == WarpSync::kCollective ? warp.paths.gather(members) : warp.paths.synchronise(members))
    warp.block->notify(BlockObserver::kBarriers,
                       [&](BlockObserver& observer) { observer.lanes_synchronised(warp.index, members); });
}

void lower_warpsync(Lowering& in) {
  const auto mode = static_cast<WarpSync>(in.take_one_of({"EXCLUSIVE", "COLLECTIVE"}).value_or(-1) + 1);
  const Predicate condition = in.predicate_or(kAlways);
  const Slot members = in.take("ALL") ? in.constant(kAllLanes) : in.source();
  in.emit_control({.run = synchronise_lanes,
                   .from = {members},
                   .from_predicate = {condition},
                   .k = {mode == WarpSync::kCollective ? take_target(in) : 0, static_cast<std::uint32_t>(mode)}});
}

// Lanes that came from another copy of the region go back to its end.
void lower_endcollective(Lowering& in) {
  in.emit_control({.run = [](const Op&, Warp& values, LaneMask) {
    WarpState& warp = state(values);
    for (LaneMask left = warp.paths.active; left != 0;) {
      const std::uint32_t target = warp.after_collective[std::countr_zero(left)];
      LaneMask same = 0;
      for_each_lane(left, [&](std::uint32_t lane) { same |= LaneMask{warp.after_collective[lane] == target} << lane; });
      left ^= same;
      if (same == warp.paths.active)
        warp.paths.pc = target;
      else if (target != warp.paths.pc)
        warp.paths.narrow(warp.paths.active & ~same, target - 1);
    }
  }});
}

// A NOP is what the compiler leaves of a __syncwarp among lanes that it knows to be together.
void lower_nop(Lowering& in) {
  in.emit({.run = [](const Op&, Warp& values, LaneMask lanes) {
    const WarpState& warp = state(values);
    if ((warp.events & BlockObserver::kBarriers) != 0)
      warp.block->notify(BlockObserver::kBarriers,
                         [&](BlockObserver& observer) { observer.lanes_synchronised(warp.index, lanes); });
  }});
}

}  // namespace

Rules flow_rules() {
  static constexpr Rule kRules[] = {
      {"BRA", lower_bra},
      {"BRX", [](Lowering& in) { lower_jump(in, address_after(in)); }},
      {"BRXU", [](Lowering& in) { lower_jump(in, address_after(in)); }},
      {"JMP", [](Lowering& in) { lower_jump(in, 0); }},
      {"JMX", [](Lowering& in) { lower_jump(in, 0); }},
      {"JMXU", [](Lowering& in) { lower_jump(in, 0); }},
      {"CALL", lower_call_or_return},
      {"RET", lower_call_or_return},
      {"LEPC", lower_lepc},
      {"EXIT", lower_exit},
      {"BPT", lower_trap},
      {"BSSY", lower_bssy},
      {"BSYNC", lower_bsync},
      {"BREAK", lower_break},
      {"BMOV", lower_bmov},
      {"YIELD", [](Lowering& in) { emit_yield(in, in.predicate_or(kAlways)); }},
      {"NANOSLEEP", lower_nanosleep},
      {"WARPSYNC", lower_warpsync},
      {"ENDCOLLECTIVE", lower_endcollective},
      {"NOP", lower_nop},
  };
  return kRules;
}

}  // namespace lanewise::exec
