#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

// Small steps for reading text. Those that take a view by reference move it past what they read.
namespace lanewise::scan {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_hex(char c) { return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); }
constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_word(char c) { return is_digit(c) || is_upper(c) || is_lower(c) || c == '_'; }

// The character at `index`, or NUL past the end.
constexpr char peek(std::string_view text, std::size_t index = 0) { return index < text.size() ? text[index] : '\0'; }

constexpr bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// Whether `word` is in a list of words separated by single spaces.
constexpr bool is_one_of(std::string_view word, std::string_view list) {
  if (word.empty()) return false;
  for (std::size_t at = list.find(word); at != list.npos; at = list.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

template <class Test>
constexpr std::string_view take_while(std::string_view& text, Test test) {
  std::size_t length = 0;
  while (length < text.size() && test(text[length])) ++length;
  const std::string_view taken(text.data(), length);
  text.remove_prefix(length);
  return taken;
}

// The text before the next `separator`, which is passed too; all of it where there is none.
constexpr std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(taken.size() + (taken.size() < text.size() ? 1 : 0));
  return taken;
}

constexpr bool take(std::string_view& text, char expected) {
  if (text.empty() || text.front() != expected) return false;
  text.remove_prefix(1);
  return true;
}

constexpr bool take(std::string_view& text, std::string_view expected) {
  if (!text.starts_with(expected)) return false;
  text.remove_prefix(expected.size());
  return true;
}

// Moves past the first `marker`, where there is one.
constexpr bool skip_past(std::string_view& text, std::string_view marker) {
  const std::size_t at = text.find(marker);
  if (at != text.npos) text.remove_prefix(at + marker.size());
  return at != text.npos;
}

constexpr void skip_blanks(std::string_view& text) {
  while (text.starts_with("        ")) text.remove_prefix(8);
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
}

constexpr std::string_view trimmed(std::string_view text) {
  skip_blanks(text);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

inline std::optional<std::uint64_t> take_number(std::string_view& text, int base = 10) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return value;
}

// The value of `text`, where all of it is digits.
inline std::optional<std::uint64_t> to_number(std::string_view text, int base = 10) {
  const std::optional<std::uint64_t> value = take_number(text, base);
  return text.empty() ? value : std::nullopt;
}

}  // namespace lanewise::scan
