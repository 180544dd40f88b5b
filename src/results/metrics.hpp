#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace lanewise::results {

inline constexpr std::string_view kDurationMetric = "gpu__time_duration.sum";

// Figures under Nsight Compute's names, in base units, in the order of their first setting.
class Metrics {
 public:
  using Entry = std::pair<std::string_view, double>;

  // The process keeps one copy of each name, so `name` need not outlive the call.
  void set(std::string_view name, double value);
  std::optional<double> find(std::string_view name) const;
  const std::vector<Entry>& entries() const { return entries_; }

  // These values under the same names, which are not copied or checked again.
  Metrics with_values(const std::vector<double>& values) const;

 private:
  std::vector<Entry> entries_;
};

}  // namespace lanewise::results
