#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "measure/caches/lines.hpp"

namespace lanewise::measure {

// One SM's L1: sectored, set-associative, least recently used out first. It knows when each sector arrives.
class L1Cache {
 public:
  struct Line {
    std::uint64_t number = ~std::uint64_t{0};
    std::uint32_t last_use = 0;
    std::uint8_t sectors = 0;  // present, or on their way
    std::array<double, kSectorsPerLine> arrivals{};
  };

  explicit L1Cache(std::uint64_t lines) : sets_(std::max<std::uint64_t>(lines / kWays, 1)), lines_(sets_ * kWays) {}

  // The line's entry, made empty where it was absent.
  Line& use(std::uint64_t number) {
    Line* const set = &lines_[(spread(number) * sets_ >> 32) * kWays];
    Line* chosen = std::find_if(set, set + kWays, [&](const Line& line) { return line.number == number; });
    if (chosen == set + kWays) {
      chosen = std::min_element(set, set + kWays, [](const Line& a, const Line& b) { return a.last_use < b.last_use; });
      *chosen = {number};
    }
    chosen->last_use = ++uses_;
    return *chosen;
  }

 private:
  static constexpr std::uint32_t kWays = 8;

  std::uint64_t sets_;
  std::vector<Line> lines_;
  std::uint32_t uses_ = 0;
};

}  // namespace lanewise::measure
