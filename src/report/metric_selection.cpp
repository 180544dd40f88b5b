#include "report/metric_selection.hpp"

#include <cmath>
#include <map>
#include <regex>

#include "base/error.hpp"

namespace lanewise::report {
namespace {

class MetricChoice {
 public:
  explicit MetricChoice(const std::vector<std::string>& patterns) {
    constexpr std::string_view kPrefix = "regex:";
    for (const std::string& text : patterns) {
      Pattern& pattern = patterns_.emplace_back(Pattern{text});
      try {
        if (text.starts_with(kPrefix)) pattern.expression.emplace(text.substr(kPrefix.size()));
      } catch (const std::regex_error& error) {
        throw bad_input("--metrics {} is no valid expression: {}", text, error.what());
      }
    }
  }

  results::Shared<results::Launch> reduced(const results::Shared<results::Launch>& launch) {
    results::Shared<results::Launch>& known = launches_[launch.get()];
    if (known || !launch) return known;
    results::Launch copy = *launch;
    copy.metrics = {};
    for (const auto& [name, value] : launch->metrics.entries())
      if (is_wanted(name)) copy.metrics.set(name, value);
    return known = std::make_shared<const results::Launch>(std::move(copy));
  }

  void note_unmatched(std::vector<std::string>& notes) const {
    for (const Pattern& pattern : patterns_)
      if (!pattern.matched && !verdicts_.empty())
        notes.push_back(
            fmt::format("No metric matches {}. --csv without --metrics shows all there are.", pattern.text));
  }

 private:
  struct Pattern {
    std::string text;
    std::optional<std::regex> expression;
    bool matched = false;
  };

  bool is_wanted(std::string_view name) {
    const auto [verdict, is_new] = verdicts_.try_emplace(name, false);
    if (!is_new) return verdict->second;
    for (Pattern& pattern : patterns_) {
      const bool matches = pattern.expression ? std::regex_search(name.begin(), name.end(), *pattern.expression)
                                              : name == pattern.text || name.starts_with(pattern.text + '.');
      pattern.matched |= matches;
      verdict->second |= matches;
    }
    return verdict->second;
  }

  std::vector<Pattern> patterns_;
  std::map<std::string_view, bool> verdicts_;
  std::map<const results::Launch*, results::Shared<results::Launch>> launches_;
};

void reduce(results::Report& report, MetricChoice& choice) {
  for (results::Shared<results::Launch>& launch : report.launches) launch = choice.reduced(launch);
  for (results::Kernel& kernel : report.kernels) kernel.launch = choice.reduced(kernel.launch);
  for (results::Report& other : report.other_gpus) reduce(other, choice);
}

}  // namespace

results::Report with_metrics(const results::Report& report, const std::vector<std::string>& patterns) {
  MetricChoice choice(patterns);
  results::Report reduced = report;
  reduce(reduced, choice);
  choice.note_unmatched(reduced.notes);
  return reduced;
}

void check_metric_patterns(const std::vector<std::string>& patterns) { const MetricChoice choice(patterns); }

std::string_view unit_of(std::string_view metric) {
  // The first part of a name that is listed here decides.
  constexpr std::pair<std::string_view, std::string_view> kUnits[] = {{"pct", "%"},
                                                                      {"per_inst_executed", ""},
                                                                      {"issue_stalled", "inst"},
                                                                      {"time_duration", "ns"},
                                                                      {"registers_per_thread", "register/thread"},
                                                                      {"shared_mem_per_block", "byte/block"},
                                                                      {"occupancy_limit", "block"},
                                                                      {"thread_count", "thread"},
                                                                      {"bytes", "byte"},
                                                                      {"sectors", "sector"},
                                                                      {"inst_", "inst"},
                                                                      {"cycles", "cycle"},
                                                                      {"warps", "warp"}};
  for (const auto& [part, unit] : kUnits)
    if (metric.find(part) != std::string_view::npos) return unit;
  return "";
}

std::string metric_text(double value) { return fmt::format("{:.{}f}", value, value == std::trunc(value) ? 0 : 2); }

}  // namespace lanewise::report
