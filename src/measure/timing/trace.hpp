#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "exec/observer.hpp"
#include "isa/sass/instruction.hpp"

namespace lanewise::measure {

// Consecutive instructions, run by the same lanes.
struct Run {
  std::uint32_t first;
  std::uint32_t count : 30;
  std::uint32_t follows_indirect_jump : 1;
};

// What one execution of an instruction did that its text does not tell.
struct Event {
  enum Kind : std::uint8_t {
    kLoad,
    kStore,
    kAtomic,
    kReduction,  // those four as exec::AccessKind, in global or local memory
    kShared,
    kConstant,
    kSignal,  // a gate opens once all its signals have come
    kAwait,
  };

  std::uint32_t run, instruction;
  std::uint32_t subject;  // the first of its WarpTrace::lines, a constant's address, or a gate
  std::uint16_t lines = 0;
  std::uint16_t wavefronts = 0;
  std::uint16_t bytes = 0;  // that all lanes ask for
  Kind kind;
  bool is_local = false;
};

struct TracedLine {
  std::uint64_t number : 60;
  std::uint64_t sectors : 4;
};

struct WarpTrace {
  std::vector<Run> runs;
  std::vector<Event> events;
  std::vector<TracedLine> lines;
  bool is_cut_short = false;
};

inline constexpr std::uint32_t kNoGate = ~std::uint32_t{0};

struct BlockTrace {
  std::vector<WarpTrace> warps;
  std::vector<std::uint32_t> gate_signals;  // how many open each gate
  exec::BlockSummary summary{};
  std::uint64_t bytes = 0;
};

// Writes down what a block does, until that takes `most_bytes`.
class TraceRecorder {
 public:
  TraceRecorder(const sass::Code& code, std::uint32_t warps, std::uint64_t most_bytes);

  void running(std::uint32_t warp, std::uint32_t first, std::uint32_t count, exec::LaneMask lanes);
  void accessed(const exec::Access& access);
  void barrier_released(std::uint32_t warps);
  void mbarrier_signalled(std::uint32_t warp, std::uint32_t instruction, std::uint32_t address, bool completes_phase);
  void mbarrier_passed(std::uint32_t warp, std::uint32_t instruction, std::uint32_t address);
  BlockTrace finish(const exec::BlockSummary& summary);

 private:
  struct Phases {
    std::uint32_t open = kNoGate, completed = kNoGate;
  };

  Event* add_event(std::uint32_t warp, std::uint32_t instruction, Event::Kind kind, std::uint32_t subject);
  std::uint32_t new_gate();

  const sass::Code& code_;
  std::uint64_t most_bytes_per_warp_;
  std::vector<exec::LaneMask> jumping_lanes_;  // of each warp: those that have yet to land from an indirect jump
  std::map<std::uint32_t, Phases> mbarriers_;
  BlockTrace trace_;
};

}  // namespace lanewise::measure
