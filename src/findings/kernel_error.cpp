#include <fmt/core.h>

#include <algorithm>

#include "base/wording.hpp"
#include "findings/rules.hpp"

namespace lanewise::findings {
namespace {

struct FaultWords {
  std::string_view rule;
  std::string_view fix;
};

FaultWords words_for(exec::FaultKind kind) {
  switch (kind) {
    case exec::FaultKind::kOutOfBounds:
      return {"out-of-bounds",
              "Check the index against the array's length, or allocate enough. A GPU may let this "
              "pass in silence; here such reads gave zero and such writes were dropped."};
    case exec::FaultKind::kMisaligned:
      return {"misaligned-access",
              "Start the data at a multiple of the access's size, or use a narrower type. A cast "
              "to a vector type needs that type's alignment."};
    case exec::FaultKind::kStackOverflow:
      return {"stack-overflow", "Raise cudaLimitStackSize with cudaDeviceSetLimit, or recurse less deeply."};
    case exec::FaultKind::kBadJump:
      return {"bad-jump", "Check the function pointer: it must hold a device function's address, taken on the device."};
    case exec::FaultKind::kTrap: return {"trap", "Find why this thread reaches the trap."};
    case exec::FaultKind::kAssertion: return {"assertion", "Find why the condition is false in this thread."};
    case exec::FaultKind::kDeadlock:
      return {"deadlock", "Make every thread that a barrier or a warp operation's mask names reach it."};
    case exec::FaultKind::kInstructionLimit: break;
  }
  return {"instruction-limit", "Check that the loop ends. If it does, raise --instruction-limit."};
}

}  // namespace

std::string_view rule_for(exec::FaultKind kind) { return words_for(kind).rule; }

Flaws kernel_errors(const Observation& seen, exec::FaultKind kind) {
  std::map<std::uint32_t, const exec::Fault*> faults;
  Instructions faulty;
  for (const exec::Fault& fault : seen.execution.faults)
    if (fault.kind == kind && faults.emplace(fault.instruction, &fault).second) faulty.push_back(fault.instruction);

  Flaws flaws;
  for (const Instructions& line : seen.by_line(faulty)) {
    const exec::Fault& first = *faults[line.front()];
    std::uint64_t occurrences = 0;
    for (const std::uint32_t index : line) occurrences += faults[index]->occurrences;
    std::string evidence = fmt::format("Thread {} of block {} {}.", position_text(first.thread),
                                       position_text(first.block), first.message);
    if (occurrences > 1) evidence += fmt::format(" This happens {}.", counted(occurrences, "time"));
    flaws.push_back({line, std::move(evidence), std::string(words_for(kind).fix)});
  }
  return flaws;
}

}  // namespace lanewise::findings
