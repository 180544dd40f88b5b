// Moves a request's data between memory and registers, by the quickest way that its shape allows.
#if defined(LANEWISE_EXEC_TRANSFER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LANEWISE_EXEC_TRANSFER_INL
#undef LANEWISE_EXEC_TRANSFER_INL
#else
#define LANEWISE_EXEC_TRANSFER_INL
#endif

#include <cstring>

#include "exec/memory/address.hpp"
#include "exec/memory/pattern-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {

template <std::uint32_t kBytes>
using Unsigned =
    std::conditional_t<kBytes == 1, std::uint8_t, std::conditional_t<kBytes == 2, std::uint16_t, std::uint32_t>>;

// Loads lane n from `row` + n * kBytes.
template <std::uint32_t kBytes>
HWY_INLINE void load_row(const std::byte* row, Lanes* to, LaneMask lanes) {
  const auto* from = reinterpret_cast<const Unsigned<kBytes>*>(row);
  if constexpr (kBytes < 4) {
    assign(*to, lanes, [&](std::uint32_t at) HWY_ATTR {
      return hn::PromoteTo(kWords, hn::LoadU(hn::Rebind<Unsigned<kBytes>, Tag<std::uint32_t>>(), from + at));
    });
  } else if constexpr (kBytes == 4) {
    assign(*to, lanes, [&](std::uint32_t at) HWY_ATTR { return hn::LoadU(kWords, from + at); });
  } else {
    U32 words[4][kWarpSize / kPartLanes];
    for_each_part([&](std::uint32_t at) HWY_ATTR {
      const std::uint32_t part = at / kPartLanes;
      if constexpr (kBytes == 8)
        hn::LoadInterleaved2(kWords, from + 2 * at, words[0][part], words[1][part]);
      else
        hn::LoadInterleaved4(kWords, from + 4 * at, words[0][part], words[1][part], words[2][part], words[3][part]);
    });
#pragma GCC unroll 4
    for (std::uint32_t index = 0; index < kBytes / 4; ++index)
      assign(to[index], lanes, [&](std::uint32_t at) HWY_ATTR { return words[index][at / kPartLanes]; });
  }
}

template <std::uint32_t kBytes>
HWY_INLINE void store_row(const Lanes* from, std::byte* row) {
  auto* to = reinterpret_cast<Unsigned<kBytes>*>(row);
  for_each_part([&](std::uint32_t at) HWY_ATTR {
    if constexpr (kBytes < 4) {
      const hn::Rebind<Unsigned<kBytes>, Tag<std::uint32_t>> narrow;
      hn::StoreU(hn::TruncateTo(narrow, load(*from, at)), narrow, to + at);
    } else if constexpr (kBytes == 4) {
      hn::StoreU(load(*from, at), kWords, to + at);
    } else if constexpr (kBytes == 8) {
      hn::StoreInterleaved2(load(from[0], at), load(from[1], at), kWords, to + 2 * at);
    } else {
      hn::StoreInterleaved4(load(from[0], at), load(from[1], at), load(from[2], at), load(from[3], at), kWords,
                            to + 4 * at);
    }
  });
}

// One lane at a time, for any width, and for lanes that may be out of bounds.
inline HWY_NOINLINE void load_with_care(const WarpState& warp, const Reach& reach, Lanes* to) {
  for_each_lane(reach.lanes, [&](std::uint32_t lane) {
    std::array<std::uint32_t, kWidestOperand> words{};
    if (const std::uint32_t bytes = bytes_inside(warp, reach, lane); bytes != 0)
      std::memcpy(words.data(), reach.at(lane), bytes);
    for (std::uint32_t index = 0; index * 4 < reach.site.bytes; ++index) to[index][lane] = words[index];
  });
}

inline HWY_NOINLINE void store_with_care(const WarpState& warp, const Reach& reach, const Lanes* from) {
  for_each_lane(reach.lanes, [&](std::uint32_t lane) {
    std::array<std::uint32_t, kWidestOperand> words{};
    for (std::uint32_t index = 0; index * 4 < reach.site.bytes; ++index) words[index] = from[index][lane];
    if (const std::uint32_t bytes = bytes_inside(warp, reach, lane); bytes != 0)
      std::memcpy(reach.at(lane), words.data(), bytes);
  });
}

template <std::uint32_t kBytes>
HWY_NOINLINE void load_scattered(const std::byte* base, const Lanes& offsets, Lanes* to, LaneMask lanes) {
  alignas(64) std::byte row[kWarpSize * kBytes];
#pragma GCC unroll 8
  for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) std::memcpy(row + lane * kBytes, base + offsets[lane], kBytes);
  load_row<kBytes>(row, to, lanes);
}

// Of lanes with one address the lowest wins, but wide stores go in passes, and there the last pass does.
template <std::uint32_t kBytes>
HWY_NOINLINE void store_scattered(const Lanes* from, std::byte* base, const Lanes& offsets, LaneMask lanes) {
  alignas(64) std::byte row[kWarpSize * kBytes];
  store_row<kBytes>(from, row);
  const std::uint32_t pass = kBytes > 4 ? kLineBytes / kBytes : kWarpSize;
  for (std::uint32_t first = 0; first < kWarpSize; first += pass)
    for (LaneMask left = lanes & kAllLanes >> (kWarpSize - pass) << first; left != 0;) {
      const std::uint32_t lane = 31 - __builtin_clz(left);
      left ^= LaneMask{1} << lane;
      std::memcpy(base + offsets[lane], row + lane * kBytes, kBytes);
    }
}

// Extends narrow values with zeros.
template <std::uint32_t kBytes>
HWY_INLINE void load_lanes(const WarpState& warp, const Reach& reach, Lanes* to) {
  if constexpr (kBytes > 16) {
    load_with_care(warp, reach, to);
  } else {
    constexpr std::uint32_t kCount = (kBytes + 3) / 4;
    const Site& site = reach.site;
    const std::byte* const base = reach.base;
    const LaneMask lanes = reach.lanes;
    if (HWY_UNLIKELY(!reach.has_slack)) {
      reach.outside == 0 ? load_scattered<kBytes>(base, site.offsets, to, lanes) : load_with_care(warp, reach, to);
    } else if (site.shape == Shape::kContiguous) {
      load_row<kBytes>(base - first_lane(lanes) * kBytes, to, lanes);
    } else if (site.shape == Shape::kUniform) {
#pragma GCC unroll 4
      for (std::uint32_t index = 0; index < kCount; ++index) {
        const U32 value = splat(reinterpret_cast<const Unsigned<kBytes>*>(base)[index]);
        assign(to[index], lanes, [&](std::uint32_t) HWY_ATTR { return value; });
      }
    } else if (kBytes >= 4 && site.shape == Shape::kWindowed) {
#pragma GCC unroll 4
      for (std::uint32_t index = 0; index < kCount; ++index)
        assign(to[index], lanes, [&](std::uint32_t at) HWY_ATTR {
          const auto* window = reinterpret_cast<const std::uint32_t*>(base + site.window_offsets[at / kPartLanes]);
          return hn::TableLookupLanes(hn::LoadU(kWords, window + index),
                                      hn::IndicesFromVec(kWords, load(site.picks, at)));
        });
    } else {
      load_scattered<kBytes>(base, site.offsets, to, lanes);
    }
  }
}

template <std::uint32_t kBytes>
HWY_INLINE void store_lanes(const WarpState& warp, const Reach& reach, const Lanes* from) {
  if constexpr (kBytes > 16) {
    store_with_care(warp, reach, from);
  } else {
    const bool contiguous = reach.site.shape == Shape::kContiguous;
    if (HWY_UNLIKELY(reach.outside != 0)) return store_with_care(warp, reach, from);
    if (contiguous && reach.lanes == kAllLanes) return store_row<kBytes>(from, reach.base);
    // Only where the CPU masks the store itself: another thread may own the words between.
    if (kBytes == 4 && HWY_TARGET <= HWY_AVX3 && contiguous) {
      auto* to = reinterpret_cast<std::uint32_t*>(reach.base) - first_lane(reach.lanes);
      return for_each_part([&](std::uint32_t at) HWY_ATTR {
        hn::BlendedStore(load(*from, at), to_mask(reach.lanes, at), kWords, to + at);
      });
    }
    store_scattered<kBytes>(from, reach.base, reach.site.offsets, reach.lanes);
  }
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
