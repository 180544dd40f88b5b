#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace lanewise::cli {

// The command that `words` call for, with its options filled in. Null where they asked for help or the version,
// which has then been printed.
Command* parse(std::vector<std::string> words);

}  // namespace lanewise::cli
