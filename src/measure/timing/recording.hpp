#pragma once

#include <vector>

#include "measure/caches/l2_traffic.hpp"
#include "measure/timing/trace.hpp"

namespace lanewise::measure {

struct BlockSize {
  float instructions = 0, longest_warp = 0;
};

// What the time model keeps of a launch.
struct Recording {
  std::vector<BlockTrace> traces;  // of blocks spread over the grid, as one SM's are
  std::vector<BlockSize> sizes;    // of every block; empty where they are too many, or not all ran
  L2Totals l2;
};

class Recorder final : public exec::Observer {
 public:
  Recorder(const LaunchFacts& launch, KeptCaches* kept);

  std::unique_ptr<exec::BlockObserver> watch(std::uint64_t block_index) override;
  Recording finish();

 private:
  class Logger;
  class Tracer;

  const LaunchFacts& launch_;
  L2Traffic l2_;
  std::vector<std::uint64_t> traced_;  // ascending
  std::uint64_t most_bytes_per_trace_, bytes_traced_ = 0;
  bool keeps_sizes_;
  Recording recording_;
};

// The blocks that the busiest SM runs.
inline std::uint64_t blocks_on_one_sm(const LaunchFacts& launch) {
  return (launch.grid.volume() + launch.gpu.sm_count - 1) / launch.gpu.sm_count;
}

}  // namespace lanewise::measure
