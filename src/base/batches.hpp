#pragma once

#include <algorithm>
#include <cstddef>

#include "base/parallel.hpp"

namespace lanewise {

// As run_jobs, for many short jobs. A few run on the caller's thread.
template <class Job>
void run_batches(std::size_t count, const Job& job) {
  constexpr std::size_t kBatch = 64;
  const auto run_batch = [&](std::size_t batch) {
    for (std::size_t index = batch * kBatch; index < std::min(count, (batch + 1) * kBatch); ++index) job(index);
  };
  if (count <= kBatch) return run_batch(0);
  run_jobs((count + kBatch - 1) / kBatch, run_batch);
}

}  // namespace lanewise
