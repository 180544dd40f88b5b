#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/dim3.hpp"
#include "exec/program.hpp"

namespace lanewise::session {

// What the driver tells a kernel through constant bank 0, below its parameters.
struct LaunchConstants {
  Dim3 grid, block, cluster;
  std::uint64_t launch_number = 0;
  std::uint32_t sm_count = 0;
  std::uint32_t dynamic_shared_bytes = 0, reserved_shared_bytes = 0, all_shared_bytes = 0;
  std::uint64_t user_constants = 0;  // the address of bank 3
  std::uint64_t grid_workspace = 0;  // for a cooperative launch's barrier
};

bool reads_launch_number(const exec::Program& program);

// `bank` must be in device memory, as code can take the address of a parameter.
void write_launch_constants(std::span<std::byte> bank, int sm_version, const LaunchConstants& values);

}  // namespace lanewise::session
