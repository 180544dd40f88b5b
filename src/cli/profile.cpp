#include "cli/gate_options.hpp"
#include "cli/output.hpp"
#include "cli/program_options.hpp"
#include "cli/report_options.hpp"

namespace lanewise::cli {
namespace {

class Profile : public Command {
 public:
  void declare(Options& options) override {
    options.positional("PROGRAM", &inputs_,
                       "An executable and its arguments, or sources and then -- and the arguments");
    options.program_arguments(&program_.arguments, true);
    declare_gpu(options, &program_.gpu);
    program_.kernels.declare(options);
    program_.declare(options);
    declare_build(options, &program_.build);
    declare_threads(options, &program_.settings.threads);
    output_.declare(options);
    shape_.declare(options);
    gates_.declare(options);
    options.examples(
        "  lanewise profile ./app 1024\n"
        "  lanewise profile -I include main.cu kernels.cu -- 1024\n"
        "  lanewise profile -k regex:gemm -s 2 -c 1 --kill -o report.html ./app");
  }

  ExitStatus run() override {
    output_.prepare(inputs_);
    gates_.prepare("profile");
    const report::Options format = shape_.settled(output_);
    program_.settings.check_races = gates_.watches_races();
    program_.output_to_stderr = output_.to_stdout() && format.format != report::Format::kText;
    const runtime::ProgramOutcome outcome = program_.run(inputs_);
    output_.stream([&](const TextSink& sink) { report::write(outcome.report, format, sink); });
    return outcome.status != ExitStatus::kFine ? outcome.status : gates_.judge(outcome.report);
  }

 private:
  std::vector<std::string> inputs_;
  ProgramOptions program_;
  Output output_;
  ReportOptions shape_;
  GateOptions gates_;
};

const Registration<Profile> kProfile{"profile", "Run a whole CUDA program and report each launch"};

}  // namespace
}  // namespace lanewise::cli
