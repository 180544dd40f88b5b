#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "measure/numerics/ulps.hpp"
#include "results/numerics.hpp"

namespace lanewise::measure {

// The runs of a multiply-add that were looked at one by one.
class FusedRuns {
 public:
  // `factors` are those of the rounded product that c is, if it is one.
  void add(exec::Format format, double a, double b, double c, std::optional<std::array<double, 2>> factors);
  FusedRuns& operator+=(const FusedRuns& later);

  // The first of the runs whose two results differ most tellingly.
  const std::optional<results::FusedRun>& example() const { return example_; }
  double example_weight() const { return weight_; }
  std::optional<results::FormErrors> errors() const;

 private:
  std::optional<results::FusedRun> example_;
  double weight_ = 0;
  std::uint64_t runs_ = 0;
  bool has_kahan_ = false;
  UlpTally fused_, unfused_, kahan_;
};

double rounded_to(exec::Format format, double value);
double fused_in(exec::Format format, double a, double b, double c);

}  // namespace lanewise::measure
