#include "report/numerics_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/wording.hpp"
#include "results/grouping.hpp"

namespace lanewise::report {
namespace {

using results::Launch;
using results::Numerics;
using results::Origin;

constexpr std::string_view kSectionIndent = "    ";

std::string place_text(const Launch& launch, const std::string& file, int line, std::uint32_t instruction) {
  return report::place_of({.file = file, .line = line, .instructions = {instruction}}, launch.listing.get());
}

std::string titled_table(const Style& style, std::string_view title, std::string_view alignment,
                         const std::vector<Row>& rows) {
  return rows.size() == 1
             ? ""
             : fmt::format("  {}\n{}", style.paint(Tone::kCyan, title), table(style, kSectionIndent, alignment, rows));
}

std::string fusions_text(const Style& style, const Launch& launch) {
  std::vector<Row> rows{{"Place", "Fused by", "FMAs", "Runs", "Over 2 ulps", "Product kept exact", "Rounded first"}};
  std::size_t in_routines = 0;
  for (const results::Fusion& fusion : launch.numerics->fusions) {
    if (fusion.origin == Origin::kRoutine) {
      in_routines += fusion.instructions.size();
      continue;
    }
    const bool is_counted = fusion.origin == Origin::kCompiler && fusion.runs != 0;
    rows.push_back(
        {place_text(launch, fusion.file, fusion.line, fusion.instructions.front()), std::string(name_of(fusion.origin)),
         count_text(fusion.instructions.size()), count_text(fusion.runs),
         is_counted ? percent_text(static_cast<double>(fusion.over_2_ulps) / static_cast<double>(fusion.runs)) : "",
         printable(fusion.fused_product), printable(fusion.rounded_product)});
  }
  std::string text = rows.size() == 1 ? "  Neither the compiler nor the author fused a multiply-add.\n"
                                      : titled_table(style, "Fused multiply-adds", "llrrrll", rows);
  if (in_routines != 0)
    text += fmt::format("{}Set apart: {} inside division, square root and math routines.\n", kSectionIndent,
                        counted(in_routines, "FMA"));
  return text;
}

std::string error_cell(const std::optional<results::UlpError>& error, std::uint64_t not_finite) {
  std::vector<std::string> parts;
  if (error) parts.push_back(fmt::format("{} / {}", results::ulps_text(error->worst), results::ulps_text(error->mean)));
  if (error && error->missed_zeros != 0)
    parts.push_back(fmt::format("{} missed", counted(error->missed_zeros, "zero")));
  if (not_finite != 0) parts.push_back(fmt::format("{} NaN or inf", count_text(not_finite)));
  return joined(parts, ", ");
}

std::string outputs_text(const Style& style, const Numerics& numerics) {
  std::vector<Row> rows{{"Buffer", "Type", "Values", "Differ", "As built", "Unfused"}};
  for (const results::OutputBuffer& output : numerics.outputs)
    rows.push_back({printable(output.name), printable(output.precision), count_text(output.values),
                    count_text(output.differing), error_cell(output.error, output.not_finite),
                    error_cell(output.error_unfused, output.not_finite_unfused)});
  return titled_table(style, "Outputs: worst / mean error in ulps, against higher precision", "llrrll", rows);
}

std::string cancellations_text(const Style& style, const Launch& launch) {
  std::vector<Row> rows{{"Place", "Mean", "Worst", "Of"}};
  for (const results::Cancellation& line : launch.numerics->cancellations)
    rows.push_back({place_text(launch, line.file, line.line, line.instruction),
                    fmt::format("{:.1f}", line.mean_bits_lost), count_text(line.most_bits_lost),
                    count_text(line.significand_bits)});
  return titled_table(style, "Bits lost to cancellation", "lrrr", rows);
}

std::string births_text(const Style& style, const Launch& launch) {
  std::vector<Row> rows{{"Place", "Offset", "Times", "First"}};
  for (const results::Birth& birth : launch.numerics->births) {
    std::vector<std::string> operands;
    operands.reserve(birth.operands.size());
    for (const double operand : birth.operands) operands.push_back(results::value_text(operand, birth.precision));
    const bool is_listed = launch.listing && birth.instruction < launch.listing->instructions.size();
    rows.push_back({place_text(launch, birth.file, birth.line, birth.instruction),
                    is_listed ? fmt::format("{:#x}", launch.listing->instructions[birth.instruction].offset) : "",
                    count_text(birth.runs),
                    fmt::format("{} of {} gives {}", printable(birth.operation), listed(operands),
                                results::value_text(birth.result, birth.precision))});
  }
  return titled_table(style, "Where NaNs and infinities were born", "lrrl", rows);
}

std::string launch_section(const Style& style, const std::vector<results::Shared<Launch>>& launches) {
  const auto interest = [](const results::Shared<Launch>& launch) {
    return std::tuple(launch->findings.size(), launch->numerics ? launch->numerics->births.size() : 0,
                      launch->nanoseconds());
  };
  const auto shown = std::ranges::max_element(launches, {}, interest);
  const Launch& launch = **shown;
  std::string text = fmt::format(
      "{}  <<<{}, {}>>>", style.paint(Tone::kBold, launch.kernel.empty() ? "The listing" : heading_name(launch.kernel)),
      shape_text(launch.grid), shape_text(launch.block));
  if (launches.size() > 1) text += fmt::format("  launch {} of {}", shown - launches.begin() + 1, launches.size());
  text += '\n';
  if (launch.numerics)
    text += fusions_text(style, launch) + outputs_text(style, *launch.numerics) + cancellations_text(style, launch) +
            births_text(style, launch);
  for (const std::string& note : launch.notes) text += labelled(style, "Note", printable(note));
  return text + findings_text(style, results::merged_findings(launches), launch.listing.get());
}

}  // namespace

std::vector<std::string> numerics_sections(const Style& style, const std::vector<results::Shared<Launch>>& launches) {
  std::map<std::string_view, std::size_t> places;
  std::vector<std::vector<results::Shared<Launch>>> by_kernel;
  bool all_settled = true;
  for (const results::Shared<Launch>& launch : launches) {
    const auto [place, is_new] = places.try_emplace(launch->kernel, by_kernel.size());
    (is_new ? by_kernel.emplace_back() : by_kernel[place->second]).push_back(launch);
    all_settled &= !launch->numerics || launch->numerics->origins_settled || launch->numerics->fusions.empty();
  }
  std::vector<std::string> sections;
  sections.reserve(by_kernel.size() + 1);
  for (const auto& own : by_kernel) sections.push_back(launch_section(style, own));
  if (!all_settled)
    sections.push_back(wrapped(
        "Note: ",
        "Who fused each multiply-add is judged from the code alone. Give the source, and a second build settles it."));
  return sections;
}

}  // namespace lanewise::report
