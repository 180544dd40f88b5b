#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "isa/gcn/function.hpp"

namespace lanewise::gcn {

// What one line of a listing holds.
struct Line {
  std::string label;
  bool label_has_address = false;  // llvm-objdump's `0000000000000100 <name>:`
  std::optional<Instruction> instruction;
  bool in_sentence = false;  // plain words follow the instruction
  bool is_zero_word = false;
};

class LineReader {
 public:
  Line read(std::string_view text);

 private:
  std::optional<Operation> read_operation(std::span<const std::string_view>& words);

  std::map<std::string, std::shared_ptr<const Mnemonic>, std::less<>> mnemonics_;
};

// v4, v[2:3], a0 or s[0:1]: the letter, and the first and last register.
struct RegisterRange {
  char file = 0;
  std::uint32_t first = 0, last = 0;
};
std::optional<RegisterRange> register_range(std::string_view operand);

}  // namespace lanewise::gcn
