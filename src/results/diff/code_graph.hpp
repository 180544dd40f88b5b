#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/sass/instruction.hpp"
#include "results/listing.hpp"

namespace lanewise::results {

// An instruction without the names of its registers and labels.
struct CodeNode {
  struct Input {
    std::uint32_t operand;  // which of the registers that it reads
    std::uint32_t writer;   // into the graph
    std::uint32_t result;   // which of the registers that the writer writes
  };

  std::string mnemonic;  // empty for padding and for instructions that only wait
  std::string form;      // "FFMA R, R, 2, R"
  std::vector<Input> inputs;
  std::uint64_t placement = 0;            // what it may not be moved across: loops, barriers, branches
  std::optional<std::uint32_t> constant;  // that it moves into a register
};

// Parallel to Listing::instructions.
using CodeGraph = std::vector<CodeNode>;

// The listing's SASS, read again. None for another vendor's code.
std::optional<sass::Code> sass_of(const Listing& listing);

CodeGraph graph_of(const Listing& listing, const std::optional<sass::Code>& code);

}  // namespace lanewise::results
