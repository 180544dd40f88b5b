#include "isa/gcn/line.hpp"

#include <algorithm>

#include "base/scan.hpp"
#include "isa/amd/words.hpp"

namespace lanewise::gcn {
namespace {

using Words = std::span<const std::string_view>;

bool is_hex_word(std::string_view word) {
  scan::take(word, "0x");
  const std::string_view digits = scan::take_while(word, scan::is_hex);
  return (word.empty() || scan::is_one_of(word, ": . ) |")) &&
         (digits.size() >= 8 || std::any_of(digits.begin(), digits.end(), scan::is_digit));
}

// Line numbers, addresses, encodings, and a debugger's `=>` and `<+16>:`.
bool is_margin(std::string_view word) {
  return is_hex_word(word) || scan::is_one_of(word, "| => /* */") || word.starts_with("/*") ||
         (word.starts_with('<') && scan::contains(word, "+"));
}

// Addresses have many digits and a colon or 0x, unlike line numbers and encodings.
std::optional<std::uint64_t> address_in(std::string_view word) {
  const bool marked = scan::take(word, "0x") || word.ends_with(':');
  const std::string_view digits = scan::take_while(word, scan::is_hex);
  return marked && digits.size() >= 6 ? scan::to_number(digits, 16) : std::nullopt;
}

bool is_operand(std::string_view word) {
  word = amd::without_comma(word);
  scan::take_while(word, [](char c) { return c == '-' || c == '|'; });
  return register_range(word) || scan::is_digit(scan::peek(word)) || scan::contains(word, "(") ||
         scan::contains(word, "[") || word.starts_with('.') ||
         amd::is_among(word,
                       "vcc* exec* m0 scc off null ttmp* flat_scratch* xnack_mask* src_* mrt* pos0 pos1 pos2 pos3 "
                       "param* prim acc0 acc1* acc2* acc3*");
}

bool is_modifier(std::string_view word) {
  const std::string_view name = word.substr(0, word.find_first_of(":("));
  const bool has_value = name.size() + 1 < word.size() && scan::is_lower(scan::peek(name));
  return has_value || scan::is_one_of(word,
                                      "glc slc dlc scc sc0 sc1 nt tfe lwe lds gds offen idxen addr64 clamp high "
                                      "unorm da r128 a16 d16 done compr vm row_mirror row_half_mirror");
}

// RGA's rows are `0x000010, [source line,] v_add_u32, "v0, vcc, s2, v0", Vector ALU, 4, 32000002`.
std::optional<std::string> row_as_text(std::string_view row) {
  std::string_view rest = row;
  const auto is_filler = [](char c) { return scan::is_blank(c) || c == '"'; };
  scan::take_while(rest, is_filler);
  const std::string_view address = scan::take_while(rest, scan::is_word);
  scan::take_while(rest, is_filler);
  const char separator = scan::peek(rest);
  if ((separator != ',' && separator != ';') || !(address.empty() || is_hex_word(address))) return std::nullopt;
  if (address.empty() && separator == ';') return std::nullopt;
  scan::take_while(rest, [&](char c) { return is_filler(c) || c == separator || scan::is_digit(c); });
  std::string text = std::string(address) + ": ";
  text += scan::take_while(rest, [](char c) { return scan::is_word(c) || c == ':'; });
  scan::take_until(rest, separator);
  scan::skip_blanks(rest);
  text += ' ';
  if (scan::take(rest, '"')) return text += scan::take_until(rest, '"');
  // Unquoted operands run up to the unit's name, which has a capital.
  for (const char* comma = ""; !rest.empty(); comma = ", ") {
    const std::string_view field = scan::trimmed(scan::take_until(rest, separator));
    if (field.empty() || scan::is_upper(field[0])) break;
    text += comma + std::string(field);
  }
  return text;
}

void append_text(const Operation& operation, std::string& text) {
  text += operation.mnemonic->text;
  for (const std::string& operand : operation.operands)
    text += (&operand == operation.operands.data() ? " " : ", ") + operand;
  for (const std::string& modifier : operation.modifiers) text += ' ' + modifier;
}

// `name:`, `<name>:` or Compiler Explorer's `name(float*, int):`
std::string_view take_label(Words& words) {
  const std::string_view last = words.back();
  const bool is_signature = (last.ends_with("):") || last.ends_with(">:") || last.ends_with("]:")) &&
                            family_of(words.front()) == Family::kNone;
  const std::size_t length = is_signature ? words.size() : 1;
  std::string_view label(words.front().data(), words[length - 1].data() + words[length - 1].size());
  while (label.ends_with(',')) label.remove_suffix(1);
  if (!label.ends_with(':')) return {};
  words = words.subspan(length);
  label.remove_suffix(1);
  return label.starts_with('<') && label.ends_with('>') ? label.substr(1, label.size() - 2) : label;
}

}  // namespace

std::optional<RegisterRange> register_range(std::string_view operand) {
  scan::take_while(operand, [](char c) { return c == '-' || c == '|'; });
  const char file = scan::peek(operand);
  if (file != 'v' && file != 's' && file != 'a') return std::nullopt;
  operand.remove_prefix(1);
  const bool bracketed = scan::take(operand, '[');
  const std::optional<std::uint64_t> first = scan::take_number(operand);
  const std::optional<std::uint64_t> last = bracketed && scan::take(operand, ':') ? scan::take_number(operand) : first;
  constexpr std::uint64_t kMostRegisters = 1024;
  if (!first || !last || *last < *first || *last >= kMostRegisters || scan::is_word(scan::peek(operand)))
    return std::nullopt;
  return RegisterRange{file, static_cast<std::uint32_t>(*first), static_cast<std::uint32_t>(*last)};
}

std::optional<Operation> LineReader::read_operation(Words& words) {
  std::string name(words[0]);
  for (char& letter : name) letter = scan::is_upper(letter) ? static_cast<char>(letter - 'A' + 'a') : letter;
  if (family_of(name) == Family::kNone || !std::all_of(name.begin(), name.end(), scan::is_word)) return std::nullopt;
  std::shared_ptr<const Mnemonic>& mnemonic = mnemonics_[name];
  if (!mnemonic) mnemonic = std::make_shared<const Mnemonic>(decode(name));

  Operation operation{mnemonic};
  Words rest = words.subspan(1);
  const std::string_view first = rest.empty() ? "" : rest[0];
  const bool branches = (mnemonic->is(Role::kBranch) || mnemonic->is(Role::kJump)) && !first.empty() &&
                        (rest.size() == 1 || !std::all_of(first.begin(), first.end(), scan::is_lower));
  const bool is_encoding = first.size() >= 8 && is_hex_word(first) && !first.starts_with("0x");
  if (branches || (is_operand(first) && !is_encoding)) {
    if (!mnemonic->opcode && !register_range(first)) return std::nullopt;
    operation.operands = amd::take_operands(rest);
  } else if (!mnemonic->opcode || mnemonic->family == Family::kImage || first.starts_with('=') ||
             (scan::is_lower(scan::peek(first)) && !is_modifier(first) && !is_encoding) ||
             !(mnemonic->is(Role::kEnd) || mnemonic->is(Role::kWait) || mnemonic->is(Role::kControl))) {
    return std::nullopt;
  }
  for (; !rest.empty() && (is_modifier(rest[0]) || rest[0] == "&" || rest[0] == "|"); rest = rest.subspan(1))
    operation.modifiers.emplace_back(rest[0]);
  words = rest;
  return operation;
}

Line LineReader::read(std::string_view text) {
  const std::optional<std::string> row = row_as_text(text);
  if (row) text = *row;
  const std::size_t end = std::min({text.find(';'), text.find("//"), text.find('#'), text.size()});
  const std::string_view comment = text.substr(end);
  const std::vector<std::string_view> all = amd::words_of(text.substr(0, end));

  Line line;
  std::optional<std::uint64_t> address;
  Words words = all;
  for (; !words.empty() && (is_margin(words[0]) || words[0] == ":"); words = words.subspan(1))
    if (!address) address = address_in(words[0]);
  if (words.empty()) return line;
  line.label_has_address = words[0].starts_with('<');
  line.label = take_label(words);
  if (words.empty()) return line;
  std::optional<Operation> operation = read_operation(words);
  if (!operation) return {};

  Instruction& instruction = line.instruction.emplace(Instruction{std::move(*operation)});
  append_text(instruction, instruction.text);
  if (words.size() > 1 && words[0] == "::") {
    words = words.subspan(1);
    if (std::optional<Operation> second = read_operation(words)) {
      append_text(*second, instruction.text += " :: ");
      instruction.dual.push_back(std::move(*second));
    }
  }
  // `// 00000000001C: BF88001C`, with or without its slashes.
  const std::vector<std::string_view> noted = amd::words_of(comment.starts_with("//") ? comment.substr(2) : "");
  const Words tail = noted.empty() ? words : noted;
  if (!tail.empty() && address_in(tail[0])) address = address_in(tail[0]);
  instruction.address = address;
  instruction.spills = scan::contains(comment, "Folded Spill") || scan::contains(comment, "Folded Reload");
  line.is_zero_word = tail.size() == 2 && tail[1] == "00000000";
  line.in_sentence = !address && !words.empty() && scan::is_lower(words[0][0]) && !is_hex_word(words[0]);
  return line;
}

}  // namespace lanewise::gcn
