#pragma once

#include <string>
#include <vector>

#include "base/fields.hpp"
#include "results/kernel.hpp"
#include "results/launch.hpp"

namespace lanewise::results {

inline constexpr int kFormatVersion = 1;

// What the figures depend on besides the kernels. A diff names any difference here.
struct Provenance {
  std::string lanewise_version;
  std::string nvcc_version;  // of the compiler that made the code; empty where unknown
  std::string gpu;           // "h100"
  std::string gpu_product;
  std::string gpu_digest;  // of the GPU file's values
  LANEWISE_FIELDS(lanewise_version, nvcc_version, gpu, gpu_product, gpu_digest)
};

// All that one command found, complete in itself.
struct Report {
  int format_version = kFormatVersion;
  std::string command;              // "profile", "analyze" or "numerics"
  std::vector<std::string> inputs;  // the program and its arguments, or the files
  Provenance provenance;
  std::string incomplete;          // why the run ended early (a crash, Ctrl-C, unsupported code); empty otherwise
  std::vector<std::string> notes;  // whole sentences
  std::vector<Shared<Launch>> launches;
  std::vector<Kernel> kernels;
  std::vector<Report> other_gpus;  // the same run on each further card of --gpu a,b
  LANEWISE_FIELDS(format_version, command, inputs, provenance, incomplete, notes, launches, kernels, other_gpus)
};

}  // namespace lanewise::results
