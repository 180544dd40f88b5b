#pragma once

#include <cstdint>
#include <string>

#include "session/analyze/names.hpp"
#include "session/analyze/study.hpp"

namespace lanewise::session {

// One instruction in plain words, destination first.
std::string meaning_of(const DeepStudy& deep, std::uint32_t instruction);

// "wait for barriers 0 and 2, then stall 4 cycles"
std::string control_code_words(const sass::ControlCode& control);

}  // namespace lanewise::session
