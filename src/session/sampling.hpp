#pragma once

#include <cstdint>
#include <vector>

#include "base/dim3.hpp"

namespace lanewise::session {

// Some elements of a grid, each standing for those around it. The weights add up to the whole grid.
struct GridSample {
  std::vector<std::uint64_t> indices, weights;  // ascending; empty where the grid is small enough to run whole
};

// Takes both edges of each dimension, and evenly from between them.
GridSample sample_grid(Dim3 grid);
// Takes the first elements, for blocks that may wait on those before them.
GridSample sample_prefix(Dim3 grid);

}  // namespace lanewise::session
