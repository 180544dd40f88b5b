#include "cli/analyze_options.hpp"

#include <array>

#include "base/scan.hpp"

namespace lanewise::cli {
namespace {

// 256, 32,8 or 32x8x1, in parentheses or not.
std::optional<Dim3> parse_extent(const char* option, const std::optional<std::string>& written) {
  if (!written) return std::nullopt;
  std::array<std::uint32_t, 3> extent = {1, 1, 1};
  std::string_view text = scan::trimmed(*written);
  if (text.ends_with(')') && scan::take(text, '(')) text.remove_suffix(1);
  for (std::uint32_t& axis : extent) {
    scan::skip_blanks(text);
    const std::uint64_t value = scan::take_number(text).value_or(0);
    if (value == 0 || value > 0x7fffffff) break;
    axis = static_cast<std::uint32_t>(value);
    scan::skip_blanks(text);
    if (text.empty()) return Dim3{extent[0], extent[1], extent[2]};
    if (!scan::take(text, ',') && !scan::take(text, 'x')) break;
  }
  throw bad_input("{} takes one to three positive numbers, such as 256 or 32,8; not '{}'", option, *written);
}

}  // namespace

void declare_kernel_files(Options& options, std::vector<std::string>* files) {
  options.positional("[FILE]", files,
                     "Source, PTX, a cubin, object, library or executable, a listing, or - for standard input");
}

void KernelOptions::declare_code(Options& options) {
  options.add("--arch", &values.arch, "sm_NN|all",
              "The architecture to compile for, pick from a binary, or read a listing as");
  options.add("--compile-commands", &values.compile_commands, "PATH",
              "Take a source's flags from its project's compile_commands.json");
  options.add("--function", &values.wrapping.functions, "NAME",
              "Wrap a __device__ function in a kernel: f, 'f<float>' or 'f(float, int)'");
  options.add("--instantiate", &values.wrapping.instantiations, "KERNEL",
              "Instantiate a kernel template: 'scale<float, 4>'");
  options.add("--expr", &values.wrapping.expressions, "FORMULA", "Wrap a formula in a kernel: 'a*b - c*d'");
  options.add("--type", &values.wrapping.type, "TYPE", "The type of a formula's variables (default float)");
  options.add("--trips", &values.trips, "[LOOP=]COUNT", "For AMD code, the trips of loops whose count the code hides");
}

void KernelOptions::declare_launch(Options& options) {
  options.add("--grid", &grid_, "X,Y,Z", "Blocks in the grid (default: inferred)");
  options.add("--block", &block_, "X,Y,Z", "Threads in a block (default: inferred)");
  options.add("--cluster", &cluster_, "X,Y,Z", "Blocks in a cluster");
  options.add("--shared", &shared_bytes_, "BYTES", "Dynamic shared memory (default: inferred)");
  options.add("--arg", &values.launch.arguments, "NAME=VALUE",
              "A parameter or a struct's field: a number, zeros, random, null or FILE.npy");
  options.flag("--exact", &values.exact, "Run every block, not a sample of a big grid");
  options.flag("--static", &values.static_only, "Read the code and run nothing");
}

session::AnalyzeOptions KernelOptions::settled() const {
  session::AnalyzeOptions options = values;
  if (!kernels.pattern.empty()) options.filter = kernels.filter();
  options.launch.grid = parse_extent("--grid", grid_);
  options.launch.block = parse_extent("--block", block_);
  options.launch.cluster = parse_extent("--cluster", cluster_);
  if (shared_bytes_ > 0x7fffffffU) throw bad_input("--shared {} is more than any block can have", *shared_bytes_);
  options.launch.dynamic_shared_bytes = shared_bytes_;
  return options;
}

}  // namespace lanewise::cli
