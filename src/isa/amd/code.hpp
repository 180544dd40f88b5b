#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/source_line.hpp"
#include "gpu/amd.hpp"

// An AMD kernel of any generation, with what each instruction does and costs on one card.
namespace lanewise::amd {

enum class Unit : std::uint8_t { kVector, kSpecial, kMatrix, kScalar, kLds, kMemory };
inline constexpr std::size_t kUnits = 6;

enum class Precision : std::uint8_t { kFp16, kFp32, kFp64, kMatrix };
inline constexpr std::size_t kPrecisions = 4;

enum class Space : std::uint8_t { kGlobal, kScratch, kLds, kConstant, kTexture };
enum class Direction : std::uint8_t { kLoad, kStore, kAtomic };

struct Access {
  Space space = Space::kGlobal;
  Direction direction = Direction::kLoad;
  std::uint32_t bytes = 0;  // for each lane
  // Accesses with the same non-empty `base` lie in one basic block, and their addresses differ only by `offset`.
  std::string base;
  std::int64_t offset = 0;
};

// For one lane.
struct Arithmetic {
  std::array<std::uint32_t, kPrecisions> flops{};
  std::uint32_t fused = 0, multiplies = 0, adds = 0;  // fp32 and fp64 operations

  void add(Precision precision, std::uint32_t of_fused, std::uint32_t of_multiplies, std::uint32_t of_adds) {
    flops[static_cast<std::size_t>(precision)] += 2 * of_fused + of_multiplies + of_adds;
    if (precision == Precision::kFp16) return;
    fused += of_fused;
    multiplies += of_multiplies;
    adds += of_adds;
  }
};

struct Step {
  std::uint32_t offset = 0;  // in bytes where the text gives addresses; otherwise its place in the listing
  std::string place;         // a VLIW group and slot
  std::string label;
  std::string text;
  std::string meaning;                  // only where asked for
  std::optional<std::uint32_t> target;  // the offset that it branches to
  SourceLine source;
  std::string_view category;  // for the instruction mix
  Arithmetic arithmetic;
  std::optional<Access> access;
  std::array<double, kUnits> cycles{};  // that one wave holds each unit, as its SIMD sees it

  double& cycles_on(Unit unit) { return cycles[static_cast<std::size_t>(unit)]; }
};

struct Loop {
  std::size_t first = 0, last = 0;     // steps
  std::optional<std::uint64_t> trips;  // where the code shows them
};

// A count that only one family has.
struct Fact {
  std::string_view key, words;
  double value = 0;
};

struct Resources {
  std::optional<std::uint32_t> vector_registers, scalar_registers, scratch_bytes, lds_bytes, spilled_registers;
  std::optional<gpu::WaveOccupancy> occupancy;
  std::uint32_t workgroup_size = 0;  // that the occupancy is for
};

struct Code {
  std::uint32_t wave_size = 0;
  std::uint32_t clocks_per_cycle = 1;  // a VLIW cycle is that of one lane, which serves four threads of a wave
  std::array<std::string_view, kUnits> unit_names;
  std::vector<Step> steps;
  std::vector<Loop> loops;  // each before those inside it
  std::vector<Fact> facts;
  Resources resources;
  std::vector<std::string> unknown_opcodes;
  std::vector<std::string> notes;
};

}  // namespace lanewise::amd
