#pragma once

#include <cstddef>
#include <cstdint>

#include "exec/block.hpp"
#include "exec/memory/site.hpp"

namespace lanewise::exec {

// The row of a warp's stacks that holds the word at a local address. Rows count down from the top.
constexpr std::uint32_t stack_row(std::uint32_t address) { return (kStackTop - 1 - address) / 4; }

// Loads to, or stores from, `data` with any addresses and width. Narrow loads are extended with zeros.
void access_local(const Op& op, WarpState& warp, Site& site, const Lanes& addresses, LaneMask lanes, Lanes* data);
// Tells the observers of an access in which every lane has the same address.
void notify_uniform_local(WarpState& warp, const Site& site, std::uint32_t address, LaneMask lanes);

// Null where the address is outside the stack.
std::byte* locate_local(WarpState& warp, std::uint32_t lane, std::uint32_t address);

}  // namespace lanewise::exec
