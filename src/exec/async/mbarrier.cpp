// Barriers that live in shared memory, and count both arrivals and bytes.
#include "exec/async/mbarrier.hpp"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "exec/families.hpp"
#include "exec/memory/address.hpp"
#include "exec/per_lane.hpp"
#include "exec/program_builder.hpp"

namespace lanewise::exec {
namespace {

// Counts are kept negated, and rise to zero. The top bit is the phase.
struct Field {
  int shift, bits;

  std::uint64_t mask() const { return ((std::uint64_t{1} << bits) - 1) << shift; }
  std::uint64_t in(std::uint64_t word) const { return (word & mask()) >> shift; }
  void add(std::uint64_t& word, std::uint64_t amount) const {
    word = (word & ~mask()) | ((word + (amount << shift)) & mask());
  }
};
constexpr Field kExpected{1, 20}, kBytes{21, 21}, kPending{43, 20}, kPhase{63, 1};
constexpr Field kAmpereExpected{0, 30}, kAmperePending{32, 31};

std::uint32_t address_in(const Op& op, const Warp& warp, std::uint32_t lane) {
  return warp.read(op.from[0])[lane] + warp.read(op.from[1])[0] + op.k[kOffset];
}

std::uint64_t& barrier_at(const Op& op, WarpState& warp, std::uint32_t address) {
  std::byte* const found = locate_generic(warp, 0, std::uint64_t{kSharedWindow} << 32 | address, 8);
  if (found == nullptr || address % 8 != 0)
    warp.fault(found == nullptr ? FaultKind::kTrap : FaultKind::kMisaligned, op.instruction, warp.paths.active,
               fmt::format("uses an mbarrier at {:#x}, which is not an aligned place in shared memory", address));
  return *reinterpret_cast<std::uint64_t*>(found);
}

struct Signal {
  std::uint32_t arrivals = 0;
  std::uint32_t bytes_landed = 0;  // negated for those expected
  bool drops_out = false;
};

void notify_signalled(const Op& op, WarpState& warp, std::uint32_t address, bool completes) {
  warp.block->notify(BlockObserver::kBarriers, [&](BlockObserver& observer) {
    observer.mbarrier_signalled(warp.index, op.instruction, address, completes);
  });
}

// Gives the barrier's bits as they were.
std::uint64_t signal(const Op& op, WarpState& warp, std::uint32_t address, Signal change) {
  std::uint64_t& barrier = barrier_at(op, warp, address);
  const std::uint64_t before = barrier;
  kPending.add(barrier, change.arrivals);
  kBytes.add(barrier, change.bytes_landed);
  if (change.drops_out) kExpected.add(barrier, change.arrivals);
  const bool completes = kPending.in(barrier) == 0 && kBytes.in(barrier) == 0;
  if (completes) {
    kPhase.add(barrier, 1);
    kPending.add(barrier, kExpected.in(barrier));
  }
  notify_signalled(op, warp, address, completes);
  return before;
}

void arrive_on_ampere(const Op& op, Warp& values, LaneMask lanes) {
  for_each_lane(lanes, [&](std::uint32_t lane) {
    const std::uint32_t address = address_in(op, values, lane);
    std::uint64_t& barrier = barrier_at(op, state(values), address);
    Lane{op, values, lane}.set64(barrier);
    kAmperePending.add(barrier, 1);
    const bool completes = kAmperePending.in(barrier) == 0;
    if (completes) {
      kPhase.add(barrier, 1);
      kAmperePending.add(barrier, kAmpereExpected.in(barrier) - (std::uint64_t{1} << kAmpereExpected.bits));
    }
    notify_signalled(op, state(values), address, completes);
  });
}

// How many arrivals, and how many bytes expected (T) or landed (TX): none, one, or what the register says.
enum ArriveMode { kA1TR, kA1T0, kA0T1, kA0TR, kA0TX, kART0 };
constexpr std::uint32_t kDropsOut = 8, kGivesLanes = 16;

void arrive(const Op& op, Warp& values, LaneMask lanes) {
  Lanes addresses, before_high;
  for_each_lane(lanes, [&](std::uint32_t lane) { addresses[lane] = address_in(op, values, lane); });
  for_each_lane(lanes, [&](std::uint32_t lane) {
    const std::uint32_t count = values.read(op.from[2])[lane];
    const Signal signals[] = {{1, -count}, {1, 0}, {0, ~0U}, {0, -count}, {0, count}, {count, 0}};
    Signal change = signals[op.k[kDetail] % kDropsOut];
    change.drops_out = (op.k[kDetail] & kDropsOut) != 0;
    const std::uint64_t before = signal(op, state(values), addresses[lane], change);
    before_high[lane] = before >> 32;
    if ((op.k[kDetail] & kGivesLanes) == 0) return Lane{op, values, lane}.set64(before);
    LaneMask together = 0;
    for_each_lane(lanes,
                  [&](std::uint32_t other) { together |= LaneMask{addresses[other] == addresses[lane]} << other; });
    Lane{op, values, lane}.set64(std::uint64_t{before_high[std::countr_zero(together)]} << 32 | together);
  });
}

// Sets the predicate in `lanes` whose barrier has left the phase that they name. True if all have.
bool check_phase(const Op& op, WarpState& warp, LaneMask lanes) {
  LaneMask passed = 0;
  std::uint32_t address = 0;
  for_each_lane(lanes, [&](std::uint32_t lane) {
    address = address_in(op, warp, lane);
    passed |= LaneMask{kPhase.in(barrier_at(op, warp, address)) != warp.read(op.from[2])[lane] >> 31} << lane;
  });
  warp.write(op.to_predicate[0], lanes, passed);
  if (passed == lanes)
    warp.block->notify(BlockObserver::kBarriers,
                       [&](BlockObserver& observer) { observer.mbarrier_passed(warp.index, op.instruction, address); });
  return passed == lanes;
}

// A try_wait sleeps for as long as anything else can run, so that its loop goes round as seldom as can be.
void wait_for_phase(const Op& op, Warp& values, LaneMask lanes) {
  WarpState& warp = state(values);
  if (lanes == 0 || check_phase(op, warp, lanes)) return;
  if (op.k[kDetail] == 0 || warp.paths.others_can_run()) {
    warp.poll(op.instruction);
    return warp.paths.yield();
  }
  warp.sleep(op, lanes, [](WarpState& sleeper, bool timed_out) {
    const bool passed = check_phase(*sleeper.sleeping_at, sleeper, sleeper.sleeping_lanes);
    sleeper.woke_in_vain = !passed && timed_out;
    return passed || timed_out;
  });
}

// A barrier's address needs no site: it is no traffic that a profile shows.
Op with_barrier_address(Lowering& in, Op op) {
  take_address(in, op, Space::kShared, AccessKind::kAtomic, 8, Banking::kAtomic);
  return op;
}

void lower_syncs(Lowering& in) {
  in.ignore({"TRANS64", "64", "RED"});
  switch (in.take_one_of({"EXCH", "ARRIVE", "PHASECHK", "CCTL"}).value_or(-1)) {
    case 0: {
      Op op = with_barrier_address(in, {.to = {in.target(2)}});
      op.from[2] = in.source(2);
      op.run = [](const Op& own, Warp& warp, LaneMask lanes) {
        const Lane first{own, warp, static_cast<std::uint32_t>(std::countr_zero(lanes))};
        const std::uint64_t before =
            std::exchange(barrier_at(own, state(warp), address_in(own, warp, first.index)), first.from64(2));
        for_each_lane(kAllLanes, [&](std::uint32_t lane) { Lane{own, warp, lane}.set64(before); });
      };
      return in.emit(op);
    }
    case 1: {
      Op op = with_barrier_address(in, {.run = arrive, .to = {in.target(2)}});
      op.from[2] = in.source();
      op.k[kDetail] = in.take_one_of({"A1TR", "A1T0", "A0T1", "A0TR", "A0TX", "ART0"}).value_or(kA1TR) |
                      (in.take("OPTOUT") ? kDropsOut : 0) | (in.take("TMASK") ? kGivesLanes : 0);
      return in.emit(op);
    }
    case 2: {
      Op op = with_barrier_address(in, {.run = wait_for_phase, .to_predicate = {in.predicate_target(), kNoPredicate}});
      op.from[2] = in.source();
      op.k[kDetail] = in.take("TRYWAIT") ? 1 : 0;
      return in.emit_control(op);
    }
    case 3:
      in.ignore({"IV", "IVALL", "WB", "WBALL"});
      if (in.operands_left() > 0) in.next();
      return;
    default: in.refuse("this operation on an mbarrier");
  }
}

// Signals a barrier once a thread's cp.async copies have landed, as here they already have.
void lower_arrives(Lowering& in) {
  in.ignore({"LDGSTSBAR", "64"});
  const auto mode = in.take_one_of({"ARVCNT", "TRANSCNT"});
  Op op = with_barrier_address(in, {.run = mode ? arrive : arrive_on_ampere});
  op.from[2] = in.constant(1);
  op.k[kDetail] = mode == 0 ? kA1T0 : kA0TX;
  in.emit(op);
}

// The return address register, which the compiler borrows as scratch space around an arrival.
void lower_rpcmov(Lowering& in) {
  in.ignore({"32"});
  const auto take = [&](bool written) {
    if (in.peek().kind != sass::OperandKind::kName) return written ? in.target() : in.source();
    const std::string& name = in.next().name;
    if (name != "Rpc.LO" && name != "Rpc.HI") in.refuse("this kind of operand");
    return word(kFirstUniformRegister, name == "Rpc.LO" ? -2 : -1);
  };
  const Slot to = take(true);
  in.move(to, take(false));
}

}  // namespace

void complete_transaction(const Op& op, WarpState& warp, std::uint32_t barrier, std::uint32_t bytes) {
  signal(op, warp, barrier, {0, bytes});
}

void lower_ampere_arrive(Lowering& in) {
  in.ignore({"64"});
  in.emit(with_barrier_address(in, {.run = arrive_on_ampere, .to = {in.target(2)}}));
}

Rules mbarrier_rules() {
  static constexpr Rule kRules[] = {{"SYNCS", lower_syncs}, {"ARRIVES", lower_arrives}, {"RPCMOV", lower_rpcmov}};
  return kRules;
}

}  // namespace lanewise::exec
