#include "measure/timing/sm.hpp"

#include <bit>
#include <cmath>

#include "measure/timing/fetch.hpp"
#include "measure/timing/sm_state.hpp"

namespace lanewise::measure {
namespace sm {
namespace {

constexpr double kTagsPerCycle = 4;
// Data returns to one scheduler at half the width of L1.
constexpr double kReturnCyclesPerWavefront = 2;
// From the start of an operation until its source registers have been read.
constexpr double kOperandReadCycles = 8;

constexpr std::size_t index_of(auto value) { return static_cast<std::size_t>(value); }

class Simulation {
 public:
  Simulation(const gpu::Gpu& gpu, const Workload& work, std::uint64_t l1_bytes)
      : card_(*gpu.performance),
        work_(work),
        memory_(gpu, work, l1_bytes),
        instructions_(card_, work.steps.size(), work.starts_cold),
        constants_(card_, work.starts_cold),
        schedulers_(gpu.limits.schedulers_per_sm),
        places_(std::min<std::size_t>(work.blocks_per_sm, work.blocks.size())),

        shares_due_(work.steps.size()) {
    result_.stalls.resize(work.steps.size());
    result_.issued.resize(work.steps.size());
    for (const Step& step : work.steps)
      if (step.awaited_barrier < kProductBarrier) counted_barriers_ |= 1U << step.awaited_barrier;
    for (std::uint32_t place = 0; place < places_.size(); ++place) places_[place].place = place;
    plan_next_block();
  }

  SmRun run() {
    while (result_.is_complete) {
      Scheduler* const first = first_to_issue();
      if (next_block_time_ <= first->next) {
        if (next_block_ == nullptr) break;
        start_block(*next_block_, next_block_time_);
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

  void plan_next_block() {
    next_block_ = nullptr;
    next_block_time_ = kNever;

    if (blocks_started_ == work_.blocks.size()) return;

    for (Block& place : places_)
      if (place.warps_left == 0 && (next_block_ == nullptr || place.vacant < next_block_->vacant)) next_block_ = &place;
    if (next_block_ != nullptr)
      next_block_time_ = std::max(next_block_->vacant + card_.launch.block_latency, dispatcher_free_);
  }

  void start_block(Block& block, double now) {
    const std::size_t ordinal = blocks_started_++;
    const BlockTrace& trace = *work_.blocks[ordinal];
    block.trace = &trace;
    block.line_base = std::uint64_t{ordinal >= work_.distinct_blocks ? ordinal : 0} << 44;
    block.started = block.vacant = now;

    block.gates.clear();
    for (const std::uint32_t signals : trace.gate_signals) block.gates.push_back({signals});
    block.warps.assign(trace.warps.size(), {});
    block.warps_left = trace.warps.size();
    if (blocks_resident_++ == 0) active_since_ = std::max(active_since_, now);
    // One dispatcher feeds every SM. It may catch up on a turn that this SM missed.
    const double interval = card_.launch.block_cycles * work_.sms_alike;
    dispatcher_free_ = std::max(dispatcher_free_, now - kTurnsToCatchUp * interval) + interval;
    if (ordinal == 0) dispatcher_free_ = now + interval;
    for (std::size_t index = 0; index < trace.warps.size(); ++index) {
      Warp& warp = block.warps[index];
      warp.trace = &trace.warps[index];
      warp.block = &block;
      warp.event = warp.trace->events.data();
      warp.events_end = warp.event + warp.trace->events.size();
      warp.run = ~std::uint32_t{0};
      warp.issued = warp.unstalled = warp.ready = now + card_.launch.warp_cycles * static_cast<double>(index);
      warp.scheduler = std::min_element(schedulers_.begin(), schedulers_.end(),
                                        [](const auto& a, const auto& b) { return a.warps.size() < b.warps.size(); }) -
                       schedulers_.begin();
      schedulers_[warp.scheduler].warps.push_back(&warp);
      advance(warp);
    }
    for (Scheduler& scheduler : schedulers_) scheduler.choose();
    if (blocks_started_ == work_.blocks.size() && ordinal >= 2 * work_.blocks_per_sm)
      last_start_ = {now, static_cast<double>(issued_)};
    plan_next_block();
  }

  void end_warp(Warp& warp) {
    Block& block = *warp.block;
    Scheduler& scheduler = schedulers_[warp.scheduler];
    std::erase(scheduler.warps, &warp);
    if (scheduler.chosen == &warp) scheduler.chosen = nullptr;
    const double end = std::max(warp.ready, warp.stores_sent);
    result_.warp_cycles += end - block.started;

    block.vacant = std::max(block.vacant, end);
    result_.end.cycles = std::max(result_.end.cycles, std::max(warp.ready, warp.stores_done - card_.l2.latency / 2));
    if (warp.trace->is_cut_short) result_.is_complete = false;
    if (--block.warps_left == 0 && --blocks_resident_ == 0) {
      result_.active_cycles += std::max(block.vacant - active_since_, 0.0);
      active_since_ = std::max(active_since_, block.vacant);
    }
    plan_next_block();
  }

  // False where the warp has no more.
  bool enter_next_run(Warp& warp) {
    while (warp.event != warp.events_end && warp.event->run == warp.run) pass_over(warp);
    if (++warp.run == warp.trace->runs.size()) return false;
    const Run& run = warp.trace->runs[warp.run];
    const bool is_timed = work_.steps[run.first].share == 1;
    if (run.follows_indirect_jump && is_timed) {
      const double start = use_shared_unit(Unit::kAddress, warp.issued, card_.sm.indirect_jump_cycles);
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
        warp.hold(constants_.arrival(step.constant, warp.ready), Stall::kImcMiss);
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

  double use_shared_unit(Unit unit, double now, double busy) {
    const double start = std::max(now, shared_free_[index_of(unit)]);
    shared_free_[index_of(unit)] = start + busy;
    result_.unit_cycles[index_of(unit)] += busy;
    return start;
  }

  struct Service {
    double start, done;
  };

  Service use_unit(Scheduler& scheduler, const Step& step, double now, double busy) {
    const std::size_t unit = index_of(step.unit);
    double& own_free = scheduler.queues[unit].free;
    double start = std::max(now, own_free);
    if (is_shared_by_schedulers(step.unit)) {
      if (step.unit == Unit::kLoadStore)
        own_free = start + std::max(card_.sm.memory_interval, kReturnCyclesPerWavefront * busy);
      start = std::max(start, use_shared_unit(step.unit, now, busy));
    } else {
      own_free = start + busy;
      result_.unit_cycles[unit] += busy;
    }
    if (kUnits[unit].queue == 0) {
      scheduler.accepts[unit] = own_free;
    } else {
      scheduler.enqueue(step.unit, start);
    }
    return {start, start + step.latency};
  }

  double wavefronts_of(const Event& event) const {
    const double passes = std::max<double>(event.wavefronts, std::ceil(event.lines / kTagsPerCycle));
    return std::max(1.0, passes * work_.demands[event.instruction].ideal_share);
  }

  Service access_memory(Scheduler& scheduler, Warp& warp, const Step& step, double now) {
    const Event& event = *warp.event++;
    if (event.kind == Event::kConstant) {
      Service service = use_unit(scheduler, step, now, step.busy * event.wavefronts);
      service.done += (event.wavefronts - 1) * card_.sm.address_replay_latency;
      const std::uint32_t address = step.constant_bank << 16 | (event.subject & 0xffff);
      if (step.constant_bank != 0)
        service.done = std::max(service.done, constants_.arrival(address, now) + step.latency);
      return service;
    }
    const bool is_bulk = step.unit == Unit::kTexture && step.action == Action::kAsyncCopy;
    const double wavefronts = is_bulk ? 1 : wavefronts_of(event);
    Service service = use_unit(scheduler, step, now, std::max<double>(step.busy, wavefronts));
    const double return_cycles = kReturnCyclesPerWavefront * (wavefronts - 1);
    service.done += return_cycles;
    if (event.kind == Event::kShared || event.lines == 0) return service;

    const std::uint64_t base = event.is_local ? local_line(warp.block->place, 0) : warp.block->line_base;
    const auto reply = memory_.request(event, {&warp.trace->lines[event.subject], event.lines}, base, service.start);
    const double done = reply.done + std::max<double>(card_.sm.l1_latency, step.latency) + return_cycles;
    double& unit_free = shared_free_[index_of(step.unit)];
    unit_free = std::max(unit_free, reply.l1_stuck);
    if (event.kind == Event::kStore || event.kind == Event::kReduction) {
      warp.stores_sent = std::max(warp.stores_sent, service.start);
      warp.stores_done = std::max(warp.stores_done, done);
    } else {
      service.done = done;
    }
    return service;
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

    const auto has_access = [&] { return warp.has_event() && warp.event->kind < Event::kSignal; };
    Service service =
        has_access() ? access_memory(scheduler, warp, step, now) : use_unit(scheduler, step, now, step.busy);
    while (has_access()) service.done = std::max(service.done, access_memory(scheduler, warp, step, now).done);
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
    if (!result_.is_complete) {
      result_.end.cycles = now_;
      if (blocks_resident_ != 0) result_.active_cycles += now_ - active_since_;
      for (const Scheduler& scheduler : schedulers_)
        for (const Warp* warp : scheduler.warps) result_.warp_cycles += now_ - warp->block->started;
    }
    result_.end.instructions = static_cast<double>(issued_);
    result_.steady_to = result_.is_complete && last_start_.instructions > 0 ? last_start_ : result_.end;
    result_.steady_from = {card_.launch.block_latency, 0};
    for (const SmRun::Progress& mark : marks_)
      if (mark.instructions < result_.steady_to.instructions / 3) result_.steady_from = mark;
    const auto schedulers = static_cast<double>(schedulers_.size());
    result_.issue_cycles /= schedulers;
    for (std::size_t unit = 0; unit < index_of(Unit::kLoadStore); ++unit) result_.unit_cycles[unit] /= schedulers;
    result_.memory = memory_.totals();
    return std::move(result_);
  }

  static constexpr double kTurnsToCatchUp = 4;

  const gpu::Performance& card_;
  const Workload& work_;
  MemoryPath memory_;
  InstructionFetch instructions_;
  ConstantFetch constants_;
  std::vector<Scheduler> schedulers_;
  std::array<double, kUnits.size()> shared_free_{};
  std::vector<Block> places_;

  std::vector<float> shares_due_;
  unsigned counted_barriers_ = 0;  // those that a DEPBAR waits on

  Block* next_block_ = nullptr;
  double next_block_time_ = kNever, dispatcher_free_ = 0;
  std::size_t blocks_started_ = 0, blocks_resident_ = 0;
  double now_ = 0, active_since_ = 0;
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
