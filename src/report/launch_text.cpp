#include "report/launch_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/wording.hpp"
#include "report/metric_selection.hpp"

namespace lanewise::report {
namespace {

using results::Figures;
using results::Launch;

std::string time_line(const results::Timing& timing) {
  std::string text = duration_text(timing.nanoseconds) + " predicted";
  if (!timing.validated) text += ", not validated on this card";
  constexpr double kBusy = 0.5;
  const auto unnamed = std::ranges::find_if(timing.units, [&](const measure::UnitLoad& unit) {
    return timing.bottleneck.sentence.find(unit.words) == std::string::npos;
  });
  if (unnamed != timing.units.end() && unnamed->share >= kBusy)
    text += fmt::format("; {} is at {} of its peak", unnamed->words, percent_text(unnamed->share));
  return text;
}

std::string work_line(const Figures& totals) {
  if (totals.instructions == 0) return {};
  std::vector<std::string> flops;
  for (const auto& [count, precision] :
       {std::pair{totals.fp16_flops, "fp16"}, std::pair{totals.fp32_flops, "fp32"},
        std::pair{totals.fp64_flops, "fp64"}, std::pair{totals.tensor_flops, "tensor"}})
    if (count != 0) flops.push_back(fmt::format("{} {}", count_text(count), precision));
  return fmt::format("{}, {} of 32 lanes active; {} FLOPs", counted(totals.instructions, "warp instruction"),
                     rounded_text(static_cast<double>(totals.active_lanes) / totals.instructions),
                     flops.empty() ? "no" : listed(flops));
}

std::string against_ideal(std::uint64_t requests, std::uint64_t actual, std::uint64_t ideal, std::string_view noun) {
  if (requests == 0) return {};
  return fmt::format("{}, {} ({})", counted(requests, "request"), counted(actual, noun),
                     actual <= ideal ? "ideal" : count_text(ideal) + " would do");
}

std::string cache_line(const measure::MemoryTraffic& traffic) {
  if (traffic.l1_bytes == 0) return {};
  return fmt::format("L1 hits {}, L2 hits {}; DRAM reads {} and writes {} (predicted)",
                     percent_text(traffic.l1_hit_rate), percent_text(traffic.l2_hit_rate),
                     bytes_text(traffic.dram_read_bytes), bytes_text(traffic.dram_write_bytes));
}

std::string intensity_line(const results::Intensity& intensity) {
  return fmt::format("{} FLOPs per global access, {} per byte; with integer operations {} and {}",
                     rounded_text(intensity.cgma), rounded_text(intensity.flops_per_byte),
                     rounded_text(intensity.cgma_with_integers), rounded_text(intensity.operations_per_byte));
}

std::string occupancy_line(const Launch& launch) {
  const results::Resources& own = launch.resources;
  std::string text = fmt::format("{:.0f}% possible", own.occupancy_percent);
  if (own.occupancy_percent < 100) text += fmt::format(" (limited by {})", own.limiter);
  if (launch.timing) text += fmt::format(", {} predicted", percent_text(launch.timing->achieved_occupancy));
  text += fmt::format("; {} registers", own.registers);
  if (const std::uint32_t shared = own.static_shared_bytes + own.dynamic_shared_bytes; shared != 0)
    text += fmt::format(", {} shared", bytes_text(shared));
  return text + fmt::format("; {} waves", rounded_text(own.waves));
}

std::string metrics_table(const Style& style, const results::Metrics& metrics) {
  std::vector<Row> rows{{"Metric", "Unit", "Value"}};
  for (const auto& [name, value] : metrics.entries())
    rows.push_back({printable(name), std::string(unit_of(name)), metric_text(value)});
  return table(style, "  ", "llr", rows);
}

}  // namespace

std::string launch_text(const Launch& launch, const Options& options) {
  const Style style{options.colour};
  std::string text;
  const auto add = [&](std::string_view label, const std::string& line) { text += labelled(style, label, line); };
  if (launch.refused) return text;

  const Figures& totals = launch.totals;
  if (launch.timing) {
    text += wrapped("  ", printable(launch.timing->bottleneck.sentence));
    add("Time", time_line(*launch.timing));
  }
  add("Work", work_line(totals));
  add("Global", against_ideal(totals.global_requests, totals.global_sectors, totals.global_ideal_sectors, "sector"));
  if (launch.timing) add("Caches", cache_line(launch.timing->traffic));
  add("Shared",
      against_ideal(totals.shared_requests, totals.shared_wavefronts, totals.shared_ideal_wavefronts, "wavefront"));
  if (totals.local_requests != 0)
    add("Local", fmt::format("{}, {}", counted(totals.local_requests, "request"), bytes_text(totals.local_bytes)));
  if (launch.intensity) add("CGMA", intensity_line(*launch.intensity));
  add("Occupancy", occupancy_line(launch));
  if (launch.sampled_blocks)
    add("Sampled", fmt::format("{} of {} ran, and the counts are scaled up from them",
                               count_text(*launch.sampled_blocks), counted(launch.grid.volume(), "block")));
  if (!launch.suppressed.empty()) add("Suppressed", counted(launch.suppressed.size(), "finding") + ", by comments");
  for (const std::string& note : launch.notes) add("Note", printable(note));
  text += breakdown_text(launch, options);
  if (!options.metrics.empty()) text += metrics_table(style, launch.metrics);
  return text;
}

}  // namespace lanewise::report
