#include "session/amd_kernel.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/error.hpp"
#include "base/scan.hpp"
#include "findings/amd_rules.hpp"
#include "results/make_listing.hpp"
#include "results/ranking.hpp"

namespace lanewise::session {
namespace {

using AmdSteps = std::span<const amd::Step>;

constexpr auto kMatrixFlops = static_cast<std::size_t>(amd::Precision::kMatrix);

results::StaticCounts count_steps(AmdSteps steps, const amd::Code& code, bool has_groups) {
  results::StaticCounts counts{.instructions = steps.size()};
  if (has_groups) counts.alu_groups = 0;
  for (const amd::Step& step : steps) {
    const auto& [flops, fused, multiplies, adds] = step.arithmetic;
    counts.fp16_flops += flops[0];
    counts.fp32_flops += flops[1];
    counts.fp64_flops += flops[2];
    counts.tensor_flops += std::uint64_t{flops[kMatrixFlops]} * code.wave_size;
    counts.fused_multiply_adds += fused;
    counts.multiplies += multiplies;
    counts.adds += adds;
    if (has_groups) *counts.alu_groups += step.cycles[0] != 0;
    if (!step.access || step.access->space != amd::Space::kGlobal) continue;
    counts.global_loads += step.access->direction == amd::Direction::kLoad;
    counts.global_stores += step.access->direction == amd::Direction::kStore;
    counts.global_atomics += step.access->direction == amd::Direction::kAtomic;
  }
  return counts;
}

std::vector<results::AccessCount> count_accesses(AmdSteps steps) {
  constexpr const char* kSpaces[] = {"global", "local", "shared", "constant", "texture"};
  constexpr const char* kKinds[] = {"load", "store", "atomic"};
  std::map<std::tuple<std::size_t, std::size_t, std::uint32_t>, std::uint64_t> tally;
  for (const amd::Step& step : steps)
    if (const auto& access = step.access)
      ++tally[{static_cast<std::size_t>(access->space), static_cast<std::size_t>(access->direction), access->bytes}];
  std::vector<results::AccessCount> counts;
  for (const auto& [key, instructions] : tally) {
    const auto [space, kind, bytes] = key;
    counts.push_back({kSpaces[space], kKinds[kind], bytes, instructions});
  }
  return counts;
}

// What one wave asks of its SIMD, in cycles.
struct Demand {
  std::array<double, amd::kUnits> units{};
  std::array<double, amd::kPrecisions> at_peak{};  // that its FLOPs of each precision would take at the card's peak
  double dram = 0;                                 // if no access hit a cache

  double bound() const { return *std::max_element(units.begin(), units.end()); }
  double useful() const { return *std::max_element(at_peak.begin(), at_peak.end()); }
};

class DemandModel {
 public:
  DemandModel(const amd::Code& code, const gpu::Gpu& gpu) : code_(code) {
    // Between them, the card's SIMDs spend this many cycles a second, each for one thread of a wave.
    const double cycles_per_second =
        gpu.clock_hz * gpu.sm_count * gpu.amd->simds * code.wave_size / code.clocks_per_cycle;
    cycles_per_byte_ = cycles_per_second / gpu.memory_bytes_per_second;
    constexpr std::string_view kPeaks[] = {"fp16_fma", "fp32_fma", "fp64_fma"};
    for (const gpu::Peak& peak : gpu::peaks(gpu))
      if (const auto* key = std::find(std::begin(kPeaks), std::end(kPeaks), peak.key); key != std::end(kPeaks))
        cycles_per_flop_[key - kPeaks] = cycles_per_second / (peak.results_per_second * peak.flops);
  }

  // Of the steps from `first` up to `end`, with each of `loops` run its trips.
  Demand of(std::size_t first, std::size_t end, std::span<const results::Loop> loops) const {
    std::vector<double> runs(end - first, 1);
    for (const results::Loop& loop : loops)
      for (std::size_t at = loop.first; at <= loop.last && at < end; ++at) runs[at - first] *= loop.trips.value_or(1);
    Demand demand;
    for (std::size_t at = first; at < end; ++at) {
      const amd::Step& step = code_.steps[at];
      const double times = runs[at - first];
      for (std::size_t unit = 0; unit < amd::kUnits; ++unit) demand.units[unit] += times * step.cycles[unit];
      for (std::size_t precision = 0; precision < kMatrixFlops; ++precision)
        demand.at_peak[precision] += times * step.arithmetic.flops[precision] * cycles_per_flop_[precision];
      if (step.arithmetic.flops[kMatrixFlops] != 0)
        demand.at_peak[kMatrixFlops] += times * *std::max_element(step.cycles.begin(), step.cycles.end());
      if (step.access && step.access->space == amd::Space::kGlobal)
        demand.dram += times * step.access->bytes * cycles_per_byte_;
    }
    return demand;
  }

  std::optional<results::Cost> cost(const Demand& demand) const {
    if (demand.bound() == 0) return std::nullopt;
    results::Cost cost{.cycles = demand.bound(), .share_of_peak = demand.useful() / demand.bound()};
    for (std::size_t unit = amd::kUnits; unit-- > 0;) {
      if (demand.units[unit] != 0) cost.units[std::string(code_.unit_names[unit])] = demand.units[unit];
      if (demand.units[unit] == cost.cycles) cost.bottleneck = code_.unit_names[unit];
    }
    return cost;
  }

 private:
  const amd::Code& code_;
  double cycles_per_byte_ = 0;
  std::array<double, kMatrixFlops> cycles_per_flop_{};
};

void apply_trips(std::span<const std::string> given, std::span<results::Loop> loops) {
  for (const std::string& text : given) {
    const std::size_t equals = text.find('=');
    const std::optional<std::uint64_t> count = scan::to_number(std::string_view(text).substr(equals + 1));
    const std::optional<std::uint64_t> number =
        equals == text.npos ? std::nullopt : scan::to_number(text.substr(0, equals));
    if (!count || (equals != text.npos && number.value_or(0) == 0))
      throw bad_input("--trips takes COUNT, or LOOP=COUNT with loops numbered from 1, not `{}`", text);
    for (std::size_t index = 0; index < loops.size(); ++index) {
      if (number ? *number != index + 1 : loops[index].trips.has_value()) continue;
      loops[index].trips = *count;
      loops[index].trips_origin = "--trips";
    }
  }
}

std::vector<results::Loop> describe_loops(const amd::Code& code, const DemandModel& model,
                                          std::span<const std::string> trips, bool has_groups) {
  std::vector<results::Loop> loops;
  for (const amd::Loop& found : code.loops) {
    const SourceLine& where = code.steps[found.last].source;
    const auto around =
        std::count_if(loops.begin(), loops.end(), [&](const results::Loop& outer) { return outer.last >= found.last; });
    loops.push_back({.first = static_cast<std::uint32_t>(found.first),
                     .last = static_cast<std::uint32_t>(found.last),
                     .depth = static_cast<int>(around + 1),
                     .file = where.line == 0 ? "" : where.file,
                     .line = where.line,
                     .trips = found.trips,
                     .trips_origin = found.trips ? "from the code" : "",
                     .per_trip = count_steps(AmdSteps(code.steps).subspan(found.first, found.last - found.first + 1),
                                             code, has_groups)});
  }
  apply_trips(trips, loops);
  for (results::Loop& loop : loops) loop.cost = model.cost(model.of(loop.first, loop.last + 1, {}));
  return loops;
}

void describe_resources(const amd::Code& code, const gpu::AmdChip& chip, results::Kernel& kernel) {
  const amd::Resources& own = code.resources;
  kernel.resources = {.registers = own.vector_registers.value_or(0),
                      .static_shared_bytes = own.lds_bytes.value_or(0),
                      .stack_bytes = own.scratch_bytes.value_or(0)};
  results::FactGroup group{"Waves", {{"wave_size", "threads in a wave", 1.0 * code.wave_size}}};
  if (own.scalar_registers)
    group.facts.push_back({"scalar_registers", "scalar registers", 1.0 * *own.scalar_registers});
  if (own.occupancy) {
    kernel.resources.occupancy_percent = 100.0 * own.occupancy->waves_per_simd / chip.gcn->waves_per_simd;
    kernel.resources.limiter = own.occupancy->limiter;
    group.facts.push_back({"waves_per_simd", "waves on a SIMD", 1.0 * own.occupancy->waves_per_simd,
                           fmt::format("of {}, in workgroups of {}", chip.gcn->waves_per_simd, own.workgroup_size)});
  }
  kernel.facts.push_back(std::move(group));
}

results::FactGroup bounds_of(const Demand& demand, const amd::Code& code) {
  results::FactGroup group{
      "Bounds", {{"clocks_per_wave", "clocks of a SIMD for each wave", demand.bound() * code.clocks_per_cycle}}};
  if (demand.dram == 0) return group;
  const std::string assumption = "if no access hits a cache";
  group.facts.push_back({"dram_cycles", "cycles of DRAM bandwidth", demand.dram, assumption});
  group.facts.push_back({"percent_of_peak_from_dram", "share of peak",
                         100 * demand.useful() / std::max(demand.dram, demand.bound()), "% " + assumption});
  return group;
}

std::vector<results::ExplainedInstruction> explain_steps(const amd::Code& code, std::span<const results::Loop> loops) {
  std::vector<results::ExplainedInstruction> lines;
  for (const amd::Step& step : code.steps)
    lines.push_back(
        {.heading = step.label.empty() ? "" : step.label + ':', .place = step.place, .meaning = step.meaning});
  for (std::size_t index = 0; index < loops.size(); ++index) {
    std::string& heading = lines[loops[index].first].heading;
    heading += fmt::format("{}loop {}", heading.empty() ? "" : " ", index + 1);
  }
  return lines;
}

}  // namespace

void describe_amd_code(const amd::Code& code, const gpu::Gpu& gpu, std::span<const std::string> trips, bool explain,
                       results::Kernel& kernel) {
  const bool has_groups = gpu.amd->vliw.has_value();
  const DemandModel model(code, gpu);
  kernel.gpu = gpu.name;
  kernel.static_ = count_steps(code.steps, code, has_groups);
  kernel.accesses = count_accesses(code.steps);
  kernel.loops = describe_loops(code, model, trips, has_groups);
  const Demand demand = model.of(0, code.steps.size(), kernel.loops);
  kernel.cost = model.cost(demand);
  kernel.findings = findings::find_in_amd_code(code, *gpu.amd);
  const std::set<std::string> unknown(code.unknown_opcodes.begin(), code.unknown_opcodes.end());
  kernel.unknown_opcodes.assign(unknown.begin(), unknown.end());

  results::ListingBuilder listing(kernel.name, kernel.arch);
  for (const amd::Step& step : code.steps) {
    ++kernel.mix[std::string(step.category)];
    listing.add(step.offset, step.text, step.source, step.target);
  }
  kernel.listing = listing.finish();
  results::take_suppressed(kernel.findings, *kernel.listing);
  if (explain) kernel.explanation = explain_steps(code, kernel.loops);

  if (!code.facts.empty()) kernel.facts.push_back({has_groups ? "Clauses and slots" : "Packing"});
  for (const amd::Fact& fact : code.facts)
    kernel.facts.back().facts.push_back({std::string(fact.key), std::string(fact.words), fact.value});
  describe_resources(code, *gpu.amd, kernel);
  kernel.facts.push_back(bounds_of(demand, code));

  kernel.notes = {
      "AMD code is analysed, not executed: both sides of each branch are counted, and no AMD card has checked these "
      "figures."};
  kernel.notes.insert(kernel.notes.end(), code.notes.begin(), code.notes.end());
  if (std::any_of(kernel.loops.begin(), kernel.loops.end(), [](const results::Loop& loop) { return !loop.trips; }))
    kernel.notes.emplace_back(
        "A loop whose count the code does not show is counted once; --trips COUNT or --trips LOOP=COUNT sets it.");
}

}  // namespace lanewise::session
