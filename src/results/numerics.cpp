#include "results/numerics.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/wording.hpp"

namespace lanewise::results {

std::string value_text(double value, std::string_view precision) {
  if (std::isnan(value)) return "NaN";
  return fmt::format("{:.{}g}", value, precision == "fp64" ? 17 : precision == "fp32" ? 9 : 5);
}

std::string ulps_text(double ulps) { return ulps < 1e6 ? rounded_text(ulps) : fmt::format("{:.2g}", ulps); }

}  // namespace lanewise::results
