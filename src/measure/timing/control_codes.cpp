#include "measure/timing/control_codes.hpp"

#include <algorithm>

#include "isa/sass/registers.hpp"

namespace lanewise::measure {

void derive_control_codes(const sass::Code& code, std::vector<Step>& steps) {
  struct Writer {
    float done = 0;  // in the straight-line schedule, for a fixed latency
    std::uint8_t barrier = kNoBarrier;
  };
  std::vector<Writer> writers(sass::kRegisterIds);
  float now = 0;
  std::uint8_t next_barrier = 0;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    Step& step = steps[index];
    const sass::RegisterUse use = sass::registers_used(code.instructions[index], code.sm_version);
    float ready = now;
    for (const sass::RegisterId read : use.reads) {
      ready = std::max(ready, writers[read].done);
      if (writers[read].barrier != kNoBarrier) step.wait_mask |= 1 << writers[read].barrier;
    }
    // One wait serves every later reader.
    if (step.wait_mask != 0)
      for (Writer& writer : writers)
        if ((step.wait_mask >> writer.barrier & 1) != 0) writer.barrier = kNoBarrier;
    if (index > 0) steps[index - 1].stall += ready - now;

    const bool latency_varies = kUnits[static_cast<std::size_t>(step.unit)].queue != 0;
    if (latency_varies && !use.writes.empty()) step.write_barrier = next_barrier++ % kProductBarrier;
    for (const sass::RegisterId written : use.writes)
      writers[written] = {latency_varies ? 0 : ready + step.latency, step.write_barrier};
    step.stall = step.issue;
    now = ready + step.issue;
  }
}

}  // namespace lanewise::measure
