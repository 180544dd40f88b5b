#include "cli/program_options.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/scan.hpp"
#include "cli/progress_line.hpp"
#include "results/provenance.hpp"
#include "runtime/program.hpp"

namespace lanewise::cli {
namespace {

bool has_errors(const results::Report& report) {
  return std::ranges::any_of(report.launches, [](const auto& launch) { return results::has_error(launch->findings); });
}

}  // namespace

void ProgramOptions::declare(Options& options) {
  options.add("-s,--launch-skip", &settings.launch_skip, "N", "Leave out the first N matching launches");
  options.add("--launch-skip-before-match", &settings.launch_skip_before_match, "N",
              "Leave out the first N of any kernel");
  options.add("-c,--launch-count", &settings.launch_count, "N", "Report at most N launches");
  options.choice("--filter-mode", &settings.filter_mode, {"global", "per-launch-config", "per-kernel"},
                 "What -s and -c count within");
  options.flag("--once", &once_, "Report each distinct kernel once");
  options.toggle("--kill", &settings.kill, "End the program after the last launch that -c allows");
  options.toggle("--profile-from-start", &settings.profile_from_start, "With 'off', wait for cudaProfilerStart");
  options.choice("--cache-control", &cache_control_, {"all", "none"},
                 "Empty the caches before each launch (all), or keep them");
  options.flag("--sample", &settings.sample,
               "Run a sample of each large grid: quicker, but the program's results are wrong");
  options.choice("--check", &check_, {"races"}, "Also look for races in shared memory");
  options.add("--instruction-limit", &settings.instruction_limit, "N",
              "Call a block endless after N warp instructions");
  // Every metric is always collected, in one pass, from every process.
  options.add("--set,--section,--page,--target-processes,--replay-mode,--import-source,--clock-control", &ignored_, "",
              "");
}

runtime::Settings ProgramOptions::settled() const {
  runtime::Settings chosen = settings;
  kernels.filter();  // refuses a bad expression before the program starts
  chosen.kernel_pattern = kernels.pattern;
  chosen.kernel_name_base = kernels.base;
  chosen.keep_caches = cache_control_ == "none";
  chosen.check_races |= !check_.empty();
  if (once_) {
    chosen.filter_mode = "per-kernel";
    chosen.launch_count = 1;
  }
  if (chosen.kill && (chosen.launch_count == runtime::Settings::kAll || chosen.filter_mode != "global"))
    throw bad_input("--kill needs -c, counted over all kernels, to tell which launch is the last");
  return chosen;
}

runtime::ProgramOutcome ProgramOptions::run(const std::vector<std::string>& inputs) const {
  if (!gpu) return run_on(gpu, inputs);
  std::vector<std::string> cards;
  for (std::string_view list = *gpu; cards.empty() || !list.empty();) cards.emplace_back(scan::take_until(list, ','));
  for (std::size_t index = 1; index < cards.size(); ++index) gpu::find(cards[index]);
  runtime::ProgramOutcome outcome = run_on(cards.front(), inputs);
  for (std::size_t index = 1; index < cards.size() && !outcome.interrupted; ++index) {
    runtime::ProgramOutcome other = run_on(cards[index], inputs);
    outcome.report.other_gpus.push_back(std::move(other.report));
    outcome.status = std::max(outcome.status, other.status);
    outcome.interrupted = other.interrupted;
  }
  return outcome;
}

runtime::ProgramOutcome ProgramOptions::run_on(const std::optional<std::string>& card,
                                               const std::vector<std::string>& inputs) const {
  runtime::ProgramRun run{.settings = settled(), .output_descriptor = output_to_stderr ? STDERR_FILENO : STDOUT_FILENO};
  const runtime::Program program(inputs, card, build);
  run.settings.gpu = program.gpu_name();
  run.command = arguments;
  run.command.insert(run.command.begin(), program.executable());
  run.meanwhile = [&] { program.prefetch(); };
  runtime::ProgramOutcome outcome;
  {
    ProgressLine line;
    run.progress = [&](const runtime::Progress& progress) { line.show(progress); };
    outcome = runtime::run_program(run);
  }
  if (outcome.status == ExitStatus::kBadInput) throw Error(outcome.status, outcome.failure);
  if (!outcome.failure.empty()) tell_user(outcome.failure);

  results::Report& report = outcome.report;
  report.command = "profile";
  report.inputs = inputs;
  report.inputs.insert(report.inputs.end(), arguments.begin(), arguments.end());
  report.provenance = results::provenance_of(program.gpu(), report.provenance.nvcc_version);
  if (outcome.status == ExitStatus::kFine && has_errors(report)) outcome.status = ExitStatus::kFailed;
  return outcome;
}

}  // namespace lanewise::cli
