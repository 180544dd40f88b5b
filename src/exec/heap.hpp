#pragma once

#include <cstdint>
#include <map>
#include <mutex>

namespace lanewise::exec {

// What malloc hands out in device code: pieces of one allocation.
class Heap {
 public:
  Heap(std::uint64_t start, std::uint64_t bytes) : start_(start), end_(start + bytes), next_(start) {}

  // 0 where it does not fit.
  std::uint64_t allocate(std::uint64_t bytes, std::uint64_t alignment);
  bool release(std::uint64_t address);

 private:
  std::uint64_t start_, end_, next_;
  std::mutex mutex_;
  std::map<std::uint64_t, std::uint64_t> ends_;  // of the pieces in use, by their starts
};

}  // namespace lanewise::exec
