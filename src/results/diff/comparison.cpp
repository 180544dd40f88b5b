#include "results/diff/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "base/kernel_name.hpp"
#include "base/wording.hpp"

namespace lanewise::results {
namespace {

using Subjects = std::vector<Subject>;

std::string shape_key(const Subject& subject) {
  return subject.grid && subject.block ? shape_text(*subject.grid) + ' ' + shape_text(*subject.block) : "";
}

// For each new subject, its partner among the old. Each pass is looser, and pairs only what is still free.
std::vector<std::optional<std::size_t>> partners_of(const Subjects& olds, const Subjects& news, bool any_name) {
  const auto signature = [&](const Subject& own) {
    return own.program + '\n' + (any_name ? "" : stable_name(own.kernel));
  };
  const auto arch = [](const Subject& own) { return own.listing ? own.listing->arch : ""; };
  struct Pass {
    std::function<std::string(const Subject&)> key;
    bool only_if_unique;
  };
  const Pass passes[] = {
      {[&](const Subject& own) { return signature(own) + shape_key(own) + arch(own); }, false},
      {[&](const Subject& own) { return signature(own) + shape_key(own); }, false},
      {signature, !any_name},
      {[](const Subject& own) { return own.program + '\n' + name_without_parameters(stable_name(own.kernel)); }, true},
  };

  std::vector<std::optional<std::size_t>> partners(news.size());
  std::vector<bool> taken(olds.size());
  for (const Pass& pass : passes) {
    std::map<std::string, std::pair<std::vector<std::size_t>, std::vector<std::size_t>>> free;
    for (std::size_t index = 0; index < olds.size(); ++index)
      if (!taken[index]) free[pass.key(olds[index])].first.push_back(index);
    for (std::size_t index = 0; index < news.size(); ++index)
      if (!partners[index]) free[pass.key(news[index])].second.push_back(index);
    for (const auto& [key, candidates] : free) {
      const auto& [old_places, new_places] = candidates;
      if (pass.only_if_unique && (old_places.size() != 1 || new_places.size() != 1)) continue;
      for (std::size_t pair = 0; pair < std::min(old_places.size(), new_places.size()); ++pair) {
        partners[new_places[pair]] = old_places[pair];
        taken[old_places[pair]] = true;
      }
    }
  }
  return partners;
}

std::vector<ValueChange> changed_values(const Subject& before, const Subject& after) {
  std::vector<ValueChange> changes;
  for (const auto& [name, spread] : after.values) {
    const auto old_spread = before.values.find(name);
    if (old_spread != before.values.end() && old_spread->second.mean() != spread.mean())
      changes.push_back({std::string(name), old_spread->second.mean(), spread.mean()});
  }
  std::ranges::stable_sort(
      changes, {}, [](const ValueChange& change) { return std::ranges::find(kMeasures, change.name, &Measure::name); });
  return changes;
}

// Lines move from commit to commit, so a finding is new only where its rule has more of them. Those whose source text
// the other side lacks are then the ones named.
std::vector<Finding> findings_only_in(const Subject& own, const Subject& other) {
  const auto text_of = [](const Subject& subject, const Finding& finding) {
    return std::pair<std::string_view, std::string_view>(
        finding.rule, subject.listing ? subject.listing->source_text({finding.file, finding.line}) : "");
  };
  std::map<std::string_view, int> surplus;
  std::set<std::pair<std::string_view, std::string_view>> known;
  for (const Finding& finding : own.findings) ++surplus[finding.rule];
  for (const Finding& finding : other.findings) {
    --surplus[finding.rule];
    known.insert(text_of(other, finding));
  }
  std::vector<Finding> only;
  for (const bool familiar : {false, true})
    for (const Finding& finding : own.findings)
      if (known.contains(text_of(own, finding)) == familiar && surplus[finding.rule]-- > 0) only.push_back(finding);
  return only;
}

std::string guesses_of(const Subject& subject) {
  const auto matters = [&](const Setting& setting) {
    return std::ranges::any_of(subject.analysed->rests_on,
                               [&](const auto& kind) { return std::ranges::count(kind.second, setting.name) != 0; });
  };
  std::vector<std::string> guesses;
  if (subject.analysed && subject.analysed->launch)
    for (const Setting& setting : subject.analysed->settings)
      if (setting.guessed && matters(setting)) guesses.push_back(setting.name + " = " + setting.value);
  return joined(guesses, ", ");
}

std::vector<std::string> guess_notes(const Subject& before, const Subject& after) {
  const std::string olds = guesses_of(before), news = guesses_of(after);
  if (olds.empty() && news.empty()) return {};
  const std::string both =
      olds == news ? news : fmt::format("old {}; new {}", olds.empty() ? "none" : olds, news.empty() ? "none" : news);
  return {fmt::format("The figures rest on guesses ({}). --grid, --block and --arg settle them.", both)};
}

std::vector<std::string> mismatches_of(const Side& old_side, const Side& new_side) {
  const auto values_of = [](const Side& side, std::string Provenance::*field) {
    std::set<std::string> values;
    for (const Report& report : side.reports)
      if (!(report.provenance.*field).empty()) values.insert(report.provenance.*field);
    return listed({values.begin(), values.end()});
  };
  constexpr std::pair<std::string Provenance::*, std::string_view> kFields[] = {
      {&Provenance::lanewise_version, "lanewise version"},
      {&Provenance::nvcc_version, "nvcc version"},
      {&Provenance::gpu, "GPU"},
      {&Provenance::gpu_digest, "GPU file"}};
  std::vector<std::string> mismatches;
  for (const auto& [field, label] : kFields) {
    const std::string before = values_of(old_side, field), after = values_of(new_side, field);
    if (before == after || before.empty() || after.empty()) continue;
    mismatches.push_back(fmt::format("The {} differs: {} against {}.", label, before, after));
    if (field == &Provenance::gpu) break;  // then so does its file
  }
  return mismatches;
}

}  // namespace

bool KernelComparison::is_unchanged() const {
  return old_ && new_ && shape_key(*old_) == shape_key(*new_) && values.empty() && new_findings.empty() &&
         mended_findings.empty() && (!code || code->changes.empty());
}

Comparison compare(const Side& old_side, const Side& new_side, bool whatever_their_names) {
  Comparison comparison{.old_name = old_side.name, .new_name = new_side.name};
  if (!old_side.reports.empty()) comparison.old_provenance = old_side.reports.front().provenance;
  if (!new_side.reports.empty()) comparison.new_provenance = new_side.reports.front().provenance;
  comparison.mismatches = mismatches_of(old_side, new_side);
  for (const Side* side : {&old_side, &new_side})
    for (const Report& report : side->reports)
      if (!report.incomplete.empty())
        comparison.incomplete.push_back(fmt::format("{} is incomplete: {}", side->name, report.incomplete));

  const bool by_program = old_side.is_folder && new_side.is_folder;
  const Subjects olds = subjects_of(old_side.reports, by_program), news = subjects_of(new_side.reports, by_program);
  // A pasted fragment has no name to go by.
  whatever_their_names |= olds.size() == 1 && news.size() == 1 && (olds[0].kernel.empty() || news[0].kernel.empty());
  const std::vector<std::optional<std::size_t>> partners = partners_of(olds, news, whatever_their_names);

  std::map<std::pair<const Listing*, const Listing*>, Shared<CodeComparison>> compared;
  std::vector<bool> matched(olds.size());
  for (std::size_t index = 0; index < news.size(); ++index) {
    const Subject& after = news[index];
    KernelComparison& kernel = comparison.kernels.emplace_back(KernelComparison{after.title(), std::nullopt, after});
    if (!partners[index]) {
      kernel.new_findings = after.findings;
      continue;
    }
    const Subject& before = kernel.old_.emplace(olds[*partners[index]]);
    matched[*partners[index]] = true;
    if (before.title() != after.title()) kernel.title = fmt::format("{} -> {}", before.title(), after.title());
    kernel.values = changed_values(before, after);
    if (!kernel.values.empty()) kernel.notes = guess_notes(before, after);
    kernel.new_findings = findings_only_in(after, before);
    kernel.mended_findings = findings_only_in(before, after);
    if (!before.listing || !after.listing) continue;
    Shared<CodeComparison>& code = compared[{before.listing.get(), after.listing.get()}];
    if (!code) code = std::make_shared<const CodeComparison>(compare_code(before, after));
    kernel.code = code;
  }
  for (std::size_t index = 0; index < olds.size(); ++index)
    if (!matched[index]) comparison.kernels.push_back({olds[index].title(), olds[index]});
  return comparison;
}

}  // namespace lanewise::results
