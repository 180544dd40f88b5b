#pragma once

#include <cstdint>

#include "exec/op.hpp"

namespace lanewise::exec {

// One lane's view of an operation, for instructions too rare to be worth vectorising.
struct Lane {
  const Op& op;
  Warp& warp;
  std::uint32_t index;

  std::uint32_t from(int operand, int at_word = 0) const { return warp.read(word(op.from[operand], at_word))[index]; }
  std::uint64_t from64(int operand) const { return from(operand) | std::uint64_t{from(operand, 1)} << 32; }
  bool predicate(int operand) const { return (warp.read(op.from_predicate[operand]) >> index & 1) != 0; }
  std::uint32_t k(int at) const { return op.k[at]; }

  void set(std::uint32_t value, int operand = 0, int at_word = 0) const {
    warp.write(word(op.to[operand], at_word))[index] = value;
  }
  void set64(std::uint64_t value) const {
    set(static_cast<std::uint32_t>(value));
    set(static_cast<std::uint32_t>(value >> 32), 0, 1);
  }
  void set_predicate(bool value, int operand = 0) const {
    warp.write(op.to_predicate[operand], LaneMask{1} << index, value ? kAllLanes : 0);
  }
};

// The handler that runs a captureless `body(Lane)` in each lane.
template <class Body>
Handler per_lane(Body /*body*/) {
  return [](const Op& op, Warp& warp, LaneMask lanes) {
    for_each_lane(lanes, [&](std::uint32_t index) { Body{}(Lane{op, warp, index}); });
  };
}

}  // namespace lanewise::exec
