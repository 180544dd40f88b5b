#include "measure/timing/dram.hpp"

#include <algorithm>
#include <cmath>

#include "measure/caches/lines.hpp"

namespace lanewise::measure {
namespace {

// L2 holds the dirty lines, so a writer is held up only once DRAM is this far behind.
constexpr double kWriteBacklogCycles = 1000;
// Load is judged over a few round trips.
constexpr double kMemoryCycles = 2000;
// Beyond this, the wait is that for the backlog.
constexpr double kHighestSteadyLoad = 0.8;

}  // namespace

Dram::Dram(const gpu::Gpu& gpu, double sms_alike) : card_(*gpu.performance), sms_alike_(sms_alike) {
  const double cycles_per_byte = gpu.clock_hz / gpu.memory_bytes_per_second;
  sector_work_ = kBytesPerSector * cycles_per_byte / card_.dram.read_efficiency;
  sparse_line_work_ = card_.dram.fetch_bytes * cycles_per_byte / card_.dram.sparse_efficiency;
  random_line_work_ = card_.dram.fetch_bytes * cycles_per_byte / card_.dram.random_efficiency;
}

double Dram::work_of(double sectors, double lines, bool scattered) const {
  return std::max(sectors * sector_work_, lines * (scattered ? random_line_work_ : sparse_line_work_));
}

double Dram::mixture() const {
  return 2 * std::min(recent_reads_, recent_writes_) / std::max(recent_reads_ + recent_writes_, 1.0);
}

double Dram::serve(double now, double work, double& recent) {
  const double start = std::max(now, free_);
  const double fading = kMemoryCycles / (kMemoryCycles + start - last_start_);
  recent_reads_ *= fading;
  recent_writes_ *= fading;
  last_start_ = start;
  const double turnarounds = mixture() * (card_.dram.read_efficiency / card_.dram.copy_efficiency - 1);
  const double cycles = work * sms_alike_ * (1 + turnarounds);
  recent += cycles;
  free_ = start + cycles;
  return start;
}

// Requests meet at the same bank well before DRAM as a whole is saturated. At load u they wait q * u / (1 - u).
double Dram::read(double now, double work, double luck) {
  const double backlog = serve(now, work, recent_reads_) - now;
  const double load = std::min((recent_reads_ + recent_writes_) / kMemoryCycles, kHighestSteadyLoad);
  const double queue_latency = std::lerp(card_.dram.queue_latency, card_.dram.mixed_queue_latency, mixture());
  return std::max(backlog, 2 * luck * queue_latency * load / (1 - load));
}

double Dram::write(double now, double work) { return serve(now, work, recent_writes_) - kWriteBacklogCycles; }

}  // namespace lanewise::measure
