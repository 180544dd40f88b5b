#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/common_options.hpp"
#include "runtime/program_run.hpp"

namespace lanewise::cli {

// What a command that runs a whole program takes, and the run itself.
class ProgramOptions {
 public:
  // Which launches are reported, and how they run. A command declares the members below as it needs them.
  void declare(Options& options);

  // `inputs` are one executable, or sources with any objects and libraries. Runs once on each card of --gpu a,b.
  // Tells the user of any failure.
  runtime::ProgramOutcome run(const std::vector<std::string>& inputs) const;

  std::optional<std::string> gpu;
  KernelChoice kernels;
  load::BuildOptions build;
  runtime::Settings settings;
  std::vector<std::string> arguments;  // the program's own
  bool output_to_stderr = false;       // where standard output is kept for a report

 private:
  runtime::Settings settled() const;
  runtime::ProgramOutcome run_on(const std::optional<std::string>& card, const std::vector<std::string>& inputs) const;

  std::string cache_control_ = "all";
  std::string check_;
  std::vector<std::string> ignored_;
  bool once_ = false;
};

}  // namespace lanewise::cli
