#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::load {

// What the user adds to nvcc's command line.
struct BuildOptions {
  std::vector<std::string> include_folders;
  std::vector<std::string> definitions;
  std::vector<std::string> nvcc_flags;
};

// Whether the name is that of a CUDA, C++ or C source.
bool is_source(std::string_view path);

struct PtxTarget {
  int sm_version = 0;
  std::string suffix;  // "a" of sm_90a
};

// None where the text is not PTX.
std::optional<PtxTarget> ptx_target(std::string_view text);

// Each of these builds with line information and caches its product until a source, header, flag or tool changes.
// A failure throws the compiler's own messages.

// The cubin of one source's kernels.
std::vector<std::byte> compile_kernels(const std::string& source, int sm_version, const BuildOptions& options);

// The same for source that is in no file.
std::vector<std::byte> compile_kernel_text(std::string_view text, int sm_version, const BuildOptions& options);

// The executable made from `inputs`: sources, and any objects and libraries.
std::vector<std::byte> compile_program(const std::vector<std::string>& inputs, int sm_version,
                                       const BuildOptions& options);

// The cubin that the driver would make of `ptx` on a card of this architecture.
std::vector<std::byte> assemble_ptx(std::string_view ptx, int sm_version, const std::vector<std::string>& flags = {});

}  // namespace lanewise::load
