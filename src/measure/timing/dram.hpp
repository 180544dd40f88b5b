#pragma once

#include <cstdint>
#include <vector>

#include "gpu/gpu.hpp"

namespace lanewise::measure {

// One SM's share of DRAM: queues that lines pick at random, so that latency rises with load as it does on the card.
// Writes wait until a queue has a batch of them. Work is in cycles of the whole DRAM at its best rate.
class Dram {
 public:
  Dram(const gpu::Gpu& gpu, double sms_alike);

  // The work of moving `sectors` that lie in `lines`.
  double work_of(double sectors, double lines, bool scattered) const;

  // How long a read that comes at `now` waits.
  double read(double now, std::uint32_t hash, double work);
  // When there is room for more writes.
  double write(double now, std::uint32_t hash, double work);

 private:
  struct Queue {
    double free = 0;
    double held_writes = 0;
    bool reading = false;
  };
  Queue& queue_of(std::uint32_t hash) { return queues_[std::uint64_t{hash} * queues_.size() >> 32]; }

  double sector_work_, sparse_line_work_, random_line_work_;
  double stretch_;  // from work to one queue's cycles
  double batch_, turnaround_;
  std::vector<Queue> queues_;
};

}  // namespace lanewise::measure
