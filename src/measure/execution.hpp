#pragma once

#include <cstdint>
#include <vector>

#include "base/dim3.hpp"
#include "exec/counts.hpp"
#include "exec/fault.hpp"
#include "exec/memory.hpp"
#include "gpu/gpu.hpp"
#include "gpu/occupancy.hpp"
#include "isa/sass/instruction.hpp"
#include "load/module.hpp"

namespace lanewise::measure {

// What is known of a launch before it runs. Observers are built from it.
struct LaunchFacts {
  const gpu::Gpu& gpu;
  const load::Kernel& kernel;
  const sass::Code& code;
  const exec::Memory& memory;
  Dim3 grid, block, cluster;
  std::uint32_t dynamic_shared_bytes = 0;
  gpu::BlockNeeds needs;
  gpu::Occupancy occupancy;
  std::vector<std::uint64_t> sampled_blocks;  // ascending; empty where every block runs
};

// What the executor counted, scaled to the whole grid where blocks were sampled.
struct Execution {
  std::vector<exec::InstructionCounts> counts;  // parallel to sass::Code::instructions
  std::vector<exec::Fault> faults;
};

}  // namespace lanewise::measure
