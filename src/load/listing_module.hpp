#pragma once

#include <memory>

#include "isa/sass/listing.hpp"
#include "load/module.hpp"

namespace lanewise::load {

// A module of the one kernel. What only a cubin says (registers, stack, barriers) is worked out from the code; the
// parameters are left undivided, and shared memory is left to the launch.
std::shared_ptr<const Module> listing_module(sass::ListedFunction function);

}  // namespace lanewise::load
