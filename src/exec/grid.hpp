#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "exec/executor.hpp"
#include "exec/memory/reductions.hpp"

namespace lanewise::exec {

// What a block leaves behind that must take effect in block order.
struct Legacy {
  BlockSummary summary{};
  std::vector<std::unique_ptr<BlockObserver>> observers;
  std::string output, errors;
};

// Consecutive clusters, by their place in the launch's order, that one worker has claimed.
struct Batch {
  std::uint64_t first = 0, next = 0, end = 0;
  std::uint64_t unfinished = 0;
  std::vector<Legacy> legacies;  // one a block
  ReductionLog reductions;
};

// What the workers of one launch share.
class Grid {
 public:
  Grid(const Launch& launch, std::size_t threads);

  const Launch& launch;
  const std::uint32_t warps_per_block;
  const std::uint32_t blocks_per_cluster;

  std::size_t threads() const { return threads_; }
  // Whether reductions wait in a log, which makes their order fixed and spares the threads from contending.
  bool defers_reductions() const { return defers_reductions_; }
  const std::byte* constants_end() const {
    return reinterpret_cast<const std::byte*>(constants_.data() + constants_.size());
  }
  const Lanes& thread_index(std::uint32_t warp, std::uint32_t axis) const { return thread_indices_[warp * 3 + axis]; }

  // Null where no cluster is left, or too many finished ones wait on an earlier one.
  std::unique_ptr<Batch> claim();
  bool all_claimed() const { return claimed_ >= clusters_; }
  std::uint64_t cluster_at(std::uint64_t place) const;
  void commit(std::unique_ptr<Batch> batch);
  // Applies a running batch's reductions, once those of earlier batches are in. With `at_once`, out of turn.
  void settle(Batch& batch, bool at_once);

  // A worker with nothing to run may always start a cluster; one with blocks that wait, only if the card could.
  bool has_room() const { return resident_ * blocks_per_cluster < launch.resident_blocks; }
  void count_resident(int change) { resident_ += change; }

  // Deadlock: every worker has long been stuck since any last made headway.
  void count_worker(int change) { workers_ += change; }
  void note_headway() { ++headway_; }
  std::uint64_t headway() const { return headway_; }
  bool all_stuck(int change) { return (stuck_workers_ += change) >= workers_; }

  // Of the faults of one kind at one instruction, keeps that of the earliest block and counts the rest.
  void record(Fault fault, std::uint64_t block_index);
  bool has_fatal_fault() const { return has_fatal_fault_; }

  void report_progress();
  void stop(std::exception_ptr error = nullptr);
  bool stopped() const { return stopped_.load(std::memory_order_relaxed); }
  void finish(Result& result);

 private:
  void fill_constants();
  void fill_thread_indices();

  const std::uint64_t clusters_;
  std::size_t threads_;
  bool defers_reductions_ = false;
  std::uint64_t batch_size_ = 1;
  std::vector<Lanes> constants_, thread_indices_;

  alignas(64) std::atomic<std::uint64_t> claimed_ = 0;
  std::atomic<std::uint64_t> committed_ = 0, resident_ = 0, headway_ = 0, waiting_bytes_ = 0;
  std::atomic<int> workers_ = 0, stuck_workers_ = 0;
  alignas(64) std::atomic<bool> stopped_ = false;
  std::atomic<bool> has_fatal_fault_ = false;

  alignas(64) std::mutex mutex_;
  std::map<std::uint64_t, std::unique_ptr<Batch>> waiting_;
  std::map<std::pair<std::uint32_t, FaultKind>, std::pair<std::uint64_t, Fault>> faults_;
  std::string output_, errors_;
  std::exception_ptr error_;
  bool abandoned_ = false;
};

}  // namespace lanewise::exec
