#pragma once

#include <optional>
#include <string_view>

#include "isa/sass/instruction.hpp"

namespace lanewise::sass {

// Reads the instruction at the start of `text`, from its guard to its last operand, and moves `text` past it.
// Labels stay kSymbol or kName, and hexadecimal targets kInteger: read_listing makes them kTarget.
// A kName such as gdesc[UR4] keeps its whole text, and has its register in `uniform_base`.
std::optional<Instruction> take_instruction(std::string_view& text);

// The same, for text that holds one instruction and nothing else but a `;`. Throws where it does not.
Instruction parse_instruction(std::string_view text);

}  // namespace lanewise::sass
