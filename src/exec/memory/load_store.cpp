// Loads and stores in global, shared, local and generic memory.
#include "exec/families.hpp"
#include "exec/memory/local.hpp"
#include "exec/per_lane.hpp"
#include "exec/program_builder.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/memory/load_store.cpp"
#include <hwy/foreach_target.h>

#include "exec/memory/reach-inl.hpp"
#include "exec/memory/transfer-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

// The registers that a load fills, or a store reads.
template <bool kLoads>
HWY_INLINE Lanes* data_of(const Op& op, const Warp& warp) {
  return kLoads ? &warp.write(op.to[0]) : const_cast<Lanes*>(&warp.read(op.from[2]));
}

template <bool kLoads, std::uint32_t kBytes>
HWY_INLINE void transfer(const Op& op, const WarpState& warp, const Reach& reach) {
  kLoads ? load_lanes<kBytes>(warp, reach, data_of<true>(op, warp))
         : store_lanes<kBytes>(warp, reach, data_of<false>(op, warp));
}

// Spills and most stack frames have the same address in every lane, and so move whole registers.
template <bool kLoads>
HWY_NOINLINE void transfer_local(const Op& op, WarpState& warp, Site& site, const Lanes& addresses, LaneMask lanes) {
  Lanes* const data = data_of<kLoads>(op, warp);
  const std::uint32_t address = addresses[first_lane(lanes)], row = stack_row(address), words = site.bytes / 4;
  const LaneMask others = lanes_where([&](std::uint32_t at) HWY_ATTR { return load(addresses, at) != splat(address); });
  if ((others & lanes) != 0 || words == 0 || row >= warp.stack_rows || (address & (site.bytes - 1)) != 0)
    return access_local(op, warp, site, addresses, lanes, data);

  for (std::uint32_t index = 0; index < words; ++index) {
    const Lanes& from = kLoads ? warp.stack[row - index] : data[index];
    assign(kLoads ? data[index] : warp.stack[row - index], lanes,
           [&](std::uint32_t at) HWY_ATTR { return load(from, at); });
  }
  if (!kLoads) warp.stack_words_written = std::max(warp.stack_words_written, row + 1);
  const LaneMask nonzero_bytes = (((lanes & 0x7f7f7f7f) + 0x7f7f7f7f) | lanes) & 0x80808080;
  const std::uint32_t sectors = words * lane_count(nonzero_bytes);
  site.count(lane_count(lanes), sectors, words * ((lane_count(lanes) + 7) / 8), sectors);
  if ((warp.events & BlockObserver::kLocalAccesses) != 0) notify_uniform_local(warp, site, address, lanes);
}

template <bool kLoads, std::uint32_t kBytes, bool kGenericToo>
HWY_NOINLINE void run_long(const Op& op, Warp& values, LaneMask lanes) {
  WarpState& warp = state(values);
  access_long<kGenericToo>(
      op, warp, lanes, [&](const Reach& reach) HWY_ATTR { transfer<kLoads, kBytes>(op, warp, reach); },
      [&](Site& site, const Lanes& addresses, LaneMask same)
          HWY_ATTR { transfer_local<kLoads>(op, warp, site, addresses, same); });
}

template <bool kLoads, std::uint32_t kBytes>
HWY_NOINLINE void run_shared(const Op& op, Warp& values, LaneMask lanes) {
  WarpState& warp = state(values);
  access_shared(op, warp, site_of(op, warp), short_addresses(op, warp), lanes,
                [&](const Reach& reach) HWY_ATTR { transfer<kLoads, kBytes>(op, warp, reach); });
}

// The next two serve a request that is the site's last one moved, with its cost known, and hand any other on. They
// take the address from one lane, so that the CPU can fetch the data while it is still checking the other lanes.
template <bool kLoads, std::uint32_t kBytes, bool kGenericToo>
HWY_FLATTEN void repeat_long(const Op& op, Warp& values, LaneMask lanes) {
  WarpState& warp = state(values);
  Site& site = site_of(op, warp);
  const Lanes &low = warp.read(op.from[0]), &high = warp.read(static_cast<Slot>(op.k[kBaseHigh]));
  const std::uint32_t first_low = low[site.leader], first_high = high[site.leader];
  const std::uint64_t lowest = (std::uint64_t{first_high} << 32 | first_low) + long_offset(op, warp);
  const CostPlace<Space::kGlobal> place(lowest + site.window_skew);
  const auto difference = [&](std::uint32_t at) HWY_ATTR {
    return (load(low, at) ^ (load(site.offsets, at) + splat(first_low))) | (load(high, at) ^ splat(first_high));
  };
  if (HWY_UNLIKELY(lanes != site.settled_lanes || !fits_window(site, lowest) || lowest % kBytes != 0 ||
                   !place.is_known(site) || first_low + site.span < first_low ||
                   warp.reductions->may_overlap(lowest, site.span + kBytes) || !all_zero(lanes, difference)))
    return run_long<kLoads, kBytes, kGenericToo>(op, values, lanes);
  prefetch_next(site, lowest);
  site.skew = site.window_skew;
  count(site, site.costs[place.index]);
  // Observers hear of a store before it happens. For a load, the call is cheaper last.
  const Reach reach{site, reinterpret_cast<std::byte*>(lowest), lanes};
  if (kLoads) transfer<true, kBytes>(op, warp, reach);
  if ((warp.events & BlockObserver::kGlobalAccesses) != 0)
    notify_access(warp, site, lowest + site.skew, site.costs[place.index]);
  if (!kLoads) transfer<false, kBytes>(op, warp, reach);
}

template <bool kLoads, std::uint32_t kBytes>
HWY_FLATTEN void repeat_shared(const Op& op, Warp& values, LaneMask lanes) {
  WarpState& warp = state(values);
  Site& site = site_of(op, warp);
  const Lanes& base = warp.read(op.from[0]);
  const std::uint32_t scale = op.k[kScale], first = base[site.leader] << scale;
  const std::uint32_t within = first + warp.read(op.from[1])[0] + op.k[kOffset] - warp.shared_origin;
  const CostPlace<Space::kShared> place(kBytes >= 4 ? 0 : within);
  const auto difference = [&](std::uint32_t at) HWY_ATTR {
    return hn::ShiftLeftSame(load(base, at), scale) ^ (load(site.offsets, at) + splat(first));
  };
  if (HWY_UNLIKELY(lanes != site.settled_lanes || std::uint64_t{within} + site.span + kBytes > warp.shared.size() ||
                   within % kBytes != 0 || !place.is_known(site) ||
                   (warp.events & BlockObserver::kSharedAccesses) != 0 || !all_zero(lanes, difference)))
    return run_shared<kLoads, kBytes>(op, values, lanes);
  count(site, site.costs[place.index]);
  transfer<kLoads, kBytes>(op, warp, {site, warp.shared.data() + within, lanes});
}

template <bool kLoads>
void run_local(const Op& op, Warp& values, LaneMask lanes) {
  WarpState& warp = state(values);
  transfer_local<kLoads>(op, warp, site_of(op, warp), short_addresses(op, warp), lanes);
}

template <bool kLoads, std::uint32_t kBytes = 1>
Handler access_handler(std::optional<Space> space, std::uint32_t bytes) {
  if constexpr (kBytes < 32)
    if (bytes != kBytes) return access_handler<kLoads, 2 * kBytes>(space, bytes);
  if (space == Space::kLocal) return run_local<kLoads>;
  if (space == Space::kShared) return repeat_shared<kLoads, kBytes>;
  return space == kGeneric ? repeat_long<kLoads, kBytes, true> : repeat_long<kLoads, kBytes, false>;
}

// A 32-byte access names two runs of four registers, the upper one first.
void lower_load(Lowering& in, std::optional<Space> space) {
  const Width width = take_width(in);
  const bool polls = take_ordering(in);
  if (in.predicate_target_if_any() != kNoPredicate) in.refuse("a predicate result");
  const bool split = width.bytes == 32;
  const Slot upper = split ? in.target(4) : kDiscard, lower = in.target(split ? 4 : width.words());
  const Slot data = split ? in.temporary(8) : lower;
  Op op{.run = access_handler<true>(space, width.bytes), .to = {data}};
  take_address(in, op, space, AccessKind::kLoad, width.bytes, Banking::kLoad);
  if (split && in.operands_left() > 0 && in.immediate() != 0xff) in.refuse("a mask of words");
  if (in.next_is_predicate()) in.refuse("a load that a second predicate can cancel");
  in.emit(op);
  if (split) {
    in.move(lower, data, 4);
    in.move(upper, word(data, 4), 4);
  }
  if (width.is_signed) in.emit(sign_extension(data, width.bytes));
  if (!polls) return;
  in.builder().program.may_wait_on_blocks = true;
  emit_poll(in, op, lower, split ? 4 : width.words());
}

void lower_store(Lowering& in, std::optional<Space> space) {
  const Width width = take_width(in);
  take_ordering(in);
  Op op{.run = access_handler<false>(space, width.bytes)};
  take_address(in, op, space, AccessKind::kStore, width.bytes, Banking::kStore);
  if (width.bytes == 32) {
    op.from[2] = in.temporary(8);
    in.move(op.from[2], in.source(4), 4);
    in.move(word(op.from[2], 4), in.source(4), 4);
    if (in.operands_left() > 0 && in.immediate() != 0xff) in.refuse("a mask of words");
  } else {
    op.from[2] = in.source(width.words());
  }
  in.emit(op);
}

// Which space a generic address is in.
void lower_qspc(Lowering& in) {
  const auto wanted = in.take_one_of({"G", "L", "S", "D"});
  if (!wanted) in.refuse("a query without its space");
  Op op{.to_predicate = {in.predicate_target(), kNoPredicate}};
  if (in.target() != kDiscard) in.refuse("a register result");
  take_address(in, op, Space::kGlobal, AccessKind::kLoad, 1, Banking::kLoad);
  op.k[kDetail] = *wanted;
  op.run = per_lane([](Lane lane) {
    const auto upper = [&](int field) {
      return std::uint64_t{lane.warp.read(static_cast<Slot>(lane.k(field)))[lane.index]} << 32;
    };
    const std::uint64_t address = (upper(kBaseHigh) | lane.from(0)) + (upper(kUniformHigh) | lane.from(1)) +
                                  static_cast<std::int32_t>(lane.k(kOffset));
    const bool local = address >> 32 == kLocalWindow, in_cluster = address >> 32 == kSharedWindow;
    const bool own = (address & ~kSharedOffsetMask & 0xffffffff) == state(lane.warp).shared_origin;
    const bool answers[] = {!local && !in_cluster, local, in_cluster && own, in_cluster};
    lane.set_predicate(answers[lane.k(kDetail)]);
  });
  in.emit(op);
}

}  // namespace

Handler sign_extension_handler() {
  return vectorised([](auto& part) { part.set((part.from(0) ^ part.splat_k(0)) - part.splat_k(0)); });
}

Rules load_store_rules() {
  static constexpr Rule kRules[] = {
      {"LD", [](Lowering& in) { lower_load(in, kGeneric); }},
      {"LDG", [](Lowering& in) { lower_load(in, Space::kGlobal); }},
      {"LDS", [](Lowering& in) { lower_load(in, Space::kShared); }},
      {"LDL", [](Lowering& in) { lower_load(in, Space::kLocal); }},
      {"ST", [](Lowering& in) { lower_store(in, kGeneric); }},
      {"STG", [](Lowering& in) { lower_store(in, Space::kGlobal); }},
      {"STS", [](Lowering& in) { lower_store(in, Space::kShared); }},
      {"STL", [](Lowering& in) { lower_store(in, Space::kLocal); }},
      {"QSPC", lower_qspc},
  };
  return kRules;
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(load_store_rules)
LANEWISE_EXPORT(sign_extension_handler)
