// Barriers of a block and of a cluster, fences, and the waits that only real hardware needs.
#include <atomic>
#include <bit>

#include "exec/block.hpp"
#include "exec/families.hpp"
#include "exec/per_lane.hpp"
#include "exec/program_builder.hpp"

namespace lanewise::exec {
namespace {

void reach_barrier(const Op& op, Warp& values, LaneMask lanes) {
  if (lanes == 0) return;
  WarpState& warp = state(values);
  const std::uint32_t first = std::countr_zero(lanes);
  warp.arrival.barrier = warp.read(op.from[0])[first] % 16;
  warp.arrival.threads = warp.read(op.from[1])[first];
  warp.arrival.waits = op.k[0] != 0;
  if (op.k[1] != 0) {
    warp.arrival.votes += std::popcount(lanes & warp.read(op.from_predicate[0]));
    warp.arrival.voters += std::popcount(lanes);
    warp.needs_every_vote = op.k[2] != 0;
  }
  warp.paths.narrow(lanes, warp.paths.pc);
  warp.paths.wait_at_barrier();
}

void lower_bar(Lowering& in) {
  const int mode = in.take_one_of({"SYNC", "ARV", "RED"}).value_or(0);
  const bool needs_every_vote = in.take_one_of({"AND", "OR", "POPC"}) == 0;
  in.ignore({"DEFER_BLOCKING"});
  std::uint32_t& used = in.builder().program.barriers;
  used = in.peek().kind == sass::OperandKind::kInteger ? std::max<std::uint32_t>(used, in.peek().integer % 16 + 1) : 16;
  const Slot number = in.source();
  // A register that gives both has the count above the number.
  const bool has_count = in.operands_left() > 0 && !in.next_is_predicate();
  Slot threads = has_count ? in.source() : kZero;
  if (has_count && threads == number && number >= 0) {
    threads = in.temporary();
    in.emit(
        {.run = per_lane([](Lane lane) { lane.set(lane.from(0) >> 4 & 0xfff); }), .to = {threads}, .from = {number}});
  }
  in.emit_control({.run = reach_barrier,
                   .from = {number, threads},
                   .from_predicate = {in.predicate_or(kAlways)},
                   .k = {mode != 1 ? 1U : 0U, mode == 2 ? 1U : 0U, needs_every_vote ? 1U : 0U}});
}

// Each warp does its share of a product at once, so the product is complete when all four have come this far.
void lower_warpgroup(Lowering& in) {
  in.ignore({"ARRIVE", "LE"});
  while (in.operands_left() > 0) in.next();
  if (!in.take_one_of({"DEPBAR", "WAIT"})) return;
  in.emit_control({.run = [](const Op&, Warp& values, LaneMask lanes) {
    if (lanes == 0) return;
    WarpState& warp = state(values);
    warp.arrival = {.barrier = kNamedBarriers + warp.index / 4, .threads = 4 * kWarpSize};
    warp.paths.wait_at_barrier();
  }});
}

void lower_b2r(Lowering& in) {
  if (!in.take("RESULT")) in.refuse("reading a barrier's state");
  in.emit({.run = per_lane([](Lane lane) {
             const WarpState& warp = state(lane.warp);
             lane.set(warp.barrier_votes);
             lane.set_predicate(warp.needs_every_vote ? warp.barrier_votes == warp.barrier_voters
                                                      : warp.barrier_votes != 0);
           }),
           .to = {in.target()},
           .to_predicate = {in.predicate_target_if_any(), kNoPredicate}});
}

void lower_cluster_arrive(Lowering& in) {
  in.ignore({"SYNCALL"});
  in.emit({.run = [](const Op&, Warp& values, LaneMask) {
    WarpState& warp = state(values);
    Cluster& cluster = *warp.block->cluster;
    if (warp.cluster_phase > cluster.barrier_phase) return;
    warp.cluster_phase = cluster.barrier_phase + 1;
    ++cluster.barrier_arrivals;
    cluster.complete_barrier_if_all_arrived();
  }});
}

void lower_cluster_wait(Lowering& in) {
  in.emit_control({.run = [](const Op& op, Warp& warp, LaneMask lanes) {
    if (lanes == 0) return;
    state(warp).sleep(op, lanes, [](WarpState& sleeper, bool) {
      return sleeper.cluster_phase <= sleeper.block->cluster->barrier_phase;
    });
  }});
}

void lower_membar(Lowering& in) {
  in.ignore({"SC", "ALL", "MMIO"});
  if (in.take_one_of({"CTA", "SM"})) return;
  in.ignore({"GPU", "SYS", "VC"});
  in.builder().program.talks_across_blocks = true;
  in.emit({.run = [](const Op&, Warp&, LaneMask) { std::atomic_thread_fence(std::memory_order_seq_cst); }});
}

// Every copy and product is done at once here, and there is no cache to keep in step, so these have nothing to do.
void lower_to_nothing(Lowering& in) {
  for (const std::string& modifier : in.instruction().modifiers) in.take(modifier);
  while (in.operands_left() > 0) in.next();
}

// The registers of a whole block were counted at launch, so a request for more is always granted.
void lower_setmaxreg(Lowering& in) {
  in.ignore({"TRY_ALLOC", "DEALLOC", "CTAPOOL"});
  in.emit({.run = [](const Op& op, Warp& warp, LaneMask) { warp.write(op.to_predicate[0], kAllLanes, kAllLanes); },
           .to_predicate = {in.predicate_target_if_any(), kNoPredicate}});
  in.immediate();
}

}  // namespace

Rules barrier_rules() {
  static constexpr Rule kRules[] = {
      {"BAR", lower_bar},
      {"B2R", lower_b2r},
      {"WARPGROUP", lower_warpgroup},
      {"WARPGROUPSET", lower_to_nothing},
      {"UCGABAR_ARV", lower_cluster_arrive},
      {"UCGABAR_WAIT", lower_cluster_wait},
      {"MEMBAR", lower_membar},
      {"USETMAXREG", lower_setmaxreg},
      {"DEPBAR", lower_to_nothing},
      {"LDGDEPBAR", lower_to_nothing},
      {"ERRBAR", lower_to_nothing},
      {"CGAERRBAR", lower_to_nothing},
      {"FENCE", lower_to_nothing},
      {"CCTL", lower_to_nothing},
      {"CCTLL", lower_to_nothing},
      {"CCTLT", lower_to_nothing},
      {"PMTRIG", lower_to_nothing},
      {"ACQBULK", lower_to_nothing},
      {"PREEXIT", lower_to_nothing},
      {"UBLKPF", lower_to_nothing},
      {"UTMAPF", lower_to_nothing},
      {"UTMACCTL", lower_to_nothing},
      {"UTMACMDFLUSH", lower_to_nothing},
  };
  return kRules;
}

}  // namespace lanewise::exec
