#include "calibrate/calibrate.hpp"

#include "cli/output.hpp"

namespace lanewise::cli {
namespace {

class Calibrate : public Command {
 public:
  void declare(Options& options) override {
    output_.declare(options, {"toml"});
    options.examples("lanewise calibrate -o my-card.toml\nCUDA_VISIBLE_DEVICES=1 lanewise calibrate -o second.toml");
  }

  ExitStatus run() override {
    output_.prepare();
    output_.write(calibrate::measure_card(tell_user));
    return ExitStatus::kFine;
  }

 private:
  Output output_;
};

const Registration<Calibrate> kCalibrate{"calibrate", "Measure the NVIDIA card at hand, and write its GPU file"};

}  // namespace
}  // namespace lanewise::cli
