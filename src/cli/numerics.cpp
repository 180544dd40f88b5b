#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/file.hpp"
#include "base/parallel.hpp"
#include "base/scan.hpp"
#include "cli/analyze_options.hpp"
#include "cli/command.hpp"
#include "cli/gate_options.hpp"
#include "cli/output.hpp"
#include "cli/program_options.hpp"
#include "cli/report_options.hpp"
#include "gpu/gpu.hpp"
#include "load/binary.hpp"
#include "load/declarations.hpp"
#include "session/numerics/lone_kernels.hpp"

namespace lanewise::cli {
namespace {

bool defines_main(const std::string& source) {
  const std::string code = load::without_comments(read_file(source));
  for (std::size_t at = code.find("main"); at != std::string::npos; at = code.find("main", at + 1))
    if (at > 0 && !scan::is_word(code[at - 1]) && scan::peek(code, code.find_first_not_of(" \t\r\n", at + 4)) == '(')
      return true;
  return false;
}

// Anything that is not a file at all is looked for on PATH.
bool is_program(const std::string& input) {
  if (input == "-") return false;
  if (load::is_source(input)) return defines_main(input);
  const bool is_library = input.ends_with(".so") || scan::contains(input, ".so.");
  return access(input.c_str(), F_OK) != 0 ||
         (!is_library && access(input.c_str(), X_OK) == 0 && load::is_binary(FileContents(input).bytes()));
}

class Numerics : public Command {
 public:
  void declare(Options& options) override {
    options.positional("[PROGRAM|FILE]", &inputs_,
                       "A program or its sources, as for profile; or kernels alone, as for analyze");
    options.program_arguments(&program_.arguments, true);
    declare_gpu(options, &program_.gpu);
    program_.kernels.declare(options);
    program_.declare(options);
    kernel_.declare_launch(options);
    kernel_.declare_code(options);
    declare_build(options, &program_.build);
    declare_threads(options, &program_.settings.threads);
    output_.declare(options);
    gates_.declare(options);
    options.examples(
        "  lanewise numerics app.cu -- 1024\n"
        "  lanewise numerics --expr 'a*a + b' --arg a=1.999999 --arg b=-4\n"
        "  lanewise numerics kernels.cu -k determinant --fail-on fma-contraction");
  }

  ExitStatus run() override {
    output_.prepare(inputs_);
    gates_.prepare("numerics");
    const report::Options format = ReportOptions().settled(output_);
    session::AnalyzeOptions alone = kernel_.settled();
    const session::LaunchSettings& launch = alone.launch;
    const bool sets_launch = launch.grid || launch.block || !launch.arguments.empty() || !alone.wrapping.empty();
    if (inputs_.empty() && alone.wrapping.expressions.empty()) throw bad_input("give a program or a file, or --expr");
    if (alone.static_only) throw bad_input("numerics runs the code, so it takes no --static");
    if (program_.gpu && scan::contains(*program_.gpu, ",")) throw bad_input("numerics takes one card at a time");

    program_.output_to_stderr = output_.to_stdout() && format.format != report::Format::kText;
    runtime::ProgramOutcome outcome =
        !sets_launch && std::ranges::any_of(inputs_, is_program) ? run_program() : run_alone(std::move(alone));
    outcome.report.command = "numerics";
    output_.stream([&](const TextSink& sink) { report::write(outcome.report, format, sink); });
    return outcome.status != ExitStatus::kFine ? outcome.status : gates_.judge(outcome.report);
  }

 private:
  runtime::ProgramOutcome run_program() {
    const TemporaryFolder folder;
    const int sm_version = gpu::find(program_.gpu.value_or(kDefaultGpu)).sm_version;
    load::BuildOptions unfused = program_.build;
    unfused.nvcc_flags.emplace_back("-fmad=false");
    run_jobs(inputs_.size(), [&](std::size_t index) {
      if (!inputs_[index].ends_with(".cu")) return;
      const std::vector<std::byte> cubin = load::compile_kernels(inputs_[index], sm_version, unfused);
      write_file(fmt::format("{}/{}.cubin", folder.path(), index),
                 {reinterpret_cast<const char*>(cubin.data()), cubin.size()});
    });
    program_.settings.unfused_builds = folder.path();
    return program_.run(inputs_);
  }

  runtime::ProgramOutcome run_alone(session::AnalyzeOptions options) const {
    if (!program_.arguments.empty()) throw bad_input("kernels alone take --arg NAME=VALUE, and nothing after --");
    options.gpu = program_.gpu;
    options.filter = program_.kernels.filter();
    options.build = program_.build;
    options.threads = program_.settings.threads;
    options.instruction_limit = program_.settings.instruction_limit;
    runtime::ProgramOutcome outcome{session::study_lone_kernels(inputs_, options)};
    for (const auto& launch : outcome.report.launches)
      if (results::has_error(launch->findings)) outcome.status = ExitStatus::kFailed;
    if (!outcome.report.incomplete.empty()) outcome.status = ExitStatus::kUnsupported;
    return outcome;
  }

  std::vector<std::string> inputs_;
  ProgramOptions program_;
  KernelOptions kernel_;
  Output output_;
  GateOptions gates_;
};

const Registration<Numerics> kNumerics{"numerics", "Show what fusing and rounding do to the results"};

}  // namespace
}  // namespace lanewise::cli
