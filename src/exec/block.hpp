#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "exec/control/paths.hpp"
#include "exec/grid.hpp"
#include "exec/op.hpp"

namespace lanewise::exec {

class Block;
class Worker;
struct Cluster;
struct Site;

// Tells a warp that waits on memory from one that merely reads it: the first sees the same things again and again.
struct PollHistory {
  std::array<std::uint64_t, 8> recent{};
  std::uint32_t repeats = 0, full_slices = 0;
  std::uint64_t registers_digest = 0;
  bool waiting = false;  // its last slice ended on a repeated poll
  bool stuck = false;    // and its registers no longer change
};

struct WarpState : Warp {
  Paths paths;
  std::int64_t budget = 0;  // instructions left in its slice
  std::uint64_t executed = 0;
  Block* block = nullptr;
  Worker* worker = nullptr;
  unsigned events = 0;  // that any observer of its block wants
  std::uint32_t index = 0;

  // Its worker's and block's, a step closer for memory operations.
  Site* sites = nullptr;
  ReductionLog* reductions = nullptr;
  std::span<std::byte> shared;
  std::uint32_t shared_origin = 0;  // the address of `shared` in its cluster

  // Its threads' stacks, interleaved by word, down from the top.
  Lanes* stack = nullptr;
  std::uint32_t stack_rows = 0, stack_words_written = 0;

  const Lanes* unread_tails = nullptr;  // during a cp.async: the bytes that each lane leaves alone
  std::uint32_t clock_reads = 0;
  PollHistory polls;

  // What its lanes bring to a block barrier, and take from it.
  struct Arrival {
    std::uint32_t barrier = 0, threads = 0, votes = 0, voters = 0;
    bool waits = true;
  } arrival;
  std::uint32_t barrier_votes = 0, barrier_voters = 0;
  bool needs_every_vote = false;
  std::uint32_t cluster_phase = 0;  // how many cluster barriers it has arrived at
  Lanes after_collective{};         // where each lane goes at ENDCOLLECTIVE

  // While set, the warp sleeps. Gives true once it may go on; with `timed_out`, nothing else in its cluster can.
  bool (*wake)(WarpState& warp, bool timed_out) = nullptr;
  const Op* sleeping_at = nullptr;
  LaneMask sleeping_lanes = 0;
  bool woke_in_vain = false;
  void sleep(const Op& op, LaneMask lanes, decltype(wake) until) {
    sleeping_lanes = lanes;
    sleeping_at = &op;
    wake = until;
    budget = 0;
  }

  // Notes a read of something that another thread may change. A repeat ends the warp's slice.
  void poll(std::uint64_t fingerprint);
  // Records an error. Any but an access out of bounds ends the block, by throwing.
  void fault(FaultKind kind, std::uint32_t instruction, LaneMask lanes, std::string message);
};

inline WarpState& state(Warp& warp) { return static_cast<WarpState&>(warp); }

struct BlockAborted {};

// After those that a program can name, each warpgroup has one of its own.
inline constexpr std::uint32_t kNamedBarriers = 16;

// Ordered from most to least lively.
enum class Headway { kMade, kWaiting, kStuck, kDeadlocked, kFinished };

class Block {
 public:
  // Reading a little past either end is harmless, which lets loads take whole vectors.
  static constexpr std::size_t kSharedSlack = 512;

  void start(Worker& worker, Cluster& cluster, std::uint64_t index, std::uint32_t rank, Legacy& legacy);
  // Gives each warp that can run a slice, over and over for a while.
  Headway run(bool timed_out);
  void end();
  // Faults at a thread that waits, if the block has any.
  void report_deadlock();

  std::span<std::byte> shared() { return {reinterpret_cast<std::byte*>(shared_.data()) + kSharedSlack, shared_bytes_}; }
  std::uint32_t living_warps() const { return living_warps_; }

  template <class Call>
  void notify(unsigned event, Call&& call) const {
    for (const auto& observer : legacy->observers)
      if ((observer->events() & event) != 0) call(*observer);
  }

  Dim3 position;
  std::uint64_t index = 0;
  std::uint32_t rank = 0;  // in its cluster
  Cluster* cluster = nullptr;
  Legacy* legacy = nullptr;

  // All the living lanes of `warp` have reached the barrier in its `arrival`.
  void arrive(WarpState& warp);

 private:
  struct Barrier {
    std::uint32_t arrived = 0;
    std::uint32_t members = 0, waiting = 0;  // a bit for each warp
    std::uint32_t threads = 0;               // 0 for the whole block
    std::uint32_t votes = 0, voters = 0;
  };

  void run_slice(WarpState& warp);
  void retire(WarpState& warp);
  void release_if_complete(std::uint32_t barrier);

  Worker* worker_ = nullptr;
  std::vector<WarpState> warps_;
  std::uint32_t living_warps_ = 0;
  std::uint64_t executed_ = 0;
  std::array<Barrier, kNamedBarriers + 8> barriers_{};
  std::vector<Lanes> shared_;
  std::size_t shared_bytes_ = 0;
};

// The blocks that must run together: one, unless the kernel uses clusters.
struct Cluster {
  std::vector<Block> blocks;
  Batch* batch = nullptr;
  std::uint32_t barrier_phase = 0, barrier_arrivals = 0;

  std::uint32_t stuck_rounds = 0;

  void complete_barrier_if_all_arrived();
  [[noreturn]] void report_deadlock();
};

}  // namespace lanewise::exec
