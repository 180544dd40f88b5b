#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "exec/memory.hpp"
#include "exec/observer.hpp"

namespace lanewise::measure {

// The global memory that a launch writes, kept so that the launch can be undone and run in another way. As an
// observer, it saves each page before its first write.
class WrittenMemory : public exec::Observer {
 public:
  static constexpr std::uint64_t kPageBytes = 4096;

  struct Buffer {
    exec::Allocation allocation;
    std::atomic<bool> written = false;
    // Parallel to the allocation, and present once it is written. They take room only where they are used.
    std::byte *before = nullptr, *as_built = nullptr, *errors = nullptr;
    std::uint16_t* writers = nullptr;    // for each word, into Plan::stored_words
    double* totals = nullptr;            // for each word, the precise sum of what atomics added to it
    std::atomic<bool>* saved = nullptr;  // for each page

    std::byte* memory() const { return reinterpret_cast<std::byte*>(allocation.address); }
    std::uint64_t page_end(std::uint64_t page) const { return std::min((page + 1) * kPageBytes, allocation.bytes); }
  };

  explicit WrittenMemory(const exec::Memory& memory);
  ~WrittenMemory() override;

  // The first that holds any of these bytes, or null.
  Buffer* find(std::uint64_t address, std::uint64_t bytes = 1);
  // Call before a write.
  void save(const exec::Access& access);

  std::unique_ptr<exec::BlockObserver> watch(std::uint64_t block_index) override;

  void keep_as_built();
  void undo();
  void restore_as_built();

  // Calls `visit(buffer, first, end)` for the bytes of each saved page, in the order of their addresses.
  template <class Visit>
  void for_each_page(Visit visit) const {
    for (const auto& [buffer, page] : pages_) visit(*buffer, page * kPageBytes, buffer->page_end(page));
  }

 private:
  void save_page(Buffer& buffer, std::uint64_t page);

  std::vector<Buffer> buffers_;  // by counted address, which is the one that an access gives
  std::set<std::pair<const Buffer*, std::uint64_t>> pages_;
  std::mutex mutex_;
  bool has_as_built_ = false;
};

// Calls `visit(lane, buffer, offset, bytes)` for each lane of a global access that lies in a written buffer.
template <class Visit>
void for_each_place(WrittenMemory& memory, const exec::Access& access, Visit visit) {
  WrittenMemory::Buffer* buffer = nullptr;
  exec::for_each_lane(access.lanes, [&](std::uint32_t lane) {
    const std::uint64_t address = access.base + (*access.offsets)[lane];
    if (buffer == nullptr || address - buffer->allocation.counted_address() >= buffer->allocation.bytes)
      buffer = memory.find(address);
    if (buffer == nullptr || !buffer->written.load(std::memory_order_acquire)) return;
    const std::uint64_t offset = address - buffer->allocation.counted_address();
    visit(lane, *buffer, offset, std::min<std::uint64_t>(access.bytes, buffer->allocation.bytes - offset));
  });
}

}  // namespace lanewise::measure
