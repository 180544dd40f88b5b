#include "measure/timing/workload.hpp"

#include <algorithm>
#include <numeric>

#include "gpu/performance.hpp"

namespace lanewise::measure {
namespace {

using exec::Space;

double sectors_asked(const exec::InstructionCounts& counts) {
  return static_cast<double>(counts.in(Space::kGlobal).transactions + counts.in(Space::kLocal).transactions);
}

// A slice of L2 takes one sector's atomics at a time, and floats at one address wait for each other's sums.
double hot_atomic_share(const gpu::Gpu& gpu, const std::vector<double>& bins, bool floats) {
  if (bins.empty()) return 0;
  double hottest = floats ? gpu.performance->l2.hot_float_cycles * *std::max_element(bins.begin(), bins.end()) : 0;
  for (auto slice = bins.begin(); slice != bins.end(); slice += BlockLog::kBinsPerSlice)
    hottest = std::max(
        hottest, gpu.performance->l2.hot_slice_cycles * std::accumulate(slice, slice + BlockLog::kBinsPerSlice, 0.0));
  return hottest / std::accumulate(bins.begin(), bins.end(), 0.0);
}

// Better layouts move the same data, whichever of the instructions happened to fetch it. So they share it out.
void make_ideal(Workload& work, const Execution& execution, const std::vector<std::uint32_t>& instructions,
                const std::vector<double>& l1_miss_shares) {
  struct Pool {
    double ideal = 0, l1_missed = 0;
    L2Outcome outcome;
  };
  std::array<Pool, 4> pools;
  const auto pool_of = [&](std::uint32_t index) -> Pool& {
    return pools[static_cast<std::size_t>(execution.counts[index].in(Space::kGlobal).kind)];
  };
  for (const std::uint32_t index : instructions) {
    const exec::Traffic& global = execution.counts[index].in(Space::kGlobal);
    const exec::Traffic& traffic = global.requests != 0 ? global : execution.counts[index].in(Space::kShared);
    if (traffic.transactions != 0)
      work.demands[index].ideal_share = static_cast<float>(traffic.ideal) / traffic.transactions;
    pool_of(index).ideal += global.ideal;
    pool_of(index).l1_missed += global.transactions * l1_miss_shares[index];
    pool_of(index).outcome.add(work.demands[index].per_sector, global.transactions);
  }
  for (const std::uint32_t index : instructions) {
    const Pool& pool = pool_of(index);
    if (pool.ideal == 0) continue;
    const auto share = [&](double sectors) { return std::min(sectors / pool.ideal, 1.0); };
    const double reads = pool.outcome.missed > 0 ? share(pool.outcome.dram_reads) : 0,
                 writes = share(pool.outcome.dram_writes);
    work.demands[index].per_sector = {reads,
                                      share(pool.outcome.pending),
                                      share(pool.outcome.far),
                                      share(pool.outcome.merged),
                                      share(pool.outcome.loaded),
                                      reads,
                                      writes,
                                      (reads + writes) / kSectorsPerLine};
    work.demands[index].l1_miss_share = share(pool.l1_missed);
  }
}

void make_cheap(Step& step, const gpu::Gpu& gpu) {
  const gpu::Performance::Cost& fma = gpu.performance->of(gpu::Operation::kFp32Fma);
  step.unit = Unit::kFma;
  step.busy = exec::kWarpSize * gpu.limits.schedulers_per_sm / fma.throughput;
  step.latency = fma.latency;
  step.stall = std::min(step.stall, step.latency);
}

void repeat(Step& step, const Step& once) {
  step.issue += once.issue;
  step.busy += once.busy;
  step.stall += once.latency;
}

}  // namespace

Workload workload_of(const LaunchFacts& launch, const Execution& execution, const L2Totals& l2,
                     std::vector<Step> steps) {
  Workload work{.steps = std::move(steps),
                .blocks_per_sm = std::max(launch.occupancy.blocks_per_sm, 1U),
                .starts_cold = l2.started_cold};
  work.demands.resize(work.steps.size());
  bool float_atomics = false;
  for (std::size_t index = 0; index < work.steps.size(); ++index) {
    const double sectors = sectors_asked(execution.counts[index]);
    if (sectors == 0) continue;
    Demand& demand = work.demands[index];
    const exec::Traffic& global = execution.counts[index].in(Space::kGlobal);
    demand.per_sector.add(l2.by_instruction[index], 1 / sectors);
    demand.is_unsampled = l2.started_cold && global.requests != 0 && !l2.is_sampled[index];
    if (global.kind < exec::AccessKind::kAtomic) continue;
    demand.atomic_passes = std::max(static_cast<float>(global.l1_sectors) / global.transactions, 1.0F);
    float_atomics = float_atomics || work.steps[index].is_float_atomic;
  }
  work.hot_atomic_share = hot_atomic_share(launch.gpu, l2.atomic_sectors, float_atomics);
  return work;
}

void apply(const WhatIf& change, const gpu::Gpu& gpu, const Execution& execution,
           const std::vector<double>& l1_miss_shares, Workload& work) {
  make_ideal(work, execution, change.ideal_accesses, l1_miss_shares);
  for (const std::uint32_t index : change.converged) {
    const exec::InstructionCounts& counts = execution.counts[index];
    // Their memory requests are still needed.
    if (counts.executed != 0 && sectors_asked(counts) == 0)
      work.steps[index].share = static_cast<float>(counts.active_lanes) / counts.executed / exec::kWarpSize;
  }
  for (const std::uint32_t index : change.removed) work.steps[index].share = 0;
  for (const std::uint32_t index : change.cheap) make_cheap(work.steps[index], gpu);
  for (const std::uint32_t index : change.uncontended) {
    const exec::Traffic& shared = execution.counts[index].in(Space::kShared);
    work.demands[index].atomic_passes = 1;
    if (shared.transactions != 0)
      work.demands[index].ideal_share = static_cast<float>(shared.requests) / shared.transactions;
    if (sectors_asked(execution.counts[index]) != 0) work.hot_atomic_share = 0;
  }
  const std::vector<Step> once = change.repeated.empty() ? std::vector<Step>() : work.steps;
  for (const std::uint32_t index : change.repeated) repeat(work.steps[index], once[index]);
  if (change.blocks_per_sm != 0) work.blocks_per_sm = change.blocks_per_sm;
}

DramTotals dram_totals(const Workload& work, const Execution& execution) {
  DramTotals totals;
  for (std::size_t index = 0; index < work.steps.size(); ++index) {
    const Demand& demand = work.demands[index];
    const double bytes =
        kBytesPerSector * sectors_asked(execution.counts[index]) * demand.ideal_share * work.steps[index].share;
    totals.read_bytes += bytes * demand.per_sector.dram_reads;
    totals.written_bytes += bytes * demand.per_sector.dram_writes;
  }
  return totals;
}

}  // namespace lanewise::measure
