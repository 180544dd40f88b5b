#include "measure/numerics/fused_runs.hpp"

namespace lanewise::measure {
namespace {

struct TwoSum {
  TwoSum(double x, double y) : sum(x + y), error((x - (sum - (sum - x))) + (y - (sum - x))) {}
  double sum, error;
};

// A NaN or infinity outweighs a zero, that a sign, and that any number of ulps.
double weight_of(exec::Format format, double fused, double unfused) {
  constexpr double kAboveUlps = 0x1p60;
  if (!std::isfinite(fused) || !std::isfinite(unfused)) return 3 * kAboveUlps;
  if (fused == 0 || unfused == 0) return 2 * kAboveUlps;
  return (fused < 0) != (unfused < 0) ? kAboveUlps
                                      : std::min(std::abs(fused - unfused) / ulp(format, fused), kAboveUlps / 2);
}

}  // namespace

double rounded_to(exec::Format format, double value) {
  if (format == exec::kF64) return value;
  return format == exec::kF32 ? static_cast<float>(value) : exec::decode(format, exec::encode(format, value));
}

double fused_in(exec::Format format, double a, double b, double c) {
  return format == exec::kF64 ? std::fma(a, b, c) : rounded_to(format, exec::fused_to_odd(a, b, c));
}

void FusedRuns::add(exec::Format format, double a, double b, double c, std::optional<std::array<double, 2>> factors) {
  const double fused = fused_in(format, a, b, c), unfused = rounded_to(format, rounded_to(format, a * b) + c);
  if (fused == unfused || (std::isnan(fused) && std::isnan(unfused))) return;
  if (factors) {
    const double product = rounded_to(format, (*factors)[0] * (*factors)[1]);
    if (product == -c)
      (*factors)[0] = -(*factors)[0];
    else if (product != c)
      factors.reset();
  }
  if (const double weight = weight_of(format, fused, unfused); weight > weight_) {
    weight_ = weight;
    example_ = {a,     b,      c, factors ? std::vector(factors->begin(), factors->end()) : std::vector<double>{},
                fused, unfused};
  }

  const double lost = factors ? std::fma((*factors)[0], (*factors)[1], -c) : 0;
  const TwoSum large(a * b, c), small(std::fma(a, b, -(a * b)), lost);
  const auto tally = [&](UlpTally& errors, double result) {
    const TwoSum rest(large.sum, -result);
    errors.add(format, result, ((rest.sum + small.sum) + large.error) + (rest.error + small.error));
  };
  ++runs_;
  tally(fused_, fused);
  tally(unfused_, unfused);
  has_kahan_ |= factors.has_value();
  if (factors) tally(kahan_, rounded_to(format, fused + rounded_to(format, lost)));
}

FusedRuns& FusedRuns::operator+=(const FusedRuns& later) {
  if (later.weight_ > weight_) {
    weight_ = later.weight_;
    example_ = later.example_;
  }
  runs_ += later.runs_;
  has_kahan_ |= later.has_kahan_;
  fused_ += later.fused_;
  unfused_ += later.unfused_;
  kahan_ += later.kahan_;
  return *this;
}

std::optional<results::FormErrors> FusedRuns::errors() const {
  if (runs_ == 0) return std::nullopt;
  return results::FormErrors{runs_, fused_.result(), unfused_.result(),
                             has_kahan_ ? std::optional(kahan_.result()) : std::nullopt};
}

}  // namespace lanewise::measure
