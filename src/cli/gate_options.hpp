#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "results/diff/gates.hpp"

namespace lanewise::cli {

// --fail-on, and the --baseline that its relative gates compare with.
class GateOptions {
 public:
  // `diff` has its own baseline.
  void declare(Options& options, bool with_baseline = true);

  // Throws where a gate could never be judged or the baseline cannot be read, so call it before the work.
  void prepare(std::string_view command);

  // Then the race check must run, or the gate would pass unseen.
  bool watches_races() const;

  // Each tells the user what tripped.
  ExitStatus judge(const results::Report& report) const;
  static ExitStatus announce(const std::vector<std::string>& trips);

  const std::vector<results::Gate>& gates() const { return gates_; }

 private:
  std::vector<std::string> texts_;
  std::string baseline_path_;
  std::vector<results::Gate> gates_;
  std::optional<results::Side> baseline_;
};

// A saved JSON report, or all of those in a folder. None where `path` is something else.
std::optional<results::Side> saved_reports(const std::string& path);

}  // namespace lanewise::cli
