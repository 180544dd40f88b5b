#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "exec/float/scalar.hpp"
#include "results/numerics.hpp"

namespace lanewise::measure {

// Quicker than exec::decode for the common formats.
inline double value_of(exec::Format format, std::uint64_t bits) {
  if (format.width == 32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return format.width == 64 ? std::bit_cast<double>(bits) : exec::decode(format, bits);
}

constexpr exec::Format error_format(exec::Format format) { return format.width == 16 ? exec::kBf16 : format; }

// The spacing of the format's numbers at a finite value.
inline double ulp(exec::Format format, double value) {
  const std::uint64_t least = exec::kF64.one() + format.least_exponent() * exec::kF64.least_normal();
  const double power =
      std::bit_cast<double>(std::max(std::bit_cast<std::uint64_t>(value) & exec::kF64.infinity(), least));
  return power * std::bit_cast<double>(exec::kF64.one() - format.fraction_bits * exec::kF64.least_normal());
}

class UlpTally {
 public:
  // `error` is the precise value less this one.
  void add(exec::Format format, double value, double error) {
    const double precise = value + error;
    if (!std::isfinite(precise)) return;
    if (precise == 0 && value != 0) return void(++missed_zeros_);
    const double ulps = std::abs(error) / ulp(format, precise);
    worst_ = std::max(worst_, ulps);
    sum_ += ulps;
    ++count_;
  }

  UlpTally& operator+=(const UlpTally& other) {
    worst_ = std::max(worst_, other.worst_);
    sum_ += other.sum_;
    count_ += other.count_;
    missed_zeros_ += other.missed_zeros_;
    return *this;
  }

  bool empty() const { return count_ + missed_zeros_ == 0; }

  // To the hundredth, which hides the last bits of the host's own math library.
  results::UlpError result() const {
    const auto rounded = [](double ulps) { return std::round(100 * ulps) / 100; };
    return {rounded(worst_), count_ == 0 ? 0 : rounded(sum_ / static_cast<double>(count_)), missed_zeros_};
  }

 private:
  double worst_ = 0, sum_ = 0;
  std::uint64_t count_ = 0, missed_zeros_ = 0;
};

}  // namespace lanewise::measure
