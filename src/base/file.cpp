#include "base/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <utility>

#include "base/error.hpp"
#include "base/signals.hpp"

namespace lanewise {
namespace {

namespace fs = std::filesystem;

Error cannot(std::string_view action, std::string_view path, int cause = errno) {
  return bad_input("cannot {} {}: {}", action, path, std::strerror(cause));
}

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || path.starts_with("/dev/std") || path.starts_with("/dev/fd/");
}

// Renaming over a symbolic link would replace the link, not the file that it names.
fs::path final_target(const std::string& path) {
  std::error_code failure;
  fs::path target = fs::weakly_canonical(fs::absolute(path, failure), failure);
  if (failure) throw cannot("write", path, failure.value());
  return target;
}

}  // namespace

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

FileContents::FileContents(const std::string& path) {
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) throw cannot("read", path);
  if (S_ISDIR(status.st_mode)) throw cannot("read", path, EISDIR);
  if (!S_ISREG(status.st_mode) || status.st_size == 0) {
    text_ = streamed_ = read_all(file.get());
    return;
  }
  const auto size = static_cast<std::size_t>(status.st_size);
  const void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) throw cannot("read", path);
  text_ = {static_cast<const char*>(start), size};
  mapped_ = true;
}

FileContents::~FileContents() {
  if (mapped_) munmap(const_cast<char*>(text_.data()), text_.size());
}

TemporaryFolder::TemporaryFolder() {
  const char* chosen = std::getenv("TMPDIR");
  const std::string parent = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  path_ = parent + "/lanewise-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) throw cannot("make a temporary folder in", parent);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Descriptor memory_file() {
  Descriptor file(memfd_create("lanewise", MFD_CLOEXEC));
  if (file.get() < 0) throw cannot("make", "a file in memory");
  return file;
}

std::string read_file(const std::string& path) { return std::string(FileContents(path).text()); }

std::string read_all(int descriptor) {
  constexpr std::size_t kLimit = std::size_t{1} << 31;
  std::string contents;
  std::array<char, 1 << 16> chunk;
  while (const ssize_t count = read(descriptor, chunk.data(), chunk.size())) {
    if (count < 0 && errno != EINTR) throw cannot("read", "the input");
    if (count > 0) contents.append(chunk.data(), count);
    if (contents.size() >= kLimit) throw bad_input("the input is longer than the limit of 2 GiB for a stream");
  }
  return contents;
}

bool write_all(int descriptor, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t count = write(descriptor, contents.data(), contents.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) contents.remove_prefix(count);
  }
  return true;
}

void write_file(const std::string& path, std::string_view contents) {
  stream_to_file(path, [&](const TextSink& sink) { sink(contents); });
}

void stream_to_file(const std::string& path, const std::function<void(const TextSink&)>& produce) {
  const auto fill = [&](const Descriptor& file) {
    if (file.get() < 0) throw cannot("write", path);
    produce([&](std::string_view piece) {
      if (!write_all(file.get(), piece)) throw cannot("write", path);
    });
    // Some file systems report a full disk only as a descriptor is closed.
    if (close(dup(file.get())) != 0) throw cannot("write", path);
  };
  if (is_stream(path)) return fill(Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)));

  const HeldSignals signals({SIGINT, SIGTERM});  // they would leave the draft behind
  static std::atomic<unsigned> drafts;
  const fs::path target = final_target(path);
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();  // containers repeat process numbers
  const fs::path draft = target.parent_path() / fmt::format(".lanewise-{}-{}-{}", getpid(), drafts++, now);
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  try {
    fill(file);
    if (struct stat old{}; stat(target.c_str(), &old) == 0) fchmod(file.get(), old.st_mode);
    if (rename(draft.c_str(), target.c_str()) != 0) throw cannot("write", path);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

void require_writable(const std::string& path) {
  if (is_stream(path)) return;
  const fs::path target = final_target(path);
  if (fs::is_directory(target)) throw cannot("write", path, EISDIR);
  if (access(target.parent_path().c_str(), W_OK) != 0) throw cannot("write", path);
}

}  // namespace lanewise
