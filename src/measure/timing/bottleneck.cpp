#include "measure/timing/bottleneck.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/scan.hpp"
#include "base/wording.hpp"

namespace lanewise::measure {
namespace {

// Queues form, and so hold warps up, well before a unit is busy all the time.
constexpr double kSaturated = 0.65;

bool serves_whole_chip(const UnitLoad& unit) { return scan::is_one_of(unit.name, "dram l2 atomics dispatch"); }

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

  const auto pressure = [&](const UnitLoad& unit) {
    return unit.share / running * (serves_whole_chip(unit) ? 1 : spread.imbalance);
  };
  const UnitLoad& tightest = *std::max_element(timing.units.begin(), timing.units.end(),
                                               [&](const auto& a, const auto& b) { return pressure(a) < pressure(b); });
  if (pressure(tightest) >= kSaturated)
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
