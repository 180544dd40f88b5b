// The interpreter's loop. It is compiled for each CPU target only so that it can count lanes in one instruction.
#include "exec/worker.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/run_warp.cpp"
#include <hwy/foreach_target.h>

#include "exec/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

HWY_INLINE LaneMask apply_guard(const Op& op, const Warp& warp, LaneMask active, Worker::GuardTally& tally) {
  const LaneMask lanes = active & warp.read(op.guard);
  tally.lanes_off += __builtin_popcount(active ^ lanes);
  tally.warps_off += lanes == 0 ? 1 : 0;
  return lanes;
}

// Runs one operation that has flags. False if it ended the run.
HWY_INLINE bool run_flagged(const Op& op, WarpState& warp, LaneMask active, Worker::GuardTally& tally) {
  const LaneMask lanes = (op.flags & Op::kGuarded) != 0 ? apply_guard(op, warp, active, tally) : active;
  if ((op.flags & Op::kEndsRun) != 0) {
    op.run(op, warp, lanes);
    return false;
  }
  if (lanes != 0) op.run(op, warp, (op.flags & Op::kUniform) != 0 ? kAllLanes : lanes);
  return true;
}

void run_in_steps(WarpState& warp, std::uint32_t first, LaneMask active) {
  const Program& program = warp.worker->launch().program;
  const std::uint32_t end = first + program.entries[first].run_length;
  for (std::uint32_t instruction = first; instruction < end; ++instruction) {
    const std::uint32_t begin = program.entries[instruction].first_op;
    const bool is_real = instruction + 1 < program.entries.size();
    const std::uint32_t stop = is_real ? program.entries[instruction + 1].first_op : begin + 1;
    const LaneMask lanes = begin < stop ? active & warp.read(program.ops[begin].guard) : active;
    const unsigned event = is_real ? BlockObserver::kSteps : 0U;
    warp.block->notify(event, [&](BlockObserver& observer) { observer.before(instruction, warp, lanes); });
    for (std::uint32_t at = begin; at < stop; ++at) run_flagged(program.ops[at], warp, active, warp.worker->guards[at]);
    warp.block->notify(event, [&](BlockObserver& observer) { observer.after(instruction, warp, lanes); });
  }
}

std::uint64_t run_warp(WarpState& warp) {
  const Program& program = warp.worker->launch().program;
  const Op* const ops = program.ops.data();
  const Program::Entry* const entries = program.entries.data();
  Worker::RunTally* const runs = warp.worker->runs.data();
  Worker::GuardTally* const guards = warp.worker->guards.data();
  const std::uint64_t before = warp.executed;
  do {
    const std::uint32_t first = warp.paths.pc;
    const LaneMask active = warp.paths.active;
    const Program::Entry entry = entries[first];
    ++runs[first].entered;
    runs[first].lanes += __builtin_popcount(active);
    warp.executed += entry.run_length;
    warp.budget -= entry.run_length;
    warp.paths.pc = first + entry.run_length;

    if (HWY_UNLIKELY((warp.events & (BlockObserver::kRuns | BlockObserver::kSteps)) != 0)) {
      const auto real = std::min<std::uint32_t>(entry.run_length, program.code->instructions.size() - first);
      warp.block->notify(real > 0 ? BlockObserver::kRuns : 0U,
                         [&](BlockObserver& observer) { observer.running(warp.index, first, real, active); });
      if ((warp.events & BlockObserver::kSteps) != 0) {
        run_in_steps(warp, first, active);
        continue;
      }
    }
    for (const Op* op = ops + entry.first_op;; ++op) {
      if (HWY_LIKELY(op->flags == 0))
        op->run(*op, warp, active);
      else if (!run_flagged(*op, warp, active, guards[op - ops]))
        break;
    }
  } while (warp.paths.active != 0 && warp.budget > 0);
  return warp.executed - before;
}

}  // namespace

std::uint64_t (*warp_runner())(WarpState&) { return run_warp; }

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(warp_runner)
