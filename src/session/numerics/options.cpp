#include "session/numerics/options.hpp"

#include <filesystem>
#include <set>

#include "base/file.hpp"

namespace lanewise::session {

NumericsOptions numerics_options_from(const std::string& folder) {
  NumericsOptions options;
  for (const std::filesystem::path& path :
       std::set<std::filesystem::path>(std::filesystem::directory_iterator(folder), {})) {
    const FileContents cubin(path);
    options.unfused_builds.push_back(load::read_cubin({cubin.bytes().begin(), cubin.bytes().end()}));
  }
  return options;
}

}  // namespace lanewise::session
