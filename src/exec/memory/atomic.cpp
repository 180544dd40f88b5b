// Atomics and reductions. Lanes take effect in their order.
#include <atomic>
#include <cstring>
#include <mutex>

#include "exec/async/mbarrier.hpp"
#include "exec/families.hpp"
#include "exec/memory/atomic_operation.hpp"
#include "exec/program_builder.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/memory/atomic.cpp"
#include <hwy/foreach_target.h>

#include "exec/memory/reach-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

constexpr std::size_t kMostDeferredBytes = 8 << 20;

bool is_contended(const WarpState& warp, const Reach& reach) {
  return reach.site.space == Space::kGlobal && warp.worker->grid().threads() > 1;
}

void clear_results(const Op& op, WarpState& warp, LaneMask lanes, std::uint32_t bytes) {
  for (std::uint32_t index = 0; lanes != 0 && index * 4 < bytes; ++index)
    assign(warp.write(word(op.to[0], static_cast<int>(index))), lanes, [](std::uint32_t) HWY_ATTR { return splat(0); });
}

// With the operand in from[2], and the operation's index in k[kDetail].
struct Combine {
  static void run(const Op& op, WarpState& warp, const Reach& reach) {
    const AtomicOperation& operation = atomic_operation(op.k[kDetail]);
    const LaneMask lanes = reach.lanes & ~reach.outside;
    const std::size_t count = lane_count(lanes);
    Grid& grid = warp.worker->grid();
    const bool deferred = reach.site.space == Space::kGlobal && grid.defers_reductions();
    for (std::uint32_t offset = 0; offset < reach.site.bytes; offset += operation.bytes) {
      const Lanes* operands = &warp.read(word(op.from[2], static_cast<int>(offset / 4)));
      const Lanes& upper = operation.bytes == 8 ? operands[1] : warp.read(kZero);
      std::array<Update, kWarpSize> own;
      Update* const updates =
          deferred ? warp.reductions->append(operation.apply, count, reinterpret_cast<std::uint64_t>(reach.base),
                                             reach.site.span + reach.site.bytes)
                   : own.data();
      Update* next = updates;
      for_each_lane(lanes, [&](std::uint32_t lane) {
        *next++ = {reach.at(lane) + offset, (*operands)[lane] | std::uint64_t{upper[lane]} << 32};
      });
      if (deferred) continue;
      if (op.to[0] == kDiscard && !is_contended(warp, reach)) {
        operation.apply(updates, count);
        continue;
      }
      operation.fetch(updates, count, is_contended(warp, reach));
      Lanes* const results = &warp.write(word(op.to[0], static_cast<int>(offset / 4)));
      next = updates;
      for_each_lane(lanes, [&](std::uint32_t lane) {
        if (operation.bytes == 8) results[1][lane] = next->operand >> 32;
        results[0][lane] = static_cast<std::uint32_t>(next++->operand);
      });
    }
    clear_results(op, warp, reach.outside, reach.site.bytes);
    if (deferred && warp.reductions->bytes() > kMostDeferredBytes) grid.settle(*warp.block->cluster->batch, false);
  }
};

using Words = std::array<std::uint32_t, 4>;

// Gives the old value.
Words swap_if_equal(std::byte* address, std::uint32_t bytes, Words expected, const Words& desired, bool always) {
  const auto natively = [&]<class T>(T old, T wanted) {
    std::memcpy(&old, expected.data(), sizeof old);
    std::memcpy(&wanted, desired.data(), sizeof wanted);
    std::atomic_ref<T>(*reinterpret_cast<T*>(address)).compare_exchange_strong(old, wanted);
    std::memcpy(expected.data(), &old, sizeof old);
    return expected;
  };
  if (bytes == 4) return natively(std::uint32_t{}, std::uint32_t{});
  if (bytes == 8) return natively(std::uint64_t{}, std::uint64_t{});
  static std::mutex widest;
  const std::lock_guard lock(widest);
  Words old;
  std::memcpy(old.data(), address, sizeof old);
  if (always || old == expected) std::memcpy(address, desired.data(), sizeof desired);
  return old;
}

// With the expected value in from[2] and the new one in from[3].
struct Swap {
  enum Mode : std::uint32_t { kGivesOld, kGivesSuccess, kAlways };

  static void run(const Op& op, WarpState& warp, const Reach& reach) {
    const std::uint32_t bytes = reach.site.bytes, mode = op.k[kDetail];
    LaneMask swapped = reach.outside;  // a loop that retries must still end
    for_each_lane(reach.lanes & ~reach.outside, [&](std::uint32_t lane) {
      Words expected{}, desired{};
      for (std::uint32_t at = 0; at * 4 < bytes; ++at) {
        expected[at] = warp.read(word(op.from[2], static_cast<int>(at)))[lane];
        desired[at] = warp.read(word(op.from[3], static_cast<int>(at)))[lane];
      }
      const Words old = swap_if_equal(reach.at(lane), bytes, expected, desired, mode == kAlways);
      swapped |= LaneMask{old == expected} << lane;
      for (std::uint32_t at = 0; mode != kGivesSuccess && at * 4 < bytes; ++at)
        warp.write(word(op.to[0], static_cast<int>(at)))[lane] = old[at];
    });
    if (mode != kGivesSuccess) return clear_results(op, warp, reach.outside, bytes);
    report(op, warp, reach.lanes, swapped, bytes);
  }

  static void report(const Op& op, WarpState& warp, LaneMask lanes, LaneMask swapped, std::uint32_t bytes) {
    clear_results(op, warp, lanes, bytes);
    assign(warp.write(op.to[0]), lanes,
           [&](std::uint32_t at) HWY_ATTR { return hn::IfThenElseZero(to_mask(swapped, at), splat(1)); });
    warp.write(op.to_predicate[1], lanes, swapped);
  }
};

template <class Action>
void run_in_shared(const Op& op, Warp& values, LaneMask lanes) {
  WarpState& warp = state(values);
  access_shared(op, warp, site_of(op, warp), short_addresses(op, warp), lanes,
                [&](const Reach& reach) { Action::run(op, warp, reach); });
}

// ATOMS.CAST.SPIN fails a lane at once rather than make it wait for its bank.
void spin_in_shared(const Op& op, Warp& values, LaneMask lanes) {
  const LaneMask tried =
      first_at_each_bank(short_addresses(op, state(values)), lanes, site_of(op, state(values)).bytes);
  run_in_shared<Swap>(op, values, tried);
  Swap::report(op, state(values), lanes & ~tried, 0, site_of(op, state(values)).bytes);
}

// A generic atomic with a predicate result leaves to software what only global memory can do.
template <class Action, bool kGenericToo>
void run_in_long(const Op& op, Warp& values, LaneMask lanes) {
  WarpState& warp = state(values);
  const bool may_decline = op.to_predicate[0] != kNoPredicate;
  LaneMask declined = 0;
  if (kGenericToo && may_decline) {
    const Lanes& high = warp.read(static_cast<Slot>(op.k[kBaseHigh]));
    declined = lanes &
               lanes_where([&](std::uint32_t at) HWY_ATTR { return load(high, at) - splat(kSharedWindow) < splat(2); });
  }
  if (lanes != declined)
    access_long<kGenericToo>(
        op, warp, lanes & ~declined, [&](const Reach& reach) { Action::run(op, warp, reach); },
        [&](Site&, const Lanes&, LaneMask same) {
          warp.fault(FaultKind::kTrap, op.instruction, same, "makes an atomic access to local memory");
        });
  warp.write(op.to_predicate[0], lanes, ~declined);
}

template <class Action>
Handler atomic_handler(std::optional<Space> space) {
  return space == Space::kShared ? run_in_shared<Action>
         : space == kGeneric     ? run_in_long<Action, true>
                                 : run_in_long<Action, false>;
}

void lower_swap(Lowering& in, std::optional<Space> space, Swap::Mode mode) {
  const bool spins = in.take("SPIN");
  const Width width = take_width(in);
  if (width.bytes < 4 || width.bytes > 16) in.refuse("a swap of this width");
  Op op{.run = spins && space == Space::kShared ? spin_in_shared : atomic_handler<Swap>(space)};
  op.to_predicate[space == Space::kShared ? 1 : 0] = in.predicate_target_if_any();
  if (in.peek().kind != sass::OperandKind::kAddress) op.to[0] = in.target(width.words());
  take_address(in, op, space, AccessKind::kAtomic, width.bytes,
               mode == Swap::kAlways ? Banking::kAtomic : Banking::kSwap);
  op.from[2] = in.source(width.words());
  op.from[3] = mode == Swap::kAlways ? op.from[2] : in.source(width.words());
  op.k[kDetail] = mode;
  in.emit(op);
  if (space != Space::kShared) emit_poll(in, op, op.to[0], width.words());
}

void lower_atomic(Lowering& in, std::optional<Space> space, AccessKind kind) {
  take_ordering(in);
  if (in.take("ARRIVE")) return lower_ampere_arrive(in);
  if (const auto mode = in.take_one_of({"CAS", "CAST"})) return lower_swap(in, space, static_cast<Swap::Mode>(*mode));
  if (in.instruction().has("128") && in.take("EXCH")) return lower_swap(in, space, Swap::kAlways);

  // POPC.INC adds the number of lanes at each address in one step.
  const bool counts = in.take("POPC") && in.take("INC");
  if (counts) in.take("32");
  const AtomicForm form = counts ? AtomicForm{0, 1} : take_atomic_form(in);
  const AtomicOperation& operation = atomic_operation(form.operation);
  const std::uint32_t bytes = operation.bytes * form.elements;
  const int words = static_cast<int>(bytes / 4);
  Op op{.run = atomic_handler<Combine>(space), .to_predicate = {in.predicate_target_if_any(), kNoPredicate}};
  if (kind == AccessKind::kAtomic) op.to[0] = in.target(words);
  take_address(in, op, space, kind, bytes, counts ? Banking::kStore : Banking::kAtomic);
  op.from[2] = counts ? in.constant(1) : in.source(words);
  op.k[kDetail] = form.operation;
  in.emit(op);

  if (space == Space::kShared) return;
  if (operation.is_float) in.builder().program.has_float_reductions = true;
  if (kind == AccessKind::kAtomic) in.builder().program.talks_across_blocks = true;
  if (op.to[0] != kDiscard) emit_poll(in, op, op.to[0], words);
}

}  // namespace

Rules atomic_rules() {
  static constexpr Rule kRules[] = {
      {"ATOM", [](Lowering& in) { lower_atomic(in, kGeneric, AccessKind::kAtomic); }},
      {"ATOMG", [](Lowering& in) { lower_atomic(in, Space::kGlobal, AccessKind::kAtomic); }},
      {"ATOMS", [](Lowering& in) { lower_atomic(in, Space::kShared, AccessKind::kAtomic); }},
      {"RED", [](Lowering& in) { lower_atomic(in, kGeneric, AccessKind::kReduction); }},
      {"REDG", [](Lowering& in) { lower_atomic(in, Space::kGlobal, AccessKind::kReduction); }},
  };
  return kRules;
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(atomic_rules)
