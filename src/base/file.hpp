#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.number_) { other.number_ = -1; }
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  int get() const { return number_; }

 private:
  int number_;
};

// The contents of a file, mapped where it is a regular one. "-" is standard input.
class FileContents {
 public:
  explicit FileContents(const std::string& path);
  FileContents(const FileContents&) = delete;
  FileContents& operator=(const FileContents&) = delete;
  ~FileContents();

  std::string_view text() const { return text_; }
  std::span<const std::byte> bytes() const { return std::as_bytes(std::span(text_)); }

 private:
  std::string streamed_;
  std::string_view text_;
  bool mapped_ = false;
};

// A folder for scratch files, removed with all it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + '/' + std::string(name); }

 private:
  std::string path_;
};

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::vector<std::byte> to_bytes(std::string_view text) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

// A nameless file in memory. Unlike a pipe, it never fills and so never blocks its writer.
Descriptor memory_file();

std::string read_file(const std::string& path);
std::string read_all(int descriptor);

// False, with errno set, where not all of it could be written.
bool write_all(int descriptor, std::string_view contents);

// Replaces the file in one step, so that a failure leaves the old contents. A pipe or device is written in place.
void write_file(const std::string& path, std::string_view contents);

// The same, for contents that `produce` gives piece by piece.
using TextSink = std::function<void(std::string_view)>;
void stream_to_file(const std::string& path, const std::function<void(const TextSink&)>& produce);

// Throws what write_file would for a missing or read-only folder, before long work is spent on the contents.
void require_writable(const std::string& path);

}  // namespace lanewise
