#pragma once

#include <cmath>

#include "measure/timing/fetch.hpp"
#include "measure/timing/memory_path.hpp"
#include "measure/timing/sm_state.hpp"

namespace lanewise::measure::sm {

struct Service {
  double start, done;
};

// An SM's pipes and its way to memory: when each takes up an instruction, and when it has finished.
class Units {
 public:
  Units(const gpu::Gpu& gpu, const Workload& work, std::uint64_t l1_bytes)
      : card_(*gpu.performance), work_(work), memory_(gpu, work, l1_bytes), constants_(card_, work.starts_cold) {}

  // Takes the warp's memory events for this instruction, if it has any.
  Service serve(Scheduler& scheduler, Warp& warp, const Step& step, double now) {
    const auto has_access = [&] { return warp.has_event() && warp.event->kind < Event::kSignal; };
    if (!has_access()) return use_unit(scheduler, step, now, step.busy);
    Service service = access_memory(scheduler, warp, step, now);
    while (has_access()) service.done = std::max(service.done, access_memory(scheduler, warp, step, now).done);
    return service;
  }

  double use_shared_unit(Unit unit, double now, double busy) {
    const double start = std::max(now, shared_free_[index_of(unit)]);
    shared_free_[index_of(unit)] = start + busy;
    cycles_[index_of(unit)] += busy;
    return start;
  }

  double constant_arrival(std::uint32_t address, double now) { return constants_.arrival(address, now); }

  // Summed over the schedulers.
  const std::array<double, kUnits.size()>& busy_cycles() const { return cycles_; }
  PathTotals memory_totals() { return memory_.totals(); }

 private:
  static constexpr double kTagsPerCycle = 4;
  // Data returns to one scheduler at half the width of L1.
  static constexpr double kReturnCyclesPerWavefront = 2;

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
      cycles_[unit] += busy;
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

  const gpu::Performance& card_;
  const Workload& work_;
  MemoryPath memory_;
  ConstantFetch constants_;
  std::array<double, kUnits.size()> shared_free_{}, cycles_{};
};

}  // namespace lanewise::measure::sm
