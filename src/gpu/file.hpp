#pragma once

#include <string>

#include "gpu/sheet.hpp"

namespace lanewise::gpu {

// Adds the values of a GPU file, and of its ancestors, to `entries`. Returns the card's name.
std::string read_file(const std::string& name_or_path, Sheet::Entries& entries);

}  // namespace lanewise::gpu
