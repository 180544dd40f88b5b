#include "measure/caches/l2_cache.hpp"

#include <algorithm>
#include <cmath>

#include "gpu/performance.hpp"
#include "measure/caches/lines.hpp"

namespace lanewise::measure {
namespace {

// A warp has about this many requests under way at once, so requests this close to a fetch wait for it too.
constexpr std::uint32_t kMomentsInFlight = 1;

struct WrittenSectors {
  unsigned any = 0, whole = 0;
};

WrittenSectors written_sectors(std::uint32_t words) {
  WrittenSectors sectors;
  for (unsigned bit = 1; words != 0; words >>= 8, bit <<= 1) {
    if ((words & 0xff) != 0) sectors.any |= bit;
    if ((words & 0xff) == 0xff) sectors.whole |= bit;
  }
  return sectors;
}

}  // namespace

void L2Outcome::add(const L2Outcome& other, double weight) {
  missed += other.missed * weight;
  pending += other.pending * weight;
  far += other.far * weight;
  merged += other.merged * weight;
  loaded += other.loaded * weight;
  dram_reads += other.dram_reads * weight;
  dram_writes += other.dram_writes * weight;
  dram_lines += other.dram_lines * weight;
}

L2Cache::L2Cache(const gpu::Gpu& gpu, int level, std::uint64_t most_lines) : level_(level) {
  const gpu::Performance& card = *gpu.performance;
  partitions_ = static_cast<std::uint32_t>(card.l2.partitions);
  const std::uint64_t sets = (gpu.l2_bytes / kBytesPerLine / kWays / partitions_) >> level;
  sets_per_partition_ = std::max<std::uint64_t>(std::min(sets, most_lines), 1);
  dirty_ways_ = std::lround(card.l2.dirty_share * kWays);
  partial_ways_ = std::lround(card.l2.partly_written_share * kWays);
  fetch_sectors_ = static_cast<std::uint32_t>(card.dram.fetch_bytes) / kBytesPerSector;
  sets_.resize(std::size_t{partitions_} * sets_per_partition_);
}

std::uint32_t L2Cache::home_of(std::uint64_t line) const {
  return std::uint64_t{scrambled(line / kLinesPerPartition)} * partitions_ >> 32;
}

// Brings the line to the front of its set.
L2Cache::Set& L2Cache::use(std::uint32_t partition, std::uint64_t line, L2Outcome& outcome) {
  Set& set =
      sets_[partition * sets_per_partition_ + (std::uint64_t{spread(line) << level_} * sets_per_partition_ >> 32)];
  const auto way = std::find_if(set.begin(), set.end() - 1, [&](const Line& held) { return held.number == line + 1; });
  Line used = *way;
  if (used.number != line + 1) {
    clean(used, outcome);
    used = {line + 1};
  }
  std::copy_backward(set.begin(), way, way + 1);
  set.front() = used;
  return set;
}

void L2Cache::fetch(Line& line, const Request& request, L2Outcome& outcome) const {
  const unsigned absent = request.sectors & ~line.valid;
  if (request.moment - line.fetched < kMomentsInFlight) outcome.pending = sectors_in(request.sectors & line.valid);
  if (absent == 0) return;
  unsigned fetched = absent;
  if (fetch_sectors_ >= 2) fetched |= (fetched & 0b0101) << 1 | (fetched & 0b1010) >> 1;
  if (fetch_sectors_ >= 4) fetched = 0b1111;
  outcome.missed = sectors_in(absent);
  outcome.dram_reads += sectors_in(fetched & ~line.valid);
  if (line.valid == 0 || outcome.pending == 0) ++outcome.dram_lines;
  line.valid |= fetched;
  line.fetched = request.moment;
}

// DRAM takes only whole sectors, so the rest of a partly written one is read first.
void L2Cache::clean(Line& line, L2Outcome& outcome) {
  if (line.written == 0) return;
  const unsigned dirty = written_sectors(line.written).any;
  outcome.dram_reads += sectors_in(dirty & ~line.valid);
  outcome.dram_writes += sectors_in(dirty);
  ++outcome.dram_lines;
  line.valid |= dirty;
  line.written = 0;
}

void L2Cache::limit_dirty_lines(Set& set, L2Outcome& outcome) const {
  std::uint32_t dirty = 0, partial = 0;
  for (Line& line : set) {
    if (line.written == 0) continue;
    const bool is_partial = (written_sectors(line.written).any & ~line.valid) != 0;
    if ((is_partial && ++partial > partial_ways_) || ++dirty > dirty_ways_) clean(line, outcome);
  }
}

L2Outcome L2Cache::read(const Request& request) {
  L2Outcome outcome{.loaded = static_cast<double>(sectors_in(request.sectors))};
  const std::uint32_t home = home_of(request.line), near = request.side % partitions_;
  Line& copy = use(near, request.line, outcome).front();
  const std::uint8_t absent = request.sectors & ~copy.valid;
  if (home == near || absent == 0) {
    fetch(copy, request, outcome);
    return outcome;
  }
  Line& original = use(home, request.line, outcome).front();
  fetch(original, {request.line, request.moment, request.side, absent}, outcome);
  outcome.far = sectors_in(absent) - outcome.missed - outcome.pending;
  copy.valid |= absent;
  copy.fetched = original.fetched;
  return outcome;
}

L2Outcome L2Cache::write(const Request& request, std::uint32_t words) {
  L2Outcome outcome;
  const std::uint32_t home = home_of(request.line), near = request.side % partitions_;
  if (near != home) use(near, request.line, outcome).front().valid |= written_sectors(words).whole;
  Set& set = use(home, request.line, outcome);
  Line& line = set.front();
  const bool was_clean = line.written == 0;
  line.written |= words;
  line.valid |= written_sectors(line.written).whole;
  if (was_clean) limit_dirty_lines(set, outcome);
  return outcome;
}

L2Outcome L2Cache::update(const Request& request) {
  L2Outcome outcome;
  fetch(use(home_of(request.line), request.line, outcome).front(), request, outcome);
  outcome.add(write({request.line, request.moment, home_of(request.line), request.sectors}, words_of(request.sectors)),
              1);
  return outcome;
}

}  // namespace lanewise::measure
