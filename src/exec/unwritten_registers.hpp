#pragma once

#include <vector>

#include "exec/program.hpp"

namespace lanewise::exec {

// The registers that some lane may read before it has written them. Only these need clearing as a warp starts.
std::vector<Slot> unwritten_registers(const Program& program);

}  // namespace lanewise::exec
