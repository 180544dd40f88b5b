#include "isa/sass/bitwise_words.hpp"

#include <optional>
#include <vector>

namespace lanewise::sass {
namespace {

constexpr std::array<std::uint8_t, 3> kInputTables = {0xf0, 0xcc, 0xaa};

// The shortest formula for every table, in a, b and c, found by combining shorter ones.
std::array<std::string, 256> shortest_formulas() {
  std::array<std::string, 256> formulas;
  std::vector<std::vector<std::uint8_t>> by_size(1);
  const auto offer = [&](unsigned table, const auto& formula) {
    if (!formulas[table & 0xff].empty()) return;
    formulas[table & 0xff] = formula();
    by_size.back().push_back(table & 0xff);
  };
  formulas[0x00] = "0";
  formulas[0xff] = "~0";
  for (std::size_t input = 0; input < 3; ++input)
    offer(kInputTables[input], [&] { return std::string(1, "abc"[input]); });
  const auto bracketed = [&](std::uint8_t table) {
    return formulas[table].size() > 2 ? '(' + formulas[table] + ')' : formulas[table];
  };
  constexpr std::size_t kLongest = 6;
  for (std::size_t size = 1; size <= kLongest; ++size) {
    by_size.emplace_back();
    for (std::size_t left_size = 0; left_size < size; ++left_size)
      for (const std::uint8_t left : by_size[left_size])
        for (const std::uint8_t right : by_size[size - 1 - left_size]) {
          offer(left & right, [&] { return bracketed(left) + " & " + bracketed(right); });
          offer(left | right, [&] { return bracketed(left) + " | " + bracketed(right); });
          offer(left ^ right, [&] { return bracketed(left) + " ^ " + bracketed(right); });
        }
    for (const std::uint8_t table : by_size[size - 1]) offer(~unsigned{table}, [&] { return '~' + bracketed(table); });
  }
  return formulas;
}

}  // namespace

std::string bitwise_words(std::uint8_t table, const std::array<std::string, 3>& inputs) {
  static const std::array<std::string, 256> formulas = shortest_formulas();
  for (std::size_t input = 0; input < 3; ++input) {
    const unsigned shift = 4U >> input, when_set = table & kInputTables[input],
                   when_clear = table & ~kInputTables[input];
    if (inputs[input] == "true") table = when_set | when_set >> shift;
    if (inputs[input] == "0" || inputs[input] == "false") table = when_clear | when_clear << shift;
  }
  std::string words;
  for (const char c : formulas[table]) words += c >= 'a' && c <= 'c' ? inputs[c - 'a'] : std::string(1, c);
  return words;
}

}  // namespace lanewise::sass
