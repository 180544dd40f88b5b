#include "session/reuse.hpp"

#include <algorithm>
#include <bit>

#include "load/cache.hpp"

namespace lanewise::session {
namespace {

constexpr std::size_t kMostRecords = 256;

std::string hash_of(const exec::Allocation& allocation) {
  return load::content_hash({reinterpret_cast<const char*>(allocation.address), allocation.bytes});
}

}  // namespace

bool LaunchReuse::is_unchanged(Seen& seen) {
  const std::optional<exec::Allocation> now = memory_.containing(seen.allocation.address);
  if (!now || now->address != seen.allocation.address || now->bytes != seen.allocation.bytes ||
      now->skew != seen.allocation.skew)
    return false;
  const std::uint64_t last_write = last_writes_[now->address];
  const bool is_watched = now->kind == exec::MemoryKind::kDevice;
  if (is_watched && now->serial == seen.allocation.serial && last_write == seen.last_write) return true;
  if (hash_of(*now) != seen.hash) return false;
  seen = {*now, last_write, seen.hash};
  return true;
}

const LaunchReuse::Earlier* LaunchReuse::find(const std::string& key) {
  const auto found = records_.find(key);
  if (found == records_.end() || !found->second.settled) return nullptr;
  Record& record = found->second;
  record.settled =
      std::all_of(record.memory.begin(), record.memory.end(), [&](Seen& seen) { return is_unchanged(seen); });
  if (record.settled) record.misses = 1;
  return record.settled ? &record : nullptr;
}

void LaunchReuse::ran(const std::optional<std::string>& key, const std::vector<exec::MemoryUse>& uses,
                      const std::optional<results::Launch>& report) {
  for (const exec::MemoryUse& use : uses)
    if (use.written) note_write(use.address);
  if (!key || std::any_of(uses.begin(), uses.end(), [](const exec::MemoryUse& use) { return use.read && use.written; }))
    return;
  if (records_.size() >= kMostRecords && !records_.contains(*key)) {
    records_.clear();
    last_writes_.clear();
  }
  Record& record = records_[*key];
  // A launch whose data keeps changing is hashed ever more rarely.
  record.settled = std::has_single_bit(record.misses++);
  if (!record.settled) return;
  record.report = report;
  record.memory.clear();
  for (const exec::MemoryUse& use : uses)
    if (const std::optional<exec::Allocation> allocation = memory_.containing(use.address))
      record.memory.push_back({*allocation, last_writes_[allocation->address], hash_of(*allocation)});
}

void LaunchReuse::note_write(std::uint64_t address) {
  if (last_writes_.empty()) return;
  const std::optional<exec::Allocation> allocation = memory_.containing(address);
  if (const auto seen = allocation ? last_writes_.find(allocation->address) : last_writes_.end();
      seen != last_writes_.end())
    seen->second = ++writes_;
}

}  // namespace lanewise::session
