#pragma once

#include <vector>

#include "exec/lowering.hpp"

namespace lanewise::exec {

Rules single_rules();
Rules double_rules();
Rules half_rules();
Rules conversion_rules();
Rules packed_conversion_rules();
Rules special_function_rules();
Rules warp_product_rules();
Rules warpgroup_product_rules();

// The handler of a fused multiply-add, and one for the same operands that rounds the product first.
struct Twins {
  Handler fused, unfused;
};
std::vector<Twins> single_twins();
Twins double_twins();
std::vector<Twins> half_twins();

// to[0] = ((from[0] & k[0]) ^ k[1]) >> k[2]
Handler sign_handler();
// The same for a double, without the shift. A NaN keeps its sign.
Handler double_sign_handler();

inline std::vector<Rules> float_families() {
  return {single_rules(),
          double_rules(),
          half_rules(),
          conversion_rules(),
          packed_conversion_rules(),
          special_function_rules(),
          warp_product_rules(),
          warpgroup_product_rules()};
}

}  // namespace lanewise::exec
