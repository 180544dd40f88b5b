#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace lanewise::sass {

// LOP3's truth table as a short expression in its three inputs: 0xc0 is "a & b". An input named "0", "false" or "true"
// is folded in.
std::string bitwise_words(std::uint8_t table, const std::array<std::string, 3>& inputs);

}  // namespace lanewise::sass
