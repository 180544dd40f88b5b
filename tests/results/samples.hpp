#pragma once

#include <initializer_list>
#include <string>

#include "results/make_listing.hpp"
#include "results/report.hpp"

namespace lanewise::results {

inline Shared<Listing> listing_of(std::initializer_list<const char*> lines, const std::string& arch = "sm_90") {
  ListingBuilder builder("_Z5scalePf", arch);
  std::uint32_t offset = 0;
  for (const char* line : lines) builder.add(16 * offset++, line, {});
  return builder.finish();
}

inline Launch sample_launch(double nanoseconds = 1000) {
  Launch launch{.kernel = "_Z5scalePf", .grid = {4, 2, 1}, .block = {256, 1, 1}};
  launch.resources = {.registers = 32, .occupancy_percent = 100, .limiter = "warps"};
  launch.totals = {.instructions = 128, .active_lanes = 4096};
  launch.timing = Timing{.nanoseconds = nanoseconds};
  launch.metrics.set("smsp__inst_executed.sum", 128);
  launch.metrics.set(kDurationMetric, nanoseconds);
  launch.listing = listing_of({"FMUL R0, R1, 2", "EXIT"});
  launch.breakdown = std::make_shared<const Breakdown>(Breakdown{.instructions = {{64}, {64}}});
  return launch;
}

inline Report report_of(std::initializer_list<Launch> launches) {
  Report report{.command = "profile", .inputs = {"./app"}};
  for (const Launch& launch : launches) report.launches.push_back(std::make_shared<const Launch>(launch));
  return report;
}

}  // namespace lanewise::results
