#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "gpu/gpu.hpp"
#include "isa/sass/instruction.hpp"

namespace lanewise::measure {

// The cycles of one SM's units that one warp takes to run `instructions` once, with ideal accesses. The keys are
// "issue" and the names of kUnits. The largest value is the cost where enough warps hide all latency.
std::map<std::string, double> unit_cycles(const sass::Code& code, std::span<const std::uint32_t> instructions,
                                          const gpu::Gpu& gpu);

}  // namespace lanewise::measure
