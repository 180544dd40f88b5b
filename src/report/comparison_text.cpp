#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/wording.hpp"
#include "report/comparison.hpp"
#include "report/metric_selection.hpp"
#include "report/text_style.hpp"

namespace lanewise::report {
namespace {

using results::AlignedRow;
using results::Edit;
using results::KernelComparison;

constexpr std::size_t kContextRows = 2;
constexpr std::size_t kRowsInBrief = 40;

std::string values_table(const Style& style, const KernelComparison& kernel, const Options& options) {
  std::vector<Row> rows{{"", "Old", "New", "Change"}};
  for (const results::ValueChange& value : kernel.values) {
    const results::Measure measure = results::measure_named(value.name);
    if (measure.label == measure.name && options.detail == Detail::kSummary && options.metrics.empty()) continue;
    std::string before = value_text(measure, value.old_), after = value_text(measure, value.new_);
    if (before == after && measure.unit != results::Unit::kNanoseconds) {
      before = metric_text(value.old_);
      after = metric_text(value.new_);
    }
    const bool worse = (value.new_ > value.old_) != measure.more_is_better;
    const std::string change = value.old_ == 0 ? "new" : fmt::format("{:+.1f}%", 100 * (value.new_ / value.old_ - 1));
    rows.push_back({printable(measure.label), before, after, style.paint(worse ? Tone::kRed : Tone::kGreen, change)});
  }
  return rows.size() == 1 ? "" : table(style, "  ", "lrrr", rows);
}

Row code_row(const Style& style, const KernelComparison& kernel, const AlignedRow& row) {
  const auto text_of = [&](const results::Subject& subject, std::optional<std::uint32_t> index, Tone tone) {
    if (!index) return std::string();
    const std::string text = printable(subject.listing->instructions[*index].text);
    return row.edit == Edit::kSame ? text : style.paint(tone, text);
  };
  const int line = row.new_ ? kernel.new_->listing->instructions[*row.new_].line : 0;
  return {std::string(1, " ~-+"[static_cast<std::size_t>(row.edit)]), text_of(*kernel.old_, row.old_, Tone::kRed),
          text_of(*kernel.new_, row.new_, Tone::kGreen), line == 0 ? "" : std::to_string(line)};
}

std::string code_table(const Style& style, const KernelComparison& kernel, Detail detail) {
  const std::vector<AlignedRow>& aligned = kernel.code->rows;
  if (aligned.empty()) return {};
  std::vector<Row> rows{{"", "Old", "New", "Line"}};
  bool skipping = false;
  for (std::size_t index = 0; index < aligned.size(); ++index) {
    if (detail == Detail::kSummary && rows.size() > kRowsInBrief) {
      rows.push_back({"", "... --detail instructions shows the rest"});
      break;
    }
    const bool near_edit = std::any_of(aligned.begin() + (index - std::min(index, kContextRows)),
                                       aligned.begin() + std::min(index + kContextRows + 1, aligned.size()),
                                       [](const AlignedRow& row) { return row.edit != Edit::kSame; });
    const bool shown = near_edit || detail == Detail::kInstructions;
    if (shown) rows.push_back(code_row(style, kernel, aligned[index]));
    if (!std::exchange(skipping, !shown) && !shown) rows.push_back({"", "..."});
  }
  return table(style, "  ", "lllr", rows);
}

std::string kernel_text(const Style& style, const KernelComparison& kernel, const Options& options) {
  std::string text = style.paint(Tone::kBold, printable(kernel.title)) + '\n';
  if (!kernel.old_ || !kernel.new_) text += kernel.new_ ? "  Only in the new one.\n" : "  Only in the old one.\n";
  text += values_table(style, kernel, options);
  for (const std::string& note : kernel.notes) text += wrapped("  ", printable(note));
  if (kernel.code) {
    for (const results::CodeChange& change : kernel.code->changes) text += wrapped("  ", change.words);
    if (kernel.code->changes.empty()) text += "  The code is the same.\n";
  }
  for (const results::Finding& finding : kernel.mended_findings)
    text += fmt::format("  {} {}\n", style.paint(Tone::kGreen, "mended " + printable(finding.rule)),
                        printable(place_of(finding, kernel.old_->listing.get())));
  if (kernel.new_) text += findings_text(style, kernel.new_findings, kernel.new_->listing.get());
  return kernel.code ? text + code_table(style, kernel, options.detail) : text;
}

}  // namespace

std::string comparison_text(const results::Comparison& comparison, const Options& options) {
  const Style style{options.colour};
  const auto unchanged = std::ranges::count_if(comparison.kernels, &KernelComparison::is_unchanged);
  const std::size_t changed = comparison.kernels.size() - unchanged;
  std::string text = fmt::format(
      "{} against {}: {}\n", printable(comparison.old_name), printable(comparison.new_name),
      changed == 0 ? "no change in " + counted(unchanged, "kernel")
                   : fmt::format("{} of {} changed", changed, counted(comparison.kernels.size(), "kernel")));
  for (const std::vector<std::string>* remarks : {&comparison.mismatches, &comparison.incomplete})
    for (const std::string& remark : *remarks) text += wrapped(style.paint(Tone::kYellow, "Note: "), printable(remark));
  for (const KernelComparison& kernel : comparison.kernels) {
    if (!kernel.is_unchanged()) text += '\n' + kernel_text(style, kernel, options);
    if (kernel.code)
      for (const std::string& note : kernel.code->notes)
        text += wrapped("Note: ", printable(kernel.title) + ": " + note);
  }
  return text;
}

}  // namespace lanewise::report
