#include "exec/executor.hpp"

#include <hwy/targets.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <optional>

#include "exec/grid.hpp"
#include "exec/worker.hpp"

namespace lanewise::exec {
namespace {

// Less work than this is done before another thread would have woken.
constexpr std::uint64_t kInstructionsBeforeHelp = 20'000;

void add_counts(std::vector<InstructionCounts>& totals, const std::vector<InstructionCounts>& more) {
  for (std::size_t at = 0; at < totals.size(); ++at) {
    InstructionCounts& total = totals[at];
    total.executed += more[at].executed;
    total.active_lanes += more[at].active_lanes;
    total.enabled_lanes += more[at].enabled_lanes;
    total.enabled_warps += more[at].enabled_warps;
    total.divergent += more[at].divergent;
    for (std::size_t space = 0; space < total.traffic.size(); ++space)
      add(total.traffic[space], more[at].traffic[space]);
  }
}

}  // namespace

struct Executor::Pool {
  explicit Pool(unsigned threads) : workers(threads), arena(static_cast<int>(threads)) {}

  std::vector<Worker> workers;
  std::optional<tbb::global_control> limit;
  tbb::task_arena arena;

  void finish_together(Grid& grid, std::size_t threads) {
    if (!limit) limit.emplace(tbb::global_control::max_allowed_parallelism, workers.size());
    arena.execute([&] {
      tbb::task_group helpers;
      for (std::size_t at = 1; at < threads; ++at)
        helpers.run([&, at] {
          workers[at].begin(grid);
          workers[at].work();
        });
      workers[0].work();
      helpers.wait();
    });
  }
};

Executor::Executor(unsigned threads) : pool_(std::make_unique<Pool>(std::max(threads, 1U))) {}
Executor::~Executor() = default;

Result Executor::run(const Launch& launch) {
  Grid grid(launch, pool_->workers.size());
  std::size_t used = 1;
  Worker& first = pool_->workers[0];
  first.begin(grid);
  if (grid.threads() == 1) {
    first.work();
  } else if (!first.work(kInstructionsBeforeHelp)) {
    used = grid.threads();
    pool_->finish_together(grid, used);
  }

  Result result{first.end()};
  for (std::size_t at = 1; at < used; ++at) {
    add_counts(result.counts, pool_->workers[at].end());
    for (const auto& [address, use] : pool_->workers[at].uses) {
      MemoryUse& all = first.uses[address];
      all = {address, all.read || use.read, all.written || use.written};
    }
  }
  for (const auto& [address, use] : first.uses) result.uses.push_back(use);
  if (grid.stopped()) result.counts.assign(result.counts.size(), {});
  grid.finish(result);
  return result;
}

std::vector<std::uint64_t> blocks_of_cluster(Dim3 grid, Dim3 cluster, std::uint64_t index) {
  const Dim3 at = Dim3{grid.x / cluster.x, grid.y / cluster.y, grid.z / cluster.z}.position(index);
  std::vector<std::uint64_t> blocks;
  blocks.reserve(cluster.volume());
  for (std::uint64_t rank = 0; rank < cluster.volume(); ++rank) {
    const Dim3 within = cluster.position(rank);
    const std::uint64_t row = std::uint64_t{at.z * cluster.z + within.z} * grid.y + at.y * cluster.y + within.y;
    blocks.push_back(row * grid.x + at.x * cluster.x + within.x);
  }
  return blocks;
}

bool choose_simd_target(std::string_view name) {
  hwy::DisableTargets(0);
  const std::int64_t target = name == "avx512"     ? HWY_AVX3
                              : name == "avx2"     ? HWY_AVX2
                              : name == "portable" ? HWY_STATIC_TARGET
                                                   : 0;
  if ((hwy::SupportedTargets() & target) == 0) return false;
  hwy::DisableTargets(~target);
  return true;
}

}  // namespace lanewise::exec
