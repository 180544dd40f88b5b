#pragma once

#include <vector>

#include "measure/timing/step.hpp"

namespace lanewise::measure {

// Gives `steps` the stalls and barriers that a compiler would, for chips that track dependences in hardware and for
// listings saved without encodings.
void derive_control_codes(const sass::Code& code, std::vector<Step>& steps);

}  // namespace lanewise::measure
