#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/peaks.hpp"

namespace lanewise::gpu {

// The classes of vector instruction that GCN, CDNA and RDNA run at different speeds.
enum class AmdRate : std::uint8_t {
  kSimple,
  kSpecial,
  kIntegerMultiply,
  kInteger64,
  kConvert,
  kFp64Add,
  kFp64Fma,
  kFp64Convert,
  kFp64Special,
};
inline constexpr std::size_t kAmdRates = 9;

enum class MatrixType : std::uint8_t { kFp64, kFp32, kTf32, kFp16, kBf16, kFp8, kInt8, kInt4 };
inline constexpr std::size_t kMatrixTypes = 8;

// R600 to Cayman. Each lane is a processor that takes one group of slots a cycle.
struct VliwUnit {
  std::uint32_t slots = 0;
  std::uint32_t special_slots = 0;                       // how many one special function fills
  std::uint32_t fp64_fma_slots = 0, fp64_add_slots = 0;  // 0 without fp64
  std::uint32_t fetches_per_clock = 0;
};

// GCN, CDNA and RDNA.
struct GcnUnit {
  std::array<std::uint32_t, kAmdRates> passes{};           // through the lanes; a simple instruction takes one
  std::array<std::uint32_t, kMatrixTypes> matrix_flops{};  // a clock, on one SIMD; 0 where it lacks the type
  bool packed_fp16 = false, packed_fp32 = false, dual_issue = false;
  bool separate_special_unit = false, separate_matrix_unit = false;
  std::uint32_t scalar_cycles = 0;  // between one SIMD's scalar instructions
  std::uint32_t lds_bytes_per_clock = 0, l1_bytes_per_clock = 0;

  std::uint32_t waves_per_simd = 0;
  std::uint32_t vector_registers = 0, register_granule = 0;  // a SIMD's, for waves of the native size
  std::uint32_t scalar_registers = 0;                        // 0 where they never limit occupancy
  std::uint32_t lds_bytes = 0, barriers = 0;
};

// One compute unit of an AMD card. Gpu::sm_count says how many there are.
struct AmdChip {
  std::string architecture;  // "evergreen", "gfx942"
  std::uint32_t simds = 0;
  std::uint32_t lanes = 0;  // of a SIMD
  std::uint32_t wave_size = 0;
  std::optional<VliwUnit> vliw;  // one of these two
  std::optional<GcnUnit> gcn;
};

AmdChip read_amd(const Sheet& sheet);
std::vector<Peak> amd_peaks(const Gpu& gpu);

// The name of the built-in card that stands for code of this architecture.
std::string default_amd_name(std::string_view architecture);

struct WaveNeeds {
  std::uint32_t wave_size = 0;
  std::uint32_t vector_registers = 0, scalar_registers = 0;
  std::uint32_t lds_bytes = 0;
  std::uint32_t workgroup_size = 0;
  bool spans_two_units = false;  // RDNA's workgroup-processor mode
};

struct WaveOccupancy {
  std::uint32_t waves_per_simd = 0;
  std::string limiter;
};

WaveOccupancy wave_occupancy(const AmdChip& chip, const WaveNeeds& needs);

}  // namespace lanewise::gpu
