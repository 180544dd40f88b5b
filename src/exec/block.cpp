#include "exec/block.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "exec/memory/address.hpp"
#include "exec/warp_access.hpp"
#include "exec/worker.hpp"

namespace lanewise::exec {
namespace {

constexpr std::int64_t kWarpSlice = 8192;
constexpr std::uint64_t kBlockSlice = 1 << 18;
constexpr std::uint32_t kPollsPerCheck = 64, kSlicesPerCheck = 16;

std::uint64_t mix(std::uint64_t digest, std::uint64_t value) {
  digest = (digest ^ value) * 0x9e3779b97f4a7c15;
  return digest ^ digest >> 29;
}

std::uint64_t digest_of_registers(const WarpState& warp) {
  const Program& program = warp.worker->launch().program;
  std::uint64_t digest = 0;
  for (std::uint32_t at = 0; at < program.uniform_registers; ++at)
    digest = mix(digest, warp.read(word(kFirstUniformRegister, static_cast<int>(at)))[0]);
  for (std::uint32_t at = 0; at < program.registers; ++at)
    for (const std::uint32_t value : warp.read(word(kFirstRegister, static_cast<int>(at)))) digest = mix(digest, value);
  return digest;
}

void check_if_stuck(WarpState& warp) {
  const std::uint64_t digest = digest_of_registers(warp);
  warp.polls.stuck = std::exchange(warp.polls.registers_digest, digest) == digest;
}

}  // namespace

std::span<std::byte> shared_memory(Warp& warp) { return state(warp).block->shared(); }
std::uint32_t warp_index(Warp& warp) { return state(warp).index; }

void WarpState::poll(std::uint64_t fingerprint) {
  fingerprint = mix(1, fingerprint);
  if (std::exchange(polls.recent[fingerprint >> 61], fingerprint) != fingerprint) return;
  if (++polls.repeats % kPollsPerCheck == 0) check_if_stuck(*this);
  polls.waiting = true;
  budget = 0;
}

void WarpState::fault(FaultKind kind, std::uint32_t instruction, LaneMask lanes, std::string message) {
  const Dim3 thread = worker->launch().block.position(index * kWarpSize + std::countr_zero(lanes));
  worker->grid().record({kind, instruction, block->position, thread, static_cast<std::uint64_t>(std::popcount(lanes)),
                         std::move(message)},
                        block->index);
  if (kind != FaultKind::kOutOfBounds) throw BlockAborted{};
}

void Block::start(Worker& worker, Cluster& own_cluster, std::uint64_t own_index, std::uint32_t own_rank,
                  Legacy& own_legacy) {
  const Launch& launch = worker.launch();
  worker_ = &worker;
  cluster = &own_cluster;
  index = own_index;
  position = launch.grid.position(index);
  rank = own_rank;
  legacy = &own_legacy;
  executed_ = 0;
  barriers_ = {};
  shared_bytes_ = launch.shared_bytes;
  shared_.resize(std::max(shared_.size(), (shared_bytes_ + 2 * kSharedSlack) / sizeof(Lanes) + 1));
  std::memset(shared().data(), 0, shared_bytes_);

  unsigned events = 0;
  for (Observer* observer : launch.observers)
    if (std::unique_ptr<BlockObserver> watcher = observer->watch(index)) {
      events |= watcher->events();
      legacy->observers.push_back(std::move(watcher));
    }

  living_warps_ = worker.grid().warps_per_block;
  warps_.resize(living_warps_);
  std::uint64_t threads_left = launch.block.volume();
  for (std::uint32_t at = 0; at < living_warps_; ++at, threads_left -= kWarpSize) {
    WarpState& warp = warps_[at];
    warp.paths.start(threads_left >= kWarpSize ? kAllLanes : (LaneMask{1} << threads_left) - 1);
    warp.block = this;
    warp.worker = &worker;
    warp.index = at;
    warp.sites = worker.sites.data();
    warp.reductions = &cluster->batch->reductions;
    warp.shared = shared();
    warp.shared_origin = rank << kRankShift;
    warp.wake = nullptr;
    warp.unread_tails = nullptr;
    warp.events = events;
    warp.executed = 0;
    warp.clock_reads = warp.cluster_phase = 0;
    warp.arrival = {};
    warp.polls = {};
  }
}

void Block::run_slice(WarpState& warp) {
  // Registers are lent only while a warp lives, so warps that never wait share one set, which stays in the cache.
  if (warp.registers == nullptr) worker_->lend_storage(warp);
  const std::uint64_t before = warp.executed;
  warp.budget = kWarpSlice;
  warp.polls.waiting = false;
  const bool woke_in_vain = std::exchange(warp.woke_in_vain, false);
  worker_->run(warp);
  if (woke_in_vain && warp.wake != nullptr) warp.poll(warp.paths.pc);
  executed_ += warp.executed - before;
  if (warp.paths.alive == 0) return retire(warp);
  if (warp.paths.active == 0 && warp.paths.all_at_barrier()) arrive(warp);
  // Volatile shared memory looks like any other, so a spin on it shows only as registers that stay the same.
  if (warp.executed - before >= kWarpSlice && (warp.polls.stuck || ++warp.polls.full_slices % kSlicesPerCheck == 0)) {
    check_if_stuck(warp);
    warp.polls.waiting = warp.polls.stuck;
  }
  if (executed_ > worker_->launch().instruction_limit && warp.paths.active != 0) {
    worker_->grid().stop();
    warp.fault(
        FaultKind::kInstructionLimit, warp.paths.pc, warp.paths.active,
        fmt::format("is still running after its block has executed {} warp instructions; if the kernel does end, "
                    "raise --instruction-limit",
                    worker_->launch().instruction_limit));
  }
}

Headway Block::run(bool timed_out) {
  const std::uint64_t until = executed_ + kBlockSlice;
  Headway headway = Headway::kMade;
  while (headway == Headway::kMade && executed_ < until) {
    headway = Headway::kDeadlocked;
    for (WarpState& warp : warps_) {
      if (warp.paths.active == 0 || (warp.wake != nullptr && !warp.wake(warp, timed_out))) continue;
      warp.wake = nullptr;
      run_slice(warp);
      const bool waits = warp.polls.waiting && warp.paths.alive != 0;
      headway = std::min(headway, !waits ? Headway::kMade : warp.polls.stuck ? Headway::kStuck : Headway::kWaiting);
    }
    if (living_warps_ == 0) return Headway::kFinished;
    // It ran until it had to wait for its cluster.
    if (headway == Headway::kDeadlocked && executed_ + kBlockSlice != until) return Headway::kMade;
    timed_out = false;
  }
  return headway;
}

void Block::retire(WarpState& warp) {
  worker_->take_back_storage(warp);
  if (--living_warps_ == 0 && cluster->blocks.size() == 1) return;
  for (std::uint32_t barrier = 0; barrier < worker_->launch().program.barriers; ++barrier) release_if_complete(barrier);
  if (warp.cluster_phase > cluster->barrier_phase) --cluster->barrier_arrivals;
  if (cluster->barrier_arrivals != 0) cluster->complete_barrier_if_all_arrived();
}

void Block::end() {
  std::uint64_t longest = 0;
  for (WarpState& warp : warps_) {
    if (warp.registers != nullptr) worker_->take_back_storage(warp);
    longest = std::max(longest, warp.executed);
  }
  legacy->summary = {index, executed_, longest};
}

void Block::arrive(WarpState& warp) {
  const WarpState::Arrival arrival = std::exchange(warp.arrival, {});
  Barrier& barrier = barriers_[arrival.barrier];
  ++barrier.arrived;
  barrier.threads = arrival.threads;
  barrier.votes += arrival.votes;
  barrier.voters += arrival.voters;
  if (arrival.waits)
    barrier.waiting |= 1U << warp.index;
  else
    warp.paths.leave_barrier();
  barrier.members |= 1U << warp.index;
  release_if_complete(arrival.barrier);
}

void Block::release_if_complete(std::uint32_t number) {
  Barrier& barrier = barriers_[number];
  const std::uint32_t expected = barrier.threads == 0 ? living_warps_ : (barrier.threads + kWarpSize - 1) / kWarpSize;
  if (barrier.arrived == 0 || barrier.arrived < expected) return;
  for_each_lane(barrier.waiting, [&](std::uint32_t at) {
    warps_[at].barrier_votes = barrier.votes;
    warps_[at].barrier_voters = barrier.voters;
    warps_[at].paths.leave_barrier();
  });
  notify(number < kNamedBarriers ? BlockObserver::kBarriers : 0U,
         [&](BlockObserver& observer) { observer.barrier_released(number, barrier.members); });
  barrier = {};
}

void Block::report_deadlock() {
  const auto spinning =
      std::find_if(warps_.begin(), warps_.end(), [](const auto& warp) { return warp.paths.active != 0; });
  if (spinning != warps_.end())
    spinning->fault(FaultKind::kDeadlock, spinning->paths.pc, spinning->paths.active,
                    spinning->wake != nullptr ? "waits at a barrier for threads that will never reach it"
                                              : "loops for ever: nothing that it reads will change");
  for (WarpState& warp : warps_) {
    if (warp.paths.alive == 0) continue;
    const auto [pc, lanes] = warp.paths.some_waiting();
    warp.fault(FaultKind::kDeadlock, pc - 1, lanes, "waits at a barrier for threads that will never reach it");
  }
}

void Cluster::report_deadlock() {
  for (Block& block : blocks) block.report_deadlock();
  throw BlockAborted{};
}

void Cluster::complete_barrier_if_all_arrived() {
  std::uint32_t living = 0;
  for (const Block& block : blocks) living += block.living_warps();
  if (barrier_arrivals < living) return;
  barrier_arrivals = 0;
  ++barrier_phase;
}

}  // namespace lanewise::exec
