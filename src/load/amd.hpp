#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "load/compile.hpp"

// AMD's code objects and sources, as text. LLVM's tools do the work, and are looked for when first needed.
namespace lanewise::load {

struct CodeObject {
  std::string architecture;  // as its bundle names it; empty outside one
  std::vector<std::byte> image;
};

// Those in a code object, an offload bundle, or a HIP executable, library or archive. Empty for any other file.
std::vector<CodeObject> find_code_objects(std::span<const std::byte> file);

// Its instructions with their source lines, then its metadata.
std::string disassemble_code_object(const CodeObject& object);

// Whether the name is that of an OpenCL or HIP source.
bool is_amd_source(std::string_view path);

// The compiler's assembly of a source's kernels. Any source that is not OpenCL is taken as HIP.
std::string compile_for_amd(const std::string& source, const std::string& architecture, const BuildOptions& options);

}  // namespace lanewise::load
