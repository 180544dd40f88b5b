#pragma once

#include <string>

#include "base/fields.hpp"

namespace lanewise::results {

// What `explain` says beside one instruction.
struct ExplainedInstruction {
  std::string heading;  // a line above it: a label, the start of a loop, clause or idiom
  std::string place;    // in the margin; the offset in hexadecimal where this is empty
  std::string meaning;  // "R0 = a * a + b, rounded once"
  std::string idiom;    // that it is part of: "integer division"
  std::string address;  // "A + 32*i + 16, 16 bytes a lane"
  std::string control;  // its scheduling bits in words, on request
  LANEWISE_SPARSE_FIELDS(heading, place, meaning, idiom, address, control)
};

}  // namespace lanewise::results
