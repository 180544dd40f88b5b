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

// to[0] = ((from[0] & k[0]) ^ k[1]) >> k[2]
Handler sign_handler();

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
