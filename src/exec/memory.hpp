#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>

namespace lanewise::exec {

enum class MemoryKind : std::uint8_t { kDevice, kManaged, kPinned, kBorrowed, kModule, kHeap };

struct Allocation {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  MemoryKind kind = MemoryKind::kDevice;
  // Added to an address before its access is counted or observed. It hides where the system put the memory.
  std::uint64_t skew = 0;
  std::uint64_t serial = 0;  // tells it from an earlier one at the same address

  std::uint64_t counted_address() const { return address + skew; }
};

// The memory that kernels may touch. A device address is also a valid host pointer. Not thread-safe.
class Memory {
 public:
  // This much on either side of an allocation belongs to no other, and may be read.
  static constexpr std::uint64_t kSlack = 512;

  explicit Memory(std::uint64_t capacity);
  ~Memory();
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  // Zeroed, and aligned as on the card. Null where it does not fit.
  void* allocate(std::uint64_t bytes, MemoryKind kind);
  // Lets kernels use the caller's own memory, which counts as lying `offset` bytes into an allocation of the card's.
  // False where it overlaps an allocation.
  bool borrow(void* start, std::uint64_t bytes, std::uint64_t offset = 0);
  // Ends the allocation or loan that begins at `start`. False where none does.
  bool release(const void* start);

  std::optional<Allocation> containing(std::uint64_t address) const;
  std::uint64_t skew_at(std::uint64_t address) const {
    return loans_ == 0 ? skew_ : containing(address).value_or(Allocation{.skew = skew_}).skew;
  }
  const std::map<std::uint64_t, Allocation>& allocations() const { return allocations_; }
  std::uint64_t used_bytes() const { return used_bytes_; }

 private:
  std::uint64_t capacity_;
  std::byte* arena_ = nullptr;
  std::uint64_t arena_bytes_ = 0;
  std::uint64_t skew_ = 0;    // of everything in the arena
  std::uint64_t next_ = 0;    // where the search for room begins
  std::uint64_t packed_ = 0;  // how much of its current 2 MB the card would have given to small allocations
  std::uint64_t used_bytes_ = 0, last_serial_ = 0;
  std::uint64_t loans_ = 0, next_loan_ = 0;  // the second is where the next counts as lying
  std::map<std::uint64_t, Allocation> allocations_;
};

}  // namespace lanewise::exec
