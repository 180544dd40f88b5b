#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/kernel_name.hpp"
#include "base/wording.hpp"
#include "report/formats.hpp"
#include "report/kernel_text.hpp"
#include "report/launch_text.hpp"
#include "report/numerics_text.hpp"
#include "results/grouping.hpp"

namespace lanewise::report {
namespace {

using results::Launch;
using results::LaunchGroup;
using results::Report;

constexpr std::size_t kKernelsWithoutOverview = 2;
constexpr std::size_t kSlowestKernelsShown = 8;

double total_nanoseconds(const std::vector<LaunchGroup>& groups) {
  double total = 0;
  for (const LaunchGroup& group : groups) total += group.nanoseconds;
  return total;
}

std::string findings_summary(const std::vector<results::Finding>& findings) {
  std::vector<std::string> rules;
  for (const results::Finding& finding : findings)
    if (finding.severity != results::Severity::kNote && std::ranges::count(rules, finding.rule) == 0)
      rules.push_back(finding.rule);
  return printable(joined(rules, ", "));
}

std::string overview(const Style& style, const std::vector<LaunchGroup>& groups) {
  const double total = total_nanoseconds(groups);
  std::vector<Row> rows{{"Kernel", "Launches", "Time", "Share", "Bound by", "Findings"}};
  for (const LaunchGroup& group : groups) {
    const std::optional<results::Timing>& timing = group.slowest->timing;
    rows.push_back({short_name(group.slowest->kernel), count_text(group.launches),
                    timing ? duration_text(group.nanoseconds) : "",
                    timing ? percent_text(group.nanoseconds / total) : "",
                    timing ? std::string(name_of(timing->bottleneck.bound)) : "", findings_summary(group.findings)});
  }
  return table(style, "  ", "lrrrll", rows);
}

std::string repeats_line(const LaunchGroup& group) {
  if (group.launches == 1) return {};
  std::string text = count_text(group.launches);
  if (group.shapes > 1) text += fmt::format(" in {} shapes", count_text(group.shapes));
  text += fmt::format(", {} in all; the figures are the slowest one's", duration_text(group.nanoseconds));
  if (group.reused != 0)
    text += fmt::format("; {} repeated an earlier one and reused its results", count_text(group.reused));
  return text;
}

std::string group_text(const LaunchGroup& group, const Options& options) {
  const Style style{options.colour};
  const Launch& launch = *group.slowest;
  return fmt::format(
      "{}  <<<{}, {}>>>\n{}{}{}", style.paint(Tone::kBold, heading_name(launch.kernel)), shape_text(launch.grid),
      shape_text(launch.block), launch_text(launch, options), labelled(style, "Launches", repeats_line(group)),
      findings_text({options.colour, options.detail != Detail::kSummary}, group.findings, launch.listing.get()));
}

// With many kernels, only the slowest and those with errors are told in full.
std::size_t drop_minor_kernels(std::vector<LaunchGroup>& groups) {
  if (groups.size() <= kSlowestKernelsShown) return 0;
  std::vector<const LaunchGroup*> slowest;
  slowest.reserve(groups.size());
  for (const LaunchGroup& group : groups) slowest.push_back(&group);
  std::ranges::stable_sort(slowest, std::greater{}, &LaunchGroup::nanoseconds);
  slowest.resize(kSlowestKernelsShown);
  std::vector<LaunchGroup> kept;
  for (const LaunchGroup& group : groups)
    if (std::ranges::count(slowest, &group) != 0 || results::has_error(group.findings)) kept.push_back(group);
  const std::size_t dropped = groups.size() - kept.size();
  groups = std::move(kept);
  return dropped;
}

// Each kernel's predicted time on each card.
std::string gpu_comparison(const Style& style, const Report& report) {
  std::vector<const Report*> cards{&report};
  for (const Report& other : report.other_gpus) cards.push_back(&other);
  std::vector<Row> rows{{"Kernel"}};
  std::map<std::string, std::size_t> places;
  bool all_validated = true;
  for (std::size_t card = 0; card < cards.size(); ++card) {
    rows.front().push_back(printable(cards[card]->provenance.gpu));
    const auto cell_of = [&](const std::string& kernel) -> std::string& {
      const auto [place, is_new] = places.try_emplace(kernel, rows.size());
      if (is_new) rows.emplace_back(cards.size() + 1).front() = short_name(kernel);
      return rows[place->second][card + 1];
    };
    for (const results::Kernel& kernel : cards[card]->kernels)
      if (kernel.cost && !kernel.launch)
        cell_of(kernel.name) =
            fmt::format("{} cycles a warp ({})", count_text(kernel.cost->cycles), kernel.cost->bottleneck);
    for (const LaunchGroup& group : group_by_kernel(all_launches(*cards[card]))) {
      const Launch& launch = *group.slowest;
      all_validated &= !launch.timing || launch.timing->validated;
      cell_of(launch.kernel) =
          !launch.timing ? "failed"
                         : fmt::format("{}{} ({}, occupancy {:.0f}%)", duration_text(group.nanoseconds),
                                       launch.timing->validated ? "" : "*", name_of(launch.timing->bottleneck.bound),
                                       launch.resources.occupancy_percent);
    }
  }
  std::string text = table(style, "  ", std::string(cards.size() + 1, 'l'), rows);
  if (!all_validated) text += "  * From published figures; not validated on the card.\n";
  for (const Report& other : report.other_gpus)
    if (!other.incomplete.empty()) text += wrapped("  ", printable(other.provenance.gpu + ": " + other.incomplete));
  return fmt::format("{}\n{}", style.paint(Tone::kBold, "Predicted cost and bound on each card"), text);
}

std::string footer(const Style& style, const Report& report) {
  const std::vector<results::Shared<Launch>> launches = all_launches(report);
  std::string text;
  for (const std::string& note : report.notes) text += wrapped("Note: ", printable(note));
  if (std::ranges::any_of(report.launches,
                          [](const auto& launch) { return launch->listing && launch->listing->sources.empty(); }))
    text += "Note: The code has no line information, so places are SASS offsets. Compile with -lineinfo.\n";
  if (std::ranges::any_of(launches, [](const auto& launch) { return launch->intensity && !launch->numerics; }))
    text += style.paint(Tone::kDim, wrapped("",
                                            "Figures are counted unless they say predicted. FLOPs are adds and "
                                            "multiplies, with an FMA as two. A global access is one thread's load, "
                                            "store or atomic, of any width; registers and shared memory are none."));
  if (!report.incomplete.empty())
    text += wrapped(style.paint(Tone::kRed, "Incomplete: "), printable(report.incomplete));
  return text;
}

std::string title(const Style& style, const Report& report, const std::vector<LaunchGroup>& groups) {
  std::string text = style.paint(Tone::kBold, counted(report.launches.size(), "launch"));
  if (!report.provenance.gpu_product.empty()) text += fmt::format(" on {}", printable(report.provenance.gpu_product));
  if (const double total = total_nanoseconds(groups); total > 0)
    text += fmt::format(", {} predicted", duration_text(total));
  return text + '\n';
}

}  // namespace

void write_text(const Report& report, const Options& options, const Sink& sink) {
  const Style style{options.colour};
  bool first = true;
  const auto section = [&](const std::string& text) {
    if (text.empty()) return;
    if (!std::exchange(first, false)) sink("\n");
    sink(text);
  };

  if (report.command == "numerics") {
    for (const std::string& text : numerics_sections(style, report.launches)) section(text);
    return section(footer(style, report));
  }

  std::vector<LaunchGroup> groups = group_by_kernel(report.launches);
  if (!groups.empty() || report.command == "profile")
    section(title(style, report, groups) + (groups.size() > kKernelsWithoutOverview ? overview(style, groups) : ""));
  const bool in_brief = options.detail == Detail::kSummary && options.metrics.empty() && report.command == "profile";
  const std::size_t dropped = in_brief ? drop_minor_kernels(groups) : 0;
  for (const LaunchGroup& group : groups) section(group_text(group, options));
  if (dropped != 0)
    section(fmt::format("Left out: {} that take less time. -k NAME or --detail lines shows them.\n",
                        counted(dropped, "kernel")));
  for (const std::string& text : kernel_sections(report.kernels, options)) section(text);
  if (!report.other_gpus.empty()) section(gpu_comparison(style, report));
  section(footer(style, report));
}

}  // namespace lanewise::report
