#pragma once

#include "measure/timing/prediction.hpp"

namespace lanewise::results {

using Timing = measure::Timing;

}  // namespace lanewise::results
