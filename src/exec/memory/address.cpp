#include "exec/memory/address.hpp"

#include <fmt/core.h>

#include <bit>

#include "exec/memory/local.hpp"
#include "exec/program_builder.hpp"
#include "exec/worker.hpp"

namespace lanewise::exec {
namespace {

// Farther than this from any allocation, an address is not described by its nearest one.
constexpr std::uint64_t kNearby = 1 << 26;

Slot register_slot(Lowering& in, sass::OperandKind kind, int index, int words) {
  return in.bits({.kind = kind, .index = index}, words);
}

std::string place_in_global(const Memory& memory, std::uint64_t address, std::uint32_t bytes) {
  const auto& all = memory.allocations();
  const auto after = all.upper_bound(address);
  const Allocation* before = after == all.begin() ? nullptr : &std::prev(after)->second;
  const std::uint64_t end = before == nullptr ? 0 : before->address + before->bytes;
  if (address < end)
    return fmt::format("of which the last {} lie past the end of a {}-byte allocation", address + bytes - end,
                       before->bytes);
  const std::uint64_t past = before == nullptr ? kNearby : address - end;
  const std::uint64_t ahead = after == all.end() ? kNearby : after->first - address;
  if (past < kNearby && past <= ahead)
    return fmt::format("at {} bytes past the end of a {}-byte allocation", past, before->bytes);
  if (ahead < kNearby)
    return fmt::format("at {} bytes before the start of a {}-byte allocation", ahead, after->second.bytes);
  if (address < kNearby) return fmt::format("at {} bytes from a null pointer", address);
  return "outside every allocation: freed memory, or a host pointer";
}

void check_alignment(const Op& op, WarpState& warp, const Site& site, std::uint64_t lowest) {
  LaneMask misaligned = 0;
  for_each_lane(site.lanes, [&](std::uint32_t lane) {
    misaligned |= LaneMask{(lowest + site.offsets[lane]) % site.bytes != 0} << lane;
  });
  if (misaligned != 0)
    report_misaligned(op, warp, site, misaligned, lowest + site.offsets[std::countr_zero(misaligned)]);
}

}  // namespace

std::string describe_access(const Site& site) {
  const char* verb = site.kind == AccessKind::kLoad ? "reads" : site.kind == AccessKind::kStore ? "writes" : "updates";
  const char* space = site.space == Space::kShared  ? " of shared memory"
                      : site.space == Space::kLocal ? " of local memory"
                                                    : "";
  return fmt::format("{} {} byte{}{}", verb, site.bytes, site.bytes == 1 ? "" : "s", space);
}

void report_misaligned(const Op& op, WarpState& warp, const Site& site, LaneMask lanes, std::uint64_t address) {
  warp.fault(FaultKind::kMisaligned, op.instruction, lanes,
             fmt::format("{} at an address that is {} past a multiple of {}", describe_access(site),
                         address % site.bytes, site.bytes));
}

Width take_width(Lowering& in) {
  constexpr Width kWidths[] = {{1, false}, {1, true}, {2, false}, {2, true}, {4}, {8}, {16}, {32}};
  return kWidths[in.take_one_of({"U8", "S8", "U16", "S16", "32", "64", "128", "256"}).value_or(4)];
}

bool take_ordering(Lowering& in) {
  const bool strong = in.take_one_of({"STRONG", "MMIO"}).has_value();
  in.ignore({"CONSTANT", "WEAK", "PRIVATE", "CTA", "SM",     "VC",      "GPU",     "SYS",  "EF",   "EN",   "EL",
             "LU",       "EU",   "NA",      "U",   "LTC64B", "LTC128B", "LTC256B", "ENL2", "EFL2", "ELL2", "RML2"});
  return strong;
}

void take_address(Lowering& in, Op& op, std::optional<Space> space, AccessKind kind, std::uint32_t bytes,
                  Banking banking) {
  const sass::Operand& address = in.next();
  if (address.kind != sass::OperandKind::kAddress) in.refuse("this kind of address");
  std::int64_t offset = address.integer;
  if (address.symbolic) {
    const auto symbol = in.builder().resolve(address.name);
    if (!symbol || *symbol > 0x7fffffff) in.refuse(fmt::format("the address of {}", address.name));
    offset += static_cast<std::int64_t>(*symbol);
  }
  const bool is_long = space == kGeneric || space == Space::kGlobal;
  const bool extended = is_long && (in.take("E") || address.wide_base);
  const bool long_base = extended && !address.unsigned_base;
  op.from[0] = register_slot(in, sass::OperandKind::kRegister, address.base, long_base ? 2 : 1);
  op.from[1] = register_slot(in, sass::OperandKind::kUniformRegister, address.uniform_base, extended ? 2 : 1);
  op.k[kOffset] = static_cast<std::uint32_t>(offset);
  if (is_long) {
    if (address.scale != 1) in.refuse("a scaled global address");
    op.k[kBaseHigh] = long_base ? word(op.from[0], 1) : kZero;
    op.k[kUniformHigh] = extended ? word(op.from[1], 1) : kZero;
  } else {
    op.k[kScale] = std::countr_zero(static_cast<unsigned>(address.scale));
  }

  Program& program = in.builder().program;
  op.k[kSiteIndex] = static_cast<std::uint32_t>(program.sites.size());
  for (const Space each : {Space::kGlobal, Space::kLocal, Space::kShared})
    if (space == kGeneric || space == each) program.sites.push_back({in.index(), each, kind, bytes, banking});
}

void emit_poll(Lowering& in, const Op& access, Slot data, int words) {
  in.builder().program.talks_across_blocks = true;
  in.emit({.run =
               [](const Op& op, Warp& warp, LaneMask lanes) {
                 std::uint64_t fingerprint = op.instruction ^ state(warp).sites[op.k[1]].last_address << 16;
                 for (int at = 0; at < static_cast<int>(op.k[0]); ++at)
                   for_each_lane(lanes, [&](std::uint32_t lane) {
                     fingerprint = fingerprint * 31 + warp.read(word(op.from[0], at))[lane];
                   });
                 state(warp).poll(fingerprint);
               },
           .from = {data == kDiscard ? kZero : data},
           .k = {static_cast<std::uint32_t>(words), access.k[kSiteIndex]}});
}

void settle_overlapping_reductions(WarpState& warp, const Site& site, std::uint64_t lowest) {
  bool overlaps = false;
  for_each_lane(site.lanes, [&](std::uint32_t lane) {
    overlaps |= warp.reductions->touches(lowest + site.offsets[lane], site.bytes);
  });
  if (overlaps) warp.worker->grid().settle(*warp.block->cluster->batch, true);
}

std::uint64_t skew_at(const WarpState& warp, std::uint64_t address) {
  return warp.worker->launch().memory.skew_at(address);
}

Reach check_global(const Op& op, WarpState& warp, Site& site, std::uint64_t lowest) {
  check_alignment(op, warp, site, lowest);
  const Memory& memory = warp.worker->launch().memory;
  Reach reach{site, reinterpret_cast<std::byte*>(lowest), site.lanes};
  Allocation current;
  for_each_lane(site.lanes, [&](std::uint32_t lane) {
    const std::uint64_t address = lowest + site.offsets[lane];
    if (address - current.address >= current.bytes) {
      current = memory.containing(address).value_or(Allocation{});
      warp.worker->note_use(current, site.kind);
    }
    const std::uint32_t bytes = site.bytes - (warp.unread_tails == nullptr ? 0 : (*warp.unread_tails)[lane]);
    if (current.bytes == 0 || address + bytes > current.address + current.bytes) reach.outside |= LaneMask{1} << lane;
  });
  // The caller's own memory may end at the end of a page.
  const std::uint64_t margin =
      current.kind == MemoryKind::kBorrowed ? std::min<std::uint64_t>(Memory::kSlack, current.bytes) : 0;
  site.window_start = current.address + margin;
  site.window_skew = current.skew;
  site.window_bytes = current.bytes - std::min(current.bytes, 2 * margin);
  reach.has_slack = false;
  if (reach.outside != 0) {
    const std::uint64_t address = lowest + site.offsets[std::countr_zero(reach.outside)];
    warp.fault(FaultKind::kOutOfBounds, op.instruction, reach.outside,
               fmt::format("{} {}", describe_access(site), place_in_global(memory, address, site.bytes)));
  }
  return reach;
}

Reach check_shared(const Op& op, WarpState& warp, Site& site, std::uint32_t lowest) {
  check_alignment(op, warp, site, lowest);
  std::vector<Block>& blocks = warp.block->cluster->blocks;
  const std::uint32_t rank = lowest >> kRankShift;
  const std::span<std::byte> memory = rank < blocks.size() ? blocks[rank].shared() : std::span<std::byte>{};
  const std::uint64_t start = lowest & kSharedOffsetMask;
  Reach reach{site, memory.data() + start, site.lanes, 0, false};
  for_each_lane(site.lanes, [&](std::uint32_t lane) {
    reach.outside |= LaneMask{start + site.offsets[lane] + site.bytes > memory.size()} << lane;
  });
  if (reach.outside == 0) return reach;
  const Launch& launch = warp.worker->launch();
  const std::int64_t address = static_cast<std::int32_t>(lowest + site.offsets[std::countr_zero(reach.outside)]);
  const std::int64_t within = rank < blocks.size() ? address - (std::int64_t{rank} << kRankShift) : address;
  warp.fault(FaultKind::kOutOfBounds, op.instruction, reach.outside,
             fmt::format("{} at offset {}, and the block has {} bytes", describe_access(site),
                         within - launch.reserved_shared_bytes, launch.shared_bytes - launch.reserved_shared_bytes));
  return reach;
}

std::uint32_t bytes_inside(const WarpState& warp, const Reach& reach, std::uint32_t lane) {
  if ((reach.outside >> lane & 1) == 0) return reach.site.bytes;
  if (reach.site.space != Space::kGlobal) return 0;
  const auto address = reinterpret_cast<std::uint64_t>(reach.at(lane));
  const std::optional<Allocation> allocation = warp.worker->launch().memory.containing(address);
  return allocation ? static_cast<std::uint32_t>(allocation->address + allocation->bytes - address) : 0;
}

void notify_access(WarpState& warp, Site& site, std::uint64_t lowest, Site::Cost& cost) {
  Access access{site.instruction, warp.index, site.space, site.kind, site.bytes, site.lanes, lowest, &site.offsets};
  if (site.space == Space::kShared) {
    access.wavefronts = cost.transactions;
    return warp.block->notify(BlockObserver::kSharedAccesses,
                              [&](BlockObserver& observer) { observer.accessed(access); });
  }
  if (cost.l1_wavefronts == 0 && (warp.events & BlockObserver::kRuns) != 0)
    cost.l1_wavefronts = shared_wavefronts(site.offsets, site.lanes, std::min(site.bytes, 16U), site.banking).count;
  access.first_line = lowest / kLineBytes;
  access.lines = {site.lines.data() + cost.first_line, cost.line_count};
  access.sectors = cost.transactions;
  access.wavefronts = (warp.events & BlockObserver::kRuns) != 0 ? cost.l1_wavefronts : 0;
  warp.block->notify(BlockObserver::kGlobalAccesses, [&](BlockObserver& observer) { observer.accessed(access); });
}

std::byte* locate_generic(WarpState& warp, std::uint32_t lane, std::uint64_t address, std::uint64_t bytes,
                          AccessKind kind) {
  const auto low = static_cast<std::uint32_t>(address);
  if (address >> 32 == kLocalWindow) return low % 4 + bytes <= 4 ? locate_local(warp, lane, low) : nullptr;
  if (address >> 32 == kSharedWindow) {
    std::vector<Block>& blocks = warp.block->cluster->blocks;
    if (low >> kRankShift >= blocks.size()) return nullptr;
    const std::span<std::byte> memory = blocks[low >> kRankShift].shared();
    return (low & kSharedOffsetMask) + bytes <= memory.size() ? memory.data() + (low & kSharedOffsetMask) : nullptr;
  }
  const std::optional<Allocation> allocation = warp.worker->launch().memory.containing(address);
  if (allocation) warp.worker->note_use(*allocation, kind);
  return allocation && bytes <= allocation->address + allocation->bytes - address
             ? reinterpret_cast<std::byte*>(address)
             : nullptr;
}

}  // namespace lanewise::exec
