#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/dim3.hpp"
#include "base/kernel_name.hpp"
#include "load/compile.hpp"
#include "load/wrapper.hpp"

namespace lanewise::session {

// What the user says of a launch. The rest is inferred.
struct LaunchSettings {
  std::optional<Dim3> grid, block, cluster;
  std::optional<std::uint32_t> dynamic_shared_bytes;
  std::vector<std::string> arguments;  // name=value, name=zeros, name=random or name=file.npy
  bool random_data = false;  // in every buffer that `arguments` leaves open, not only where it steers the code
};

struct AnalyzeOptions {
  std::optional<std::string> gpu;  // a card's name or a GPU file
  std::string arch;                // in place of the one that the input states or suggests
  KernelFilter filter;             // may be empty
  load::BuildOptions build;
  std::string compile_commands;
  load::Wrapping wrapping;

  bool explain = false;        // fill Kernel::explanation
  bool control_codes = false;  // in the explanation
  bool static_only = false;    // run nothing

  LaunchSettings launch;
  bool exact = false;  // run every block of a big grid
  bool check_races = false;
  unsigned threads = 0;
  std::uint64_t instruction_limit = 0;  // for one warp; 0 takes the default
  std::vector<std::string> trips;       // --trips, for code that is not run
};

}  // namespace lanewise::session
