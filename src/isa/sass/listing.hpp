#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "isa/sass/instruction.hpp"

namespace lanewise::sass {

struct ListedLine {
  int number = 0;
  std::string text;
};

struct ListedFunction {
  std::string name;             // empty where the text gives none
  std::string architecture;     // "sm_90a"
  bool inferred = false;        // the text states no architecture
  std::string evidence;         // the instruction that it was inferred from, if any
  std::uint32_t registers = 0;  // 0 where not stated
  bool whole = false;           // from its entry to its end, with nothing cut
  Code code;                    // one section, padding included
};

struct Listing {
  std::vector<ListedFunction> functions;
  std::vector<ListedLine> unreadable;  // they look like instructions
  std::vector<ListedLine> left_out;    // instructions in the discussion around a listing
};

// Reads disassembly in any of NVIDIA's dialects, with prose around it and the damage that pasting does. Fragments
// with no heading are joined into one function. `architecture`, where given, overrides the text's own.
// `preferred_sm` settles one that the text leaves open.
Listing read_listing(std::string_view text, std::string_view architecture = {}, int preferred_sm = 0);

// Reads what nvdisasm has just printed: one Code for each section. Throws where a line cannot be read.
std::vector<Code> read_disassembly(std::string_view text);

}  // namespace lanewise::sass
