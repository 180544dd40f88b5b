#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <vector>

#include "measure/timing/step.hpp"
#include "measure/timing/trace.hpp"

// The parts of a simulated SM.
namespace lanewise::measure::sm {

inline constexpr double kNever = std::numeric_limits<double>::infinity();

constexpr std::size_t index_of(auto value) { return static_cast<std::size_t>(value); }

struct Warp;

struct Gate {
  std::uint32_t signals_left = 0;
  double opens = 0;
};

// A place for one block.
struct Block {
  const BlockTrace* trace = nullptr;
  std::uint64_t line_base = 0;  // keeps repeats of one trace apart in L1
  std::uint32_t place = 0, warps_left = 0;
  double started = 0;
  double vacant = 0;  // from then on, once no warps are left
  std::vector<Gate> gates;
  std::vector<Warp> warps;
};

// The times at which a warp's latest operations of one kind finish.
class History {
 public:
  void add(double done) { times_[count_++ % times_.size()] = latest_ = std::max(latest_, done); }
  double all_done_but(std::uint32_t left) const {
    return left < count_ && left < times_.size() ? times_[(count_ - 1 - left) % times_.size()] : 0;
  }

 private:
  std::array<double, 8> times_{};
  double latest_ = 0;
  std::uint32_t count_ = 0;
};

struct Warp {
  double ready = 0;  // for its next instruction, but for a free scheduler and unit
  Unit unit = Unit::kNone;
  Stall cause = Stall::kWait;  // of the wait from `unstalled` to `ready`
  std::uint32_t instruction = 0, run_end = 0, run = 0;
  double issued = 0, unstalled = 0;
  const Event* event = nullptr;
  const Event* events_end = nullptr;
  const WarpTrace* trace = nullptr;
  Block* block = nullptr;
  std::uint32_t scheduler = 0;
  std::uint32_t awaited_gate = kNoGate;
  std::array<double, 8> barriers{};  // when each clears
  std::array<Stall, 8> barrier_causes{};
  double copies_done = 0, stores_sent = 0, stores_done = 0, products_done = 0;
  History counted, product_groups;

  bool has_event() const { return event != events_end && event->run == run && event->instruction == instruction; }

  void hold(double until, Stall why) {
    if (until <= ready) return;
    ready = until;
    cause = why;
  }

  void set_barrier(std::uint8_t barrier, double clears, Stall why) {
    if (clears <= barriers[barrier]) return;
    barriers[barrier] = clears;
    barrier_causes[barrier] = why;
  }
};

// Stays with a warp while it can, then takes the oldest that is ready.
struct Scheduler {
  static constexpr std::uint32_t kLongestQueue = 8;

  struct Queue {
    std::array<double, kLongestQueue> starts{};
    std::uint32_t count = 0;
    double free = 0;  // of this scheduler's own unit, or of its way into a shared one
  };

  double next = kNever;  // when `chosen` issues
  Warp* chosen = nullptr;
  const Warp* last = nullptr;
  double free = 0;
  std::array<double, 2> banks_free{};
  std::array<double, kUnits.size()> accepts{};  // when each unit can take another instruction
  std::vector<Warp*> warps;                     // oldest first
  std::array<Queue, kUnits.size()> queues;

  double earliest(const Warp& warp) const { return std::max(warp.ready, accepts[index_of(warp.unit)]); }

  // This is the simulation's hottest loop. Times order as their bits do, so it needs no branch.
  void choose() {
    next = free;
    if (chosen != nullptr && earliest(*chosen) <= free) return;
    constexpr std::uint64_t kPlaceBits = 0xff;
    const auto bits = [](double time) { return std::bit_cast<std::uint64_t>(time); };
    std::uint64_t best = bits(kNever);
    for (std::size_t place = 0; place < warps.size(); ++place) {
      const Warp& warp = *warps[place];
      const std::uint64_t time = std::max({bits(warp.ready), bits(accepts[index_of(warp.unit)]), bits(free)});
      best = std::min(best, (time & ~kPlaceBits) | (place & kPlaceBits));
    }
    chosen = best == bits(kNever) ? nullptr : warps[best & kPlaceBits];
    next = chosen == nullptr ? kNever : std::max(earliest(*chosen), free);
  }

  // Holds the scheduler while the register banks are further behind than its operand buffers can hide.
  void read_registers(const Warp& warp, const Step& step, double now) {
    constexpr double kBuffered = 2;
    for (std::size_t bank = 0; bank < banks_free.size(); ++bank) {
      banks_free[bank] =
          std::max(banks_free[bank], now) + step.bank_reads[bank] - (&warp == last ? step.bank_reuses[bank] : 0);
      free = std::max(free, banks_free[bank] - kBuffered);
    }
    last = &warp;
  }

  // Notes that an instruction just given to `unit` starts there at `start`.
  void enqueue(Unit unit, double start) {
    const auto index = index_of(unit);
    Queue& queue = queues[index];
    queue.starts[queue.count++ % kLongestQueue] = start;
    accepts[index] = queue.starts[(queue.count - kUnits[index].queue) % kLongestQueue];
  }
};

}  // namespace lanewise::measure::sm
