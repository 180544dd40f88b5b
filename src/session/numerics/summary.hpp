#pragma once

#include "measure/numerics/shadow.hpp"
#include "results/numerics.hpp"
#include "session/numerics/float_kernel.hpp"

namespace lanewise::session {

// The fusions, cancellations and births of a launch, by line.
results::Numerics summarise(const FloatKernel& kernel, const measure::Sightings& seen);

}  // namespace lanewise::session
