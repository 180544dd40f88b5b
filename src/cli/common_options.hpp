#pragma once

#include <optional>
#include <string>

#include "base/kernel_name.hpp"
#include "cli/command.hpp"
#include "load/compile.hpp"

namespace lanewise::cli {

inline constexpr const char* kDefaultGpu = "h100";

// --gpu
void declare_gpu(Options& options, std::optional<std::string>* gpu);

// --threads
void declare_threads(Options& options, unsigned* threads);

// -I, -D and --nvcc-flag
void declare_build(Options& options, load::BuildOptions* build);

// -k and --kernel-name-base
struct KernelChoice {
  std::string pattern;
  std::string base = "function";

  void declare(Options& options);
  KernelFilter filter() const { return kernel_filter(pattern, base); }
};

}  // namespace lanewise::cli
