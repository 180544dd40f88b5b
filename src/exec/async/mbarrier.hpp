#pragma once

#include <cstdint>

#include "exec/block.hpp"
#include "exec/lowering.hpp"

namespace lanewise::exec {

// Tells the barrier at a shared address, in any block of the cluster, that `bytes` have landed.
void complete_transaction(const Op& op, WarpState& warp, std::uint32_t barrier, std::uint32_t bytes);

// ATOMS.ARRIVE, Ampere's way to arrive.
void lower_ampere_arrive(Lowering& in);

}  // namespace lanewise::exec
