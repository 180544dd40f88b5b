#include "cli/gate_options.hpp"

#include <algorithm>
#include <filesystem>

#include "base/file.hpp"
#include "results/json.hpp"

namespace lanewise::cli {

void GateOptions::declare(Options& options, bool with_baseline) {
  options.add("--fail-on", &texts_, "GATES",
              "Exit with status 4 on any of these: a finding's rule, error, warning, registers>64, and against a "
              "baseline time>5%, registers, narrower-access");
  if (with_baseline)
    options.add("--baseline", &baseline_path_, "REPORT", "A saved JSON report for --fail-on to compare with");
}

void GateOptions::prepare(std::string_view command) {
  gates_ = results::parse_gates(texts_);
  if (!baseline_path_.empty()) {
    if (gates_.empty()) throw bad_input("--baseline needs --fail-on. To see what changed, use lanewise diff");
    baseline_ = saved_reports(baseline_path_);
    if (!baseline_) throw bad_input("--baseline {} is not a saved JSON report", baseline_path_);
  }
  if (command == "diff") return;
  for (const results::Gate& gate : gates_) {
    if (gate.needs_baseline() && !baseline_)
      throw bad_input(
          "--fail-on {} compares two runs: add --baseline REPORT.json, or give a limit such as registers>64",
          gate.text);
    if (gate.name == "fma-contraction" && command != "numerics")
      throw bad_input("--fail-on fma-contraction would never trip here: lanewise numerics finds those");
  }
}

bool GateOptions::watches_races() const { return std::ranges::count(gates_, "shared-race", &results::Gate::name) != 0; }

ExitStatus GateOptions::judge(const results::Report& report) const {
  if (!baseline_) return announce(tripped_gates(gates_, report));
  const results::Comparison comparison = compare(*baseline_, {"this run", {report}});
  for (const std::string& mismatch : comparison.mismatches) tell_user(mismatch);
  return announce(tripped_gates(gates_, comparison));
}

ExitStatus GateOptions::announce(const std::vector<std::string>& trips) {
  for (const std::string& trip : trips) tell_user("gate tripped: " + trip);
  return trips.empty() ? ExitStatus::kFine : ExitStatus::kGateTripped;
}

std::optional<results::Side> saved_reports(const std::string& path) {
  const auto read = [](const std::string& file) { return results::read_json(FileContents(file).text(), file); };
  if (!std::filesystem::is_directory(path)) {
    const bool is_json = path.ends_with(".json") || (std::filesystem::is_regular_file(path) &&
                                                     FileContents(path).text().starts_with("{\n \"format_version\""));
    return is_json ? std::optional(results::Side{path, {read(path)}}) : std::nullopt;
  }
  std::vector<std::string> files;
  for (const std::filesystem::directory_entry& entry : std::filesystem::recursive_directory_iterator(path))
    if (entry.is_regular_file() && entry.path().extension() == ".json") files.push_back(entry.path().string());
  if (files.empty()) throw bad_input("the folder {} holds no .json report", path);
  std::ranges::sort(files);
  results::Side side{path, {}, true};
  for (const std::string& file : files) side.reports.push_back(read(file));
  return side;
}

}  // namespace lanewise::cli
