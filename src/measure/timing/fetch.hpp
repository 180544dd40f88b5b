#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "gpu/performance.hpp"

namespace lanewise::measure {

// When instructions reach an SM. A prefetcher streams them in order, some way ahead of the furthest warp.
class InstructionFetch {
 public:
  static constexpr std::uint32_t kPerLine = 8;

  InstructionFetch(const gpu::Performance& card, std::size_t instructions, bool cold);

  double arrival(std::uint32_t instruction, double now) {
    const std::uint32_t index = instruction / kPerLine;
    const Line& line = lines_[index];
    if (!line.demanded || fills_ - line.fill > capacity_) demand(index, now);
    return line.arrival;
  }

 private:
  struct Line {
    double arrival = 0;
    std::uint64_t fill = 0;  // the count of fills when it last came in; 0 if it never has
    bool demanded = false;
  };

  void demand(std::uint32_t index, double now);

  const gpu::Performance& card_;
  bool cold_;
  std::uint64_t capacity_, fills_ = 0;
  std::vector<Line> lines_;
};

// When constants reach an SM: through a small cache of short lines, behind which a larger one fetches longer lines.
class ConstantFetch {
 public:
  ConstantFetch(const gpu::Performance& card, bool cold) : card_(card), cold_(cold) {}

  // `address` has the bank above its 16 bits of offset.
  double arrival(std::uint32_t address, double now);

 private:
  struct Line {
    std::uint32_t number = ~std::uint32_t{0};
    double arrival = 0;
  };

  const gpu::Performance& card_;
  bool cold_;
  std::array<Line, 32> near_;
  std::vector<Line> far_;
};

}  // namespace lanewise::measure
