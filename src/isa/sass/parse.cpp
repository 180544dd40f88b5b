#include "isa/sass/parse.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

#include "base/error.hpp"
#include "base/scan.hpp"
#include "isa/sass/opcodes.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::sass {
namespace {

using namespace scan;
using Text = std::string_view;

Text taken_since(Text start, Text now) { return start.substr(0, start.size() - now.size()); }

// The text inside the brackets that `text` opens with.
std::optional<Text> take_bracketed(Text& text, char open, char close) {
  if (peek(text) != open) return std::nullopt;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    depth += static_cast<int>(text[at] == open) - static_cast<int>(text[at] == close);
    if (depth > 0) continue;
    const Text inside = text.substr(1, at - 1);
    text.remove_prefix(at + 1);
    return inside;
  }
  return std::nullopt;
}

bool name_register(Text word, Operand& operand) {
  const bool uniform = take(word, 'U');
  const char file = word == "pt" ? 'P' : peek(word);
  if (word.size() < 2) return false;
  const Text number = word.substr(1);
  std::optional<std::uint64_t> index;
  if (file == 'R') {
    index = number == "Z" ? kZeroRegister : to_number(number);
    if (!index || *index > kZeroRegister) return false;
    operand.kind = uniform ? OperandKind::kUniformRegister : OperandKind::kRegister;
  } else if (file == 'P') {
    index = number == "T" || number == "t" ? kTruePredicate : to_number(number);
    if (!index || *index > kTruePredicate) return false;
    operand.kind = uniform ? OperandKind::kUniformPredicate : OperandKind::kPredicate;
  } else {
    index = to_number(number);
    if (file != 'B' || uniform || !index || *index > 15) return false;
    operand.kind = OperandKind::kBarrier;
  }
  operand.index = static_cast<int>(*index);
  return true;
}

// `(name), 32@lo(name), 32@hi((name + 0x10)), 32@lo((name + .L_x_1@srel)). Markdown may have eaten the backquote.
bool take_symbol(Text& text, Operand& operand) {
  if (take(text, "32@lo"))
    operand.part = SymbolPart::kLow32;
  else if (take(text, "32@hi"))
    operand.part = SymbolPart::kHigh32;
  else
    take(text, '`');
  std::optional<Text> name = take_bracketed(text, '(', ')');
  if (!name) return false;
  for (Text inner = *name; inner.starts_with('(') && inner.ends_with(')'); name = inner)
    inner = inner.substr(1, inner.size() - 2);
  if (const std::size_t plus = name->rfind(" + 0x"); plus != Text::npos) {
    operand.integer += static_cast<std::uint32_t>(to_number(name->substr(plus + 5), 16).value_or(0));
    name = name->substr(0, plus);
  }
  operand.name = *name;
  return !name->empty();
}

bool starts_symbol(Text text) { return peek(text) == '`' || peek(text) == '(' || text.starts_with("32@"); }

bool take_address_register(Text& text, Operand& address) {
  Operand part;
  if (!name_register(take_while(text, is_word), part) || !is_register(part)) return false;
  (part.kind == OperandKind::kRegister ? address.base : address.uniform_base) = part.index;
  while (take(text, '.')) {
    Text suffix = take_while(text, is_word);
    if (suffix == "64" && part.kind == OperandKind::kRegister) address.wide_base = true;
    if (suffix == "U32") address.unsigned_base = true;
    if (take(suffix, 'X')) address.scale = static_cast<int>(to_number(suffix).value_or(1) & 0xff);
  }
  return true;
}

// R2.X4+UR4+-0x10
bool read_address(Text text, Operand& address) {
  if (trimmed(text).empty()) return false;
  while (!text.empty()) {
    const bool minus = contains(take_while(text, [](char c) { return is_blank(c) || c == '+' || c == '-'; }), "-");
    if (starts_symbol(text)) {
      address.symbolic = true;
      if (!take_symbol(text, address)) return false;
    } else if (is_digit(peek(text))) {
      const std::optional<std::uint64_t> offset = take_number(text, take(text, "0x") ? 16 : 10);
      if (!offset || *offset >> 48 != 0) return false;
      address.integer += static_cast<std::int64_t>(minus ? 0 - *offset : *offset);
    } else if (!take_address_register(text, address)) {
      return false;
    }
    skip_blanks(text);
  }
  return true;
}

bool take_address(Text& text, Operand& operand) {
  const std::optional<Text> inside = take_bracketed(text, '[', ']');
  return inside && read_address(*inside, operand);
}

// What follows `c`: [bank][address], or [symbol] before linking.
bool take_constant(Text& text, Operand& operand) {
  Operand bank;
  skip_blanks(text);
  if (!take_address(text, bank)) return false;
  if (bank.symbolic) {
    operand.symbolic = true;
    operand.name = bank.name;
    operand.integer = bank.integer;
  } else {
    operand.index = static_cast<int>(bank.integer & 0xff);
  }
  operand.kind = OperandKind::kConstant;
  Text rest = text;
  skip_blanks(rest);
  if (peek(rest) != '[') return bank.symbolic;
  text = rest;
  return take_address(text, operand);
}

bool take_literal(Text& text, Operand& operand) {
  Text rest = text;
  const bool minus = operand.negated;
  if (take(rest, "0x")) {
    const std::optional<std::uint64_t> value = take_number(rest, 16);
    if (!value) return false;
    operand.kind = OperandKind::kInteger;
    operand.integer = static_cast<std::int64_t>(minus ? 0 - *value : *value);
  } else {
    double value = 0;
    if (take(rest, "INF")) {
      value = std::numeric_limits<double>::infinity();
    } else if (take(rest, "QNAN") || take(rest, "SNAN") || take(rest, "NAN")) {
      value = std::numeric_limits<double>::quiet_NaN();
    } else {
      if (!is_digit(peek(rest))) return false;
      const char* end = std::from_chars(rest.data(), rest.data() + rest.size(), value).ptr;
      rest.remove_prefix(end - rest.data() - (end[-1] == '.' ? 1 : 0));
    }
    if (is_word(peek(rest))) return false;  // 2D
    operand.kind = OperandKind::kFloat;
    operand.real = minus ? -value : value;
  }
  operand.negated = false;
  text = rest;
  return true;
}

// CUDA 4 wrote SR_Tid_X.
void modernise_special_register(std::string& name) {
  if (name.size() < 6 || name[name.size() - 2] != '_' || name.back() < 'X' || name.back() > 'Z') return;
  for (char& c : name) c = is_lower(c) ? static_cast<char>(c - 'a' + 'A') : c;
  name[name.size() - 2] = '.';
}

// A register, a constant, or a name. `may_be_label` admits any word, which elsewhere would be prose.
bool take_word(Text& text, Operand& operand, bool may_be_label) {
  const Text start = text;
  const Text word = take_while(text, is_word);
  if (name_register(word, operand)) return true;
  if (word == "c" && (peek(text) == '[' || peek(text, 1) == '[')) return take_constant(text, operand);
  const bool indexed = !word.empty() && peek(text) == '[';
  if (indexed && !take_address(text, operand)) return false;
  if (word == "desc" && (peek(text) == '[' || text.starts_with(" ["))) {
    operand.kind = OperandKind::kAddress;
    operand.descriptor = std::exchange(operand.uniform_base, kZeroRegister);
    skip_blanks(text);
    return take_address(text, operand);
  }
  if (indexed && peek(text) == '[' && !take_address(text, operand)) return false;
  take_while(text, [](char c) { return is_word(c) || c == '.' || c == '$'; });
  operand.name = taken_since(start, text);
  if (word.starts_with("SR_")) modernise_special_register(operand.name);
  if (operand.name.empty() || operand.name.ends_with('.')) return false;
  return may_be_label || indexed || word.starts_with("SR") || word.starts_with("gsb") || word == "Rpc" ||
         std::none_of(word.begin(), word.end(), is_lower);
}

void take_suffixes(Text& text, Operand& operand) {
  while (peek(text) == '.' && is_word(peek(text, 1))) {
    text.remove_prefix(1);
    const Text suffix = take_while(text, is_word);
    if (suffix == "reuse") continue;
    if (!operand.name.empty()) operand.name += '.';
    operand.name += suffix;
  }
}

bool take_bare_operand(Text& text, Operand& operand, bool may_be_label) {
  if (peek(text) == '[') {
    operand.kind = OperandKind::kAddress;
    return take_address(text, operand);
  }
  if (peek(text) == '{') {  // DEPBAR's set of scoreboards
    const Text start = text;
    if (!take_bracketed(text, '{', '}')) return false;
    operand.name = taken_since(start, text);
    return true;
  }
  if (starts_symbol(text)) {
    operand.kind = OperandKind::kSymbol;
    return take_symbol(text, operand);
  }
  return (peek(text) != 'R' && take_literal(text, operand)) || take_word(text, operand, may_be_label);
}

bool take_operand(Text& text, Operand& operand, bool may_be_label) {
  take(text, '+');
  operand.negated = take(text, '-');
  operand.inverted = take(text, '!') || take(text, '~');
  operand.absolute = take(text, '|');
  if (!take_bare_operand(text, operand, may_be_label)) return false;
  take_suffixes(text, operand);
  if (operand.absolute && !take(text, '|')) return false;
  take_suffixes(text, operand);
  return true;
}

// Forums turn `@P0` into `#P0`.
bool take_guard(Text& text, Instruction& instruction) {
  if (!take(text, '@') && !take(text, '#')) return true;
  Operand& guard = instruction.guard.emplace();
  guard.inverted = take(text, '!');
  if (!name_register(take_while(text, is_word), guard) || !is_predicate(guard)) return false;
  skip_blanks(text);
  return true;
}

// The first operand is told from what may follow a bare EXIT: a comment, a column of counts, prose.
bool take_first_operand(Text& text, Instruction& instruction, bool may_be_label) {
  Text rest = text;
  skip_blanks(rest);
  Operand operand;
  if (rest.size() == text.size() || !take_operand(rest, operand, may_be_label)) return false;
  const char next = peek(trimmed(rest));
  if (operand.kind == OperandKind::kFloat && next != ';' && next != ',') return false;
  if (operand.kind == OperandKind::kInteger && operand.integer >> 48 > 0) return false;  // a bare encoding
  if (operand.kind == OperandKind::kSymbol && !may_be_label && next != ',') return false;
  instruction.operands.reserve(std::min<std::size_t>(
      7, 1 + std::count(rest.begin(), rest.begin() + std::min<std::size_t>(rest.size(), 64), ',')));
  instruction.operands.push_back(std::move(operand));
  text = rest;
  return true;
}

bool take_operands(Text& text, Instruction& instruction) {
  const bool has_target = opcode(instruction).has_target() || instruction.mnemonic == "WARPSYNC";
  if (!take_first_operand(text, instruction, has_target)) return true;
  for (;;) {
    Text rest = text;
    skip_blanks(rest);
    // An indirect branch has no comma after its register.
    const bool displaced = has_target && is_register(instruction.operands.back()) &&
                           (starts_symbol(rest) || rest.starts_with("0x") || rest.starts_with("-0x"));
    if (!take(rest, ',') && !displaced) return true;
    skip_blanks(rest);
    if (!take_operand(rest, instruction.operands.emplace_back(), has_target)) return false;
    text = rest;
  }
}

}  // namespace

std::optional<Instruction> take_instruction(Text& text) {
  std::optional<Instruction> result(std::in_place);
  Instruction& instruction = *result;
  Text rest = text;
  const bool guard_read = take_guard(rest, instruction);
  const Text mnemonic = take_while(rest, [](char c) { return is_upper(c) || is_digit(c) || c == '_'; });
  const bool named = guard_read && mnemonic.size() >= 2 && is_upper(mnemonic.front()) && !is_word(peek(rest));
  if (named) {
    instruction.mnemonic = mnemonic;
    if (peek(rest) == '.') instruction.modifiers.reserve(3);
    while (peek(rest) == '.' && is_word(peek(rest, 1))) {
      rest.remove_prefix(1);
      instruction.modifiers.emplace_back(take_while(rest, is_word));
    }
  }
  if (named && take_operands(rest, instruction)) {
    instruction.text = taken_since(text, rest);
    if (instruction.guard) instruction.text.front() = '@';
    const auto both_blank = [](char a, char b) { return a == ' ' && b == ' '; };
    std::replace(instruction.text.begin(), instruction.text.end(), '\t', ' ');
    instruction.text.erase(std::unique(instruction.text.begin(), instruction.text.end(), both_blank),
                           instruction.text.end());
    text = rest;
  } else {
    result.reset();
  }
  return result;
}

Instruction parse_instruction(Text text) {
  Text rest = trimmed(text);
  std::optional<Instruction> instruction = take_instruction(rest);
  rest = trimmed(rest);
  if (!instruction || !(rest.empty() || rest == ";")) throw bad_input("cannot read the instruction `{}`", text);
  return std::move(*instruction);
}

}  // namespace lanewise::sass
