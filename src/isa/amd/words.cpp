#include "isa/amd/words.hpp"

#include <algorithm>

#include "base/scan.hpp"

namespace lanewise::amd {

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (scan::skip_blanks(text); !text.empty(); scan::skip_blanks(text)) {
    int depth = 0;
    bool after_comma = false;
    words.push_back(scan::take_while(text, [&](char c) {
      if (after_comma || (depth == 0 && scan::is_blank(c))) return false;
      if (c == '(' || c == '[') ++depth;
      if ((c == ')' || c == ']') && depth > 0) --depth;
      after_comma = c == ',' && depth == 0;
      return true;
    }));
  }
  return words;
}

std::string_view without_comma(std::string_view word) { return word.substr(0, word.size() - word.ends_with(',')); }

std::vector<std::string> take_operands(std::span<const std::string_view>& words) {
  std::vector<std::string> operands;
  for (bool more = true; more && !words.empty(); words = words.subspan(1)) {
    if (words.front() != ",") operands.emplace_back(without_comma(words.front()));
    more = words.front().ends_with(',') || (words.size() > 1 && words[1] == ",");
  }
  return operands;
}

std::optional<std::int64_t> integer(std::string_view text) {
  const bool negative = scan::take(text, '-');
  const int base = scan::take(text, "0x") ? 16 : 10;
  const std::optional<std::uint64_t> magnitude = scan::to_number(text, base);
  if (!magnitude) return std::nullopt;
  return static_cast<std::int64_t>(negative ? 0 - *magnitude : *magnitude);
}

bool is_prose(std::string_view line) {
  line = scan::trimmed(line);
  scan::take_while(line, [](char c) { return scan::is_digit(c) || scan::is_blank(c); });
  if (line.empty() || scan::contains(";/.#{}", line.substr(0, 1)) ||
      scan::contains(";{}", line.substr(line.size() - 1)))
    return false;
  if (line.starts_with("for (") || line.starts_with("if (") || line.starts_with("while (")) return false;
  const bool is_cut = line.starts_with("[..");
  return !is_cut && std::any_of(line.begin(), line.end(), [](char c) { return scan::is_lower(c) || (c & 0x80) != 0; });
}

Setting setting_in(std::string_view line) {
  scan::take_while(line, [](char c) { return scan::is_digit(c) || scan::contains("; \t-/", {&c, 1}); });
  std::string_view name = scan::take_while(line, [](char c) { return scan::is_word(c) || c == '.' || c == ':'; });
  if (name.ends_with(':')) name.remove_suffix(1);
  scan::take_while(line, [](char c) { return scan::contains(" \t=:(\"'", {&c, 1}); });
  return {name, scan::take_while(line, [](char c) { return !scan::contains(" \t;)\"'", {&c, 1}); })};
}

bool is_among(std::string_view mnemonic, std::string_view names) {
  while (!names.empty()) {
    const std::string_view name = scan::take_until(names, ' ');
    if (name.ends_with('*') ? mnemonic.starts_with(name.substr(0, name.size() - 1)) : mnemonic == name) return true;
  }
  return false;
}

std::string filled(std::string_view pattern, std::span<const std::string> operands) {
  std::string text(scan::take_until(pattern, '{'));
  while (!pattern.empty()) {
    const std::size_t index = scan::to_number(scan::take_until(pattern, '}')).value_or(operands.size());
    std::string_view operand = index < operands.size() ? std::string_view(operands[index]) : "?";
    if (text.ends_with(" + ") && scan::take(operand, '-')) text[text.size() - 2] = '-';
    text += operand;
    text += scan::take_until(pattern, '{');
  }
  return text;
}

}  // namespace lanewise::amd
