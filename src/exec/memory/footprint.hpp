#pragma once

// What one request costs, by the rules that Nsight Compute reports on an H100. An address here may be taken from any
// multiple of 128 bytes.

#include <cstdint>

#include "exec/lanes.hpp"
#include "exec/observer.hpp"

namespace lanewise::exec {

inline constexpr std::uint32_t kSectorBytes = 32, kLineBytes = 128;

constexpr std::uint32_t fewest_sectors(std::uint32_t lanes, std::uint32_t bytes) {
  return (lanes * bytes + kSectorBytes - 1) / kSectorBytes;
}

// How lanes that use the same word of shared memory get on.
enum class Banking : std::uint8_t {
  kLoad,    // they share a pass, and neighbours in step let a wide load take half as many
  kStore,   // they share a pass
  kAtomic,  // they take turns
  kSwap,    // they take turns of two passes
};

struct Transactions {
  std::uint32_t count = 0, ideal = 0;
};

Transactions shared_wavefronts(const Lanes& addresses, LaneMask lanes, std::uint32_t bytes, Banking banking);

// The lanes whose ATOMS.CAST.SPIN is tried at all: the first at each bank.
LaneMask first_at_each_bank(const Lanes& addresses, LaneMask lanes, std::uint32_t bytes);

// An atomic goes through L1 again for lanes that clash with others. This needs the addresses' true low words.
std::uint32_t atomic_sectors(const Lanes& addresses, LaneMask lanes, std::uint32_t bytes);

struct CopyCost {
  Transactions wavefronts, sectors;
  std::uint32_t l1_sectors = 0;
};

// cp.async through L1, where both sides have banks. Only the wavefronts differ from a load's.
Transactions cached_copy_wavefronts(const Lanes& shared, const Lanes& global, LaneMask lanes, std::uint32_t bytes);
// cp.async past L1, where each sector goes straight to its place in shared memory.
CopyCost bypassing_copy_cost(const Lanes& shared, const Lanes& global, LaneMask lanes);

}  // namespace lanewise::exec
