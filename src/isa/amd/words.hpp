#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Reading and writing the text of AMD's instructions, old and new.
namespace lanewise::amd {

// Splits at blanks and after commas, but not inside brackets. A word keeps its comma.
std::vector<std::string_view> words_of(std::string_view text);

std::string_view without_comma(std::string_view word);

// Takes words up to the first that no comma follows.
std::vector<std::string> take_operands(std::span<const std::string_view>& words);

// Decimal or 0x hexadecimal, with any minus sign.
std::optional<std::int64_t> integer(std::string_view text);

// Whether a line that holds no instruction is someone talking, rather than source code, a directive or a cut.
bool is_prose(std::string_view line);

// The name and value of `name = 4`, `name: 4` or `name 4`, after any comment mark or list dash.
struct Setting {
  std::string_view name, value;
};
Setting setting_in(std::string_view line);

// Whether a mnemonic is among `names`, which spaces separate. A name that ends in * stands for all that begin so.
bool is_among(std::string_view mnemonic, std::string_view names);

// Puts the operands in place of {0}, {1} and so on.
std::string filled(std::string_view pattern, std::span<const std::string> operands);

}  // namespace lanewise::amd
