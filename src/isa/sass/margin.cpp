#include "isa/sass/margin.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "base/scan.hpp"
#include "isa/sass/opcodes.hpp"

namespace lanewise::sass {
namespace {

using namespace scan;

std::uint8_t barrier_number(std::string_view field) {
  return !field.empty() && is_digit(field.back()) ? static_cast<std::uint8_t>((field.back() - '0') & 7) : 7;
}

// CuAssembler: [B0-----:R-:W2:Y:S04], once with a field of reuse flags in front.
std::optional<ControlCode> take_bracketed_control(std::string_view& line) {
  const std::size_t end = line.substr(0, 32).find(']');
  if (end == line.npos || !contains(line.substr(0, end), ":W")) return std::nullopt;
  ControlCode control;
  for (std::string_view fields = line.substr(1, end - 1); !fields.empty();) {
    std::string_view field = take_until(fields, ':');
    if (take(field, 'B'))
      for (const char barrier : field) control.wait_mask |= is_digit(barrier) ? 1 << (barrier - '0') : 0;
    else if (field.size() == 2 && take(field, 'R'))
      control.read_barrier = barrier_number(field);
    else if (take(field, 'W'))
      control.write_barrier = barrier_number(field);
    else if (take(field, 'S'))
      control.stall = to_number(field).value_or(0) & 15;
    else
      control.yields = field == "Y";
  }
  line.remove_prefix(end + 1);
  return control;
}

// Triton: wait:read:write:yield:stall, the wait mask in decimal.
std::optional<ControlCode> take_colon_control(std::string_view& line) {
  if (peek(line, 2) != ':' || peek(line, 4) != ':' || peek(line, 6) != ':' || peek(line, 8) != ':' ||
      !is_hex(peek(line, 9)))
    return std::nullopt;
  const ControlCode control{.stall = static_cast<std::uint8_t>(to_number(line.substr(9, 1), 16).value_or(0)),
                            .yields = line[7] == 'Y',
                            .write_barrier = barrier_number(line.substr(5, 1)),
                            .read_barrier = barrier_number(line.substr(3, 1)),
                            .wait_mask = static_cast<std::uint8_t>(to_number(line.substr(0, 2)).value_or(0))};
  line.remove_prefix(10);
  return control;
}

// cuda-gdb: <+288>: or <kernel(float*)+288>:
bool take_debugger_offset(std::string_view& line, Margin& margin) {
  const std::size_t end = line.find(">:");
  if (!margin.address || end == line.npos) return false;
  const std::size_t plus = line.rfind('+', end);
  margin.offset = plus == line.npos ? 0 : to_number(line.substr(plus + 1, end - plus - 1)).value_or(0);
  line.remove_prefix(end + 2);
  return true;
}

// Twice as quick as from_chars, and a listing with encodings is mostly these digits.
std::optional<std::uint64_t> take_hexadecimal(std::string_view& text) {
  static constexpr auto kValues = [] {
    std::array<std::uint8_t, 256> values{};
    for (int c = 0; c < 256; ++c) values[c] = is_hex(static_cast<char>(c)) ? (c & 15) + (c > '9' ? 9 : 0) : 16;
    return values;
  }();
  std::uint64_t value = 0;
  const std::size_t digits = take_while(text, [&value](unsigned char c) {
                               if (kValues[c] < 16) value = value << 4 | kValues[c];
                               return kValues[c] < 16;
                             }).size();
  return digits > 0 && digits <= 16 ? std::optional(value) : std::nullopt;
}

// An address, an encoding or a line number. `in_comment` says that `/*`, or what Markdown left of it, came before.
bool take_figure(std::string_view& line, Margin& margin, MarginStyle style, bool in_comment) {
  std::string_view rest = line;
  const bool prefixed = take(rest, "0x");
  const std::size_t length = rest.size();
  std::optional<std::uint64_t> value = take_hexadecimal(rest);
  const std::string_view digits = line.substr(prefixed ? 2 : 0, length - rest.size());
  if (!value || is_word(peek(rest))) return false;
  if (!prefixed && is_upper(digits.front()) && !(in_comment && peek(rest) == '*')) return false;  // FADD
  const bool decimal = !prefixed && std::all_of(digits.begin(), digits.end(), is_digit);
  // Nsight Compute's screen splits an address in two.
  if (const auto low = digits.size() == 8 && peek(rest) == ' ' ? to_number(rest.substr(1, 8), 16) : std::nullopt;
      low && rest.size() > 9 && is_blank(rest[9])) {
    value = *value << 32 | *low;
    rest.remove_prefix(9);
  }
  const bool could_be_address = *value % 4 == 0 && *value >> 56 == 0;
  if (digits.size() >= 8 && (margin.address || (in_comment && prefixed && digits.size() == 16) || !could_be_address)) {
    margin.encoding = value;
  } else if (prefixed || digits.size() >= 8 || (in_comment && digits.size() >= 3)) {
    margin.address = value;
    margin.sure_address = true;
  } else if (digits.size() >= 4 && *value % 8 == 0 && !margin.sure_address && !(decimal && style.numbered)) {
    margin.address = value;
  } else if (decimal) {
    margin.numbered = true;
    if (is_blank(peek(rest, 1)) && !take(rest, '.')) take(rest, ')');
  } else {
    return false;
  }
  line = rest;
  return true;
}

bool starts_guard(std::string_view text) {
  take(text, '!');
  take(text, 'U');
  return peek(text) == 'P' && (is_digit(peek(text, 1)) || peek(text, 1) == 'T') && is_blank(peek(text, 2));
}

bool take_tag(std::string_view& line) {
  return take(line, "[code]") || take(line, "<code>") || take(line, "<pre>") || take(line, "(cuda-gdb)");
}

std::vector<std::string_view> split_row(std::string_view row) {
  std::vector<std::string_view> fields;
  char separator = '\0';
  while (!row.empty()) {
    skip_blanks(row);
    const bool quoted = take(row, '"');
    if (quoted) {
      std::size_t end = row.find('"');
      while (end != row.npos && peek(row, end + 1) == '"') end = row.find('"', end + 2);
      fields.push_back(trimmed(row.substr(0, end)));
      row.remove_prefix(std::min(end, row.size()));
    }
    const std::string_view bare =
        take_while(row, [=](char c) { return separator != '\0' ? c != separator : c != ',' && c != ';' && c != '"'; });
    if (!quoted) fields.push_back(trimmed(bare));
    if (quoted && take(row, '"')) take_while(row, [](char c) { return c == ' '; });
    if (separator == '\0') separator = peek(row) == '"' ? ',' : peek(row);
    take(row, separator);
  }
  return fields;
}

// Quote marks and bullets, and before a quoted field a line number too.
std::string_view without_row_margin(std::string_view row) {
  take_while(row, [](char c) { return is_blank(c) || c == '>' || c == '|' || c == '#' || c == '-' || c == '/'; });
  std::string_view rest = row;
  take_while(rest, [](char c) { return is_blank(c) || is_digit(c) || c == '|' || c == ':' || c == '.'; });
  return peek(rest) == '"' ? rest : row;
}

bool is_long_address(std::string_view field) {
  return take(field, "0x") && field.size() >= 4 && to_number(field, 16).has_value();
}

ControlCode control_from_bits(std::uint64_t bits) {
  const auto field = [bits](int first, int count) {
    return static_cast<std::uint8_t>(bits >> first & ((1U << count) - 1));
  };
  return {field(0, 4), field(4, 1) == 0, field(5, 3), field(8, 3), field(11, 6), field(17, 4)};
}

}  // namespace

Margin take_margin(std::string_view& line, MarginStyle style) {
  Margin margin;
  bool in_comment = false;
  for (skip_blanks(line); !line.empty(); skip_blanks(line)) {
    const char first = line.front();
    if (const auto control = first == '[' ? take_bracketed_control(line) : take_colon_control(line)) {
      margin.control = control;
    } else if (is_hex(first)) {
      if (!take_figure(line, margin, style, in_comment)) break;
      in_comment = margin.commented = false;
      take(line, "*/");
    } else if (first == '<' || first == '[' || first == '(') {
      if (!take_tag(line) && !(first == '<' && take_debugger_offset(line, margin))) break;
    } else {
      const bool is_mark = first == '/' || first == '*' || contains(">|-+=#{}`:\"", {&first, 1});
      if (!is_mark || line.starts_with("```") || (line.starts_with("//") && !style.commented) ||
          (first == '#' && starts_guard(line.substr(1))))
        break;
      margin.commented = margin.commented || line.starts_with("/*");
      margin.in_code_span = margin.in_code_span || first == '`';
      in_comment = (first == '/' && !take(line, "//")) || (first == '*' && in_comment);
      margin.hashed = margin.hashed || first == '#';
      margin.quoted = margin.quoted || first == '>';
      take(line, first);
    }
  }
  return margin;
}

bool is_table_row(std::string_view line) {
  line = without_row_margin(line);
  if (peek(line) == '"') return true;
  if (!take(line, "Kernel Name") && !take(line, "Function Name")) {
    take(line, "0x");
    take_while(line, [](char c) { return is_hex(c) && !is_upper(c); });
  }
  return peek(line) == ',' || (peek(line) == ';' && contains(line.substr(1), ";"));
}

std::string table_row_as_line(std::string_view row) {
  const std::vector<std::string_view> fields = split_row(without_row_margin(row));
  for (std::size_t index = 0; index < fields.size(); ++index) {
    const bool leads =
        is_long_address(fields[index]) || fields[index] == "Kernel Name" || fields[index] == "Function Name";
    if (leads && index + 1 < fields.size()) return std::string(fields[index]).append("  ").append(fields[index + 1]);
  }
  for (const std::string_view field : fields)
    if (field.starts_with('@') || opcode(field.substr(0, field.find_first_of(". "))).known()) return std::string(field);
  return {};
}

ControlCode control_from_encoding(std::uint64_t high_word) { return control_from_bits(high_word >> 41); }

ControlCode control_from_schedule(std::uint64_t word, unsigned slot) { return control_from_bits(word >> 21 * slot); }

}  // namespace lanewise::sass
