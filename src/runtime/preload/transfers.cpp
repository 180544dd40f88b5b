#include "runtime/preload/transfers.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "base/parallel.hpp"

namespace lanewise::runtime {
namespace {

constexpr std::size_t kHugePageBytes = 2 << 20;

template <class Visit>
void for_each_row(const cudaExtent& extent, Visit visit) {
  for (std::size_t z = 0; z < extent.depth && extent.width != 0; ++z)
    for (std::size_t y = 0; y < extent.height; ++y) visit(y, z);
}

// Calls `visit(offset, bytes)` for parts of a row, so that no two cores fault on one page.
template <class Visit>
void for_each_part(const std::byte* row, std::size_t bytes, Visit visit) {
  if (bytes < 2 * kHugePageBytes) return visit(0, bytes);
  const std::size_t lead = reinterpret_cast<std::uintptr_t>(row) % kHugePageBytes;
  run_jobs((lead + bytes + kHugePageBytes - 1) / kHugePageBytes, [&](std::size_t page) {
    const std::size_t begin = std::max(page * kHugePageBytes, lead) - lead;
    visit(begin, std::min((page + 1) * kHugePageBytes - lead, bytes) - begin);
  });
}

}  // namespace

void copy_memory(const Copy& copy) {
  for_each_row(copy.extent, [&](std::size_t y, std::size_t z) {
    std::byte *const to = copy.to.row(y, z), *const from = copy.from.row(y, z);
    const auto move = [&](std::size_t offset, std::size_t bytes) { std::memmove(to + offset, from + offset, bytes); };
    const std::size_t width = copy.extent.width;
    if (std::less{}(to, from + width) && std::less{}(from, to + width))
      move(0, width);
    else
      for_each_part(to, width, move);
  });
}

void fill_memory(const Fill& fill, bool may_drop_pages) {
  for_each_row(fill.extent, [&](std::size_t y, std::size_t z) {
    for_each_part(fill.to.row(y, z), fill.extent.width, [&](std::size_t offset, std::size_t bytes) {
      std::byte* const part = fill.to.row(y, z) + offset;
      if (may_drop_pages && fill.pattern == 0 && bytes == kHugePageBytes && madvise(part, bytes, MADV_DONTNEED) == 0)
        return;
      if (fill.pattern_bytes == 1) std::memset(part, static_cast<int>(fill.pattern), bytes);
      if (fill.pattern_bytes == 2) std::fill_n(reinterpret_cast<std::uint16_t*>(part), bytes / 2, fill.pattern);
      if (fill.pattern_bytes == 4) std::fill_n(reinterpret_cast<std::uint32_t*>(part), bytes / 4, fill.pattern);
    });
  });
}

}  // namespace lanewise::runtime
