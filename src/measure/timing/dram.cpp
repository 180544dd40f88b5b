#include "measure/timing/dram.hpp"

#include <algorithm>
#include <cmath>

#include "gpu/performance.hpp"
#include "measure/caches/lines.hpp"

namespace lanewise::measure {
namespace {

// L2 holds the dirty lines, so a writer is held up only once a queue is this many batches behind.
constexpr double kBatchesBehind = 3;

}  // namespace

// At load u, a queue whose jobs take s makes them wait s/2 * u/(1-u). The card's file gives that factor for reads
// alone, which settles how many queues there are, and for a copy, which settles the size of a batch.
Dram::Dram(const gpu::Gpu& gpu, double sms_alike) {
  const auto& dram = gpu.performance->dram;
  const double cycles_per_byte = gpu.clock_hz / gpu.memory_bytes_per_second;
  sector_work_ = kBytesPerSector * cycles_per_byte / dram.read_efficiency;
  sparse_line_work_ = dram.fetch_bytes * cycles_per_byte / dram.sparse_efficiency;
  random_line_work_ = dram.fetch_bytes * cycles_per_byte / dram.random_efficiency;
  const double line_cycles = kSectorsPerLine * sector_work_ * sms_alike;
  queues_.resize(std::clamp<long>(std::lround(2 * dram.queue_latency / line_cycles), 1, 256));
  stretch_ = sms_alike * static_cast<double>(queues_.size());
  batch_ = std::max(4 * dram.mixed_queue_latency - 2 * dram.queue_latency, 0.0);
  turnaround_ = std::max(2 * (dram.read_efficiency / dram.copy_efficiency - 1), 0.0);
}

double Dram::work_of(double sectors, double lines, bool scattered) const {
  return std::max(sectors * sector_work_, lines * (scattered ? random_line_work_ : sparse_line_work_));
}

double Dram::read(double now, std::uint32_t hash, double work) {
  Queue& queue = queue_of(hash);
  const double start = std::max(now, queue.free);
  queue.free = start + work * stretch_;
  queue.reading = true;
  return start - now;
}

double Dram::write(double now, std::uint32_t hash, double work) {
  Queue& queue = queue_of(hash);
  queue.held_writes += work * stretch_;
  if (queue.held_writes * (1 + turnaround_) >= batch_) {
    queue.free = std::max(now, queue.free) + queue.held_writes * (queue.reading ? 1 + turnaround_ : 1);
    queue.held_writes = 0;
    queue.reading = false;
  }
  return queue.free - kBatchesBehind * batch_;
}

}  // namespace lanewise::measure
