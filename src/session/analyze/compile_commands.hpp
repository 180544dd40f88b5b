#pragma once

#include <string>

#include "load/compile.hpp"

namespace lanewise::session {

// Puts before `build`'s own flags those that the project compiles `source` with and that bear on device code.
// `database` is a compile_commands.json, or the folder that holds one.
void add_project_flags(const std::string& database, const std::string& source, load::BuildOptions& build);

}  // namespace lanewise::session
