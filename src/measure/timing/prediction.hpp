#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/fields.hpp"

namespace lanewise::measure {

// Why a warp does not issue in a cycle. kSelected is the cycle in which it does.
enum class Stall : std::uint8_t {
  kSelected,
  kNotSelected,
  kWait,
  kLongScoreboard,
  kShortScoreboard,
  kMathPipeThrottle,
  kMioThrottle,
  kLgThrottle,
  kTexThrottle,
  kBarrier,
  kBranchResolving,
  kNoInstruction,
  kImcMiss,
  kMembar,
  kGmma,
  kSleeping,
};

struct StallInfo {
  std::string_view name;  // Nsight Compute's
  std::string_view words;
};

// In the order of Stall.
inline constexpr std::array<StallInfo, 16> kStalls = {{
    {"selected", "issuing"},
    {"not_selected", "waiting for its turn to issue"},
    {"wait", "waiting for the previous instruction"},
    {"long_scoreboard", "waiting for global or local memory"},
    {"short_scoreboard", "waiting for shared memory, a constant or a special function"},
    {"math_pipe_throttle", "waiting for a busy arithmetic pipe"},
    {"mio_throttle", "queueing for shared memory or a special function"},
    {"lg_throttle", "queueing for global or local memory"},
    {"tex_throttle", "queueing for the texture unit"},
    {"barrier", "waiting at a barrier"},
    {"branch_resolving", "waiting for a branch"},
    {"no_instruction", "waiting for instructions to be fetched"},
    {"imc_miss", "waiting for a constant to be fetched"},
    {"membar", "waiting at a memory fence"},
    {"gmma", "waiting for a warpgroup matrix product"},
    {"sleeping", "sleeping"},

}};

// Cycles summed over every warp of the launch, in the order of Stall.
using StallCycles = std::array<double, kStalls.size()>;

// A pipe or a level of memory, and how busy it is.
struct UnitLoad {
  std::string name;   // "dram", "l2", "l1", "atomics", "issue", "fma", "alu", "fp64", "xu", "tensor", ...
  std::string words;  // "DRAM bandwidth"
  double share = 0;   // of its peak over the whole launch, from 0 to 1
  LANEWISE_FIELDS(name, words, share)
};

struct StallShare {
  std::string name;  // of one of kStalls
  double share = 0;  // of all the cycles of all warps
  LANEWISE_FIELDS(name, share)
};

enum class Bound : std::uint8_t { kMemory, kCompute, kLatency, kLaunch };
LANEWISE_ENUM_NAMES(Bound, "memory", "compute", "latency", "launch")

struct Bottleneck {
  Bound bound = Bound::kLaunch;
  std::string name;      // a UnitLoad's name, a stall's name, or "launch"
  double share = 0;      // of the busiest unit's peak
  std::string sentence;  // "Limited by DRAM bandwidth: it runs at 84% of that peak."
  LANEWISE_FIELDS(bound, name, share, sentence)
};

struct MemoryTraffic {
  double l1_bytes = 0;  // whole sectors that global and local accesses ask of L1
  double l2_read_bytes = 0;
  double l2_write_bytes = 0;  // stores and atomics
  double dram_read_bytes = 0;
  double dram_write_bytes = 0;
  double l1_hit_rate = 0;  // from 0 to 1
  double l2_hit_rate = 0;
  LANEWISE_FIELDS(l1_bytes, l2_read_bytes, l2_write_bytes, dram_read_bytes, dram_write_bytes, l1_hit_rate, l2_hit_rate)
};

// For the precision that keeps its pipe busiest.
struct Roofline {
  std::string precision;  // "fp32", "fp64", "fp16" or "tensor"; empty where the launch has no FLOPs
  double flops = 0;
  double flops_per_dram_byte = 0;
  double flops_per_second = 0;
  double peak_flops_per_second = 0;
  double peak_dram_bytes_per_second = 0;
  LANEWISE_FIELDS(precision, flops, flops_per_dram_byte, flops_per_second, peak_flops_per_second,
                  peak_dram_bytes_per_second)
};

struct PredictedMetric {
  std::string_view name;  // Nsight Compute's
  double value = 0;       // in base units
};

// What the time model says of one launch.
struct Timing {
  double nanoseconds = 0;
  double launch_nanoseconds = 0;  // the part of it that an empty kernel takes too
  double cycles = 0;
  bool validated = false;  // where false, say beside the time that this card's figures are not validated
  double waves = 0;
  double achieved_occupancy = 0;  // from 0 to 1
  Bottleneck bottleneck;
  std::vector<UnitLoad> units;  // busiest first
  MemoryTraffic traffic;
  Roofline roofline;
  std::vector<StallShare> stalls;  // largest first
  LANEWISE_FIELDS(nanoseconds, launch_nanoseconds, cycles, validated, waves, achieved_occupancy, bottleneck, units,
                  traffic, roofline, stalls)
};

struct Prediction {
  Timing timing;
  std::vector<StallCycles> instruction_stalls;  // parallel to sass::Code::instructions
  std::vector<PredictedMetric> metrics;
};

}  // namespace lanewise::measure
