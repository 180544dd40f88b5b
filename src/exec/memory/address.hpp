#pragma once

#include <cstdint>
#include <optional>

#include "exec/block.hpp"
#include "exec/lowering.hpp"
#include "exec/memory/site.hpp"

namespace lanewise::exec {

// A memory operation's address is from[0] * k[kScale] + from[1] + k[kOffset], where from[1] is uniform. In global and
// generic memory these have upper words, whose slots are in k. A generic operation has three sites, in Space's order.
enum AddressField { kOffset, kSiteIndex, kScale, kBaseHigh = kScale, kUniformHigh, kDetail };

inline constexpr std::optional<Space> kGeneric = std::nullopt;
// The top byte of a shared address is the rank of a block in its cluster.
inline constexpr std::uint32_t kRankShift = 24, kSharedOffsetMask = (1U << kRankShift) - 1;

// Takes the next operand as `op`'s address, and gives it its sites.
void take_address(Lowering& in, Op& op, std::optional<Space> space, AccessKind kind, std::uint32_t bytes,
                  Banking banking);

struct Width {
  std::uint32_t bytes = 4;
  bool is_signed = false;
  int words() const { return static_cast<int>((bytes + 3) / 4); }
};
Width take_width(Lowering& in);
// Takes the cache and ordering modifiers. True if the access must see other threads' writes.
bool take_ordering(Lowering& in);

Handler sign_extension_handler();
inline Op sign_extension(Slot value, std::uint32_t bytes) {
  return {.run = sign_extension_handler(), .to = {value}, .from = {value}, .k = {1U << (8 * bytes - 1)}};
}

// Follows a read of something that another block may change, with the registers that it filled.
void emit_poll(Lowering& in, const Op& access, Slot data, int words);

// Where a request's data is: each lane's at base + site.offsets[lane].
struct Reach {
  Site& site;
  std::byte* base;
  LaneMask lanes;
  LaneMask outside = 0;   // of the memory that they may use
  bool has_slack = true;  // a vector may be read at each offset

  std::byte* at(std::uint32_t lane) const { return base + site.offsets[lane]; }
};

std::string describe_access(const Site& site);  // "reads 4 bytes of shared memory"
void report_misaligned(const Op& op, WarpState& warp, const Site& site, LaneMask lanes, std::uint64_t address);

std::uint64_t skew_at(const WarpState& warp, std::uint64_t address);

// These check each lane of the site's pattern, and report those at fault.
Reach check_global(const Op& op, WarpState& warp, Site& site, std::uint64_t lowest);
Reach check_shared(const Op& op, WarpState& warp, Site& site, std::uint32_t lowest);
// How many of a lane's bytes are still inside, where its access runs off the end of an allocation.
std::uint32_t bytes_inside(const WarpState& warp, const Reach& reach, std::uint32_t lane);

// A block must see its own reductions, so those that this access touches cannot wait for their turn.
void settle_overlapping_reductions(WarpState& warp, const Site& site, std::uint64_t lowest);

void notify_access(WarpState& warp, Site& site, std::uint64_t lowest, Site::Cost& cost);

// For system calls and bulk copies: the bytes at one lane's generic address, or none if they are not all valid.
std::byte* locate_generic(WarpState& warp, std::uint32_t lane, std::uint64_t address, std::uint64_t bytes,
                          AccessKind kind = AccessKind::kLoad);

}  // namespace lanewise::exec
