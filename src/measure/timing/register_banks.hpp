#pragma once

#include <vector>

#include "measure/timing/step.hpp"

namespace lanewise::measure {

// From Volta on, even and odd registers lie in two banks, each of which gives one register a cycle. An operand marked
// `.reuse` is kept for the next instruction that has it in the same position.
void count_bank_reads(const sass::Code& code, std::vector<Step>& steps);

}  // namespace lanewise::measure
