#pragma once

#include <vector>

#include "isa/sass/properties.hpp"
#include "measure/execution.hpp"
#include "measure/patterns/access_sampler.hpp"
#include "measure/timing/prediction.hpp"
#include "results/launch.hpp"

namespace lanewise::session {

// The work that one execution of an instruction does.
struct InstructionWork {
  sass::Flops flops;
  bool integer_operation = false;
};

std::vector<InstructionWork> work_of(const sass::Code& code);

// `stalls` is empty where the launch has no predicted time.
std::vector<results::Figures> figures_by_instruction(const std::vector<InstructionWork>& work,
                                                     const measure::Execution& execution,
                                                     const std::vector<measure::StallCycles>& stalls);

results::Breakdown breakdown_of(std::vector<results::Figures> instructions, const results::Listing& listing,
                                const std::vector<measure::StallCycles>& stalls, const measure::AccessSamples& samples);

}  // namespace lanewise::session
