#include <fmt/core.h>

#include <algorithm>

#include "base/wording.hpp"
#include "report/launch_text.hpp"

namespace lanewise::report {
namespace {

using results::Figures;
using results::Launch;

constexpr std::size_t kCodeWidth = 60;

double cost_share(const Figures& part, const Figures& whole) {
  if (whole.warp_cycles != 0) return static_cast<double>(part.warp_cycles) / whole.warp_cycles;
  return whole.instructions == 0 ? 0 : static_cast<double>(part.instructions) / whole.instructions;
}

std::string_view main_stall(const results::LineFigures& line) {
  const auto longest = std::ranges::max_element(line.stall_cycles, {}, [](const auto& stall) { return stall.second; });
  return longest == line.stall_cycles.end() ? std::string_view{} : longest->first;
}

std::string blank_if_zero(std::uint64_t count) { return count == 0 ? "" : count_text(count); }

std::string beside_ideal(std::uint64_t actual, std::uint64_t ideal) {
  return actual == 0 ? "" : fmt::format("{} / {}", count_text(actual), count_text(ideal));
}

Row figures_row(std::string place, const Figures& figures, const Figures& whole, std::string_view stall,
                std::string_view code) {
  return {
      std::move(place),
      percent_text(cost_share(figures, whole)),
      count_text(figures.instructions),
      figures.instructions == 0 ? "" : rounded_text(static_cast<double>(figures.active_lanes) / figures.instructions),
      blank_if_zero(figures.flops()),
      blank_if_zero(figures.global_requests),
      beside_ideal(figures.global_sectors, figures.global_ideal_sectors),
      beside_ideal(figures.shared_wavefronts, figures.shared_ideal_wavefronts),
      figures.local_bytes == 0 ? "" : bytes_text(figures.local_bytes),
      std::string(stall),
      printable(code)};
}

std::string figures_table(const Style& style, std::string_view place, std::vector<Row> rows) {
  rows.insert(rows.begin(), {std::string(place), "Cost", "Executed", "Lanes", "FLOPs", "Requests", "Sectors / ideal",
                             "Wavefronts / ideal", "Local", "Main stall", "Code"});
  std::string alignment = "lrrrrrrrrll";
  for (std::size_t column = alignment.size(); column-- > 0;) {
    if (std::any_of(rows.begin() + 1, rows.end(), [&](const Row& row) { return !row[column].empty(); })) continue;
    for (Row& row : rows) row.erase(row.begin() + column);
    alignment.erase(column, 1);
  }
  return table(style, "  ", alignment, rows);
}

std::string place_text(const SourceLine& where) {
  return printable(fmt::format("{}:{}", base_name(where.file), where.line));
}

std::string lines_table(const Style& style, const Launch& launch) {
  std::vector<Row> rows;
  for (const results::LineFigures& line : launch.breakdown->lines)
    rows.push_back(figures_row(place_text({line.file, line.line}), line.figures, launch.totals, main_stall(line),
                               launch.listing->source_text({line.file, line.line}).substr(0, kCodeWidth)));
  return figures_table(style, "Line", std::move(rows));
}

std::string instructions_table(const Style& style, const Launch& launch) {
  std::vector<Row> rows;
  for (std::size_t index = 0; index < launch.breakdown->instructions.size(); ++index) {
    const Figures& figures = launch.breakdown->instructions[index];
    if (figures.instructions == 0) continue;
    const results::ListedInstruction& listed = launch.listing->instructions[index];
    const std::string line = listed.line == 0 ? "" : ' ' + place_text(launch.listing->line_of(index));
    rows.push_back(figures_row(fmt::format("{:#06x}{}", listed.offset, line), figures, launch.totals, "", listed.text));
  }
  return figures_table(style, "Offset", std::move(rows));
}

std::string hottest_line(const Style& style, const Launch& launch) {
  const std::vector<results::LineFigures>& lines = launch.breakdown->lines;
  if (lines.empty() || launch.totals.warp_cycles == 0 || !launch.timing ||
      launch.timing->bottleneck.bound == measure::Bound::kLaunch)
    return {};
  const results::LineFigures& hottest =
      *std::ranges::max_element(lines, {}, [](const results::LineFigures& line) { return line.figures.warp_cycles; });
  const auto stall = std::ranges::find(measure::kStalls, main_stall(hottest), &measure::StallInfo::name);
  return labelled(style, "Hottest",
                  fmt::format("{}: {} of the warps' time{}{}", place_text({hottest.file, hottest.line}),
                              percent_text(cost_share(hottest.figures, launch.totals)),
                              stall == measure::kStalls.end() ? "" : ", mostly ",
                              stall == measure::kStalls.end() ? "" : stall->words));
}

}  // namespace

std::string breakdown_text(const Launch& launch, const Options& options) {
  const Style style{options.colour};
  if (!launch.breakdown || !launch.listing) return {};
  if (options.detail == Detail::kSummary) return hottest_line(style, launch);
  const bool by_line = options.detail == Detail::kLines && !launch.breakdown->lines.empty();
  return '\n' + (by_line ? lines_table(style, launch) : instructions_table(style, launch)) + '\n';
}

}  // namespace lanewise::report
