#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "exec/counts.hpp"
#include "exec/program.hpp"

namespace lanewise::exec {

// How a request's addresses lie, which decides how its data is moved.
enum class Shape : std::uint8_t {
  kUniform,
  kContiguous,  // lane n at n * bytes, though some may sit out
  kWindowed,    // each vector's worth of lanes within one vector's worth of memory
  kScattered,
};

// A worker's memory of one instruction's accesses. Nearly every request has the pattern of the one before it, moved
// to another address, so its cost and shape are worked out once.
struct Site : Program::Site {
  struct Cost {
    std::uint8_t phase = 0;  // the lowest address, within its line
    std::uint8_t transactions = 0, ideal = 0, l1_sectors = 0;
    std::uint8_t l1_wavefronts = 0;  // 0 until an observer needs it
    std::uint8_t line_count = 0;
    std::uint16_t first_line = 0;  // in `lines`
  };

  LaneMask lanes = 0;          // of the pattern; none if there is none yet
  LaneMask settled_lanes = 0;  // the same, once the pattern has come again and is aligned
  std::uint32_t leader = 0;    // a lane at the lowest address
  std::uint32_t lane_count = 0;
  std::uint32_t version = 0;  // changes with the pattern
  std::uint32_t span = 0;     // the largest offset
  Shape shape = Shape::kScattered;
  bool aligned = false;
  std::uint32_t known_costs = 0;  // a bit for each of `costs`

  // The allocation last used, if whole vectors may be read past its end.
  std::uint64_t window_start = 0, window_bytes = 0, window_skew = 0;
  std::uint64_t skew = 0;  // of the latest request; see Allocation
  std::uint64_t last_address = 0;
  Traffic traffic;

  Lanes offsets{};  // from the lowest address; 0 in lanes that sit out
  Lanes picks{};    // for kWindowed: each lane's word in its window
  std::array<std::uint32_t, 8> window_offsets{};
  std::array<Cost, 32> costs{};
  std::vector<LineUse> lines;
  std::uint32_t lines_used = 0;

  // For cp.async, whose cost depends on both ends: their versions and phases.
  using CopyKey = std::array<std::uint32_t, 4>;
  CopyKey copy_key{};
  CopyCost copy_cost;

  void assign(const Program::Site& site) {
    static_cast<Program::Site&>(*this) = site;
    lanes = settled_lanes = 0;
  }

  void count(std::uint32_t lanes_taking_part, std::uint32_t transactions, std::uint32_t ideal,
             std::uint32_t l1_sectors) {
    ++traffic.requests;
    traffic.lanes += lanes_taking_part;
    traffic.transactions += transactions;
    traffic.ideal += ideal;
    traffic.l1_sectors += l1_sectors;
  }

  void add_to(InstructionCounts& counts, std::uint64_t weight) const {
    Traffic own = traffic;
    own.kind = kind;
    own.bytes = own.lanes * bytes;
    add(counts.traffic[static_cast<std::size_t>(space)], own, weight);
  }
};

}  // namespace lanewise::exec
