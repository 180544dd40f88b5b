#include "session/analyze.hpp"

#include <algorithm>

#include "base/scan.hpp"
#include "cli/analyze_options.hpp"
#include "cli/gate_options.hpp"
#include "cli/output.hpp"
#include "cli/report_options.hpp"
#include "report/kernel_text.hpp"

namespace lanewise::cli {
namespace {

class Analyze : public Command {
 public:
  void declare(Options& options) override {
    declare_kernel_files(options, &files_);
    declare_gpu(options, &kernel_.values.gpu);
    kernel_.kernels.declare(options);
    options.flag("--list", &list_, "Show the kernels and their architectures, and decode nothing");
    kernel_.declare_launch(options);
    options.choice("--check", &check_, {"races"}, "Also look for races in shared memory");
    options.add("--instruction-limit", &kernel_.values.instruction_limit, "N",
                "Stop a warp that runs more instructions than this");
    kernel_.declare_code(options);
    declare_build(options, &kernel_.values.build);
    declare_threads(options, &kernel_.values.threads);
    output_.declare(options);
    shape_.declare(options);
    gates_.declare(options);
    options.examples(
        "  lanewise analyze saxpy.cu --arg n=1000000\n"
        "  lanewise analyze --expr 'a*b - c*d' --expr 'fmaf(a, b, -c*d)'\n"
        "  lanewise analyze libmine.so -k regex:gemm --static\n"
        "  cuobjdump -sass app | lanewise analyze -");
  }

  ExitStatus run() override {
    output_.prepare(files_);
    gates_.prepare("analyze");
    session::AnalyzeOptions options = kernel_.settled();
    options.check_races = !check_.empty() || gates_.watches_races();
    const report::Options format = shape_.settled(output_);
    if (list_) {
      const results::Report listed = session::list_kernels(files_, options);
      output_.write(format.format == report::Format::kText ? report::kernel_table(listed.kernels, format)
                                                           : report::render(listed, format));
      return ExitStatus::kFine;
    }
    const results::Report report = on_each_card(options);
    output_.write(report::render(report, format));
    const ExitStatus status = session::analysis_status(report);
    return status != ExitStatus::kFine ? status : gates_.judge(report);
  }

 private:
  results::Report on_each_card(session::AnalyzeOptions options) const {
    if (!options.gpu) return session::analyze(files_, options);
    std::string_view cards = *kernel_.values.gpu;
    if (scan::contains(cards, ",") && std::ranges::count(files_, "-") > 0)
      throw bad_input("standard input can be read for one card only; save it to a file");
    options.gpu = scan::take_until(cards, ',');
    results::Report report = session::analyze(files_, options);
    while (!cards.empty()) {
      options.gpu = scan::take_until(cards, ',');
      report.other_gpus.push_back(session::analyze(files_, options));
    }
    return report;
  }

  std::vector<std::string> files_;
  KernelOptions kernel_;
  bool list_ = false;
  std::string check_;
  Output output_;
  ReportOptions shape_;
  GateOptions gates_;
};

const Registration<Analyze> kAnalyze{"analyze", "Report on kernels alone: source, PTX, a binary or a listing"};

}  // namespace
}  // namespace lanewise::cli
