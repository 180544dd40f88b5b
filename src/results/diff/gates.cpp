#include "results/diff/gates.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "base/scan.hpp"
#include "base/wording.hpp"
#include "results/rules.hpp"

namespace lanewise::results {
namespace {

using Sentences = std::vector<std::string>;

constexpr std::string_view kCodeChanges = "narrower-access wider-access contraction code";
constexpr std::string_view kSeverities = "error warning note";

Error not_understood(std::string_view text, std::string_view why) { return bad_input("--fail-on {}: {}", text, why); }

std::string known_names() {
  Sentences rules, measures;
  for (const Rule& rule : kRules) rules.emplace_back(rule.name);
  for (const Measure& measure : kMeasures) measures.emplace_back(measure.name);
  return fmt::format("there is no such gate.\n  Findings: {} {}\n  Changes: {}\n  Figures: {}, or a metric's name",
                     kSeverities, joined(rules, " "), kCodeChanges, joined(measures, " "));
}

// The base units in one of `suffix`.
std::optional<double> scale_of(std::string_view suffix, Unit unit) {
  constexpr std::tuple<Unit, std::string_view, double> kSuffixes[] = {
      {Unit::kNanoseconds, "ns", 1},  {Unit::kNanoseconds, "us", 1e3}, {Unit::kNanoseconds, "ms", 1e6},
      {Unit::kNanoseconds, "s", 1e9}, {Unit::kBytes, "", 1},           {Unit::kBytes, "B", 1},
      {Unit::kBytes, "kB", 1e3},      {Unit::kBytes, "MB", 1e6},       {Unit::kBytes, "GB", 1e9},
      {Unit::kPercent, "", 1},        {Unit::kPercent, "%", 1},        {Unit::kCount, "", 1}};
  for (const auto& [own_unit, own_suffix, scale] : kSuffixes)
    if (own_unit == unit && own_suffix == suffix) return scale;
  return std::nullopt;
}

Gate parse_gate(std::string_view text) {
  const std::size_t sign = text.find_first_of("<>");
  Gate gate{std::string(text), Gate::Kind::kFinding, std::string(scan::trimmed(text.substr(0, sign)))};
  const bool is_finding =
      scan::is_one_of(gate.name, kSeverities) || std::ranges::count(kRules, gate.name, &Rule::name) != 0;
  if (is_finding || scan::is_one_of(gate.name, kCodeChanges)) {
    if (sign != std::string_view::npos) throw not_understood(text, gate.name + " takes no threshold");
    if (!is_finding) gate.kind = Gate::Kind::kCodeChange;
    return gate;
  }
  if (std::ranges::count(kMeasures, gate.name, &Measure::name) == 0 && !scan::contains(gate.name, "_"))
    throw not_understood(text, known_names());

  const Measure measure = measure_named(gate.name);
  gate.kind = Gate::Kind::kWorsening;
  gate.upward = sign == std::string_view::npos ? !measure.more_is_better : text[sign] == '>';
  if (sign == std::string_view::npos) return gate;

  const std::string_view threshold = scan::trimmed(text.substr(sign + 1));
  const auto [end, error] = std::from_chars(threshold.begin(), threshold.end(), gate.amount);
  if (error != std::errc() || !std::isfinite(gate.amount) || gate.amount < 0)
    throw not_understood(text, "the threshold must be a number, as in time>5% or registers>64");
  const std::string_view suffix = scan::trimmed({end, threshold.end()});
  if (const std::optional<double> scale = scale_of(suffix, measure.unit)) {
    gate.kind = Gate::Kind::kLimit;
    gate.amount *= *scale;
  } else if (suffix == "%") {
    gate.amount /= 100;
  } else {
    throw not_understood(text, measure.unit == Unit::kNanoseconds
                                   ? "give the time a unit: %, ns, us, ms or s"
                                   : fmt::format("{} is no unit of {}", suffix, gate.name));
  }
  return gate;
}

bool covers(const Gate& gate, const Finding& finding) {
  return gate.name == finding.rule || gate.name == name_of(finding.severity) || gate.name == "note" ||
         (gate.name == "warning" && finding.severity == Severity::kError);
}

std::optional<std::string> figure_trip(const Gate& gate, const KernelComparison& kernel) {
  const Measure measure = measure_named(gate.name);
  const auto after = kernel.new_->values.find(gate.name);
  if (after == kernel.new_->values.end() || (gate.needs_baseline() && !kernel.old_->values.contains(gate.name)))
    return fmt::format("there is no figure for {}", gate.name);
  if (gate.kind == Gate::Kind::kLimit) {
    const double value = gate.upward ? after->second.highest : after->second.lowest;
    if (gate.upward ? value <= gate.amount : value >= gate.amount) return std::nullopt;
    return fmt::format("{} is {}", gate.name, value_text(measure, value));
  }
  const double was = kernel.old_->values.at(gate.name).mean(), is = after->second.mean();
  if ((gate.upward ? is - was : was - is) <= gate.amount * was) return std::nullopt;
  return fmt::format("{} went from {} to {}{}", gate.name, value_text(measure, was), value_text(measure, is),
                     was == 0 ? "" : fmt::format(" ({:+.1f}%)", 100 * (is / was - 1)));
}

void judge(const Gate& gate, const KernelComparison& kernel, Sentences& trips) {
  const auto trip = [&](std::string_view words) {
    trips.push_back(fmt::format("{}: {}: {}{}", gate.text, kernel.title, words, words.ends_with('.') ? "" : "."));
  };
  if (gate.kind == Gate::Kind::kFinding) {
    for (const Finding& finding : kernel.new_findings)
      if (covers(gate, finding))
        trip(finding.line == 0 ? finding.rule
                               : fmt::format("{} at {}:{}", finding.rule, base_name(finding.file), finding.line));
  } else if (gate.kind != Gate::Kind::kCodeChange) {
    if (const std::optional<std::string> words = figure_trip(gate, kernel)) trip(*words);
  } else if (!kernel.code) {
    trip("there is no code to compare");
  } else {
    for (const CodeChange& change : kernel.code->changes)
      if (change.kind == gate.name) trip(change.words);
  }
}

}  // namespace

std::vector<Gate> parse_gates(const std::vector<std::string>& texts) {
  std::vector<Gate> gates;
  for (std::string_view list : texts) {
    do gates.push_back(parse_gate(scan::trimmed(scan::take_until(list, ','))));
    while (!list.empty());
  }
  return gates;
}

Sentences tripped_gates(const std::vector<Gate>& gates, const Comparison& comparison) {
  if (gates.empty()) return {};
  Sentences trips = comparison.incomplete;
  if (comparison.kernels.empty()) trips.emplace_back("There is no kernel to check.");
  for (const KernelComparison& kernel : comparison.kernels) {
    if (!kernel.old_ || !kernel.new_) {
      trips.push_back(
          fmt::format("{} is missing from {}.", kernel.title, kernel.old_ ? comparison.new_name : comparison.old_name));
      continue;
    }
    for (const Gate& gate : gates) judge(gate, kernel, trips);
  }
  return trips;
}

Sentences tripped_gates(const std::vector<Gate>& gates, const Report& report) {
  if (gates.empty()) return {};
  // Judged against a twin that has no findings.
  Comparison comparison;
  if (!report.incomplete.empty()) comparison.incomplete.push_back("The run is incomplete: " + report.incomplete);
  for (const Subject& subject : subjects_of({report}, false))
    comparison.kernels.push_back(
        {.title = subject.title(), .old_ = subject, .new_ = subject, .new_findings = subject.findings});
  Sentences trips = tripped_gates(gates, comparison);
  for (const Report& other : report.other_gpus)
    for (const std::string& trip : tripped_gates(gates, other))
      trips.push_back(fmt::format("On {}: {}", other.provenance.gpu, trip));
  return trips;
}

}  // namespace lanewise::results
