#include "exec/memory/footprint.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace lanewise::exec {
namespace {

// A pass moves 128 bytes, so wide accesses are served a half or a quarter of the warp at a time.
struct Groups {
  std::uint32_t shift;  // from an address to its unit: a word, or one lane's bytes if that is more
  std::uint32_t size;   // lanes in a group, and also banks of such units

  explicit Groups(std::uint32_t bytes) : shift(std::countr_zero(std::max(bytes, 4U))), size(kLineBytes >> shift) {}
  std::uint32_t bank(std::uint32_t address) const { return (address >> shift) & (size - 1); }
  static LaneMask span(std::uint32_t first, std::uint32_t count) {
    return static_cast<LaneMask>(((std::uint64_t{1} << count) - 1) << first);
  }
};

std::uint32_t fewest_passes(LaneMask lanes, std::uint32_t bytes) {
  return (std::popcount(lanes) * bytes + kLineBytes - 1) / kLineBytes;
}

std::uint32_t passes(const Lanes& addresses, LaneMask lanes, Groups groups, bool shares_words) {
  std::array<LaneMask, kWarpSize> at_bank{};
  std::array<std::uint8_t, kWarpSize> depth{};
  for_each_lane(lanes, [&](std::uint32_t lane) {
    const std::uint32_t bank = groups.bank(addresses[lane]);
    for (LaneMask rivals = shares_words ? at_bank[bank] : 0; rivals != 0; rivals &= rivals - 1)
      if ((addresses[std::countr_zero(rivals)] ^ addresses[lane]) >> groups.shift == 0) return;
    at_bank[bank] |= LaneMask{1} << lane;
    ++depth[bank];
  });
  return *std::max_element(depth.begin(), depth.end());
}

// Whether in each four lanes, those that are one apart, or those that are two apart, want the same address.
bool lanes_pair_up(const Lanes& addresses, LaneMask lanes) {
  const auto agree = [&](std::uint32_t a, std::uint32_t b) {
    return (lanes >> a & lanes >> b & 1) == 0 || addresses[a] == addresses[b];
  };
  for (std::uint32_t quad = 0; quad < kWarpSize; quad += 4)
    if (!(agree(quad, quad + 1) && agree(quad + 2, quad + 3)) && !(agree(quad, quad + 2) && agree(quad + 1, quad + 3)))
      return false;
  return true;
}

std::uint32_t wide_load_wavefronts(const Lanes& addresses, LaneMask lanes, std::uint32_t bytes) {
  const Groups groups(bytes);
  bool uniform = true;
  for_each_lane(lanes, [&](std::uint32_t lane) { uniform &= addresses[lane] == addresses[std::countr_zero(lanes)]; });
  std::uint32_t total = 0;
  for (std::uint32_t first = 0; first < kWarpSize; first += 2 * groups.size) {
    const LaneMask both = lanes & Groups::span(first, 2 * groups.size), low = both & Groups::span(first, groups.size);
    total += lanes_pair_up(addresses, both) && passes(addresses, both, groups, true) == 1
                 ? 1
                 : passes(addresses, low, groups, true) + passes(addresses, both ^ low, groups, true);
  }
  return uniform ? std::min(total, (fewest_passes(lanes, bytes) + 1) / 2) : total;
}

}  // namespace

Transactions shared_wavefronts(const Lanes& addresses, LaneMask lanes, std::uint32_t bytes, Banking banking) {
  const Groups groups(bytes);
  std::uint32_t total = 0;
  if (banking == Banking::kLoad && bytes > 4) {
    total = wide_load_wavefronts(addresses, lanes, bytes);
  } else {
    for (std::uint32_t first = 0; first < kWarpSize; first += groups.size)
      total += passes(addresses, lanes & Groups::span(first, groups.size), groups, banking <= Banking::kStore);
  }
  const std::uint32_t repeats = banking == Banking::kSwap ? 2 : 1;
  return {repeats * total, repeats * std::min(total, fewest_passes(lanes, bytes))};
}

LaneMask first_at_each_bank(const Lanes& addresses, LaneMask lanes, std::uint32_t bytes) {
  const Groups groups(bytes);
  std::array<std::uint32_t, 4> banks_taken{};
  LaneMask first = 0;
  for_each_lane(lanes, [&](std::uint32_t lane) {
    std::uint32_t& taken = banks_taken[lane / groups.size];
    const std::uint32_t bank = groups.bank(addresses[lane]);
    first |= (~taken >> bank & 1) << lane;
    taken |= 1U << bank;
  });
  return first;
}

std::uint32_t atomic_sectors(const Lanes& addresses, LaneMask lanes, std::uint32_t bytes) {
  // L1's four tag banks, chosen by the parity of two sets of address bits. Bits past the twentieth were not measured.
  constexpr std::uint32_t kTagBits[] = {0b1'1010'1011'0101U << 7, 0b0101'1101'1010U << 7};
  std::array<LaneMask, 4> at_tag_bank{};
  for_each_lane(lanes, [&](std::uint32_t lane) {
    at_tag_bank[2 * __builtin_parity(addresses[lane] & kTagBits[1]) +
                __builtin_parity(addresses[lane] & kTagBits[0])] |= LaneMask{1} << lane;
  });
  // A pass serves the line of the first lane that is left, but each data bank hears only its own first lane.
  const Groups groups(bytes);
  std::uint32_t sectors = 0;
  for (LaneMask left : at_tag_bank) {
    while (left != 0) {
      const std::uint32_t line = addresses[std::countr_zero(left)] / kLineBytes;
      std::uint32_t banks_heard = 0, touched = 0;
      for_each_lane(left, [&](std::uint32_t lane) {
        const std::uint32_t bank = groups.bank(addresses[lane]);
        const std::uint32_t served = ~banks_heard >> bank & std::uint32_t{addresses[lane] / kLineBytes == line};
        banks_heard |= 1U << bank;
        touched |= served << addresses[lane] / kSectorBytes % 4;
        left ^= served << lane;
      });
      sectors += 0x4332'3221'3221'2110 >> 4 * touched & 15;
    }
  }
  return sectors;
}

Transactions cached_copy_wavefronts(const Lanes& shared, const Lanes& global, LaneMask lanes, std::uint32_t bytes) {
  const Groups groups(bytes);
  std::uint32_t total = 0;
  for (std::uint32_t first = 0; first < kWarpSize; first += groups.size) {
    // A lane waits a pass for each earlier lane that has its bank at either end.
    std::array<LaneMask, kWarpSize> writers{}, readers{};
    int longest = 0;
    for_each_lane(lanes & Groups::span(first, groups.size), [&](std::uint32_t lane) {
      const LaneMask own = LaneMask{1} << lane;
      longest = std::max(longest, std::popcount((writers[groups.bank(shared[lane])] |= own) |
                                                (readers[groups.bank(global[lane])] |= own)));
    });
    total += longest;
  }
  return {total, fewest_passes(lanes, bytes)};
}

CopyCost bypassing_copy_cost(const Lanes& shared, const Lanes& global, LaneMask lanes) {
  constexpr std::uint32_t kHalf = kSectorBytes / 2;
  // A sector's worth that is fetched once: one lane's half, or two lanes' that lie side by side at both ends.
  struct Piece {
    std::uint32_t shared, global;
    bool whole;
  };
  std::array<Piece, kWarpSize> pieces{};
  std::uint32_t count = 0, halves = 0, l1_sectors = 0;
  for_each_lane(lanes, [&](std::uint32_t lane) {
    bool repeats_sectors = false;
    for (std::uint32_t at = 0; at < count; ++at) {
      Piece& piece = pieces[at];
      const std::uint32_t shared_apart = piece.shared ^ shared[lane], global_apart = piece.global ^ global[lane];
      if (shared_apart == 0 || (shared_apart == kHalf && piece.whole)) return;
      if (shared_apart == kHalf && global_apart == kHalf) {
        piece.whole = true;
        ++halves;
        return;
      }
      repeats_sectors |= shared_apart < kSectorBytes && global_apart < kLineBytes;
    }
    pieces[count++] = {shared[lane], global[lane], false};
    ++halves;
    l1_sectors += repeats_sectors ? 0 : 1;
  });

  // One wavefront moves pieces of one line to one line, if they all use the same halves of different sectors.
  struct Wavefront {
    std::uint32_t shared_line, global_line, halves, sectors;
  };
  std::array<Wavefront, kWarpSize> wavefronts{};
  std::uint32_t used = 0;
  for (std::uint32_t at = 0; at < count; ++at) {
    const Piece& piece = pieces[at];
    const std::uint32_t crossing = (piece.shared ^ piece.global) & kHalf;
    const Wavefront own{piece.shared / kLineBytes, piece.global / kLineBytes,
                        crossing | (piece.whole ? 2 : piece.shared / kHalf % 2),
                        1U << piece.shared / kSectorBytes % 4 | 16U << piece.global / kSectorBytes % 4};
    const auto shares = std::find_if(wavefronts.begin(), wavefronts.begin() + used, [&](const Wavefront& other) {
      return other.shared_line == own.shared_line && other.global_line == own.global_line &&
             other.halves == own.halves && (other.sectors & own.sectors) == 0;
    });
    if (shares == wavefronts.begin() + used)
      wavefronts[used++] = own;
    else
      shares->sectors |= own.sectors;
  }
  return {{used, (halves + 7) / 8}, {count, (halves + 1) / 2}, l1_sectors};
}

}  // namespace lanewise::exec
