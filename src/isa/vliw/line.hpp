#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "isa/vliw/program.hpp"

namespace lanewise::vliw {

// What one line of a listing holds.
struct Line {
  std::vector<std::uint64_t> numbers;     // that it begins with: its own in the file, its first instruction's, or both
  std::vector<Instruction> instructions;  // several where line breaks were lost
  bool from_llvm = false;
  bool ends_group = false;              // LLVM's *
  std::vector<std::uint32_t> literals;  // LLVM's, which follow their group
  std::string_view rest;                // after the numbers, without any comment
};

Line read_line(std::string_view text);

}  // namespace lanewise::vliw
