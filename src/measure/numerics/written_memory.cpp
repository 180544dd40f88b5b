#include "measure/numerics/written_memory.hpp"

#include <sys/mman.h>

#include <cstring>
#include <new>

namespace lanewise::measure {
namespace {

class WriteSaver : public exec::BlockObserver {
 public:
  explicit WriteSaver(WrittenMemory& memory) : BlockObserver(kGlobalAccesses), memory_(memory) {}

  void accessed(const exec::Access& access) override {
    if (access.kind != exec::AccessKind::kLoad) memory_.save(access);
  }

 private:
  WrittenMemory& memory_;
};

constexpr std::uint64_t kRoomPerByte = 6, kLineBytes = 128;

std::uint64_t padded_bytes(const WrittenMemory::Buffer& buffer) { return (buffer.allocation.bytes + 63) / 64 * 64; }

void make_room(WrittenMemory::Buffer& buffer) {
  const std::uint64_t bytes = padded_bytes(buffer);
  void* room =
      mmap(nullptr, kRoomPerByte * bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room == MAP_FAILED) throw std::bad_alloc();
  madvise(room, kRoomPerByte * bytes, MADV_HUGEPAGE);
  buffer.before = static_cast<std::byte*>(room);
  buffer.as_built = buffer.before + bytes;
  buffer.errors = buffer.before + 2 * bytes;
  buffer.writers = reinterpret_cast<std::uint16_t*>(buffer.before + 3 * bytes);
  buffer.totals = reinterpret_cast<double*>(buffer.before + 4 * bytes);
  buffer.saved = reinterpret_cast<std::atomic<bool>*>(buffer.before + 3 * bytes + bytes / 2);
  buffer.written.store(true, std::memory_order_release);
}

}  // namespace

WrittenMemory::WrittenMemory(const exec::Memory& memory) : buffers_(memory.allocations().size()) {
  std::vector<exec::Allocation> allocations;
  for (const auto& [address, allocation] : memory.allocations()) allocations.push_back(allocation);
  std::ranges::sort(allocations, {}, &exec::Allocation::counted_address);
  for (std::size_t at = 0; at < allocations.size(); ++at) buffers_[at].allocation = allocations[at];
}

WrittenMemory::~WrittenMemory() {
  for (const Buffer& buffer : buffers_)
    if (buffer.written) munmap(buffer.before, kRoomPerByte * padded_bytes(buffer));
}

WrittenMemory::Buffer* WrittenMemory::find(std::uint64_t address, std::uint64_t bytes) {
  const auto found = std::ranges::partition_point(buffers_, [&](const Buffer& buffer) {
    return buffer.allocation.counted_address() + buffer.allocation.bytes <= address;
  });
  return found != buffers_.end() && found->allocation.counted_address() < address + bytes ? &*found : nullptr;
}

void WrittenMemory::save(const exec::Access& access) {
  Buffer* buffer = nullptr;
  for (const exec::LineUse& use : access.lines) {
    const std::uint64_t address = (access.first_line + use.line) * kLineBytes;
    if (buffer == nullptr || address - buffer->allocation.counted_address() >= buffer->allocation.bytes)
      buffer = find(address, kLineBytes);
    if (buffer == nullptr) continue;
    const std::uint64_t start = buffer->allocation.counted_address();
    for (const std::uint64_t byte :
         {std::max(address, start), std::min(address + kLineBytes, start + buffer->allocation.bytes) - 1}) {
      const std::uint64_t page = (byte - start) / kPageBytes;
      if (!buffer->written.load(std::memory_order_acquire) || !buffer->saved[page].load(std::memory_order_acquire))
        save_page(*buffer, page);
    }
  }
}

void WrittenMemory::save_page(Buffer& buffer, std::uint64_t page) {
  const std::scoped_lock lock(mutex_);
  if (!buffer.written) make_room(buffer);
  if (!pages_.emplace(&buffer, page).second) return;
  const std::uint64_t first = page * kPageBytes, count = buffer.page_end(page) - first;
  std::memcpy(buffer.before + first, buffer.memory() + first, count);
  if (has_as_built_) std::memcpy(buffer.as_built + first, buffer.memory() + first, count);
  buffer.saved[page].store(true, std::memory_order_release);
}

std::unique_ptr<exec::BlockObserver> WrittenMemory::watch(std::uint64_t /*block_index*/) {
  return std::make_unique<WriteSaver>(*this);
}

void WrittenMemory::keep_as_built() {
  for_each_page([](const Buffer& buffer, std::uint64_t first, std::uint64_t end) {
    std::memcpy(buffer.as_built + first, buffer.memory() + first, end - first);
  });
  has_as_built_ = true;
}

void WrittenMemory::undo() {
  for_each_page([](const Buffer& buffer, std::uint64_t first, std::uint64_t end) {
    std::memcpy(buffer.memory() + first, buffer.before + first, end - first);
  });
}

void WrittenMemory::restore_as_built() {
  for_each_page([](const Buffer& buffer, std::uint64_t first, std::uint64_t end) {
    std::memcpy(buffer.memory() + first, buffer.as_built + first, end - first);
  });
}

}  // namespace lanewise::measure
