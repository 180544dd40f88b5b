#pragma once

#include <compare>
#include <string>

namespace lanewise {

struct SourceLine {
  std::string file;
  int line = 0;  // 0 where the code has no line information

  auto operator<=>(const SourceLine&) const = default;
};

}  // namespace lanewise
