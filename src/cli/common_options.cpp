#include "cli/common_options.hpp"

namespace lanewise::cli {

void declare_gpu(Options& options, std::optional<std::string>* gpu) {
  options.add("--gpu", gpu, "NAME|FILE", "The card to model; 'lanewise gpus' lists them");
}

void declare_threads(Options& options, unsigned* threads) {
  options.add("--threads", threads, "N", "CPU threads that run kernels (default: one for each core)");
}

void declare_build(Options& options, load::BuildOptions* build) {
  options.add("-I,--include-path", &build->include_folders, "DIR", "Look here for the sources' headers");
  options.add("-D,--define-macro", &build->definitions, "NAME[=VALUE]", "Define a macro for the sources");
  options.add("--nvcc-flag", &build->nvcc_flags, "FLAG", "Pass a flag to nvcc, as in --nvcc-flag=-use_fast_math");
}

void KernelChoice::declare(Options& options) {
  options.add("-k,--kernel-name", &pattern, "NAME|regex:EXPR", "Report only these kernels");
  options.choice("--kernel-name-base", &base, {"function", "demangled", "mangled"},
                 "The form of name that the expression searches");
}

}  // namespace lanewise::cli
