#include "load/compile.hpp"

#include <algorithm>
#include <array>

namespace lanewise::load {

bool is_source(std::string_view path) {
  constexpr std::array kExtensions = {".cu", ".cpp", ".cc", ".cxx", ".c"};
  return std::ranges::any_of(kExtensions, [&](const char* extension) { return path.ends_with(extension); });
}

}  // namespace lanewise::load
