#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/common_options.hpp"
#include "session/analyze_options.hpp"

namespace lanewise::cli {

void declare_kernel_files(Options& options, std::vector<std::string>* files);

// The options of every command that takes kernels alone. --gpu, --threads, -k and the build options are the caller's
// to declare, since some commands share those with whole programs.
class KernelOptions {
 public:
  // --arch, --compile-commands, --function, --instantiate, --expr, --type and --trips
  void declare_code(Options& options);
  // --grid, --block, --cluster, --shared, --arg, --exact and --static
  void declare_launch(Options& options);

  // Throws where a value is malformed.
  session::AnalyzeOptions settled() const;

  session::AnalyzeOptions values;
  KernelChoice kernels;

 private:
  std::optional<std::string> grid_, block_, cluster_;
  std::optional<std::uint64_t> shared_bytes_;
};

}  // namespace lanewise::cli
