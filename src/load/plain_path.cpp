#include "load/plain_path.hpp"

#include <fmt/core.h>

#include <charconv>
#include <filesystem>
#include <string_view>

namespace lanewise::load {
namespace {

constexpr std::string_view kUnsafeLetters = "'\"$`\\,\n";
constexpr std::string_view kLinkFolder = ".lanewise-link";

}  // namespace

std::string plain_path(const std::string& path, const TemporaryFolder& scratch) {
  std::filesystem::path whole = std::filesystem::absolute(path).lexically_normal();
  if (whole.native().find_first_of(kUnsafeLetters) == std::string::npos)
    return path.starts_with('-') ? whole.string() : path;
  if (!whole.has_filename()) whole = whole.parent_path();
  // Each link has a tree of its own, so that none is made through another.
  const auto earlier = std::distance(std::filesystem::directory_iterator(scratch.path()), {});
  std::string link = scratch / fmt::format("{}{}", earlier, kLinkFolder);
  for (const char letter : whole.native())
    link += letter == '%' || kUnsafeLetters.find(letter) != std::string_view::npos ? fmt::format("%{:02x}", letter)
                                                                                   : std::string(1, letter);
  std::filesystem::create_directories(std::filesystem::path(link).parent_path());
  std::filesystem::create_symlink(whole, link);
  return link;
}

std::string original_path(const std::string& path) {
  const std::size_t mark = path.find(kLinkFolder);
  if (mark == std::string::npos) return path;
  std::string original;
  for (std::size_t at = mark + kLinkFolder.size(); at < path.size(); ++at) {
    unsigned char letter = path[at];
    if (letter == '%' && at + 2 < path.size() &&
        std::from_chars(&path[at + 1], &path[at + 3], letter, 16).ec == std::errc{})
      at += 2;
    original += static_cast<char>(letter);
  }
  return original;
}

}  // namespace lanewise::load
