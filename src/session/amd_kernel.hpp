#pragma once

#include <span>
#include <string>

#include "gpu/gpu.hpp"
#include "isa/amd/code.hpp"
#include "results/kernel.hpp"

namespace lanewise::session {

// Fills in all of `kernel` but its name, architecture and file. Each of `trips` is `COUNT`, for every loop whose count
// the code does not show, or `LOOP=COUNT` for the loop of that number.
void describe_amd_code(const amd::Code& code, const gpu::Gpu& gpu, std::span<const std::string> trips, bool explain,
                       results::Kernel& kernel);

}  // namespace lanewise::session
