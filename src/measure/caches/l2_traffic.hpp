#pragma once

#include <optional>
#include <vector>

#include "measure/caches/block_log.hpp"
#include "measure/caches/l2_cache.hpp"
#include "measure/execution.hpp"

namespace lanewise::measure {

// What L2 holds. Keep one from launch to launch for --cache-control none.
struct KeptCaches {
  std::optional<L2Cache> l2;
  std::uint32_t moment = 0;
};

struct L2Totals {
  std::vector<L2Outcome> by_instruction;
  std::vector<bool> is_sampled;  // whether any of an instruction's lines was
  L2Outcome all;
  std::vector<double> atomic_sectors;  // by BlockLog's bins; empty where there are no atomics
  bool started_cold = true;
};

// Takes the logs of a launch's blocks through a sample of L2's sets. The blocks that fit the chip at once are
// replayed side by side.
class L2Traffic {
 public:
  // L2 starts empty where `kept` is null.
  L2Traffic(const LaunchFacts& launch, KeptCaches* kept);

  BlockLog start_block(std::uint64_t index) const;
  void finish_block(const BlockLog& log);  // in block order
  L2Totals finish();

 private:
  void replay_wave(bool is_last);
  void replay(const Touch& touch, std::uint32_t block);
  bool merges(const Touch& touch, std::uint32_t block);

  const LaunchFacts& launch_;
  KeptCaches own_;
  KeptCaches& contents_;
  std::uint64_t places_;  // blocks in a wave
  int level_, wave_level_ = 0;
  std::uint64_t blocks_finished_ = 0;
  std::vector<std::pair<Touch, std::uint32_t>> wave_;  // with a hash of each one's block, which places it on the chip
  std::vector<std::pair<std::uint32_t, std::uint32_t>> recent_reads_;  // a hash of each, and its block
  L2Totals totals_;
};

}  // namespace lanewise::measure
