#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "exec/lanes.hpp"

namespace lanewise::exec {

enum class Space : std::uint8_t { kGlobal, kLocal, kShared, kConstant };
enum class AccessKind : std::uint8_t { kLoad, kStore, kAtomic, kReduction };

// The part of one 128-byte line that an access touches.
struct LineUse {
  std::uint32_t line;    // counted from Access::first_line
  std::uint8_t sectors;  // a bit for each of its four 32-byte sectors
};

// One warp's memory request. A generic access makes one for each space that it reaches, and cp.async a global load
// and a shared store.
// Global addresses include their allocation's skew, so they are not pointers.
struct Access {
  std::uint32_t instruction;  // into sass::Code::instructions
  std::uint32_t warp;         // within the block
  Space space;
  AccessKind kind;
  std::uint32_t bytes;  // for each lane
  LaneMask lanes;
  std::uint64_t base;    // a lane's address is base + offsets[lane]; for local memory, within the thread's own
  const Lanes* offsets;  // valid during the call only, like `lines`

  // Global and local memory: the lines touched. Local memory is interleaved by word, in lines of its own for each
  // warp of a block, numbered from 0 in every block.
  std::uint64_t first_line;
  std::span<const LineUse> lines;
  std::uint32_t sectors;
  std::uint32_t wavefronts;  // passes through the 32 banks of shared memory or L1; for constants, distinct addresses
};

struct BlockSummary {
  std::uint64_t index;         // in the grid, x running fastest
  std::uint64_t instructions;  // of all its warps
  std::uint64_t longest_warp_instructions;
};

struct Warp;

// Watches one block. Calls come from one thread at a time, in the order of execution.
class BlockObserver {
 public:
  enum Event : unsigned {
    kRuns = 1,
    kGlobalAccesses = 2,
    kLocalAccesses = 4,
    kSharedAccesses = 8,
    kConstantAccesses = 16,
    kBarriers = 32,
    kSteps = 64
  };

  explicit BlockObserver(unsigned events) : events_(events) {}
  virtual ~BlockObserver() = default;
  unsigned events() const { return events_; }

  // kRuns: `lanes` are about to run `count` consecutive instructions. Their accesses follow; an instruction whose
  // guard is false in every lane makes none.
  virtual void running(std::uint32_t /*warp*/, std::uint32_t /*first*/, std::uint32_t /*count*/, LaneMask /*lanes*/) {}
  virtual void accessed(const Access& /*access*/) {}
  // kBarriers: a bit for each warp that a block barrier has just joined.
  virtual void barrier_released(std::uint32_t /*barrier*/, std::uint32_t /*warps*/) {}
  // kBarriers: `lanes` have met at __syncwarp or at a warp-wide operation.
  virtual void lanes_synchronised(std::uint32_t /*warp*/, LaneMask /*lanes*/) {}
  // kBarriers: an arrival, or a copy's bytes, at the mbarrier at a shared address; and a wait on it that succeeds.
  virtual void mbarrier_signalled(std::uint32_t /*warp*/, std::uint32_t /*instruction*/, std::uint32_t /*address*/,
                                  bool /*completes_phase*/) {}
  virtual void mbarrier_passed(std::uint32_t /*warp*/, std::uint32_t /*instruction*/, std::uint32_t /*address*/) {}
  // kSteps: around each instruction, with the lanes whose guard is true. This takes the executor off its fast path.
  virtual void before(std::uint32_t /*instruction*/, Warp& /*warp*/, LaneMask /*lanes*/) {}
  virtual void after(std::uint32_t /*instruction*/, Warp& /*warp*/, LaneMask /*lanes*/) {}

  // Called once the block has ended: for one block at a time, in block order. Merge results here.
  virtual void finish(const BlockSummary& /*summary*/) {}

 private:
  unsigned events_;
};

// Watches one launch.
class Observer {
 public:
  virtual ~Observer() = default;

  // Called from any thread, as a block starts. Null leaves the block unwatched.
  virtual std::unique_ptr<BlockObserver> watch(std::uint64_t block_index) = 0;
};

}  // namespace lanewise::exec
