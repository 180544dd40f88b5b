#include "findings/findings.hpp"

#include <algorithm>
#include <set>

#include "findings/rules.hpp"
#include "isa/sass/user_line.hpp"
#include "results/ranking.hpp"

namespace lanewise::findings {
namespace {

using measure::WhatIf;
using results::Finding;
using results::Severity;

constexpr double kLibrarySpeedup = 1.25;
constexpr std::size_t kLinesTimedAlone = 3;

constexpr std::pair<std::string_view, Flaws (*)(const Observation&)> kSpeedRules[] = {
    {"uncoalesced-access", uncoalesced_access},
    {"bank-conflict", bank_conflict},
    {"narrow-access", narrow_access},
    {"local-memory", local_memory},
    {"divergence", divergence},
    {"low-occupancy", low_occupancy},
    {"partial-wave", partial_wave},
    {"double-promotion", double_promotion},
    {"slow-division", slow_division},
    {"atomic-contention", atomic_contention},
};

WhatIf all_remedies(const Flaws& flaws) {
  WhatIf all = *flaws.front().remedy;
  for (std::size_t index = 1; index < flaws.size(); ++index) {
    const WhatIf& own = *flaws[index].remedy;
    for (const auto list :
         {&WhatIf::ideal_accesses, &WhatIf::removed, &WhatIf::cheap, &WhatIf::uncontended, &WhatIf::converged})
      (all.*list).insert((all.*list).end(), (own.*list).begin(), (own.*list).end());
  }
  return all;
}

// The time that mending each flaw saves; `flaws` are heaviest first. The model runs once for all of them and, if that
// pays, once for each of the heaviest. The others divide what is left, so a long kernel costs few runs.
std::vector<double> savings(const Flaws& flaws, const Stopwatch& stopwatch) {
  const auto saved_by = [&](const WhatIf& remedy) {
    return std::max(0.0, stopwatch.nanoseconds - stopwatch.nanoseconds_if(remedy));
  };
  const double together = saved_by(all_remedies(flaws));
  if (flaws.size() == 1 || flaws.front().mended_together) return std::vector(flaws.size(), together);

  const auto is_noticeable = [&](double saving) {
    return stopwatch.nanoseconds >= kNoticeableSpeedup * (stopwatch.nanoseconds - saving);
  };
  const bool pays = is_noticeable(together);
  std::vector<double> saved(flaws.size());
  double unexplained = together, total_weight = 0;
  for (std::size_t index = 0; index < flaws.size(); ++index) {
    if (pays && index < kLinesTimedAlone) saved[index] = std::min(together, saved_by(*flaws[index].remedy));
    unexplained -= saved[index];
    total_weight += flaws[index].weight;
  }
  for (std::size_t index = 0; index < flaws.size() && unexplained > 0; ++index)
    saved[index] += unexplained * flaws[index].weight / total_weight;
  // Flaws that each cost too little to tell, and together enough, count as one.
  if (pays && !is_noticeable(std::ranges::max(saved))) std::ranges::fill(saved, together);
  return saved;
}

SourceLine place_of(const Flaw& flaw, const results::Listing& listing) {
  return listing.line_of(flaw.instructions.empty() ? 0 : flaw.instructions.front());
}

Finding finding_of(std::string_view rule, Flaw flaw, const results::Listing& listing) {
  SourceLine where = place_of(flaw, listing);
  return {std::string(rule),        Severity::kError,   std::move(where.file), where.line, std::move(flaw.instructions),
          std::move(flaw.evidence), std::move(flaw.fix)};
}

void add_speed_findings(std::string_view rule, Flaws flaws, const Observation& seen, const Stopwatch& stopwatch,
                        std::vector<Finding>& findings) {
  if (flaws.empty()) return;
  std::ranges::stable_sort(flaws, std::greater{}, &Flaw::weight);
  const std::vector<double> saved = savings(flaws, stopwatch);
  for (std::size_t index = 0; index < flaws.size(); ++index) {
    const double speedup = saved[index] > 0 ? stopwatch.nanoseconds / (stopwatch.nanoseconds - saved[index]) : 1;
    // The author cannot change a library's kernel, and hears only of what it costs.
    const bool foreign = sass::is_library_file(place_of(flaws[index], seen.listing).file);
    if (foreign && flaws[index].instructions.empty()) continue;  // it chose its own launch, too
    if (saved[index] < flaws[index].needed_nanoseconds) continue;
    if (speedup < std::max(flaws[index].needed_speedup, foreign ? kLibrarySpeedup : 0)) continue;
    Finding& finding = findings.emplace_back(finding_of(rule, std::move(flaws[index]), seen.listing));
    finding.severity = speedup < kNoticeableSpeedup ? Severity::kNote : Severity::kWarning;
    finding.speedup = speedup;
  }
}

}  // namespace

std::vector<Finding> find_all(const Observation& seen, const std::optional<Stopwatch>& stopwatch) {
  std::vector<Finding> findings;
  std::set<exec::FaultKind> fault_kinds;
  for (const exec::Fault& fault : seen.execution.faults) fault_kinds.insert(fault.kind);
  for (const exec::FaultKind kind : fault_kinds)
    for (Flaw& flaw : kernel_errors(seen, kind))
      findings.push_back(finding_of(rule_for(kind), std::move(flaw), seen.listing));
  for (Flaw& flaw : shared_race(seen)) findings.push_back(finding_of("shared-race", std::move(flaw), seen.listing));

  if (stopwatch)
    for (const auto& [rule, check] : kSpeedRules) add_speed_findings(rule, check(seen), seen, *stopwatch, findings);
  results::rank(findings);
  return findings;
}

}  // namespace lanewise::findings
