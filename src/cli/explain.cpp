#include "cli/analyze_options.hpp"
#include "cli/output.hpp"
#include "cli/report_options.hpp"
#include "session/analyze.hpp"

namespace lanewise::cli {
namespace {

class Explain : public Command {
 public:
  void declare(Options& options) override {
    declare_kernel_files(options, &files_);
    declare_gpu(options, &kernel_.values.gpu);
    kernel_.kernels.declare(options);
    options.flag("--control-codes", &kernel_.values.control_codes, "Spell out each instruction's scheduling bits");
    kernel_.declare_code(options);
    declare_build(options, &kernel_.values.build);
    output_.declare(options, {"text", "json"});
    options.examples(
        "  lanewise explain saxpy.cu\n"
        "  lanewise explain --expr 'a / b' --type int\n"
        "  lanewise explain post.txt --control-codes");
  }

  ExitStatus run() override {
    output_.prepare(files_);
    kernel_.values.explain = true;
    output_.write(report::render(session::analyze(files_, kernel_.settled()), ReportOptions().settled(output_)));
    return ExitStatus::kFine;
  }

 private:
  std::vector<std::string> files_;
  KernelOptions kernel_;
  Output output_;
};

const Registration<Explain> kExplain{"explain", "Show a kernel's machine code in plain words"};

}  // namespace
}  // namespace lanewise::cli
