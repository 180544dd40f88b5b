#pragma once

#include <cstdint>

#include "exec/block.hpp"

namespace lanewise::exec {

// Runs, for one lane, the driver's function at `address`. False if there is none there.
bool make_system_call(std::uint64_t address, const Op& op, WarpState& warp, std::uint32_t lane);

}  // namespace lanewise::exec
