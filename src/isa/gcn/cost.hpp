#pragma once

#include <optional>

#include "gpu/gpu.hpp"
#include "isa/amd/code.hpp"
#include "isa/gcn/function.hpp"

namespace lanewise::gcn {

// What the user says of the launch.
struct Workgroup {
  std::optional<std::uint32_t> size;
  std::uint32_t dynamic_lds_bytes = 0;
};

// Throws where the card could not run the function.
amd::Code cost(const Function& function, const gpu::Gpu& gpu, const Workgroup& workgroup, bool with_meanings);

}  // namespace lanewise::gcn
