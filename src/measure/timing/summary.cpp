#include "measure/timing/summary.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "isa/sass/properties.hpp"
#include "measure/timing/bottleneck.hpp"

namespace lanewise::measure {
namespace {

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

MemoryTraffic traffic_of(const Execution& execution, const L2Totals& l2, const PathTotals& path) {
  double sectors = 0;
  for (const exec::InstructionCounts& counts : execution.counts)
    sectors +=
        static_cast<double>(counts.in(exec::Space::kGlobal).transactions + counts.in(exec::Space::kLocal).transactions);
  const double scale = kBytesPerSector * ratio(sectors, path.sectors);
  MemoryTraffic traffic{.l1_bytes = kBytesPerSector * sectors,
                        .l2_read_bytes = scale * path.l2_read_sectors,
                        .l2_write_bytes = scale * path.l2_write_sectors,
                        .dram_read_bytes = kBytesPerSector * l2.all.dram_reads,
                        .dram_write_bytes = kBytesPerSector * l2.all.dram_writes,
                        .l1_hit_rate = ratio(path.l1_hits, path.sectors)};
  const double l2_bytes = traffic.l2_read_bytes + traffic.l2_write_bytes;
  traffic.l2_hit_rate = std::max(ratio(l2_bytes - kBytesPerSector * l2.all.missed, l2_bytes), 0.0);
  return traffic;
}

Roofline roofline_of(const LaunchFacts& launch, const Execution& execution, const Timing& timing) {
  using gpu::Operation;
  struct Precision {
    const char* name;
    Operation peak;
    double flops = 0;
  };
  std::array<Precision, 4> precisions = {{{"fp32", Operation::kFp32Fma},
                                          {"fp64", Operation::kFp64Fma},
                                          {"fp16", Operation::kFp16Fma},
                                          {"tensor", Operation::kTensorFp16}}};
  for (std::size_t index = 0; index < execution.counts.size(); ++index) {
    const exec::InstructionCounts& counts = execution.counts[index];
    if (counts.executed == 0) continue;
    const sass::Instruction& instruction = launch.code.instructions[index];
    const sass::Flops flops = sass::flops(instruction);
    precisions[0].flops += static_cast<double>(flops.fp32 * counts.enabled_lanes);
    precisions[1].flops += static_cast<double>(flops.fp64 * counts.enabled_lanes);
    precisions[2].flops += static_cast<double>(flops.fp16 * counts.enabled_lanes);
    precisions[3].flops += static_cast<double>(flops.tensor * counts.enabled_warps);
    if (flops.tensor != 0) precisions[3].peak = tensor_operation(instruction);
  }
  const gpu::Gpu& gpu = launch.gpu;
  const auto peak_of = [&](const Precision& precision) {
    return 2 * gpu.performance->of(precision.peak).throughput * gpu.sm_count * gpu.clock_hz;
  };
  const Precision& busiest = *std::max_element(precisions.begin(), precisions.end(), [&](const auto& a, const auto& b) {
    return ratio(a.flops, peak_of(a)) < ratio(b.flops, peak_of(b));
  });
  if (busiest.flops == 0) return {.peak_dram_bytes_per_second = gpu.memory_bytes_per_second};
  return {busiest.name,
          busiest.flops,
          ratio(busiest.flops, timing.traffic.dram_read_bytes + timing.traffic.dram_write_bytes),
          busiest.flops / timing.nanoseconds * 1e9,
          peak_of(busiest),
          gpu.memory_bytes_per_second};
}

// `scale` takes the simulated SM's cycles to those of the mean SM.
std::vector<UnitLoad> loads_of(const LaunchFacts& launch, const Estimate& estimate, const Timing& timing,
                               double scale) {
  const SmRun& sm = estimate.sm;
  const gpu::Gpu& gpu = launch.gpu;
  std::vector<UnitLoad> loads;
  loads.reserve(kUnits.size() + 4);
  const auto add = [&](std::string_view name, std::string_view words, double cycles) {
    if (cycles > 0) loads.push_back({std::string(name), std::string(words), std::min(cycles / timing.cycles, 1.0)});
  };
  const double dram_bytes = timing.traffic.dram_read_bytes + timing.traffic.dram_write_bytes;
  add("dram", "DRAM bandwidth", dram_bytes / gpu.memory_bytes_per_second * estimate.clock_hz);
  add("l2", "L2 bandwidth", std::max(sm.memory.l2_cycles * estimate.busiest_sm_scale, sm.memory.port_cycles * scale));
  add("atomics", "L2's atomic units", sm.memory.atomic_cycles * estimate.busiest_sm_scale);
  add("dispatch", "the rate at which blocks can start",
      static_cast<double>(launch.grid.volume()) * gpu.performance->launch.block_cycles);
  add("issue", "instruction issue", sm.issue_cycles * scale);
  for (std::size_t unit = 1; unit < kUnits.size(); ++unit)
    add(kUnits[unit].name, kUnits[unit].words, sm.unit_cycles[unit] * scale);
  std::stable_sort(loads.begin(), loads.end(), [](const auto& a, const auto& b) { return a.share > b.share; });
  return loads;
}

// Each instruction's stalls are scaled from the executions that were simulated to all of them.
void add_stalls(const Execution& execution, const SmRun& sm, Prediction& prediction, StallCycles& total) {
  prediction.instruction_stalls = sm.stalls;
  for (std::size_t index = 0; index < sm.stalls.size(); ++index) {
    const auto executed = static_cast<double>(execution.counts[index].executed);
    if (executed == 0) continue;
    StallCycles& stalls = prediction.instruction_stalls[index];
    for (double& cycles : stalls) cycles *= ratio(executed, sm.issued[index]);
    stalls[static_cast<std::size_t>(Stall::kSelected)] = executed;
    std::transform(stalls.begin(), stalls.end(), total.begin(), total.begin(), std::plus<>());
  }
  const double all = std::accumulate(total.begin(), total.end(), 0.0);
  std::vector<StallShare>& shares = prediction.timing.stalls;
  for (std::size_t reason = 0; reason < kStalls.size(); ++reason)
    if (total[reason] > 0) shares.push_back({std::string(kStalls[reason].name), total[reason] / all});
  std::stable_sort(shares.begin(), shares.end(), [](const auto& a, const auto& b) { return a.share > b.share; });
}

std::vector<PredictedMetric> metrics_of(const Timing& timing, const StallCycles& stalls, double active_cycles,
                                        double issue_slots) {
  const auto percent_of = [&](std::string_view name) {
    const auto found =
        std::find_if(timing.units.begin(), timing.units.end(), [&](const auto& unit) { return unit.name == name; });
    return found == timing.units.end() ? 0 : 100 * found->share;
  };
  const MemoryTraffic& traffic = timing.traffic;
  std::vector<PredictedMetric> metrics = {
      {"gpu__time_duration.sum", std::round(timing.nanoseconds)},
      {"gpc__cycles_elapsed.max", std::round(timing.cycles)},
      {"sm__cycles_active.avg", std::round(active_cycles)},
      {"sm__warps_active.avg.pct_of_peak_sustained_active", 100 * timing.achieved_occupancy},
      {"l1tex__t_sector_hit_rate.pct", 100 * traffic.l1_hit_rate},
      {"lts__t_sector_hit_rate.pct", 100 * traffic.l2_hit_rate},
      {"lts__t_sectors_srcunit_tex_op_read.sum", std::round(traffic.l2_read_bytes / kBytesPerSector)},
      {"dram__bytes_read.sum", std::round(traffic.dram_read_bytes)},
      {"dram__bytes_write.sum", std::round(traffic.dram_write_bytes)},
      {"dram__throughput.avg.pct_of_peak_sustained_elapsed", percent_of("dram")},
      {"lts__throughput.avg.pct_of_peak_sustained_elapsed", std::max(percent_of("l2"), percent_of("atomics"))},
      {"l1tex__throughput.avg.pct_of_peak_sustained_elapsed", percent_of("l1")},
      {"sm__issue_active.avg.pct_of_peak_sustained_elapsed", 100 * stalls[0] / issue_slots},
      {"sm__pipe_alu_cycles_active.avg.pct_of_peak_sustained_elapsed", percent_of("alu")},
      {"sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed", percent_of("fma") + percent_of("fmaheavy") / 2},
      {"sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed", percent_of("fp64")},
      {"sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed", percent_of("tensor")},
      {"sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_elapsed", percent_of("xu")}};
  static const auto kStallMetrics = [] {
    std::array<std::string, kStalls.size()> names;
    for (std::size_t reason = 0; reason < kStalls.size(); ++reason)
      names[reason] =
          "smsp__average_warps_issue_stalled_" + std::string(kStalls[reason].name) + "_per_issue_active.ratio";
    return names;
  }();
  for (std::size_t reason = 0; reason < kStalls.size(); ++reason)
    metrics.push_back({kStallMetrics[reason], ratio(stalls[reason], stalls[0])});
  return metrics;
}

}  // namespace

Prediction summarise(const LaunchFacts& launch, const Execution& execution, const L2Totals& l2,
                     const Estimate& estimate) {
  const gpu::Gpu& gpu = launch.gpu;
  const SmRun& sm = estimate.sm;
  const auto blocks = static_cast<double>(launch.grid.volume());
  Prediction prediction;
  Timing& timing = prediction.timing;
  timing.nanoseconds = std::round(estimate.nanoseconds(gpu));
  timing.launch_nanoseconds = gpu.performance->launch_nanoseconds();
  timing.cycles = std::round(timing.nanoseconds * estimate.clock_hz / 1e9);
  timing.validated = gpu.validated;
  timing.waves = ratio(blocks, 1.0 * gpu.sm_count * launch.occupancy.blocks_per_sm);
  timing.achieved_occupancy =
      std::min(ratio(sm.warp_cycles, sm.active_cycles * gpu.limits.warps_per_sm), launch.occupancy.percent / 100);
  timing.traffic = traffic_of(execution, l2, sm.memory);
  timing.roofline = roofline_of(launch, execution, timing);

  StallCycles stalls{};
  add_stalls(execution, sm, prediction, stalls);
  const double mean_sm_scale = ratio(stalls[0], sm.end.instructions * gpu.sm_count);
  timing.units = loads_of(launch, estimate, timing, mean_sm_scale);
  timing.bottleneck = bottleneck_of(timing, {blocks, gpu.sm_count, ratio(estimate.busiest_sm_scale, mean_sm_scale)});
  // An SM with fewer blocks than the busiest finishes no sooner where latency sets the pace, and in proportion where
  // throughput does. This takes the middle.
  const double in_use = std::min(blocks / gpu.sm_count, 1.0) * estimate.busiest_sm_scale;
  const double active_cycles = std::min(sm.active_cycles * (in_use + mean_sm_scale) / 2, estimate.cycles);
  prediction.metrics =
      metrics_of(timing, stalls, active_cycles, timing.cycles * gpu.sm_count * gpu.limits.schedulers_per_sm);
  return prediction;
}

}  // namespace lanewise::measure
