#include "cli/output.hpp"
#include "report/cards.hpp"

namespace lanewise::cli {
namespace {

class Gpus : public Command {
 public:
  void declare(Options& options) override { output_.declare(options, {"text", "json", "csv"}); }

  ExitStatus run() override {
    output_.prepare();
    const results::Cards cards = results::describe_cards(gpu::built_in_names());
    output_.write(report::render_card_list(cards, output_.format(), output_.colour()));
    return ExitStatus::kFine;
  }

 private:
  Output output_;
};

const Registration<Gpus> kGpus{"gpus", "List the built-in cards"};

}  // namespace
}  // namespace lanewise::cli
