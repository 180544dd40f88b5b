#include <algorithm>

#include "cli/analyze_options.hpp"
#include "cli/gate_options.hpp"
#include "cli/output.hpp"
#include "cli/program_options.hpp"
#include "cli/report_options.hpp"
#include "report/comparison.hpp"
#include "session/analyze.hpp"

namespace lanewise::cli {
namespace {

void keep_only(results::Side& side, const KernelFilter& wanted) {
  for (results::Report& report : side.reports) {
    std::erase_if(report.launches, [&](const auto& launch) { return !wanted(launch->kernel); });
    std::erase_if(report.kernels, [&](const results::Kernel& kernel) { return !wanted(kernel.name); });
  }
}

bool has_kernels(const results::Side& side) {
  return std::ranges::any_of(
      side.reports, [](const results::Report& report) { return !report.launches.empty() || !report.kernels.empty(); });
}

class Diff : public Command {
 public:
  void declare(Options& options) override {
    options.positional("OLD", &old_path_, "A saved JSON report, a folder of them, or any input of analyze or profile");
    options.positional("NEW", &new_path_, "The same; leave it out to compare two kernels of OLD");
    options.program_arguments(&program_.arguments, false);
    options.add("-k,--kernel-name", &names_, "NAME",
                "Only this kernel, or regex:PATTERN. Given twice: the old kernel, then the new");
    options.flag("--run", &run_, "Run each input as a program, as profile does, with any arguments after --");
    gates_.declare(options, false);
    declare_gpu(options, &program_.gpu);
    declare_build(options, &program_.build);
    declare_threads(options, &program_.settings.threads);
    kernel_.declare_launch(options);
    kernel_.declare_code(options);
    program_.declare(options);
    output_.declare(options);
    shape_.declare(options);
    options.examples(
        "  lanewise diff baseline.json current.json --fail-on 'time>5%,registers,narrower-access'\n"
        "  lanewise diff old.cu new.cu --arg n=1000000\n"
        "  lanewise diff kernels.cu -k naive -k tiled\n"
        "  lanewise diff --run ./old ./new -- 1024");
  }

  ExitStatus run() override {
    if (names_.size() > 2) throw bad_input("-k names one kernel, or an old and a new one; use regex:'a|b' for several");
    const bool two_kernels = names_.size() == 2;
    if (!new_path_ && !two_kernels) throw bad_input("diff needs NEW, or two kernels of one file: -k OLD -k NEW");
    if (!run_ && !program_.arguments.empty()) throw bad_input("the arguments after -- are a program's, and need --run");
    if (program_.gpu.value_or("").find(',') != std::string::npos)
      throw bad_input("diff takes one card; profile and analyze compare several");
    const std::string new_path = new_path_.value_or(old_path_);
    output_.prepare({old_path_, new_path});
    gates_.prepare("diff");
    const report::Options format = shape_.settled(output_);

    results::Side before = load(old_path_, names_.empty() ? "" : names_.front());
    results::Side after = load(new_path, names_.empty() ? "" : names_.back());
    if (!names_.empty() &&
        (two_kernels ? !has_kernels(before) || !has_kernels(after) : !has_kernels(before) && !has_kernels(after)))
      throw bad_input("no kernel matches -k {}", has_kernels(before) ? names_.back() : names_.front());
    results::Comparison comparison = compare(before, after, two_kernels);
    comparison.tripped_gates = tripped_gates(gates_.gates(), comparison);
    output_.write(report::render(comparison, format));

    if (format.format != report::Format::kText || !output_.to_stdout())
      for (const std::string& mismatch : comparison.mismatches) tell_user(mismatch);
    const ExitStatus verdict = GateOptions::announce(comparison.tripped_gates);
    return status_ != ExitStatus::kFine ? status_ : verdict;
  }

 private:
  results::Side load(const std::string& path, const std::string& kernel_name) {
    if (std::optional<results::Side> saved = saved_reports(path)) {
      keep_only(*saved, kernel_filter(kernel_name));
      return std::move(*saved);
    }
    return {path, {run_ ? profiled(path, kernel_name) : analysed(path, kernel_name)}};
  }

  results::Report profiled(const std::string& path, const std::string& kernel_name) {
    program_.kernels.pattern = kernel_name;
    program_.settings.check_races = gates_.watches_races();
    program_.output_to_stderr = true;
    runtime::ProgramOutcome outcome = program_.run({path});
    status_ = outcome.status;
    if (outcome.interrupted) throw Error(ExitStatus::kFailed, "interrupted");
    return std::move(outcome.report);
  }

  results::Report analysed(const std::string& path, const std::string& kernel_name) {
    kernel_.kernels.pattern = kernel_name;
    session::AnalyzeOptions options = kernel_.settled();
    options.gpu = program_.gpu;
    options.build = program_.build;
    options.threads = program_.settings.threads;
    options.instruction_limit = program_.settings.instruction_limit;
    options.check_races = gates_.watches_races();
    return session::analyze({path}, options);
  }

  std::string old_path_;
  std::optional<std::string> new_path_;
  std::vector<std::string> names_;
  bool run_ = false;
  ProgramOptions program_;
  KernelOptions kernel_;
  GateOptions gates_;
  Output output_;
  ReportOptions shape_;
  ExitStatus status_ = ExitStatus::kFine;  // of the last program that ran: an old one may well have had errors
};

const Registration<Diff> kDiff{"diff", "Show what changed between two kernels, builds or saved reports"};

}  // namespace
}  // namespace lanewise::cli
