#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "isa/sass/instruction.hpp"
#include "isa/sass/listing.hpp"

// The first step in reading a listing: from lines to stretches of code, not yet sorted into functions and quotations.
namespace lanewise::sass {

// What the listing says of an instruction, beyond the instruction itself.
struct Placement {
  int line = 0;
  std::optional<std::uint64_t> address;
  std::optional<std::uint64_t> offset;    // from the function's start, where that is given too
  std::optional<std::uint64_t> schedule;  // a bare word on the line before
  int encoded_words = 0;
};

// Instructions with nothing between them but labels, comments and source code.
struct Passage {
  enum class Heading : std::uint8_t {
    kNone,
    kLabel,     // `name:`, which prose can look like
    kFunction,  // `Function :`, `.section` and their like
  };
  Heading heading = Heading::kNone;
  std::string name;
  std::string architecture;  // "sm_90a"; empty where none was stated
  std::uint32_t registers = 0;

  std::vector<Instruction> instructions;
  std::vector<Placement> placements;
  std::vector<std::pair<std::string, std::size_t>> labels;          // and the instruction that each marks
  std::vector<std::pair<std::size_t, std::string>> branch_targets;  // a BRX and its list of labels
  bool has_addresses = false;
  bool cut = false;     // `...` or an unreadable line stands for some of it
  bool quoted = false;  // behind `>`

  bool table = false;  // Nsight Compute's rows, which may be grouped by source line

  bool starts_function() const;
  bool ends_function() const;
  bool is_whole() const { return starts_function() && ends_function(); }
};

struct ScannedText {
  std::vector<Passage> passages;
  std::vector<InlineStack> locations;  // what Instruction::location refers to
  std::vector<ListedLine> unreadable;
  std::vector<ListedLine> left_out;  // instructions in comments and sentences
  int lines = 0;
};

// `commented` reads through a `//` at the start of each line. `architecture` holds until the text states one.
ScannedText scan_passages(std::string_view text, bool commented, std::string_view architecture = {});

// The same, on all cores where the text is long and as a disassembler printed it.
ScannedText scan_in_parts(std::string_view text);

}  // namespace lanewise::sass
