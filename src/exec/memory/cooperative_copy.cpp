// Copies that a warp makes together: cp.async into shared memory, and matrices between it and registers.
#include <cstring>
#include <utility>

#include "exec/families.hpp"
#include "exec/program_builder.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/memory/cooperative_copy.cpp"
#include <hwy/foreach_target.h>

#include "exec/memory/reach-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

// Replaces the plain load's cost, which reach_global has counted, with the copy's.
void count_copy(Site& target, std::uint32_t target_lowest, Site& source, std::uint64_t source_lowest, bool bypasses) {
  const Site::CopyKey key{target.version, source.version, target_lowest % kLineBytes,
                          static_cast<std::uint32_t>(source_lowest % kLineBytes)};
  if (std::exchange(target.copy_key, key) != key) {
    const Lanes shared = moved(target.offsets, key[2]), global = moved(source.offsets, key[3]);
    target.copy_cost = bypasses ? bypassing_copy_cost(shared, global, source.lanes)
                                : CopyCost{cached_copy_wavefronts(shared, global, source.lanes, source.bytes)};
  }
  target.traffic.transactions += target.copy_cost.wavefronts.count;
  target.traffic.ideal += target.copy_cost.wavefronts.ideal;
  if (!bypasses) return;
  const Site::Cost& plain = cost_at<Space::kGlobal>(source, source_lowest);
  source.traffic.transactions += std::uint64_t{target.copy_cost.sectors.count} - plain.transactions;
  source.traffic.ideal += std::uint64_t{target.copy_cost.sectors.ideal} - plain.ideal;
  source.traffic.l1_sectors += std::uint64_t{target.copy_cost.l1_sectors} - plain.l1_sectors;
}

// from[2] has the shared addresses, and from[3] how many bytes to fill with zeros. Lanes where from_predicate[0] is
// false read nothing, and write only zeros.
template <std::uint32_t kBytes>
void copy_async(const Op& op, Warp& values, LaneMask lanes) {
  WarpState& warp = state(values);
  Site& target = warp.sites[op.k[kSiteIndex] - 1];
  const std::uint32_t lowest = match_pattern(target, warp.read(op.from[2]), lanes);
  const Reach to = locate_shared(op, warp, target, lowest);
  const LaneMask readers = lanes & warp.read(op.from_predicate[0]), writable = lanes & ~to.outside;
  const std::uint64_t wavefronts_before = target.traffic.transactions, ideal_before = target.traffic.ideal;
  target.count(target.lane_count, 0, 0, 0);
  if (readers != lanes) {
    const Site::Cost& zeroing = cost_at<Space::kShared>(target, lowest);
    target.traffic.transactions += zeroing.transactions;
    target.traffic.ideal += zeroing.ideal;
    for_each_lane(writable & ~readers, [&](std::uint32_t lane) { std::memset(to.at(lane), 0, kBytes); });
  }

  const auto copy = [&](const Reach& from) {
    count_copy(target, lowest, from.site, reinterpret_cast<std::uint64_t>(from.base) + from.site.skew,
               op.k[kDetail] != 0);
    if (from.outside == 0 && op.from[3] == kZero)
      return for_each_lane(from.lanes & writable,
                           [&](std::uint32_t lane) { std::memcpy(to.at(lane), from.at(lane), kBytes); });
    for_each_lane(from.lanes & writable, [&](std::uint32_t lane) {
      const std::uint32_t bytes = std::min(bytes_inside(warp, from, lane), kBytes - warp.read(op.from[3])[lane]);
      std::memset(to.at(lane), 0, kBytes);
      if (bytes != 0) std::memcpy(to.at(lane), from.at(lane), bytes);
    });
  };
  if (readers != 0) {
    warp.unread_tails = &warp.read(op.from[3]);
    access_long<false>(op, warp, readers, copy, [](Site&, const Lanes&, LaneMask) {});
    warp.unread_tails = nullptr;
  }
  // ncu takes the source predicate P0 of a copy past L1 to be false, and counts only the filling with zeros.
  if (op.k[kDetail] != 0 && op.from_predicate[0] == Predicate{0}) {
    const Site::Cost& zeroing = cost_at<Space::kShared>(target, lowest);
    target.traffic.phantom_transactions +=
        zeroing.transactions - static_cast<std::int64_t>(target.traffic.transactions - wavefronts_before);
    target.traffic.phantom_ideal += zeroing.ideal - static_cast<std::int64_t>(target.traffic.ideal - ideal_before);
  }
  if ((warp.events & BlockObserver::kSharedAccesses) == 0) return;
  Site::Cost cost{.transactions = static_cast<std::uint8_t>(target.traffic.transactions - wavefronts_before)};
  notify_access(warp, target, lowest, cost);
}

// ncu takes the guard @!P0 of a copy past L1 to be true, and counts whatever addresses the other lanes hold.
void count_phantom_lanes(const Op& op, Warp& values, LaneMask active) {
  WarpState& warp = state(values);
  const LaneMask enabled = active & warp.read(op.from_predicate[1]), readers = warp.read(op.from_predicate[0]);
  if (enabled == active) return;
  Site &source = site_of(op, warp), &target = warp.sites[op.k[kSiteIndex] - 1];
  const Lanes& shared = warp.read(op.from[2]);
  const Lanes global = moved(warp.read(op.from[0]), warp.read(op.from[1])[0] + op.k[kOffset]);
  const auto add = [&](LaneMask lanes, std::int64_t sign) {
    if (lanes == 0) return;
    const CopyCost cost = bypassing_copy_cost(shared, global, lanes);
    target.traffic.phantom_transactions += sign * cost.wavefronts.count;
    target.traffic.phantom_ideal += sign * cost.wavefronts.ideal;
    source.traffic.phantom_transactions += sign * cost.sectors.count;
    source.traffic.phantom_ideal += sign * cost.sectors.ideal;
  };
  add(active & readers, 1);
  add(enabled & readers, -1);
}

void lower_ldgsts(Lowering& in) {
  const Width width = take_width(in);
  const bool bypasses = in.take("BYPASS"), partial = in.take("ZFILL");
  if (width.bytes < 4 || width.bytes > 16) in.refuse("a copy of this width");
  take_ordering(in);
  Op addresses{
      .run = [](const Op& op, Warp& warp, LaneMask) { warp.write(op.to[0]) = short_addresses(op, state(warp)); },
      .to = {in.temporary()}};
  take_address(in, addresses, Space::kShared, AccessKind::kStore, width.bytes, Banking::kAtomic);
  in.emit(addresses);

  Op op{.run = width.bytes == 4 ? copy_async<4> : width.bytes == 8 ? copy_async<8> : copy_async<16>};
  take_address(in, op, Space::kGlobal, AccessKind::kLoad, width.bytes, Banking::kLoad);
  op.from[2] = addresses.to[0];
  op.from_predicate[0] = in.predicate_or(kAlways);
  op.k[kDetail] = bypasses ? 1 : 0;
  if (partial) {
    // The number of bytes to leave unread rides in the low bits of the address.
    const Slot aligned = in.temporary();
    op.from[3] = in.temporary();
    in.emit({.run = vectorised([](auto& part) {
               const U32 base = part.from(0), tail = (base + part.from(1) + part.splat_k(0)) & part.splat_k(1);
               part.set(base - tail);
               part.set(tail, 1);
             }),
             .to = {aligned, op.from[3]},
             .from = {op.from[0], op.from[1]},
             .k = {op.k[kOffset], width.bytes - 1}});
    op.from[0] = aligned;
  }
  in.emit(op);
  if (!bypasses || in.guard() != !Predicate{0}) return;
  op.from_predicate[1] = in.guard();
  op.run = count_phantom_lanes;
  in.emit_unguarded(addresses);
  in.emit_unguarded(op);
}

// A register holds an 8 x 8 matrix of 16-bit elements, row by row.
void transpose(Lanes& matrix) {
  std::uint16_t rows[8][8], columns[8][8];
  std::memcpy(rows, matrix.data(), sizeof rows);
#pragma GCC unroll 8
  for (int row = 0; row < 8; ++row)
#pragma GCC unroll 8
    for (int column = 0; column < 8; ++column) columns[column][row] = rows[row][column];
  std::memcpy(matrix.data(), columns, sizeof columns);
}

// Each eight lanes give the addresses of one matrix's rows. k[kDetail] is the number of matrices.
template <bool kLoads, bool kTransposes>
HWY_FLATTEN void move_matrices(const Op& op, Warp& values, LaneMask /*lanes*/) {
  WarpState& warp = state(values);
  const std::uint32_t matrices = op.k[kDetail];
  const Reach reach =
      reach_shared(op, warp, site_of(op, warp), short_addresses(op, warp), 0, kAllLanes >> (32 - 8 * matrices));
  for (std::uint32_t index = 0; index < matrices; ++index) {
    Lanes matrix = kLoads ? Lanes{} : warp.read(word(op.from[2], static_cast<int>(index)));
    if (!kLoads && kTransposes) transpose(matrix);
    for (std::uint32_t row = 0; row < 8; ++row) {
      if (HWY_UNLIKELY((reach.outside >> (8 * index + row) & 1) != 0)) continue;
      std::byte* const memory = reach.at(8 * index + row);
      kLoads ? std::memcpy(&matrix[4 * row], memory, 16) : std::memcpy(memory, &matrix[4 * row], 16);
    }
    if (kLoads && kTransposes) transpose(matrix);
    if (kLoads) warp.write(word(op.to[0], static_cast<int>(index))) = matrix;
  }
}

template <bool kLoads>
void lower_matrix_move(Lowering& in) {
  const auto layout = in.take_one_of({"M88", "MT88"});
  if (!layout || !in.take("16")) in.refuse("this shape of matrix");
  const int matrices = 1 << in.take_one_of({"1", "2", "4"}).value_or(0);
  Op op{.run = layout == 1 ? move_matrices<kLoads, true> : move_matrices<kLoads, false>};
  if (kLoads) op.to[0] = in.target(matrices);
  take_address(in, op, Space::kShared, kLoads ? AccessKind::kLoad : AccessKind::kStore, 16, Banking::kStore);
  if (!kLoads) op.from[2] = in.source(matrices);
  op.k[kDetail] = matrices;
  in.emit(op);
}

}  // namespace

Rules cooperative_copy_rules() {
  static constexpr Rule kRules[] = {
      {"LDGSTS", lower_ldgsts}, {"LDSM", lower_matrix_move<true>}, {"STSM", lower_matrix_move<false>}};
  return kRules;
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(cooperative_copy_rules)
