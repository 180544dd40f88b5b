#include "load/compile.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/parallel.hpp"
#include "load/nvcc.hpp"

namespace lanewise::load {
namespace {

using Flags = std::vector<std::string>;

bool has_flag(const Flags& flags, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(flags, [&](std::string_view flag) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return flag.starts_with(prefix); });
  });
}

// `own`, then the user's flags, and defaults for what those leave open.
Flags step_flags(Flags own, int sm_version, const BuildOptions& options) {
  const Flags& given = options.nvcc_flags;
  own.insert(own.end(), given.begin(), given.end());
  if (!has_flag(given, {"-O", "--optimize"})) own.emplace_back("-O3");
  if (!has_flag(given, {"-G", "--device-debug"})) own.emplace_back("-lineinfo");
  // The "a" targets allow all of a chip's instructions, such as wgmma.
  if (!has_flag(given, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"}))
    own.push_back(fmt::format("-gencode=arch=compute_{0}{1},code=sm_{0}{1}", sm_version, sm_version >= 90 ? "a" : ""));
  return own;
}

// Tries whole-program compilation, which gives the faster code, before separate compilation.
template <class Build>
std::vector<std::byte> build_whole_or_separately(BuildOptions options, Build build) {
  try {
    return to_bytes(build(options));
  } catch (const Error& failure) {
    const std::string_view message = failure.what();
    if (message.find("Unresolved extern function") == std::string_view::npos &&
        message.find("requires separate compilation") == std::string_view::npos)
      throw;
  }
  options.nvcc_flags.emplace_back("-rdc=true");
  return to_bytes(build(options));
}

}  // namespace

bool is_source(std::string_view path) {
  constexpr std::array kExtensions = {".cu", ".cpp", ".cc", ".cxx", ".c"};
  return std::ranges::any_of(kExtensions, [&](const char* extension) { return path.ends_with(extension); });
}

std::vector<std::byte> compile_kernels(const std::string& source, int sm_version, const BuildOptions& options) {
  return build_whole_or_separately(options, [&](const BuildOptions& chosen) {
    return nvcc_compile(source, step_flags({"-cubin", "-x", "cu"}, sm_version, chosen), chosen);
  });
}

std::vector<std::byte> compile_kernel_text(std::string_view text, int sm_version, const BuildOptions& options) {
  return build_whole_or_separately(options, [&](const BuildOptions& chosen) {
    return nvcc_compile_text(text, step_flags({"-cubin"}, sm_version, chosen), chosen);
  });
}

std::vector<std::byte> compile_program(const std::vector<std::string>& inputs, int sm_version,
                                       const BuildOptions& options) {
  return build_whole_or_separately(options, [&](const BuildOptions& chosen) {
    std::vector<LinkInput> parts(inputs.size());
    run_jobs(inputs.size(), [&](std::size_t index) {
      if (is_source(inputs[index]))
        parts[index].contents = nvcc_compile(inputs[index], step_flags({"-c"}, sm_version, chosen), chosen);
      else
        parts[index].path = inputs[index];
    });
    // "-x cu" would have nvcc compile the objects.
    Flags flags = step_flags({}, sm_version, chosen);
    if (const auto language = std::ranges::find(flags, "-x"); flags.end() - language > 1)
      flags.erase(language, language + 2);
    std::erase(flags, "-x=cu");
    return nvcc_link(parts, flags);
  });
}

}  // namespace lanewise::load
