#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file.hpp"

// What NVIDIA's tools have made before, on disk. Runs may share it. An entry that is damaged is a miss, and one that
// cannot be written is dropped, so the cache changes the time of a run and nothing else.
namespace lanewise::load {

// 128 bits, in hexadecimal.
std::string content_hash(std::string_view contents);

// Changes whenever the file does. Empty where it is missing.
std::string file_stamp(const std::string& path);

// `key` is any text that settles the contents.
std::optional<std::string> cache_find(std::string_view key);
void cache_store(std::string_view key, std::string_view contents);

// While one of these lasts, others for the same key wait, in any process. So what is missing gets made only once.
class CacheLock {
 public:
  explicit CacheLock(std::string_view key);

 private:
  Descriptor file_;
};

}  // namespace lanewise::load
