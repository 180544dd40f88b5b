#include "load/cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <thread>
#include <vector>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process.hpp"

namespace lanewise::load {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kHashDigits = 32;
// The first digit of its key puts an entry on one of 16 shelves, which are trimmed one at a time.
constexpr std::uintmax_t kShelfBytes = (std::uintmax_t{2} << 30) / 16;

fs::path cache_folder() {
  if (const std::string chosen = environment_variable("LANEWISE_CACHE"); !chosen.empty()) return chosen;
  if (const fs::path caches = environment_variable("XDG_CACHE_HOME"); !caches.empty()) return caches / "lanewise";
  const fs::path home = environment_variable("HOME");
  return home.empty() ? home : home / ".cache/lanewise";
}

// Empty where the user has no cache.
fs::path entry_path(std::string_view key) {
  const fs::path folder = cache_folder();
  const std::string name = content_hash(key);
  return folder.empty() ? folder : folder / ("v1-" + name.substr(0, 1)) / name;
}

// Removes the entries that were used longest ago.
void trim(const fs::path& shelf) {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(shelf))
    entries.emplace_back(entry.last_write_time(), entry.path());
  std::ranges::sort(entries, std::greater{});
  std::uintmax_t kept = 0;
  for (const auto& [time, path] : entries)
    if ((kept += fs::file_size(path)) > kShelfBytes) fs::remove(path);
}

}  // namespace

std::string content_hash(std::string_view contents) {
  const XXH128_hash_t hash = XXH3_128bits(contents.data(), contents.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string file_stamp(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return "";
  return fmt::format("{}:{}:{}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

std::optional<std::string> cache_find(std::string_view key) {
  const fs::path path = entry_path(key);
  std::error_code missing;
  if (!fs::is_regular_file(path, missing)) return std::nullopt;
  try {
    const FileContents entry(path);
    const std::string_view contents = entry.text().substr(std::min(kHashDigits, entry.text().size()));
    if (!entry.text().starts_with(content_hash(contents))) return std::nullopt;
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
    return std::string(contents);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void cache_store(std::string_view key, std::string_view contents) {
  const fs::path path = entry_path(key);
  if (path.empty()) return;
  try {
    fs::create_directories(path.parent_path());
    write_file(path, content_hash(contents).append(contents));
    if (path.native().ends_with('0')) trim(path.parent_path());  // one store in 16
  } catch (const std::runtime_error&) {
    // The next run makes it again.
  }
}

CacheLock::CacheLock(std::string_view key) {
  const fs::path folder = cache_folder();
  if (folder.empty()) return;
  std::error_code read_only;
  fs::create_directories(folder, read_only);
  file_ = Descriptor(open((folder / "locks").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  const auto place = static_cast<off_t>(XXH3_64bits(key.data(), key.size()) >> 2);
  const struct flock byte = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = place, .l_len = 1};
  // The holder may be suspended, and doing its work twice does no harm.
  const auto patience_ends = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  while (fcntl(file_.get(), F_OFD_SETLK, &byte) != 0 && errno == EAGAIN &&
         std::chrono::steady_clock::now() < patience_ends)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

}  // namespace lanewise::load
