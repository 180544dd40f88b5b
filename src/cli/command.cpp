#include "cli/command.hpp"

#include <unistd.h>

#include "base/file.hpp"

namespace lanewise::cli {

std::vector<CommandEntry>& commands() {
  static std::vector<CommandEntry> entries;
  return entries;
}

void tell_user(const std::string& message) { write_all(STDERR_FILENO, "lanewise: " + message + '\n'); }

}  // namespace lanewise::cli
