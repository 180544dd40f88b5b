#include "measure/timing/sm.hpp"

#include <bit>

#include "measure/timing/fetch.hpp"
#include "measure/timing/sm_dispatcher.hpp"
#include "measure/timing/sm_units.hpp"

namespace lanewise::measure {
namespace sm {
namespace {

// From the start of an operation until its source registers have been read.
constexpr double kOperandReadCycles = 8;

class Simulation {
 public:
  Simulation(const gpu::Gpu& gpu, const Workload& work, std::uint64_t l1_bytes)
      : card_(*gpu.performance),
        work_(work),
        units_(gpu, work, l1_bytes),
        dispatcher_(card_, work),
        instructions_(card_, work.steps.size(), work.starts_cold),

        schedulers_(gpu.limits.schedulers_per_sm),
        shares_due_(work.steps.size()) {
    result_.stalls.resize(work.steps.size());
    result_.issued.resize(work.steps.size());
    for (const Step& step : work.steps)
      if (step.awaited_barrier < kProductBarrier) counted_barriers_ |= 1U << step.awaited_barrier;
  }

  SmRun run() {
    while (result_.is_complete) {
      Scheduler* const first = first_to_issue();
      if (dispatcher_.next_start() <= first->next) {
        if (dispatcher_.next_start() == kNever) break;
        start_warps(dispatcher_.start_block());
        continue;
      }
      issue(*first);
      if (static_cast<double>(++issued_) >= next_mark_) mark_progress();
    }
    return finish();
  }

 private:
  Scheduler* first_to_issue() {
    constexpr std::uint64_t kPlaceBits = 7;
    std::uint64_t best = ~std::uint64_t{0}, place = 0;
    for (const Scheduler& scheduler : schedulers_)
      best = std::min(best, (std::bit_cast<std::uint64_t>(scheduler.next) & ~kPlaceBits) | place++);
    return &schedulers_[best & kPlaceBits];
  }

  void start_warps(Block& block) {
    const BlockTrace& trace = *block.trace;
    for (std::size_t index = 0; index < trace.warps.size(); ++index) {
      Warp& warp = block.warps[index];
      warp.trace = &trace.warps[index];
      warp.block = &block;
      warp.event = warp.trace->events.data();
      warp.events_end = warp.event + warp.trace->events.size();
      warp.run = ~std::uint32_t{0};
      warp.issued = warp.unstalled = warp.ready = block.started + card_.launch.warp_cycles * static_cast<double>(index);
      warp.scheduler = std::min_element(schedulers_.begin(), schedulers_.end(),
                                        [](const auto& a, const auto& b) { return a.warps.size() < b.warps.size(); }) -
                       schedulers_.begin();
      schedulers_[warp.scheduler].warps.push_back(&warp);
      advance(warp);
    }
    for (Scheduler& scheduler : schedulers_) scheduler.choose();
    if (dispatcher_.has_started_all() && work_.blocks.size() > 2 * work_.blocks_per_sm)
      last_start_ = {block.started, static_cast<double>(issued_)};
  }

  void end_warp(Warp& warp) {
    Scheduler& scheduler = schedulers_[warp.scheduler];
    std::erase(scheduler.warps, &warp);
    if (scheduler.chosen == &warp) scheduler.chosen = nullptr;
    dispatcher_.end_warp(*warp.block, std::max(warp.ready, warp.stores_sent));
    result_.end.cycles = std::max(result_.end.cycles, std::max(warp.ready, warp.stores_done - card_.l2.latency / 2));
    if (warp.trace->is_cut_short) result_.is_complete = false;
  }

  // False where the warp has no more.
  bool enter_next_run(Warp& warp) {
    while (warp.event != warp.events_end && warp.event->run == warp.run) pass_over(warp);
    if (++warp.run == warp.trace->runs.size()) return false;
    const Run& run = warp.trace->runs[warp.run];
    const bool is_timed = work_.steps[run.first].share == 1;
    if (run.follows_indirect_jump && is_timed) {
      const double start = units_.use_shared_unit(Unit::kAddress, warp.issued, card_.sm.indirect_jump_cycles);
      warp.hold(std::max(start, warp.ready) + card_.sm.indirect_jump_latency, Stall::kBranchResolving);
    } else if (run.first != warp.instruction && is_timed) {
      warp.hold(warp.ready + card_.sm.taken_branch_latency, Stall::kBranchResolving);
    }
    warp.instruction = run.first;
    warp.run_end = run.first + run.count;
    warp.hold(instructions_.arrival(run.first, warp.ready), Stall::kNoInstruction);
    return true;
  }

  // Drops an event, unless another warp depends on it.
  void pass_over(Warp& warp) {
    if (warp.event->kind == Event::kSignal) signal(*warp.block, warp.event->subject, warp.ready);
    ++warp.event;
  }

  // Whether a WhatIf leaves out this execution of the warp's next instruction.
  bool is_left_out(Warp& warp, const Step& step) {
    float& due = shares_due_[warp.instruction];
    due += step.share;
    if (due >= 1) {
      due -= 1;
      return false;
    }
    if (warp.has_event() && warp.event->kind >= Event::kSignal) return false;
    while (warp.has_event()) pass_over(warp);
    return true;
  }

  // Brings the warp to `warp.instruction`, or to the next one that it runs, and finds when it can issue that.
  void advance(Warp& warp) {
    for (;; ++warp.instruction) {
      if (warp.instruction == warp.run_end) {
        if (!enter_next_run(warp)) return end_warp(warp);
      } else if (warp.instruction % InstructionFetch::kPerLine == 0) {
        warp.hold(instructions_.arrival(warp.instruction, warp.ready), Stall::kNoInstruction);
      }
      const Step& step = work_.steps[warp.instruction];
      for (unsigned mask = step.wait_mask; mask != 0; mask &= mask - 1)
        warp.hold(warp.barriers[std::countr_zero(mask)], warp.barrier_causes[std::countr_zero(mask)]);
      if (step.share < 1 && is_left_out(warp, step)) continue;
      if (step.constant != kNoConstant && step.unit != Unit::kAddress)
        warp.hold(units_.constant_arrival(step.constant, warp.ready), Stall::kImcMiss);
      warp.unit = step.action == Action::kGroupProduct ? Unit::kNone : step.unit;
      return;
    }
  }

  void signal(Block& block, std::uint32_t gate_index, double now) {
    Gate& gate = block.gates[gate_index];
    gate.opens = std::max(gate.opens, now + card_.sm.barrier_latency);
    if (--gate.signals_left != 0) return;
    for (Warp& warp : block.warps) {
      if (warp.awaited_gate != gate_index) continue;
      warp.awaited_gate = kNoGate;
      warp.ready = warp.unstalled;
      warp.hold(gate.opens, Stall::kBarrier);
      advance(warp);
    }
    for (Scheduler& scheduler : schedulers_) scheduler.choose();
  }

  void act(Scheduler& scheduler, Warp& warp, const Step& step, Service& service) {
    switch (step.action) {
      case Action::kPlain: return;
      case Action::kAsyncCopy: warp.copies_done = std::max(warp.copies_done, service.done); return;
      case Action::kCommit: service.done = std::max(service.done, warp.copies_done); return;
      case Action::kGroupProduct:
        warp.products_done = scheduler.accepts[index_of(Unit::kTensor)] + step.latency;
        if (step.awaited_barrier == kProductBarrier) warp.product_groups.add(warp.products_done);
        return;
      case Action::kAwaitGroups:
        if (step.awaited_barrier == kProductBarrier)
          return warp.hold(warp.product_groups.all_done_but(step.groups_left), Stall::kGmma);
        return warp.hold(warp.counted.all_done_but(step.groups_left), Stall::kLongScoreboard);
      case Action::kFence:
        return warp.hold(std::max(service.start + card_.sm.fence_latency, warp.stores_done), Stall::kMembar);
      case Action::kSleep: return warp.hold(service.done, Stall::kSleeping);
    }
  }

  void count_stalls(const Scheduler& scheduler, const Warp& warp, const Step& step, double now) {
    StallCycles& stalls = result_.stalls[warp.instruction];
    const double unit_ready = std::min(scheduler.earliest(warp), now);
    const bool is_global = step.unit == Unit::kLoadStore && step.waited_for_as == Stall::kLongScoreboard;
    stalls[index_of(Stall::kSelected)] += 1;
    stalls[index_of(Stall::kWait)] += std::max(warp.unstalled - warp.issued - 1, 0.0);
    stalls[index_of(warp.cause)] += warp.ready - warp.unstalled;
    stalls[index_of(is_global ? Stall::kLgThrottle : kUnits[index_of(step.unit)].when_full)] += unit_ready - warp.ready;
    stalls[index_of(Stall::kNotSelected)] += now - unit_ready;
    ++result_.issued[warp.instruction];
  }

  void issue(Scheduler& scheduler) {
    Warp& warp = *scheduler.chosen;
    const Step& step = work_.steps[warp.instruction];
    const double now = now_ = scheduler.next;
    count_stalls(scheduler, warp, step, now);
    scheduler.free = now + step.issue;
    scheduler.read_registers(warp, step, now);
    result_.issue_cycles += scheduler.free - now;
    warp.issued = now;
    warp.unstalled = warp.ready = now + step.stall;

    Service service = units_.serve(scheduler, warp, step, now);
    if (step.action != Action::kPlain) act(scheduler, warp, step, service);
    if (step.action == Action::kCommit || (counted_barriers_ >> step.write_barrier & 1) != 0)
      warp.counted.add(service.done);
    warp.set_barrier(step.write_barrier, service.done, step.waited_for_as);
    warp.set_barrier(step.read_barrier, service.start + kOperandReadCycles, step.waited_for_as);
    if (step.redirects) warp.hold(service.start + step.stall, Stall::kBranchResolving);

    std::uint32_t gate = kNoGate;
    for (; warp.has_event(); ++warp.event) {
      if (warp.event->kind == Event::kAwait) gate = warp.event->subject;
      if (warp.event->kind == Event::kSignal)
        signal(*warp.block, warp.event->subject, step.action == Action::kAsyncCopy ? service.done : service.start);
    }
    ++warp.instruction;
    if (gate != kNoGate && warp.block->gates[gate].signals_left != 0) {
      warp.awaited_gate = gate;
      warp.ready = kNever;
    } else {
      if (gate != kNoGate) warp.hold(warp.block->gates[gate].opens, Stall::kBarrier);
      advance(warp);
    }
    scheduler.choose();
  }

  void mark_progress() {
    marks_.push_back({now_, static_cast<double>(issued_)});
    next_mark_ = std::min(next_mark_ * 1.2, static_cast<double>(work_.most_instructions));
    if (issued_ >= work_.most_instructions) result_.is_complete = false;
  }

  SmRun finish() {
    result_.is_complete = result_.is_complete && dispatcher_.is_idle();
    if (!result_.is_complete) result_.end.cycles = now_;
    result_.active_cycles = dispatcher_.active_cycles(now_);
    result_.warp_cycles = dispatcher_.warp_cycles(now_);
    result_.unit_cycles = units_.busy_cycles();
    result_.end.instructions = static_cast<double>(issued_);
    result_.steady_to = result_.is_complete && last_start_.instructions > 0 ? last_start_ : result_.end;
    result_.steady_from = {card_.launch.block_latency, 0};
    for (const SmRun::Progress& mark : marks_)
      if (mark.instructions < result_.steady_to.instructions / 3) result_.steady_from = mark;
    const auto schedulers = static_cast<double>(schedulers_.size());
    result_.issue_cycles /= schedulers;
    for (std::size_t unit = 0; unit < index_of(Unit::kLoadStore); ++unit) result_.unit_cycles[unit] /= schedulers;
    result_.memory = units_.memory_totals();
    return std::move(result_);
  }

  const gpu::Performance& card_;
  const Workload& work_;
  Units units_;
  Dispatcher dispatcher_;
  InstructionFetch instructions_;

  std::vector<Scheduler> schedulers_;
  std::vector<float> shares_due_;
  unsigned counted_barriers_ = 0;  // those that a DEPBAR waits on

  double now_ = 0;
  std::uint64_t issued_ = 0;
  double next_mark_ = 256;
  std::vector<SmRun::Progress> marks_;
  SmRun::Progress last_start_;
  SmRun result_;
};

}  // namespace
}  // namespace sm

SmRun simulate_sm(const gpu::Gpu& gpu, const Workload& work, std::uint64_t l1_bytes) {
  return sm::Simulation(gpu, work, l1_bytes).run();
}

}  // namespace lanewise::measure
