#include "measure/races/race_checker.hpp"

#include <algorithm>
#include <array>
#include <optional>

namespace lanewise::measure {
namespace {

using exec::kWarpSize;
using exec::LaneMask;

constexpr std::uint32_t kWordBytes = 4;
constexpr std::uint32_t kWindowBytes = 1 << 24;  // higher bits name the block within its cluster

// When something happened in a warp: an instruction's place in the warp's execution.
using Tick = std::uint64_t;

// How far each warp of a block, or each lane of a warp, is known to have come.
using Clock = std::array<Tick, kWarpSize>;

void raise_to(Clock& clock, const Clock& other) {
  for (std::size_t index = 0; index < clock.size(); ++index) clock[index] = std::max(clock[index], other[index]);
}

// Which of the past accesses of other threads each thread is ordered after.
class HappensBefore {
 public:
  explicit HappensBefore(std::uint32_t warps) : warps_(warps) {}

  void start_run(std::uint32_t warp, std::uint32_t first, std::uint32_t count) {
    Warp& own = warps_[warp];
    own.run_start = own.run_end;
    own.run_end += count;
    own.run_first = first;
  }

  Tick tick_of(std::uint32_t warp, std::uint32_t instruction) const {
    const Warp& own = warps_[warp];
    return own.run_start + (instruction - own.run_first);
  }

  void join_lanes(std::uint32_t warp, LaneMask lanes, Tick when) {
    Warp& own = warps_[warp];
    Clock merged{};
    exec::for_each_lane(lanes, [&](std::uint32_t lane) {
      raise_to(merged, own.lanes_seen[lane]);
      merged[lane] = when;
    });
    exec::for_each_lane(lanes, [&](std::uint32_t lane) { own.lanes_seen[lane] = merged; });
  }

  // What a warp has done and seen so far becomes known to those that acquire `gate` later.
  void release(std::uint32_t warp, Tick when, Clock& gate) const {
    raise_to(gate, warps_[warp].warps_seen);
    gate[warp] = when;
  }
  void acquire(std::uint32_t warp, const Clock& gate) { raise_to(warps_[warp].warps_seen, gate); }

  void join_warps(std::uint32_t warps) {
    Clock gate{};
    exec::for_each_lane(warps, [&](std::uint32_t warp) { release(warp, warps_[warp].run_end, gate); });
    exec::for_each_lane(warps, [&](std::uint32_t warp) { acquire(warp, gate); });
  }

  bool is_ordered(std::uint32_t past_thread, Tick past, std::uint32_t thread) const {
    const Warp& own = warps_[thread / kWarpSize];
    if (past_thread == thread || past < own.warps_seen[past_thread / kWarpSize]) return true;
    return past_thread / kWarpSize == thread / kWarpSize &&
           past < own.lanes_seen[thread % kWarpSize][past_thread % kWarpSize];
  }

 private:
  struct Warp {
    Tick run_start = 0, run_end = 0;
    std::uint32_t run_first = 0;
    Clock warps_seen{};
    std::array<Clock, kWarpSize> lanes_seen{};
  };
  std::vector<Warp> warps_;
};

class BlockChecker final : public exec::BlockObserver {
 public:
  BlockChecker(const sass::Code& code, std::uint64_t block, std::uint32_t warps, Races& races)
      : BlockObserver(kRuns | kSharedAccesses | kBarriers),
        code_(code),
        block_(block),
        order_(warps),
        runs_(warps),
        races_(races) {}

  void running(std::uint32_t warp, std::uint32_t first, std::uint32_t count, LaneMask lanes) override {
    catch_up(warp, runs_[warp].end);
    order_.start_run(warp, first, count);
    runs_[warp] = {first, first + count, lanes};
  }

  void accessed(const exec::Access& access) override {
    if (code_.instructions[access.instruction].mnemonic == "SYNCS") return;  // an mbarrier's own word
    catch_up(access.warp, access.instruction);
    const Tick now = order_.tick_of(access.warp, access.instruction);
    exec::for_each_lane(access.lanes, [&](std::uint32_t lane) {
      const auto address = static_cast<std::uint32_t>((access.base + (*access.offsets)[lane]) % kWindowBytes);
      const auto bytes = static_cast<std::uint8_t>(((1U << std::min(access.bytes, kWordBytes)) - 1) << address % 4);
      const Touch touch{now, access.instruction, static_cast<std::uint16_t>(access.warp * kWarpSize + lane), bytes,
                        access.kind};
      for (std::uint32_t done = 0; done < access.bytes; done += kWordBytes) check(address + done, touch);
    });
  }

  void barrier_released(std::uint32_t /*barrier*/, std::uint32_t warps) override {
    // A barrier counts a warp that has exited as arrived.
    for (std::uint32_t warp = 0; warp < runs_.size(); ++warp)
      if (runs_[warp].end != 0 && code_.instructions[runs_[warp].end - 1].mnemonic == "EXIT") warps |= 1U << warp;
    order_.join_warps(warps);
  }

  void mbarrier_signalled(std::uint32_t warp, std::uint32_t instruction, std::uint32_t address,
                          bool completes_phase) override {
    Mbarrier& barrier = mbarriers_[address % kWindowBytes];
    order_.release(warp, order_.tick_of(warp, instruction), barrier.arrived);
    if (completes_phase) barrier.completed = barrier.arrived;
  }

  void mbarrier_passed(std::uint32_t warp, std::uint32_t /*instruction*/, std::uint32_t address) override {
    order_.acquire(warp, mbarriers_[address % kWindowBytes].completed);
  }

  void finish(const exec::BlockSummary& /*summary*/) override { races_.merge(found_); }

 private:
  struct Touch {
    Tick when;
    std::uint32_t instruction;
    std::uint16_t thread;
    std::uint8_t bytes;  // a bit for each of the word's
    exec::AccessKind kind;

    bool writes() const { return kind != exec::AccessKind::kLoad; }
    bool is_atomic() const { return writes() && kind != exec::AccessKind::kStore; }
    RacingAccess described() const { return {instruction, thread, writes()}; }
  };
  struct Mbarrier {
    Clock arrived{}, completed{};
  };
  struct Run {
    std::uint32_t next = 0, end = 0;
    LaneMask lanes = 0;
  };

  // Applies the warp-level meetings of the present run that precede `instruction`. Where the compiler knows that a
  // warp is converged, __syncwarp is a NOP.
  void catch_up(std::uint32_t warp, std::uint32_t instruction) {
    Run& run = runs_[warp];
    for (; run.next < std::min(instruction, run.end); ++run.next)
      if (const std::string& name = code_.instructions[run.next].mnemonic; name == "NOP" || name == "WARPSYNC")
        order_.join_lanes(warp, run.lanes, order_.tick_of(warp, run.next));
  }

  void lanes_synchronised(std::uint32_t warp, LaneMask lanes) override {
    order_.join_lanes(warp, lanes, order_.tick_of(warp, runs_[warp].next) + 1);
  }

  static bool conflict(const Touch& past, const Touch& touch) {
    if ((past.bytes & touch.bytes) == 0 || (!past.writes() && !touch.writes())) return false;
    // Many threads raising one flag: no barrier would change the outcome.
    if (past.instruction == touch.instruction) return false;
    return !(past.is_atomic() && touch.is_atomic());
  }

  void check(std::uint32_t address, const Touch& touch) {
    if (address / kWordBytes >= words_.size()) words_.resize(address / kWordBytes + 1);
    std::vector<Touch>& history = words_[address / kWordBytes];
    std::size_t alike = 0;
    std::erase_if(history, [&](const Touch& past) {
      const bool ordered = order_.is_ordered(past.thread, past.when, touch.thread);
      if (!ordered && conflict(past, touch)) record(past, touch);
      // Whatever would race with an access that this one follows and covers races with this one too.
      const bool covers = (past.bytes & ~touch.bytes) == 0 && (past.kind == touch.kind || touch.kind == kStore);
      if (ordered && covers) return true;
      alike += past.kind == touch.kind && past.bytes == touch.bytes &&
               past.thread / kWarpSize == touch.thread / kWarpSize && past.when == touch.when;
      return false;
    });
    // Two lanes of a broadcast stand for all of it: any third thread differs from one of them.
    if (alike < 2) history.push_back(touch);
  }

  void record(const Touch& past, const Touch& touch) {
    const auto& [blamed, other] = past.writes() ? std::tie(touch, past) : std::tie(past, touch);
    const Race race{blamed.described(), other.described(), block_};
    Race& kept = found_.try_emplace(blamed.instruction, race).first->second;
    if (kept.is_within_warp() && !race.is_within_warp()) kept = race;  // which needs the stronger barrier
  }

  static constexpr exec::AccessKind kStore = exec::AccessKind::kStore;

  const sass::Code& code_;
  std::uint64_t block_;
  HappensBefore order_;
  std::vector<Run> runs_;
  std::vector<std::vector<Touch>> words_;
  std::map<std::uint32_t, Mbarrier> mbarriers_;
  Races found_;
  Races& races_;
};

}  // namespace

RaceChecker::RaceChecker(const sass::Code& code, Dim3 block)
    : code_(code), warps_(static_cast<std::uint32_t>((block.volume() + kWarpSize - 1) / kWarpSize)) {}

bool RaceChecker::can_check(const sass::Code& code) {
  return std::ranges::none_of(code.instructions, [](const sass::Instruction& instruction) {
    const std::string& name = instruction.mnemonic;
    return name.starts_with("UCGABAR") || (name == "ATOMS" && instruction.has("ARRIVE"));
  });
}

std::unique_ptr<exec::BlockObserver> RaceChecker::watch(std::uint64_t block_index) {
  return std::make_unique<BlockChecker>(code_, block_index, warps_, races_);
}

}  // namespace lanewise::measure
