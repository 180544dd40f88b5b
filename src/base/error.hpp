#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace lanewise {

enum class ExitStatus { kFine = 0, kFailed = 1, kBadInput = 2, kUnsupported = 3, kGateTripped = 4 };

// A failure to show the user. Its text names the cause and, where there is one, the remedy.
class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message) : std::runtime_error(message), status_(status) {}
  ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

template <class... Args>
Error bad_input(fmt::format_string<Args...> message, Args&&... args) {
  return {ExitStatus::kBadInput, fmt::format(message, std::forward<Args>(args)...)};
}

template <class... Args>
Error unsupported(fmt::format_string<Args...> message, Args&&... args) {
  return {ExitStatus::kUnsupported, fmt::format(message, std::forward<Args>(args)...)};
}

}  // namespace lanewise
