#include "isa/sass/user_line.hpp"

#include <algorithm>

#include "base/scan.hpp"

namespace lanewise::sass {

bool is_library_file(std::string_view path) {
  constexpr std::string_view kFolders[] = {
      "/bin/../",         "/targets/x86_64-linux/", "/targets/sbsa-linux/",
      "/include/crt/",    "/include/cccl/",         "/include/cub/",
      "/include/thrust/", "/include/cuda/",         "/include/cooperative_groups",
      "/include/c++/",    "/triton/language/",      "/NVIDIA GPU Computing Toolkit/"};
  const auto is_within = [path](std::string_view folder) {
    return scan::contains(path, folder) && scan::contains(path, folder == "/bin/../" ? "/include/" : "");
  };
  const bool in_toolkit = (path.starts_with("/usr/local/cuda") || path.starts_with("/opt/cuda") ||
                           scan::contains(path, "-packages/nvidia/")) &&
                          scan::contains(path, "/include/");
  return in_toolkit || path.starts_with("/usr/include/") ||
         std::any_of(std::begin(kFolders), std::end(kFolders), is_within);
}

SourceLine user_line(const InlineStack& stack) {
  for (const SourceLine& line : stack)
    if (!is_library_file(line.file)) return line;
  return stack.empty() ? SourceLine{} : stack.back();
}

SourceLine user_line(const Code& code, const Instruction& instruction) {
  return instruction.location < 0 ? SourceLine{} : user_line(code.locations[instruction.location]);
}

}  // namespace lanewise::sass
