#include "exec/control/paths.hpp"

#include <algorithm>
#include <bit>
#include <utility>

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
  pc = count_ = recent_ = 0;
  active = alive = lanes;
  convergence = {};
  restored_ = 0;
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
  recent_ = active & ~lanes;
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
    const auto is_member = [&](const Path& path) {
      return path.wait == Wait::kConvergence && path.detail == barrier && (path.lanes & members) != 0;
    };
    absorb([&](const Path& path) { return is_member(path) && path.pc == pc; });
    for (std::uint32_t at = 0; at < count_; ++at)
      if (is_member(waiting_[at])) waiting_[at].wait = Wait::kReady;
  }
  convergence[barrier] = 0;
  if ((restored_ >> barrier & 1) != 0) --pc;  // the card then takes the instruction once more
  restored_ &= ~(1U << barrier);
}

bool Paths::all_arrived(LaneMask members, Wait wait) const {
  return (members & alive & ~active & ~lanes_where([&](const Path& path) { return path.wait == wait; })) == 0;
}

bool Paths::synchronise(LaneMask members) {
  if (!all_arrived(members, Wait::kMembers)) return park(Wait::kMembers, members), false;
  const auto is_member = [&](const Path& path) { return path.wait == Wait::kMembers && (path.lanes & members) != 0; };
  const LaneMask last = active;
  absorb([&](const Path& path) { return is_member(path) && path.pc == pc; });
  if (active != last && (members & alive & ~active) == 0) --pc;  // together, they take the instruction again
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

// Whether the partners that a path waits for have since exited, left the barrier or yielded.
bool Paths::may_retry(const Path& path) const {
  if (path.wait == Wait::kConvergence) return (convergence[path.detail] & path.lanes) != 0 && may_converge(path.detail);
  return (path.wait == Wait::kMembers || path.wait == Wait::kCollective) && all_arrived(path.detail, path.wait);
}

// Activates the newest or oldest path that passes `test`, with all others that stand at the same instruction.
template <class Test>
bool Paths::elect(bool newest, Test test) {
  const Path* found = nullptr;
  for (std::uint32_t at = 0; at < count_ && (newest || found == nullptr); ++at)
    if (test(waiting_[at])) found = &waiting_[at];
  if (found == nullptr) return false;
  pc = found->resume_at();
  absorb([&](const Path& path) {
    const bool in_outer_call = path.wait == Wait::kConvergence && (convergence[path.detail] & path.lanes) == 0;
    return path.resume_at() == pc && path.wait != Wait::kBarrier && (test(path) || !in_outer_call);
  });
  return true;
}

void Paths::switch_path() {
  if (const LaneMask recent = std::exchange(recent_, 0); recent != 0) {
    return absorb([&](const Path& path) {
      if ((path.lanes & recent) != 0) pc = path.resume_at();
      return (path.lanes & recent) != 0;
    });
  }
  if (elect(true, [&](const Path& path) { return path.wait == Wait::kReady || may_retry(path); })) return;
  if (elect(false, [](const Path& path) { return path.wait == Wait::kYielded; })) return;
  // Last, a convergence barrier gives way to lanes that wait on its own at a barrier of the program's.
  if (elect(true, [](const Path& path) { return path.wait == Wait::kConvergence; })) ++pc;
}

void Paths::leave(std::uint32_t barrier, LaneMask lanes) {
  convergence[barrier] &= ~lanes;
  if (count_ == 0 || (convergence[barrier] & active) != 0) return;
  const LaneMask freed = lanes_where(
      [&](const Path& path) { return path.wait == Wait::kConvergence && path.detail == barrier && may_retry(path); });
  if (freed == 0) return;
  recent_ = freed;
  if (std::popcount(freed) >= std::popcount(active)) return;
  const LaneMask own = active;
  park(Wait::kReady);
  recent_ = own;
}

}  // namespace lanewise::exec
