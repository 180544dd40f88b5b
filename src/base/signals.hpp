#pragma once

#include <csignal>
#include <initializer_list>

namespace lanewise {

// Holds these signals back from this thread, and from those that it starts, for as long as it lasts.
class HeldSignals {
 public:
  explicit HeldSignals(std::initializer_list<int> signals) {
    sigemptyset(&held_);
    for (const int signal : signals) sigaddset(&held_, signal);
    pthread_sigmask(SIG_BLOCK, &held_, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  // Waits less than a second for one of them and takes it. Negative where none came.
  int take(long nanoseconds) const {
    const timespec limit{0, nanoseconds};
    return sigtimedwait(&held_, nullptr, &limit);
  }

 private:
  sigset_t held_{}, before_{};
};

}  // namespace lanewise
