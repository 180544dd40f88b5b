#include "isa/vliw/line.hpp"

#include <algorithm>

#include "base/scan.hpp"
#include "isa/amd/words.hpp"

namespace lanewise::vliw {
namespace {

using Words = std::span<const std::string_view>;

std::string_view before_comment(std::string_view text) {
  text = text.substr(0, std::min(text.find(';'), text.find("//")));
  // LLVM writes a fetch's resource as #1.
  for (std::size_t at = text.find('#'); at != text.npos; at = text.find('#', at + 1))
    if (!scan::is_digit(scan::peek(text, at + 1))) return text.substr(0, at);
  return text;
}

std::optional<std::uint64_t> number_in(std::string_view word) {
  const std::optional<std::uint64_t> number = scan::take_number(word);
  return word.empty() || scan::is_one_of(word, ": . ) |") ? number : std::nullopt;
}

bool is_slot(std::string_view word) { return scan::is_one_of(word, "x: y: z: w: t:"); }

bool is_plain_word(std::string_view word) {
  return scan::is_lower(scan::peek(word)) && !scan::is_digit(scan::peek(word, 1));
}

bool is_mnemonic(std::string_view word) {
  word = plain_mnemonic(word);
  return word.size() > 1 && scan::is_upper(word[0]) &&
         std::all_of(word.begin(), word.end(), [](char c) { return scan::is_word(c) && !scan::is_lower(c); });
}

// R4.xy__ from AMD's tools, T0.X from LLVM.
bool is_register(std::string_view word, char file) {
  if (!scan::take(word, file)) return false;
  return word.starts_with('(') || (scan::take_number(word) && (word.starts_with('.') || word == ","));
}

bool is_modifier(std::string_view word) {
  return is_mnemonic(word.substr(0, word.find_first_of("(:"))) || scan::is_one_of(word, "Pred_sel_zero Pred_sel_one");
}

Instruction with_operands(Kind kind, Words words) {
  Instruction instruction{.kind = kind, .mnemonic = std::string(words[0]), .opcode = find_opcode(kind, words[0])};
  std::vector<std::string_view> kept;
  for (const std::string_view word : words.subspan(1)) {
    if (word.starts_with("(MASKED)")) {
      instruction.masked = true;
      if (word.ends_with(',')) kept.emplace_back(",");
    } else if (word != "ExecMask," && word != "Pred," && (word != "*" || !kept.empty())) {
      kept.push_back(word);
    }
  }
  Words rest = kept;
  instruction.operands = amd::take_operands(rest);
  // LLVM's operand lists end in a comma, so that modifiers and notes can pass for operands.
  std::vector<std::string>& operands = instruction.operands;
  if (operands.size() > 1 && (operands.back().starts_with("BS:") || is_plain_word(operands.back())) &&
      !operands.back().starts_with("literal") && kind == Kind::kAlu)
    operands.pop_back();
  instruction.masked |= !operands.empty() && operands[0] == "____";
  instruction.text = instruction.mnemonic;
  for (const std::string& operand : operands) instruction.text += (&operand == operands.data() ? " " : ", ") + operand;
  for (; !rest.empty() && is_modifier(rest[0]); rest = rest.subspan(1)) instruction.text += ' ' + std::string(rest[0]);
  return instruction;
}

std::optional<Instruction> read_control(Words words, bool numbered) {
  std::string_view first = words[0];
  const std::string_view mnemonic = scan::take_until(first, ':');
  const Opcode* opcode = is_mnemonic(mnemonic) ? find_opcode(Kind::kControl, mnemonic) : nullptr;
  const std::string_view next = words.size() > 1 ? words[1] : "";
  const bool has_address = std::any_of(words.begin(), words.end(), [](std::string_view word) {
    return scan::contains(word, "ADDR(") || (word.starts_with('@') && scan::is_digit(scan::peek(word, 1)));
  });
  const bool unmistakable = has_address || (opcode && (scan::contains(mnemonic, "_") || mnemonic == "EXPORT"));
  if (!is_mnemonic(mnemonic) || is_plain_word(next) || !(opcode ? unmistakable || numbered : has_address && numbered))
    return std::nullopt;
  Instruction instruction{.mnemonic = std::string(mnemonic), .opcode = opcode, .text = std::string(words[0])};
  for (const std::string_view word : words.subspan(1)) {
    if (is_plain_word(word) || !(scan::is_word(word[0]) || word[0] == '@' || word[0] == '(')) break;
    instruction.operands.emplace_back(amd::without_comma(word));
    instruction.text += ' ' + std::string(word);
  }
  return instruction;
}

bool is_llvm_alu(Words words) {
  if (!is_mnemonic(words[0]) || find_opcode(Kind::kFetch, words[0])) return false;
  if (words.size() == 1) return words[0] == "GROUP_BARRIER";
  const std::string_view destination = words[words[1] == "*" && words.size() > 2 ? 2 : 1];
  if (words[1] != "*" && !find_opcode(Kind::kAlu, words[0])) return false;
  return is_register(destination, 'T') || destination.starts_with("AR.") || destination.starts_with("literal.") ||
         destination.starts_with("KC") || destination.starts_with("PV.") ||
         scan::is_one_of(destination, "PS, OQAP, ExecMask, Pred, PredicateBit") ||
         (words[0].starts_with("LDS_") && words[1] == "*");
}

std::optional<Instruction> read_instruction(Words words, bool numbered) {
  if (is_slot(words[0])) {
    if (words.size() < 2 || !is_mnemonic(words[1]) || (words.size() > 2 && is_plain_word(words[2])))
      return std::nullopt;
    Instruction instruction = with_operands(Kind::kAlu, words.subspan(1));
    instruction.slot = words[0][0];
    return instruction;
  }
  if (words.size() > 2 && is_mnemonic(words[0]) && find_opcode(Kind::kFetch, words[0]) &&
      (is_register(words[1], 'R') || is_register(words[1], 'T') || (numbered && words[1].starts_with('('))) &&
      !words[2].starts_with('['))
    return with_operands(Kind::kFetch, words);
  return read_control(words, numbered);
}

// Where the next instruction begins, on a line that holds several.
std::size_t instruction_length(Words words) {
  for (std::size_t at = 1; at + 1 < words.size(); ++at) {
    const bool numbered = number_in(words[at]) && !words[at - 1].ends_with(',');
    if ((numbered || is_slot(words[at])) &&
        read_instruction(words.subspan(at + numbered).first(std::min<std::size_t>(words.size() - at - numbered, 3)),
                         numbered))
      return at;
  }
  return words.size();
}

// "2(2.802597e-45), 0(0.000000e+00)"
std::vector<std::uint32_t> read_literals(Words words) {
  std::vector<std::uint32_t> literals;
  for (std::string_view word : words) {
    const std::optional<std::int64_t> bits = amd::integer(scan::take_until(word, '('));
    if (!bits || word.empty()) break;
    literals.push_back(static_cast<std::uint32_t>(*bits));
  }
  return literals;
}

}  // namespace

Line read_line(std::string_view text) {
  text = before_comment(text);
  const std::vector<std::string_view> all = amd::words_of(text);
  Line line;
  Words words = all;
  for (; !words.empty() && (number_in(words[0]) || words[0] == "|"); words = words.subspan(1))
    if (words[0] != "|") line.numbers.push_back(*number_in(words[0]));
  if (words.empty()) return line;
  line.rest = scan::trimmed(text.substr(words[0].data() - text.data()));
  line.literals = read_literals(words);

  if (is_llvm_alu(words)) {
    line.instructions.push_back(with_operands(Kind::kAlu, words));
    line.from_llvm = true;
    line.ends_group = words.size() == 1 || words[1] == "*";
    return line;
  }
  for (std::optional<std::uint64_t> number; !words.empty();) {
    const std::size_t length = instruction_length(words);
    auto instruction = read_instruction(words.first(length), number || !line.numbers.empty());
    if (!instruction) break;
    instruction->number = number;
    line.instructions.push_back(std::move(*instruction));
    words = words.subspan(length);
    number = words.empty() ? std::nullopt : number_in(words[0]);
    if (number) words = words.subspan(1);
  }
  line.from_llvm = !line.instructions.empty() && line.instructions[0].kind != Kind::kAlu &&
                   (scan::contains(line.rest, "@") || scan::contains(line.rest, " T") || line.rest == "CF_END") &&
                   !scan::contains(line.rest, ": ") && !scan::contains(line.rest, " R");
  return line;
}

}  // namespace lanewise::vliw
