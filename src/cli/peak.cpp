#include "base/scan.hpp"
#include "cli/common_options.hpp"
#include "cli/output.hpp"
#include "report/cards.hpp"

namespace lanewise::cli {
namespace {

class Peak : public Command {
 public:
  void declare(Options& options) override {
    declare_gpu(options, &gpu_);
    output_.declare(options, {"text", "json", "csv"});
    options.examples("lanewise peak --gpu a100,h100\nlanewise peak --gpu my-card.toml --format json");
  }

  ExitStatus run() override {
    const std::string list = gpu_.value_or(kDefaultGpu);
    std::vector<std::string> names;
    std::string_view rest = list;
    do names.emplace_back(scan::trimmed(scan::take_until(rest, ',')));
    while (!rest.empty());
    output_.prepare(names);
    output_.write(report::render_peaks(results::describe_cards(names), output_.format(), output_.colour()));
    return ExitStatus::kFine;
  }

 private:
  std::optional<std::string> gpu_;
  Output output_;
};

const Registration<Peak> kPeak{"peak", "Print a card's peak rates, and what each operation costs"};

}  // namespace
}  // namespace lanewise::cli
