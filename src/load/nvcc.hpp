#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "load/compile.hpp"

// Single steps of nvcc, cached until a file that they read changes. nvcc hands its arguments to a shell, so no name
// that a shell would act on reaches it.
namespace lanewise::load {

// The product of one source. `flags` say which: -c or -cubin.
std::string nvcc_compile(const std::string& source, std::vector<std::string> flags, const BuildOptions& options);
std::string nvcc_compile_text(std::string_view text, std::vector<std::string> flags, const BuildOptions& options);

struct LinkInput {
  std::string path;      // of a library or object of the user's
  std::string contents;  // or else, an object that nvcc_compile made
};

std::string nvcc_link(const std::vector<LinkInput>& inputs, std::vector<std::string> flags);

}  // namespace lanewise::load
