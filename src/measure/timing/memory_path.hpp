#pragma once

#include <span>
#include <vector>

#include "gpu/performance.hpp"
#include "measure/caches/l1_cache.hpp"
#include "measure/timing/dram.hpp"
#include "measure/timing/workload.hpp"

namespace lanewise::measure {

// What the simulated SM asked of memory beyond its L1.
struct PathTotals {
  std::vector<double> l1_miss_shares;  // by instruction
  double sectors = 0, l1_hits = 0;
  double l2_read_sectors = 0, l2_write_sectors = 0;
  double port_cycles = 0;    // of the busier direction between this SM and L2
  double l2_cycles = 0;      // of the busier direction, for the whole chip
  double atomic_cycles = 0;  // likewise
};

// Takes one SM's requests through its L1, and through its share of L2 and DRAM.
class MemoryPath {
 public:
  struct Reply {
    double done;      // the data is back, or the store has been acknowledged
    double l1_stuck;  // L1 takes nothing more until then
  };

  MemoryPath(const gpu::Gpu& gpu, const Workload& work, std::uint64_t l1_bytes);

  // `base` is added to each line's number.
  Reply request(const Event& event, std::span<const TracedLine> lines, std::uint64_t base, double now);
  PathTotals totals();

 private:
  // Serves one job at a time, in order.
  struct Server {
    double free = 0, busy = 0;
    double serve(double now, double cycles) {
      const double start = now > free ? now : free;
      free = start + cycles;
      busy += cycles;
      return start;
    }
  };
  // The sectors of each outcome that an instruction's requests have earned and not yet met with.
  struct Owed {
    double missed = 0, pending = 0, far = 0, merged = 0;
    double asked = 0;  // in all
  };
  struct Line {
    std::uint64_t number;
    std::uint32_t sectors;  // how many
    std::uint32_t instruction;
    bool scattered;
  };

  struct WaitingStore {
    std::uint64_t line = 0;
    unsigned sectors = 0;
    double leaves = 0;
  };

  std::span<const TracedLine> made_ideal(std::span<const TracedLine> lines, const Demand& demand);
  double load(const Event& event, const Line& line, unsigned mask, double now);
  bool joins_waiting_store(std::uint64_t line, unsigned sectors, double now);
  double read_l2(const Line& line, double now);
  double write_l2(const Event& event, const Line& line, bool is_whole, double now);
  double find_in_l2(const Line& line, double now);

  const gpu::Performance& card_;
  const Workload& work_;
  L1Cache l1_;
  Dram dram_;
  Server read_port_, write_port_, l2_reads_, l2_writes_, atomics_;
  double dram_room_ = 0;
  double first_access_done_ = -1;
  std::uint64_t draws_ = 0, stores_ = 0;
  std::array<WaitingStore, 16> waiting_stores_;
  std::vector<Owed> owed_;
  std::vector<TracedLine> ideal_lines_;
  PathTotals totals_;
};

}  // namespace lanewise::measure
