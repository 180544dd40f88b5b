#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "exec/memory.hpp"

namespace lanewise::exec {
namespace {

constexpr std::uint64_t kPage = 4096, kHugePage = 2 << 20;
// As on the card: small allocations share blocks of 2 MB, and larger ones get their own.
constexpr std::uint64_t kSmallAlignment = 512, kLargestSmall = 1 << 20;
// Accesses count as if the arena began here even where it cannot, so that every run gives the same report.
constexpr std::uint64_t kPreferredStart = 0x7e80'0000'0000;
constexpr std::uint64_t kFirstLoan = 0x7d00'0000'0000;
constexpr std::uint64_t kArenaAlignment = std::uint64_t{1} << 32;

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) { return (value + unit - 1) / unit * unit; }

std::uint64_t alignment_for(std::uint64_t bytes) { return bytes > kLargestSmall ? kHugePage : kSmallAlignment; }

struct Placement {
  std::uint64_t modulus, remainder;
};

// The card packs small allocations end to end. Here there are gaps, but the address bits that vary within an
// allocation are the card's, since they choose L1's banks.
Placement place_as_on_card(std::uint64_t bytes, std::uint64_t& packed) {
  if (bytes > kLargestSmall || bytes == 0) return {kHugePage, 0};
  const std::uint64_t start = packed + bytes <= kHugePage ? packed : 0;
  packed = start + round_up(bytes, kSmallAlignment);
  const std::uint64_t modulus = std::max(kSmallAlignment, std::bit_ceil((start ^ (start + bytes - 1)) + 1));
  return {modulus, start % modulus};
}

// Room to stray into without meeting the next allocation.
std::uint64_t gap_beside(std::uint64_t bytes) {
  return std::clamp<std::uint64_t>(bytes / 4, 2 * Memory::kSlack, kHugePage);
}

}  // namespace

Memory::Memory(std::uint64_t capacity) : capacity_(capacity), arena_bytes_(2 * capacity + 2 * kArenaAlignment) {
  void* arena = mmap(reinterpret_cast<void*>(kPreferredStart), arena_bytes_, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (arena == MAP_FAILED)
    throw unsupported("cannot reserve {} GB of address space for the GPU's memory: {}", arena_bytes_ >> 30,
                      std::strerror(errno));
  arena_ = static_cast<std::byte*>(arena);
  skew_ = kPreferredStart - round_up(reinterpret_cast<std::uint64_t>(arena), kArenaAlignment);
  madvise(arena_, arena_bytes_, MADV_DONTDUMP);
}

Memory::~Memory() { munmap(arena_, arena_bytes_); }

void* Memory::allocate(std::uint64_t bytes, MemoryKind kind) {
  if (bytes > capacity_ - used_bytes_) return nullptr;
  const std::uint64_t gap = gap_beside(bytes);
  const auto [alignment, remainder] =
      kind == MemoryKind::kDevice ? place_as_on_card(bytes, packed_) : Placement{alignment_for(bytes), 0};
  const auto arena = reinterpret_cast<std::uint64_t>(arena_);
  const std::uint64_t start = round_up(arena, kArenaAlignment), end = arena + arena_bytes_;
  // Addresses are used again as late as can be, so that a pointer to freed memory stays invalid.
  for (std::uint64_t free_from : {std::max(next_, start), start}) {
    for (auto later = allocations_.lower_bound(free_from);; ++later) {
      const std::uint64_t address = round_up(free_from + gap - remainder, alignment) + remainder;
      const std::uint64_t limit = later == allocations_.end() ? end : std::min(later->first, end);
      if (address + bytes + gap <= limit) {
        allocations_[address] = {address, bytes, kind, skew_, ++last_serial_};
        used_bytes_ += bytes;
        next_ = address + bytes + gap;
        if (bytes >= kHugePage) madvise(reinterpret_cast<void*>(address), bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
        return reinterpret_cast<void*>(address);
      }
      if (limit == end) break;
      free_from = later->first + later->second.bytes;
    }
  }
  return nullptr;
}

bool Memory::borrow(void* start, std::uint64_t bytes, std::uint64_t offset) {
  const auto address = reinterpret_cast<std::uint64_t>(start);
  const auto later = allocations_.lower_bound(address);
  if (containing(address) ||
      (later != allocations_.end() && later->first < address + std::max<std::uint64_t>(bytes, 1)))
    return false;
  if (loans_++ == 0) next_loan_ = kFirstLoan;
  // Within the widest access, the real address decides the alignment.
  const std::uint64_t counted =
      round_up(next_loan_, alignment_for(bytes)) + offset % kSmallAlignment / 16 * 16 + address % 16;
  next_loan_ = counted + bytes + gap_beside(bytes);
  allocations_[address] = {address, bytes, MemoryKind::kBorrowed, counted - address};
  return true;
}

bool Memory::release(const void* start) {
  const auto found = allocations_.find(reinterpret_cast<std::uint64_t>(start));
  if (found == allocations_.end()) return false;
  const Allocation freed = found->second;
  const auto later = allocations_.erase(found);
  if (freed.kind == MemoryKind::kBorrowed) {
    --loans_;
    return true;
  }
  used_bytes_ -= freed.bytes;

  // The system takes back, and zeroes, the pages that no neighbour shares. The rest are zeroed here.
  const std::uint64_t end = freed.address + freed.bytes;
  const std::uint64_t floor =
      later == allocations_.begin() ? 0 : std::prev(later)->first + std::prev(later)->second.bytes;
  const std::uint64_t ceiling = later == allocations_.end() ? ~std::uint64_t{0} : later->first;
  const std::uint64_t first_page = std::max(freed.address / kPage * kPage, round_up(floor, kPage));
  const std::uint64_t last_page = std::min(round_up(end, kPage), ceiling / kPage * kPage);
  const auto zero = [](std::uint64_t from, std::uint64_t to) {
    if (from < to) std::memset(reinterpret_cast<void*>(from), 0, to - from);
  };
  zero(freed.address, std::min(first_page, end));
  zero(std::max(last_page, freed.address), end);
  if (first_page < last_page) madvise(reinterpret_cast<void*>(first_page), last_page - first_page, MADV_DONTNEED);
  return true;
}

std::optional<Allocation> Memory::containing(std::uint64_t address) const {
  const auto later = allocations_.upper_bound(address);
  if (later == allocations_.begin()) return std::nullopt;
  const Allocation& candidate = std::prev(later)->second;
  return address - candidate.address < candidate.bytes ? std::optional(candidate) : std::nullopt;
}

}  // namespace lanewise::exec
