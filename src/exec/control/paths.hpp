#pragma once

#include <array>
#include <cstdint>

#include "exec/lanes.hpp"

namespace lanewise::exec {

// Where each lane of a warp is, and which of them run next. This follows the H100; docs/architecture.md has the rules.
class Paths {
 public:
  std::uint32_t pc = 0;  // of the active lanes; while a control instruction runs, the instruction after it
  LaneMask active = 0;   // none where every living lane waits
  LaneMask alive = 0;
  std::array<LaneMask, 16> convergence{};  // B0 to B15: the lanes that each one waits for

  void start(LaneMask lanes);
  bool others_can_run() const;

  // Sends `lanes` to `target`, and the other active lanes to `otherwise`.
  void branch(LaneMask lanes, std::uint32_t target, std::uint32_t otherwise);
  // Leaves only `lanes` active; the rest will go on from `resume_at`.
  void narrow(LaneMask lanes, std::uint32_t resume_at);
  void exit(LaneMask lanes);
  void yield();

  void set_members(std::uint32_t barrier, LaneMask lanes, bool restored = false) {
    convergence[barrier] = lanes;
    restored_ = (restored_ & ~(1U << barrier)) | std::uint32_t{restored} << barrier;
  }
  void leave(std::uint32_t barrier, LaneMask lanes);
  void converge(std::uint32_t barrier);

  // Waits for `members`. True if they have all come, in which case the active lanes go on.
  bool synchronise(LaneMask members);
  // As above, but all the members then run the code that follows as one, wherever each came from.
  bool gather(LaneMask members);

  void wait_at_barrier();
  bool all_at_barrier() const;
  void leave_barrier();

  // Where some lane is, and which, for a report.
  std::pair<std::uint32_t, LaneMask> some_waiting() const { return {waiting_[0].pc, waiting_[0].lanes}; }

 private:
  enum class Wait : std::uint8_t { kReady, kYielded, kConvergence, kMembers, kCollective, kBarrier };
  struct Path {
    std::uint32_t pc;
    LaneMask lanes;
    std::uint32_t detail;  // the convergence barrier, or the members waited for
    Wait wait;

    // A path that waited takes its instruction again.
    std::uint32_t resume_at() const { return wait <= Wait::kYielded ? pc : pc - 1; }
  };

  void park(Wait wait, std::uint32_t detail = 0);
  void switch_path();
  bool may_retry(const Path& path) const;
  template <class Test>
  LaneMask lanes_where(Test test) const;
  template <class Test>
  void absorb(Test test);
  template <class Test>
  bool elect(bool newest, Test test);
  bool all_arrived(LaneMask members, Wait wait) const;
  bool may_converge(std::uint32_t barrier) const;

  std::uint32_t restored_ = 0;  // a bit for each convergence barrier that BMOV set
  std::uint32_t count_ = 0;
  LaneMask recent_ = 0;                    // the other side of the last split, until it has run
  std::array<Path, kWarpSize> waiting_{};  // oldest first
};

}  // namespace lanewise::exec
