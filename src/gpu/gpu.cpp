#include "gpu/gpu.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "gpu/amd.hpp"
#include "gpu/performance.hpp"
#include "gpu/sheet.hpp"

namespace lanewise::gpu {
namespace {

constexpr long long kMostOnChip = 1 << 20;

Limits read_limits(const Sheet& sheet) {
  const auto limit = [&](const char* name, long long least, long long most) {
    return static_cast<std::uint32_t>(sheet.whole_number(std::string("limits.") + name, least, most));
  };
  Limits limits{.threads_per_block = limit("threads_per_block", 32, 1024),
                .warps_per_sm = limit("warps_per_sm", 1, 256),
                .blocks_per_sm = limit("blocks_per_sm", 1, 256),
                .registers_per_sm = limit("registers_per_sm", 1024, kMostOnChip),
                .shared_bytes_per_block = limit("shared_bytes_per_block", 0, kMostOnChip),
                .reserved_shared_bytes_per_block = limit("reserved_shared_bytes_per_block", 0, 4096),
                .registers_per_block = limit("registers_per_block", 1024, kMostOnChip),
                .registers_per_thread = limit("registers_per_thread", 1, 256),
                .register_granule = limit("register_granule", 1, 4096),
                .shared_granule = limit("shared_granule", 1, 4096),
                .schedulers_per_sm = limit("schedulers_per_sm", 1, 8),
                .barriers_per_sm = limit("barriers_per_sm", 0, 4096),
                .blocks_per_cluster = limit("blocks_per_cluster", 0, 64)};
  for (const double kib : sheet.numbers("limits.shared_carveouts_kib", 0, 1024))
    limits.shared_carveouts.push_back(static_cast<std::uint32_t>(kib * 1024));
  std::sort(limits.shared_carveouts.begin(), limits.shared_carveouts.end());
  if (limits.shared_carveouts.empty() ||
      limits.shared_carveouts.back() < limits.shared_bytes_per_block + limits.reserved_shared_bytes_per_block)
    throw bad_input("{}: no size in `limits.shared_carveouts_kib` holds `limits.shared_bytes_per_block`", sheet.name());
  limits.shared_bytes_per_sm = limits.shared_carveouts.back();
  limits.shared_bytes_per_block_opt_in = limits.shared_bytes_per_sm - limits.reserved_shared_bytes_per_block;
  return limits;
}

void read_nvidia(const Sheet& sheet, Gpu& gpu) {
  gpu.sm_version = static_cast<int>(sheet.whole_number("sm_version", 10, 999));
  gpu.memory_bytes = sheet.whole_number("dram.bytes", 1 << 20, 1LL << 44);
  gpu.memory_clock_hz = sheet.number("dram.clock_mhz", 1, 1e6) * 1e6;
  gpu.memory_bus_bits = sheet.whole_number("dram.bus_bits", 8, 1 << 16);
  gpu.l2_bytes = sheet.whole_number("l2.bytes", 1 << 16, 1 << 30);
  gpu.limits = read_limits(sheet);
  // Blocks can opt in to more shared memory from Volta on.
  if (gpu.sm_version < 70) gpu.limits.shared_bytes_per_block_opt_in = gpu.limits.shared_bytes_per_block;
  gpu.performance = std::make_shared<Performance>(read_performance(sheet));
}

}  // namespace

Gpu find(const std::string& name_or_path) {
  const auto sheet = std::make_shared<const Sheet>(name_or_path);
  Gpu gpu{.name = sheet->name(),
          .product = sheet->text("product"),
          .sm_count = static_cast<std::uint32_t>(sheet->whole_number("sm_count", 1, 4096)),
          .clock_hz = sheet->number("clock_mhz", 1, 1e5) * 1e6,
          .validated = sheet->flag("validated"),
          .memory_bytes_per_second = sheet->number("dram.gb_per_second", 1, 1e6) * 1e9,
          .sheet = sheet};
  const std::string& vendor = sheet->text("vendor");
  if (vendor == "nvidia") {
    read_nvidia(*sheet, gpu);
  } else if (vendor == "amd") {
    gpu.vendor = Vendor::kAmd;
    gpu.amd = std::make_shared<AmdChip>(read_amd(*sheet));
  } else {
    throw bad_input("{}: unknown vendor `{}`", name_or_path, vendor);
  }
  sheet->check_all_used();
  return gpu;
}

std::string default_name(int sm_version) {
  static constexpr std::pair<int, const char*> kFromVersion[] = {
      {120, "rtx5090"}, {100, "b200"}, {90, "h100"}, {89, "rtx4090"}, {86, "rtx3080"}, {80, "a100"},
      {75, "t4"},       {70, "v100"},  {60, "p100"}, {50, "gtx980"},  {30, "k20"}};
  for (const auto& [first, name] : kFromVersion)
    if (sm_version >= first) return name;
  return "c2050";
}

}  // namespace lanewise::gpu
