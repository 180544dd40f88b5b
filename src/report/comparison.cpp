#include "report/comparison.hpp"

#include "base/wording.hpp"
#include "report/formats.hpp"
#include "report/metric_selection.hpp"
#include "report/sarif.hpp"
#include "results/json.hpp"

namespace lanewise::report {
namespace {

using results::Comparison;
using results::KernelComparison;

std::string comparison_csv(const Comparison& comparison) {
  std::string text = csv_row({"Kernel", "Change", "Old", "New"});
  for (const KernelComparison& kernel : comparison.kernels) {
    const auto add = [&](const std::string& change, const std::string& before, const std::string& after) {
      text += csv_row({kernel.title, change, before, after});
    };
    if (!kernel.old_ || !kernel.new_)
      add("kernel", kernel.old_ ? "present" : "missing", kernel.new_ ? "present" : "missing");
    for (const results::ValueChange& value : kernel.values)
      add(value.name, metric_text(value.old_), metric_text(value.new_));
    for (const results::Finding& finding : kernel.new_findings) add(finding.rule, "", finding.evidence);
    for (const results::Finding& finding : kernel.mended_findings) add(finding.rule, finding.evidence, "");
    if (kernel.code)
      for (const results::CodeChange& change : kernel.code->changes) add(change.kind, "", change.words);
  }
  return text;
}

// New findings, and at a kernel's own line whatever tripped a gate or narrowed an access.
SarifRun sarif_run_of(const Comparison& comparison) {
  SarifRun run{{}, comparison.new_provenance.lanewise_version, comparison.new_name, joined(comparison.incomplete, " ")};
  for (const KernelComparison& kernel : comparison.kernels) {
    const results::Subject& subject = kernel.new_ ? *kernel.new_ : *kernel.old_;
    for (const results::Finding& finding : kernel.new_findings)
      run.findings.push_back({finding, subject.kernel, subject.listing});

    const SourceLine where =
        subject.listing && !subject.listing->instructions.empty() ? subject.listing->line_of(0) : SourceLine{};
    const auto add = [&](const std::string& rule, results::Severity severity, const std::string& words) {
      run.findings.push_back({{rule, severity, where.file, where.line, {}, words}, subject.kernel, subject.listing});
    };
    if (kernel.code)
      for (const results::CodeChange& change : kernel.code->changes)
        if (change.kind == "narrower-access" || change.kind == "contraction")
          add(change.kind, results::Severity::kWarning, change.words);
    for (const std::string& trip : comparison.tripped_gates)
      if (trip.starts_with(kernel.title + " is missing") || trip.find(": " + kernel.title + ": ") != std::string::npos)
        add("gate", results::Severity::kError, trip);
  }
  return run;
}

}  // namespace

std::string render(const Comparison& comparison, const Options& options) {
  std::string text;
  const Sink sink = [&](std::string_view piece) { text += piece; };
  switch (options.format) {
    case Format::kText: return comparison_text(comparison, options);
    case Format::kCsv: return comparison_csv(comparison);
    case Format::kJson: results::write_json(comparison, sink); break;
    case Format::kSarif: write_sarif(sarif_run_of(comparison), sink); break;
    case Format::kHtml: write_html(comparison, sink); break;
  }
  return text;
}

}  // namespace lanewise::report
