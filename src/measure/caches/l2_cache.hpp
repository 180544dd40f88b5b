#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "gpu/gpu.hpp"

namespace lanewise::measure {

// What became of requests at L2, in sectors.
struct L2Outcome {
  double missed = 0;   // asked for, and fetched from DRAM
  double pending = 0;  // found while the fetch for another request was still under way
  double far = 0;      // found only in the other partition
  double merged = 0;   // with a neighbouring SM's request, on the way to L2
  double loaded = 0;   // all that loads asked for
  double dram_reads = 0;
  double dram_writes = 0;
  double dram_lines = 0;  // lines that those reads and writes belong to

  void add(const L2Outcome& other, double weight);
};

// The sets of L2 that hold one line in 2^level: those whose spread() is lowest.
// Each line has a home partition; the other keeps a copy of what its own SMs read.
class L2Cache {
 public:
  struct Request {
    std::uint64_t line;
    std::uint32_t moment;  // rises through a launch by one for each request of a warp
    std::uint32_t side;    // picks the partition of the SM that asks
    std::uint8_t sectors;
  };

  // `most_lines` bounds those that will be asked for, which saves a small launch from setting up a large cache.
  L2Cache(const gpu::Gpu& gpu, int level, std::uint64_t most_lines);

  L2Outcome read(const Request& request);
  // `words` has a bit for each 4 bytes written.
  L2Outcome write(const Request& request, std::uint32_t words);
  L2Outcome update(const Request& request);  // an atomic

 private:
  static constexpr std::uint32_t kWays = 16;

  struct Line {
    std::uint64_t number : 58 = 0;  // plus one, so that zero is empty
    std::uint64_t valid : 4 = 0;
    std::uint32_t written = 0;  // words that DRAM lacks
    std::uint32_t fetched = 0;  // the moment
  };
  using Set = std::array<Line, kWays>;  // most recently used first

  std::uint32_t home_of(std::uint64_t line) const;
  Set& use(std::uint32_t partition, std::uint64_t line, L2Outcome& outcome);
  void fetch(Line& line, const Request& request, L2Outcome& outcome) const;
  void limit_dirty_lines(Set& set, L2Outcome& outcome) const;
  static void clean(Line& line, L2Outcome& outcome);

  int level_;
  std::uint32_t partitions_, sets_per_partition_;
  std::uint32_t dirty_ways_, partial_ways_;
  std::uint32_t fetch_sectors_;
  std::vector<Set> sets_;
};

}  // namespace lanewise::measure
