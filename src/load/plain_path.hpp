#pragma once

#include <string>

#include "base/file.hpp"

// nvcc hands paths to a shell, splits them at commas and writes them into PTX unescaped. A path that would not survive
// that reaches it as a link, whose own name spells out the original.
namespace lanewise::load {

// `path` itself where that is safe, and otherwise a link to it below `scratch`.
std::string plain_path(const std::string& path, const TemporaryFolder& scratch);

// Undoes plain_path, also for a file below a linked folder.
std::string original_path(const std::string& path);

}  // namespace lanewise::load
