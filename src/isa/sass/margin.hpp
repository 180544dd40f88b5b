#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "isa/sass/instruction.hpp"

// What stands to the left and right of an instruction in a listing.
namespace lanewise::sass {

struct Margin {
  std::optional<std::uint64_t> address;
  bool sure_address = false;            // written as only an address would be: /*0010*/ or 0x7f31c2a5d400
  std::optional<std::uint64_t> offset;  // cuda-gdb's <+288>
  std::optional<std::uint64_t> encoding;
  std::optional<ControlCode> control;
  bool numbered = false;      // has a line number
  bool hashed = false;        // begins with `#`
  bool quoted = false;        // begins with `>`
  bool commented = false;     // a `/*` is still open
  bool in_code_span = false;  // a backquote is
};

struct MarginStyle {
  bool numbered = false;   // the lines before had numbers and no addresses, so a bare 1000 is a line number
  bool commented = false;  // `//` is a margin like any other
};

// Moves `line` past quote marks, bullets, line numbers, addresses, encodings and control codes, in any order.
Margin take_margin(std::string_view& line, MarginStyle style);

// Whether the line is a row of Nsight Compute's CSV, as it wrote it or as a spreadsheet saved it again.
bool is_table_row(std::string_view line);
// Such a row as an ordinary line: its address and instruction, or a title and its value. Empty for other rows.
std::string table_row_as_line(std::string_view row);

ControlCode control_from_encoding(std::uint64_t high_word);            // from Volta on
ControlCode control_from_schedule(std::uint64_t word, unsigned slot);  // Maxwell and Pascal: slots 0 to 2

}  // namespace lanewise::sass
