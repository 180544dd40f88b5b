#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_set>
#include <vector>

namespace lanewise::exec {

// One lane's part in an atomic.
struct Update {
  std::byte* address;
  std::uint64_t operand;
};

// Applies updates in order, with no regard for other threads.
using ApplyUpdates = void (*)(const Update* updates, std::size_t count);

// Atomics whose results nobody reads, put off until their blocks' turn.
class ReductionLog {
 public:
  // Gives room for `count` updates, all within `bytes` from `lowest`.
  Update* append(ApplyUpdates apply, std::size_t count, std::uint64_t lowest, std::uint64_t bytes);
  void apply();

  std::size_t bytes() const { return updates_.capacity() * sizeof(Update); }
  bool may_overlap(std::uint64_t lowest, std::uint64_t bytes) const { return lowest < end_ && lowest + bytes > start_; }
  bool touches(std::uint64_t address, std::uint32_t bytes);

 private:
  struct Stretch {
    ApplyUpdates apply;
    std::size_t count;
  };

  std::uint64_t start_ = ~std::uint64_t{0}, end_ = 0;
  std::vector<Update> updates_;
  std::vector<Stretch> stretches_;
  std::unordered_set<std::uint64_t> words_;  // of the first `indexed_` updates; filled only when asked
  std::size_t indexed_ = 0;
};

}  // namespace lanewise::exec
