#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "session/analyze/study.hpp"

namespace lanewise::session {

// What a kernel does with its thread indices and integer parameters, which is what a launch is inferred from.
struct IndexUse {
  struct Access {
    sass::Polynomial address;
    sass::ParameterSet bases;  // none in shared memory
    std::uint32_t bytes = 0;
  };

  // A test such as `blockIdx.x * blockDim.x + threadIdx.x < n`.
  struct Bound {
    std::uint32_t axis = 0;
    sass::Polynomial limit;  // in parameters and constants
    sass::Polynomial step;   // of the index, from one block to the next
  };

  explicit IndexUse(const DeepStudy& deep);

  std::array<bool, 3> reads_thread{}, reads_block{};
  bool may_sync_grid = false;           // it has the atomic and the trap of a cooperative grid's barrier
  bool hides_shared_addresses = false;  // in the descriptors of bulk copies or matrix products

  // From `blockIdx.x * 128 + threadIdx.x`; 0 where the code has no such number.
  std::array<std::uint32_t, 3> block_extent{};
  std::vector<Bound> bounds;
  // How far each global address moves from one block to the next, in bytes, with every parameter taken as 1.
  std::array<std::vector<Access>, 3> tiles;
  std::vector<sass::Polynomial> comparisons;             // the difference of the two sides of each
  std::map<std::uint32_t, sass::Polynomial> loop_tests;  // the one of those that each loop counts its trips in
  std::vector<Access> global_accesses, shared_accesses;

  sass::Sources on_branches, on_guards, on_addresses;
  sass::ParameterSet on_loops;  // that decide how often a loop runs, unless it strides over the grid

 private:
  void note_access(const DeepStudy& deep, std::uint32_t index);
  void note_comparison(const DeepStudy& deep, std::uint32_t index);
  void note_tiles(const DeepStudy& deep, const Access& access);
  void note_block_extents(const sass::Polynomial& value);
};

}  // namespace lanewise::session
