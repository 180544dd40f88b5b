#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "exec/op.hpp"

namespace lanewise::exec {

// The block's shared memory, indexed by shared address.
std::span<std::byte> shared_memory(Warp& warp);
// The warp's place in its block.
std::uint32_t warp_index(Warp& warp);

}  // namespace lanewise::exec
