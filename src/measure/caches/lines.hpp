#pragma once

#include <cstdint>

namespace lanewise::measure {

inline constexpr std::uint32_t kBytesPerSector = 32, kSectorsPerLine = 4, kBytesPerLine = 128;

// So many lines in a row have their home in the same partition of L2.
inline constexpr std::uint64_t kLinesPerPartition = 32;

// Of a line's four-bit sector mask.
constexpr std::uint32_t sectors_in(unsigned mask) { return (0x4332'3221'3221'2110ULL >> (4 * mask)) & 15; }

// A bit for each 4 bytes of those sectors.
constexpr std::uint32_t words_of(unsigned sectors) { return (sectors * 0x20'4081 & 0x0101'0101) * 0xff; }

// Spreads any run of lines, or any stride, evenly over 32 bits, as a card's own hash spreads them over its sets.
constexpr std::uint32_t spread(std::uint64_t line) { return (line * 0x9e37'79b9'7f4a'7c15ULL) >> 32; }

// A hash with no such evenness.
constexpr std::uint32_t scrambled(std::uint64_t value) {
  value *= 0xbf58'476d'1ce4'e5b9ULL;
  return spread(value ^ value >> 31);
}

// Local memory belongs to a block's place on the chip, and passes to the next block that takes the place.
constexpr std::uint64_t local_line(std::uint64_t place, std::uint64_t line) {
  return std::uint64_t{1} << 56 | place << 24 | line;
}

}  // namespace lanewise::measure
