#pragma once

#include "measure/timing/estimate.hpp"
#include "measure/timing/prediction.hpp"

namespace lanewise::measure {

// Puts an estimate in the report's terms: shares of peaks, the bottleneck, stalls and Nsight Compute's metrics.
Prediction summarise(const LaunchFacts& launch, const Execution& execution, const L2Totals& l2,
                     const Estimate& estimate);

}  // namespace lanewise::measure
