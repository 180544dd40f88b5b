#pragma once

#include <cstdint>
#include <string>

#include "base/dim3.hpp"

namespace lanewise::exec {

enum class FaultKind : std::uint8_t {
  kOutOfBounds,  // the only kind that lets the launch go on: reads give zero, writes are dropped
  kMisaligned,
  kStackOverflow,
  kBadJump,
  kTrap,
  kAssertion,
  kDeadlock,
  kInstructionLimit,
};

// An error in a kernel: the first thread, in block order, that made it at this instruction.
struct Fault {
  FaultKind kind = FaultKind::kTrap;
  std::uint32_t instruction = 0;
  Dim3 block, thread;
  std::uint64_t occurrences = 1;  // in lanes
  std::string message;            // "reads 4 bytes at 0 bytes past the end of a 4000-byte allocation"
};

}  // namespace lanewise::exec
