#include "measure/timing/unit_cycles.hpp"

#include <algorithm>

#include "isa/sass/properties.hpp"
#include "measure/timing/step.hpp"

namespace lanewise::measure {

std::map<std::string, double> unit_cycles(const sass::Code& code, std::span<const std::uint32_t> instructions,
                                          const gpu::Gpu& gpu) {
  std::map<std::string, double> cycles;
  const double schedulers = gpu.limits.schedulers_per_sm;
  for (const std::uint32_t index : instructions) {
    const Step step = step_of(code.instructions[index], gpu);
    cycles["issue"] += step.issue / schedulers;
    if (step.unit == Unit::kNone) continue;
    const double passes = step.unit == Unit::kLoadStore ? sass::access_bytes(code.instructions[index]) / 4 : 1;
    cycles[std::string(kUnits[static_cast<std::size_t>(step.unit)].name)] +=
        std::max(passes, 1.0) * step.busy / (is_shared_by_schedulers(step.unit) ? 1 : schedulers);
  }
  return cycles;
}

}  // namespace lanewise::measure
