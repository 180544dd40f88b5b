#include "gpu/amd.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "gpu/sheet.hpp"

namespace lanewise::gpu {
namespace {

constexpr const char* kRateKeys[kAmdRates] = {"simple",   "special",  "int_mul",      "int_64",      "convert",
                                              "fp64_add", "fp64_fma", "fp64_convert", "fp64_special"};
constexpr const char* kMatrixKeys[kMatrixTypes] = {"fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int8", "int4"};
constexpr std::uint32_t kVectorSlots = 4;  // x, y, z and w; the t slot takes no part in fp64

std::uint32_t count_at(const Sheet& sheet, const std::string& key, long long least = 1) {
  return static_cast<std::uint32_t>(sheet.whole_number(key, least, 1 << 20));
}

VliwUnit read_vliw(const Sheet& sheet) {
  const auto slots = [&](const char* key, int least, int most) {
    return static_cast<std::uint32_t>(sheet.whole_number(key, least, most));
  };
  return {.slots = slots("vliw.slots", 4, 5),
          .special_slots = slots("vliw.special_slots", 1, 4),
          .fp64_fma_slots = slots("vliw.fp64_fma_slots", 0, 4),
          .fp64_add_slots = slots("vliw.fp64_add_slots", 0, 4),
          .fetches_per_clock = count_at(sheet, "vliw.fetches_per_clock")};
}

GcnUnit read_gcn(const Sheet& sheet) {
  GcnUnit unit{.packed_fp16 = sheet.flag("unit.packed_fp16"),
               .packed_fp32 = sheet.flag("unit.packed_fp32"),
               .dual_issue = sheet.flag("unit.dual_issue"),
               .separate_special_unit = sheet.flag("unit.separate_special_unit"),
               .separate_matrix_unit = sheet.flag("unit.separate_matrix_unit"),
               .scalar_cycles = count_at(sheet, "unit.scalar_cycles"),
               .lds_bytes_per_clock = count_at(sheet, "unit.lds_bytes_per_clock"),
               .l1_bytes_per_clock = count_at(sheet, "unit.l1_bytes_per_clock"),
               .waves_per_simd = count_at(sheet, "limits.waves_per_simd"),
               .vector_registers = count_at(sheet, "limits.vector_registers"),
               .register_granule = count_at(sheet, "limits.register_granule", 2),
               .scalar_registers = count_at(sheet, "limits.scalar_registers", 0),
               .lds_bytes = count_at(sheet, "limits.lds_bytes"),
               .barriers = count_at(sheet, "limits.barriers")};
  for (std::size_t rate = 0; rate < kAmdRates; ++rate)
    unit.passes[rate] = count_at(sheet, std::string("passes.") + kRateKeys[rate]);
  for (std::size_t type = 0; type < kMatrixTypes; ++type)
    if (const std::string key = std::string("matrix_flops.") + kMatrixKeys[type]; sheet.has(key))
      unit.matrix_flops[type] = count_at(sheet, key, 0);
  return unit;
}

class PeakList {
 public:
  explicit PeakList(const Gpu& gpu) : gpu_(gpu) {}

  // `source` is the key of the GPU file that the rate comes from.
  void add(std::string key, std::string words, double results_per_lane, int flops, const std::string& source) {
    const double lanes = 1.0 * gpu_.sm_count * gpu_.amd->simds * gpu_.amd->lanes;
    peaks.push_back({std::move(key), std::move(words), results_per_lane * lanes * gpu_.clock_hz, flops, 0,
                     gpu_.sheet->entries().at(source).origin});
  }

  void add_arithmetic(const std::string& type, double adds, double multiplies, const std::string& source) {
    add(type + "_add", type + " add", adds, 1, source);
    add(type + "_mul", type + " multiply", multiplies, 1, source);
    add(type + "_fma", type + " multiply-add", multiplies, 2, source);
  }

  std::vector<Peak> peaks;

 private:
  const Gpu& gpu_;
};

void add_vliw_peaks(const VliwUnit& unit, PeakList& list) {
  const auto in_vector_slots = [](std::uint32_t filled) -> std::uint32_t { return kVectorSlots / filled; };
  list.add_arithmetic("fp32", unit.slots, unit.slots, "vliw.slots");
  if (unit.fp64_fma_slots != 0 && unit.fp64_add_slots != 0)
    list.add_arithmetic("fp64", in_vector_slots(unit.fp64_add_slots), in_vector_slots(unit.fp64_fma_slots),
                        "vliw.fp64_fma_slots");
  list.add("int_add", "integer add", unit.slots, 0, "vliw.slots");
  list.add("special", "special function", unit.slots > kVectorSlots ? 1 : in_vector_slots(unit.special_slots), 0,
           "vliw.special_slots");
}

void add_gcn_peaks(const GcnUnit& unit, std::uint32_t lanes, PeakList& list) {
  const auto rate = [&](AmdRate of) { return 1.0 / unit.passes[static_cast<std::size_t>(of)]; };
  const double simple = rate(AmdRate::kSimple);
  const double fp16 = unit.packed_fp16 ? 2 * simple : simple;
  const double fp32 = unit.packed_fp32 || unit.dual_issue ? 2 * simple : simple;
  list.add_arithmetic("fp16", fp16, fp16, "passes.simple");
  list.add_arithmetic("fp32", fp32, fp32, "passes.simple");
  list.add_arithmetic("fp64", rate(AmdRate::kFp64Add), rate(AmdRate::kFp64Fma), "passes.fp64_fma");
  list.add("int_add", "integer add", simple, 0, "passes.simple");
  list.add("int_mul", "integer multiply", rate(AmdRate::kIntegerMultiply), 0, "passes.int_mul");
  list.add("special", "special function", rate(AmdRate::kSpecial), 0, "passes.special");
  for (std::size_t type = 0; type < kMatrixTypes; ++type) {
    const std::string name = kMatrixKeys[type];
    if (unit.matrix_flops[type] != 0)
      list.add("tensor_" + name, name + " matrix multiply-add", unit.matrix_flops[type] / 2.0 / lanes, 2,
               "matrix_flops." + name);
  }
}

// 0x90a for "gfx90a", and 0x1030 for "gfx10-3-generic".
unsigned gfx_number(std::string_view architecture) {
  const char* const end = architecture.data() + architecture.size();
  unsigned number = 0, minor = 0;
  const char* rest = std::from_chars(architecture.data() + 3, end, number, 16).ptr;
  if (!architecture.ends_with("-generic")) return number;
  std::from_chars(rest + 1, end, minor, 16);
  return number << 8 | minor << 4;
}

std::uint32_t parts_needed(std::uint32_t total, std::uint32_t part) { return (total + part - 1) / part; }

}  // namespace

AmdChip read_amd(const Sheet& sheet) {
  AmdChip chip{.architecture = sheet.text("architecture"),
               .simds = count_at(sheet, "unit.simds"),
               .lanes = count_at(sheet, "unit.lanes"),
               .wave_size = static_cast<std::uint32_t>(sheet.whole_number("unit.wave_size", 32, 64))};
  if (chip.architecture.starts_with("gfx")) {
    chip.gcn = read_gcn(sheet);
  } else {
    chip.vliw = read_vliw(sheet);
  }
  return chip;
}

std::vector<Peak> amd_peaks(const Gpu& gpu) {
  PeakList list(gpu);
  if (gpu.amd->vliw) add_vliw_peaks(*gpu.amd->vliw, list);
  if (gpu.amd->gcn) add_gcn_peaks(*gpu.amd->gcn, gpu.amd->lanes, list);
  return std::move(list.peaks);
}

std::string default_amd_name(std::string_view architecture) {
  if (architecture == "r700") return "hd4870";
  if (architecture == "evergreen") return "hd5870";
  if (architecture == "cayman") return "hd6970";
  if (!architecture.starts_with("gfx")) return "hd3870";
  static constexpr std::pair<unsigned, const char*> kFromNumber[] = {
      {0x1200, "rx9070xt"}, {0x1100, "rx7900xtx"}, {0x1000, "rx6900xt"}, {0x940, "mi300x"}, {0x90c, "vega64"},
      {0x90a, "mi250x"},    {0x909, "vega64"},     {0x908, "mi100"},     {0x900, "vega64"}};
  for (const auto& [first, name] : kFromNumber)
    if (gfx_number(architecture) >= first) return name;
  return "rx580";
}

WaveOccupancy wave_occupancy(const AmdChip& chip, const WaveNeeds& needs) {
  const GcnUnit& unit = *chip.gcn;
  WaveOccupancy result{unit.waves_per_simd, "wave slots"};
  const auto limit = [&](std::uint32_t waves, const char* limiter) {
    if (waves < result.waves_per_simd) result = {std::max(waves, 1U), limiter};
  };

  const std::uint32_t units = needs.spans_two_units ? 2 : 1, simds = units * chip.simds;
  const std::uint32_t group_waves = parts_needed(std::max(needs.workgroup_size, 1U), needs.wave_size);
  const auto waves_of_groups = [&](std::uint32_t groups) { return parts_needed(groups * group_waves, simds); };
  limit(waves_of_groups(unit.waves_per_simd * simds / group_waves), "workgroup size");
  if (group_waves > 1) limit(waves_of_groups(unit.barriers * units), "barriers");
  if (needs.lds_bytes != 0) limit(waves_of_groups(unit.lds_bytes * units / needs.lds_bytes), "LDS");

  const std::uint32_t granule = std::max(unit.register_granule * chip.wave_size / needs.wave_size, 1U);
  const std::uint32_t granules = unit.vector_registers / unit.register_granule;
  if (needs.vector_registers != 0) limit(granules / parts_needed(needs.vector_registers, granule), "vector registers");
  if (unit.scalar_registers != 0 && needs.scalar_registers != 0)
    limit(unit.scalar_registers / needs.scalar_registers, "scalar registers");
  return result;
}

}  // namespace lanewise::gpu
