#pragma once

#include <vector>

#include "exec/lowering.hpp"

namespace lanewise::exec {

Rules add_rules();
Rules multiply_rules();
Rules logic_rules();
Rules bit_field_rules();
Rules compare_rules();
Rules predicate_rules();
Rules flow_rules();
Rules barrier_rules();
Rules collective_rules();
Rules special_register_rules();
Rules load_store_rules();
Rules constant_rules();
Rules atomic_rules();
Rules texture_rules();
Rules mbarrier_rules();
Rules bulk_copy_rules();
Rules cooperative_copy_rules();

// to[0] = (from[0] ^ k[0]) + k[1]
Handler move_handler();

}  // namespace lanewise::exec
