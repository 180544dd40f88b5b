#pragma once

#include "gpu/gpu.hpp"
#include "isa/amd/code.hpp"
#include "isa/vliw/program.hpp"

namespace lanewise::vliw {

// Throws where the card could not run the program.
amd::Code cost(const Program& program, const gpu::Gpu& gpu, bool with_meanings);

}  // namespace lanewise::vliw
