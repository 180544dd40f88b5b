#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <vector>

#include "exec/block.hpp"
#include "exec/grid.hpp"
#include "exec/memory/site.hpp"

namespace lanewise::exec {

// One thread's share of a launch, and its own counters.
class alignas(64) Worker {
 public:
  // Instructions are counted once a run, where it is entered.
  struct RunTally {
    std::uint64_t entered = 0, lanes = 0;
    std::uint64_t splits = 0;  // of the warp, by this instruction
  };
  struct GuardTally {
    std::uint64_t lanes_off = 0, warps_off = 0;
  };

  void begin(Grid& grid);
  // Runs blocks until none is left, or for about `instructions`. True in the first case.
  bool work(std::uint64_t instructions = std::numeric_limits<std::uint64_t>::max());
  // Gives what it counted.
  std::vector<InstructionCounts> end();

  Grid& grid() const { return *grid_; }
  const Launch& launch() const { return grid_->launch; }

  void run(WarpState& warp) { executed_ += run_warp_(warp); }
  void note_use(const Allocation& allocation, AccessKind kind);
  void lend_storage(WarpState& warp);
  void take_back_storage(WarpState& warp);

  std::vector<RunTally> runs;      // by instruction
  std::vector<GuardTally> guards;  // by operation
  std::vector<Site> sites;
  std::map<std::uint64_t, MemoryUse> uses;

 private:
  bool admit();
  Headway run_residents();
  Headway run_cluster(Cluster& cluster);
  void finish(std::size_t resident);
  void wait_on_others(Headway headway);
  void bank_counts();
  void clear_tallies();

  Grid* grid_ = nullptr;
  std::uint64_t (*run_warp_)(WarpState&) = nullptr;
  std::uint64_t program_id_ = 0;
  std::vector<InstructionCounts> counts_;  // banked so far
  std::uint64_t weight_ = 1;               // of the tallies
  std::uint64_t executed_ = 0, next_progress_report_ = 0;

  std::vector<std::unique_ptr<Batch>> batches_;  // with clusters still running; the last may have some to start
  std::vector<std::unique_ptr<Cluster>> residents_, spare_clusters_;

  // Each holds a warp's registers, then its stacks, which are kept zeroed between loans.
  std::vector<std::unique_ptr<Lanes[]>> storage_;
  std::vector<Lanes*> spare_storage_;
  std::size_t register_rows_ = 0, stack_rows_ = 0;

  std::uint32_t waiting_rounds_ = 0, stuck_rounds_ = 0;
  std::uint64_t headway_seen_ = 0;
};

// The loop that runs a warp until it waits or its budget is spent, and gives the instructions executed.
std::uint64_t (*warp_runner())(WarpState&);

}  // namespace lanewise::exec
