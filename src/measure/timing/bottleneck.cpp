#include "measure/timing/bottleneck.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/scan.hpp"
#include "base/wording.hpp"

namespace lanewise::measure {
namespace {

// Queues form, and so hold warps up, well before a unit is busy all the time.
constexpr double kSaturated = 0.65, kNearlyFull = 0.75;

bool serves_whole_chip(const UnitLoad& unit) { return scan::is_one_of(unit.name, "dram l2 atomics dispatch"); }

// The time for which the unit is busy while the kernel runs, on the busiest SM. DRAM never reaches its pins' rate.
double pressure_on(const UnitLoad& unit, double running, const Spread& spread) {
  return unit.share / running * (serves_whole_chip(unit) ? 1 : spread.imbalance) / (unit.name == "dram" ? 0.9 : 1);
}

// Issue is busy whenever a pipe is, and L2 whenever DRAM is. Where the pipe or DRAM is nearly full, it is the limit.
const UnitLoad& tightest_of(const std::vector<UnitLoad>& units, double running, const Spread& spread) {
  const auto rank = [&](const UnitLoad& unit) {
    const double pressure = pressure_on(unit, running, spread);
    return std::pair(pressure >= kNearlyFull && !scan::is_one_of(unit.name, "issue l2"), pressure);
  };
  return *std::max_element(units.begin(), units.end(), [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
}

Bound bound_by(const UnitLoad& unit) {
  if (unit.name == "dispatch") return Bound::kLaunch;
  return scan::is_one_of(unit.name, "dram l2 atomics l1 tex") ? Bound::kMemory : Bound::kCompute;
}

std::string idle_sms_clause(const Spread& spread) {
  if (spread.blocks >= spread.sm_count) return "";
  return fmt::format(", with work for only {} of the {} SMs", spread.blocks, spread.sm_count);
}

}  // namespace

Bottleneck bottleneck_of(const Timing& timing, const Spread& spread) {
  const UnitLoad& busiest = timing.units.front();
  const double running = 1 - timing.launch_nanoseconds / timing.nanoseconds;
  if (running < 0.5)
    return {Bound::kLaunch, "launch", busiest.share,
            fmt::format("Limited by the cost of a launch, which is {} of its time.", percent_text(1 - running))};

  const UnitLoad& tightest = tightest_of(timing.units, running, spread);
  if (pressure_on(tightest, running, spread) >= kSaturated)
    return {bound_by(tightest), tightest.name, tightest.share,
            fmt::format("Limited by {}: it runs at {} of that peak{}.", tightest.words, percent_text(tightest.share),
                        idle_sms_clause(spread))};

  const auto longest = std::find_if(timing.stalls.begin(), timing.stalls.end(), [](const StallShare& stall) {
    return !scan::is_one_of(stall.name, "selected not_selected");
  });
  const StallShare& stall = longest == timing.stalls.end() ? timing.stalls.front() : *longest;
  const auto info =
      std::find_if(kStalls.begin(), kStalls.end(), [&](const StallInfo& known) { return known.name == stall.name; });
  return {
      Bound::kLatency, stall.name, busiest.share,
      fmt::format(
          "Limited by latency{}: warps spend {} of their time {}, and the nearest limit, {}, is at {} of its peak.",
          idle_sms_clause(spread), percent_text(stall.share), info->words, busiest.words, percent_text(busiest.share))};
}

}  // namespace lanewise::measure
