#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "exec/observer.hpp"
#include "measure/numerics/fused_runs.hpp"
#include "measure/numerics/steps.hpp"
#include "measure/numerics/written_memory.hpp"

namespace lanewise::measure {

// What was seen at each of Plan::tallied.
struct Sightings {
  struct Counts {
    std::uint64_t runs = 0, differing = 0, far = 0, bits_lost = 0;
    std::uint32_t most_bits_lost = 0;
    std::uint32_t inspected = 0;  // in one block
  };
  struct Births {
    std::vector<double> operands;
    double result = 0;
    std::uint64_t runs = 0;
  };

  std::vector<Counts> counts;
  std::map<std::uint32_t, FusedRuns> fused_runs;
  std::map<std::pair<std::uint32_t, bool>, Births> births;  // infinities, then NaNs

  void add(const Sightings& later);
};

// Runs a launch in higher precision beside the real one, along the same branches, by keeping an error term for each
// register and each word of memory.
class Shadow : public exec::Observer {
 public:
  Shadow(const Plan& plan, WrittenMemory& memory, std::uint32_t threads_per_block);

  std::unique_ptr<exec::BlockObserver> watch(std::uint64_t block_index) override;
  const Sightings& sightings() const { return sightings_; }

  std::uint64_t stride = 1;  // between the blocks that it follows

 private:
  const Plan& plan_;
  WrittenMemory& memory_;
  std::uint32_t threads_per_block_;
  Sightings sightings_;
};

// The precise value of a function of one or two operands.
double evaluate(Function function, double x, double y);

}  // namespace lanewise::measure
