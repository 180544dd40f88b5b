#include "exec/control/paths.hpp"

#include <algorithm>
#include <bit>

namespace lanewise::exec {

template <class Test>
LaneMask Paths::lanes_where(Test test) const {
  LaneMask lanes = 0;
  for (std::uint32_t at = 0; at < count_; ++at)
    if (test(waiting_[at])) lanes |= waiting_[at].lanes;
  return lanes;
}

// Makes the waiting paths that pass `test` part of the active one.
template <class Test>
void Paths::absorb(Test test) {
  std::uint32_t kept = 0;
  for (std::uint32_t at = 0; at < count_; ++at) {
    if (test(waiting_[at]))
      active |= waiting_[at].lanes;
    else
      waiting_[kept++] = waiting_[at];
  }
  count_ = kept;
}

void Paths::start(LaneMask lanes) {
  pc = count_ = 0;
  active = alive = lanes;
  convergence = {};
}

void Paths::branch(LaneMask lanes, std::uint32_t target, std::uint32_t otherwise) {
  const LaneMask others = active & ~lanes;
  if (others == 0 || (lanes != 0 && std::popcount(lanes) < std::popcount(others))) {
    narrow(lanes, otherwise);
    pc = target;
  } else {
    narrow(others, target);
    pc = otherwise;
  }
}

void Paths::narrow(LaneMask lanes, std::uint32_t resume_at) {
  if (lanes == active) return;
  waiting_[count_++] = {resume_at, active & ~lanes, 0, Wait::kReady};
  active = lanes;
}

void Paths::exit(LaneMask lanes) {
  alive &= ~lanes;
  active &= ~lanes;
  if (active == 0 && count_ != 0) switch_path();
}

bool Paths::others_can_run() const {
  return lanes_where([](const Path& path) { return path.wait <= Wait::kYielded; }) != 0;
}

void Paths::yield() {
  if (count_ != 0) park(Wait::kYielded);
}

// Lanes that have yielded are not waited for: they may be spinning on the very lanes that would wait.
bool Paths::may_converge(std::uint32_t barrier) const {
  const LaneMask accounted = lanes_where([&](const Path& path) {
    return path.wait == Wait::kYielded || (path.wait == Wait::kConvergence && path.detail == barrier);
  });
  return (convergence[barrier] & alive & ~active & ~accounted) == 0;
}

void Paths::converge(std::uint32_t barrier) {
  if (count_ != 0) {
    if (!may_converge(barrier)) return park(Wait::kConvergence, barrier);
    const LaneMask members = convergence[barrier];
    absorb([&](const Path& path) {
      return path.wait == Wait::kConvergence && path.pc == pc && (path.lanes & members) != 0;
    });
  }
  convergence[barrier] &= ~active;
}

bool Paths::all_arrived(LaneMask members, Wait wait) const {
  return (members & alive & ~active & ~lanes_where([&](const Path& path) { return path.wait == wait; })) == 0;
}

bool Paths::synchronise(LaneMask members) {
  if (!all_arrived(members, Wait::kMembers)) return park(Wait::kMembers, members), false;
  const auto is_member = [&](const Path& path) { return path.wait == Wait::kMembers && (path.lanes & members) != 0; };
  absorb([&](const Path& path) { return is_member(path) && path.pc == pc; });
  for (std::uint32_t at = 0; at < count_; ++at)
    if (is_member(waiting_[at])) waiting_[at].wait = Wait::kReady;
  return true;
}

bool Paths::gather(LaneMask members) {
  if (!all_arrived(members, Wait::kCollective)) return park(Wait::kCollective, members), false;
  absorb([&](const Path& path) { return path.wait == Wait::kCollective && (path.lanes & members) != 0; });
  return true;
}

void Paths::wait_at_barrier() { park(Wait::kBarrier); }

bool Paths::all_at_barrier() const {
  return lanes_where([](const Path& path) { return path.wait == Wait::kBarrier; }) == alive;
}

void Paths::leave_barrier() {
  if (count_ == 1) {
    pc = waiting_[--count_].pc;
    active = alive;
    return;
  }
  for (std::uint32_t at = 0; at < count_; ++at) waiting_[at].wait = Wait::kReady;
  switch_path();
}

void Paths::park(Wait wait, std::uint32_t detail) {
  waiting_[count_++] = {pc, active, detail, wait};
  active = 0;
  if (count_ > 1) switch_path();
}

// Frees the lanes whose partners have since exited, left the barrier or yielded.
void Paths::release_waiters() {
  for (std::uint32_t at = 0; at < count_; ++at) {
    Path& path = waiting_[at];
    if (path.wait == Wait::kConvergence && (convergence[path.detail] & path.lanes) != 0 && may_converge(path.detail)) {
      convergence[path.detail] &= ~path.lanes;
      path.wait = Wait::kReady;
    } else if (path.wait == Wait::kMembers && all_arrived(path.detail, Wait::kMembers)) {
      const LaneMask members = path.detail;
      for (std::uint32_t other = 0; other < count_; ++other)
        if (waiting_[other].wait == Wait::kMembers && (waiting_[other].lanes & members) != 0)
          waiting_[other].wait = Wait::kReady;
    }
  }
}

void Paths::switch_path() {
  release_waiters();
  const auto begin = waiting_.begin(), end = begin + count_;
  const auto resume = [&](Wait wait, bool newest) {
    auto chosen = end;
    for (auto path = begin; path != end && (newest || chosen == end); ++path)
      if (path->wait == wait) chosen = path;
    if (chosen == end) return false;
    pc = chosen->pc;
    absorb([&](const Path& path) { return path.wait == wait && path.pc == pc; });
    return true;
  };
  if (resume(Wait::kReady, true)) return;
  for (auto path = begin; path != end; ++path) {
    if (path->wait != Wait::kCollective || !all_arrived(path->detail, Wait::kCollective)) continue;
    pc = path->pc;
    gather(path->detail);
    return;
  }
  // Last, a convergence barrier gives way to lanes that wait on its own at a barrier of the program's.
  if (!resume(Wait::kYielded, false)) resume(Wait::kConvergence, true);
}

}  // namespace lanewise::exec
