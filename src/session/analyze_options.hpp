#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/dim3.hpp"
#include "base/kernel_name.hpp"
#include "load/compile.hpp"

namespace lanewise::session {

// What the user says of a launch. The rest is inferred.
struct LaunchSettings {
  std::optional<Dim3> grid, block, cluster;
  std::optional<std::uint32_t> dynamic_shared_bytes;
  std::vector<std::string> arguments;  // name=value, name=zeros, name=random or name=file.npy
};

// Code that needs a kernel generated around it.
struct Wrapping {
  std::vector<std::string> functions;       // __device__ functions
  std::vector<std::string> instantiations;  // of kernel templates
  std::vector<std::string> expressions;
  std::string type = "float";  // of an expression's variables
};

struct AnalyzeOptions {
  std::optional<std::string> gpu;  // a card's name or a GPU file
  std::string arch;                // in place of the one that the input states or suggests
  KernelFilter filter;             // may be empty
  load::BuildOptions build;
  std::string compile_commands;
  Wrapping wrapping;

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
