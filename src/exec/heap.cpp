#include "exec/heap.hpp"

#include <algorithm>

namespace lanewise::exec {

std::uint64_t Heap::allocate(std::uint64_t bytes, std::uint64_t alignment) {
  const std::lock_guard lock(mutex_);
  alignment = std::max<std::uint64_t>(alignment, 16);
  bytes = std::max<std::uint64_t>(bytes, 1);
  if (bytes > end_ - start_ || alignment > end_ - start_) return 0;
  for (std::uint64_t free_from : {next_, start_}) {
    for (auto later = ends_.lower_bound(free_from);; free_from = later++->second) {
      const std::uint64_t address = (free_from + alignment - 1) / alignment * alignment;
      if (address + bytes <= (later == ends_.end() ? end_ : later->first)) {
        next_ = ends_[address] = address + bytes;
        return address;
      }
      if (later == ends_.end()) break;
    }
  }
  return 0;
}

bool Heap::release(std::uint64_t address) {
  const std::lock_guard lock(mutex_);
  return ends_.erase(address) != 0;
}

}  // namespace lanewise::exec
