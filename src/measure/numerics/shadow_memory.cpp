#include "measure/numerics/shadow_memory.hpp"

#include <bit>
#include <cstring>

#include "exec/executor.hpp"

namespace lanewise::measure {
namespace {

using exec::Lanes;
using exec::Space;
using Buffer = WrittenMemory::Buffer;

constexpr std::uint32_t kSharedWindowBytes = 1 << 18, kDeepestStack = 1 << 14, kMostThreads = 1024;
constexpr std::uint32_t kRowBytes = 32;  // the widest access

void read_terms(const std::byte* from, std::uint64_t bytes, Lanes* errors, std::uint32_t lane) {
  if (bytes == 2) return void(std::memcpy(&errors[0][lane], from, 2));
  for (std::uint64_t at = 0; at < bytes / 4; ++at) std::memcpy(&errors[at][lane], from + 4 * at, 4);
}

void write_terms(std::byte* to, std::uint64_t bytes, const Lanes* errors, std::uint32_t lane) {
  if (errors == nullptr) return void(std::memset(to, 0, bytes));
  if (bytes == 2) return void(std::memcpy(to, &errors[0][lane], 2));
  for (std::uint64_t at = 0; at < bytes / 4; ++at) std::memcpy(to + 4 * at, &errors[at][lane], 4);
}

bool any_set(const Lanes* errors, std::uint32_t bytes) {
  std::uint32_t all = 0;
  for (std::uint32_t at = 0; errors != nullptr && at * 4 < bytes; ++at)
    for (const std::uint32_t term : errors[at]) all |= term;
  return all << 1 != 0;
}

}  // namespace

void note_writers(WrittenMemory& global, const exec::Access& access, const FloatStep& step, std::uint16_t flags) {
  global.save(access);
  for_each_place(global, access, [&](std::uint32_t, Buffer& buffer, std::uint64_t offset, std::uint64_t bytes) {
    for (std::uint64_t at = 0; at * 4 < bytes; ++at)
      buffer.writers[offset / 4 + at] = (at < step.stored_words ? step.first_stored_word + at : 0) | flags;
  });
}

std::byte* ShadowMemory::own_place(const exec::Access& access, std::uint32_t lane, bool grow) {
  const auto address = static_cast<std::uint32_t>(access.base + (*access.offsets)[lane]);
  std::size_t offset = address % kSharedWindowBytes;
  if (access.space == Space::kLocal) {
    const std::size_t row = (exec::kStackTop - 1 - address) / kRowBytes;
    if (row >= kDeepestStack / kRowBytes) return nullptr;
    offset = (row * kMostThreads + access.warp * exec::kWarpSize + lane) * kRowBytes + address % kRowBytes;
  }
  std::vector<std::byte>& terms = access.space == Space::kLocal ? local_ : shared_;
  if (offset + access.bytes <= terms.size()) return &terms[offset];
  if (!grow) return nullptr;
  terms.resize((offset + access.bytes + 1023) / 1024 * 1024);
  return &terms[offset];
}

void ShadowMemory::load(const exec::Access& access, Lanes* errors) {
  if (access.space == Space::kGlobal) {
    const Buffer* first = global_.find(access.base);
    if (first == nullptr || !first->written.load(std::memory_order_acquire)) return;
    for_each_place(global_, access,
                   [&](std::uint32_t lane, const Buffer& buffer, std::uint64_t offset, std::uint64_t bytes) {
                     if (buffer.saved[offset / WrittenMemory::kPageBytes])
                       read_terms(buffer.errors + offset, bytes, errors, lane);
                   });
  } else if (!(access.space == Space::kLocal ? local_ : shared_).empty()) {
    exec::for_each_lane(access.lanes, [&](std::uint32_t lane) {
      if (const std::byte* place = own_place(access, lane, false)) read_terms(place, access.bytes, errors, lane);
    });
  }
}

void ShadowMemory::store(const exec::Access& access, const FloatStep& step, const Lanes* errors) {
  if (access.space == Space::kGlobal) {
    note_writers(global_, access, step, 0);
    return for_each_place(global_, access,
                          [&](std::uint32_t lane, Buffer& buffer, std::uint64_t offset, std::uint64_t bytes) {
                            write_terms(buffer.errors + offset, bytes, errors, lane);
                          });
  }
  const bool has_errors = any_set(errors, access.bytes);
  if (!has_errors && (access.space == Space::kLocal ? local_ : shared_).empty()) return;
  exec::for_each_lane(access.lanes, [&](std::uint32_t lane) {
    if (std::byte* place = own_place(access, lane, has_errors)) write_terms(place, access.bytes, errors, lane);
  });
}

void ShadowMemory::add_singles(const exec::Access& access, const Lanes& values, const Lanes& errors) {
  for_each_place(global_, access, [&](std::uint32_t lane, Buffer& buffer, std::uint64_t offset, std::uint64_t) {
    double* total = &buffer.totals[offset / 4];
    if (additions_.empty() || additions_.back().total != total) additions_.push_back({total, 0});
    additions_.back().value += double{std::bit_cast<float>(values[lane])} + std::bit_cast<float>(errors[lane]);
  });
}

void ShadowMemory::finish() {
  for (const Addition& addition : additions_) *addition.total += addition.value;
}

}  // namespace lanewise::measure
