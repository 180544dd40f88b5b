#pragma once

#include "gpu/gpu.hpp"
#include "gpu/performance.hpp"

namespace lanewise::measure {

// One SM's share of DRAM. Work is in cycles of the whole DRAM at its best rate.
class Dram {
 public:
  Dram(const gpu::Gpu& gpu, double sms_alike);

  // The work of moving `sectors` that lie in `lines`.
  double work_of(double sectors, double lines, bool scattered) const;

  // How long a read that comes at `now` waits. `luck` is from 0 to 1.
  double read(double now, double work, double luck);
  // When there is room for more writes.
  double write(double now, double work);

 private:
  double serve(double now, double work, double& recent);
  // 0 for reads or writes alone, and 1 for as many of each.
  double mixture() const;

  const gpu::Performance& card_;
  double sms_alike_;
  double sector_work_, sparse_line_work_, random_line_work_;
  double free_ = 0;
  double last_start_ = 0, recent_reads_ = 0, recent_writes_ = 0;  // in busy cycles, fading with age
};

}  // namespace lanewise::measure
