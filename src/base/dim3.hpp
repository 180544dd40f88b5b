#pragma once

#include <compare>
#include <cstdint>

namespace lanewise {

// The extent of a grid or block, or a position in one.
struct Dim3 {
  std::uint32_t x = 1, y = 1, z = 1;

  std::uint64_t volume() const { return std::uint64_t{x} * y * z; }

  // The position of the `index`th element of this extent, x running fastest.
  Dim3 position(std::uint64_t index) const {
    return {static_cast<std::uint32_t>(index % x), static_cast<std::uint32_t>(index / x % y),
            static_cast<std::uint32_t>(index / x / y)};
  }

  auto operator<=>(const Dim3&) const = default;
};

}  // namespace lanewise
