#include "session/launch_constants.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "exec/executor.hpp"
#include "isa/sass/generation.hpp"

namespace lanewise::session {
namespace {

// Byte offsets, as read from the code that nvcc emits for each special register. 0 where there is no such value.
struct Layout {
  int first_sm = 0;
  std::uint32_t grid_dim = 0;
  std::uint32_t shared_window = 0, local_window = 0;
  std::uint32_t dynamic_shared_bytes = 0, reserved_shared_bytes = 0, all_shared_bytes = 0;
  std::uint32_t launch_number = 0, sm_count = 0;
  std::uint32_t bank_address = 0, parameters_address = 0, user_constants = 0;
  std::uint32_t environment = 0;  // %envreg0
  std::uint32_t is_cluster = 0, cluster_dim = 0, cluster_reciprocals = 0, cluster_count = 0, cluster_size = 0;
};

constexpr Layout kLayouts[] = {
    {.first_sm = 100,
     .grid_dim = 0x370,
     .local_window = 0x2f8,
     .dynamic_shared_bytes = 0x2ac,
     .reserved_shared_bytes = 0x16c,
     .all_shared_bytes = 0x2bc,
     .launch_number = 0x140,
     .sm_count = 0x2d0,
     .parameters_address = 0x348,
     .user_constants = 0x120,
     .environment = 0x250,
     .is_cluster = 0x36c,
     .cluster_dim = 0x2a0,
     .cluster_reciprocals = 0x2b0,
     .cluster_count = 0x2c0,
     .cluster_size = 0x2cc},
    {.first_sm = 90,
     .grid_dim = 0xc,
     .shared_window = 0x18,
     .local_window = 0x20,
     .dynamic_shared_bytes = 0x2c,
     .reserved_shared_bytes = 0x114,
     .all_shared_bytes = 0x13c,
     .launch_number = 0x30,
     .sm_count = 0x10c,
     .bank_address = 0xc0,
     .parameters_address = 0x198,
     .user_constants = 0xd0,
     .environment = 0x40,
     .is_cluster = 0x140,
     .cluster_dim = 0x144,
     .cluster_reciprocals = 0x150,
     .cluster_count = 0x15c,
     .cluster_size = 0x188},
    {.first_sm = 70,
     .grid_dim = 0xc,
     .shared_window = 0x18,
     .local_window = 0x20,
     .dynamic_shared_bytes = 0x2c,
     .reserved_shared_bytes = 0x114,
     .launch_number = 0x30,
     .sm_count = 0x10c,
     .bank_address = 0x40,
     .user_constants = 0x50,
     .environment = 0x88},
    {},
};

const Layout* layout_of(int sm_version) {
  return std::find_if(std::begin(kLayouts), std::end(kLayouts),
                      [&](const Layout& one) { return one.first_sm <= sm_version; });
}

// Code divides by a cluster's extent by multiplying and truncating, so the reciprocal must not be too small.
float reciprocal_above(std::uint32_t extent) {
  const float nearest = 1.0F / static_cast<float>(extent);
  return double{nearest} * extent < 1 ? std::nextafter(nearest, 2.0F) : nearest;
}

}  // namespace

bool reads_launch_number(const exec::Program& program) {
  const std::uint32_t offset = layout_of(program.code->sm_version)->launch_number;
  return offset != 0 && std::any_of(program.constants.begin(), program.constants.end(), [&](const auto& constant) {
           return constant.bank == 0 && constant.value == offset;
         });
}

void write_launch_constants(std::span<std::byte> bank, int sm_version, const LaunchConstants& values) {
  const sass::Generation& generation = sass::generation(sm_version);
  const Layout* layout = layout_of(sm_version);
  const auto put = [&](std::uint32_t offset, const auto& value) {
    if (offset != 0) std::memcpy(&bank[offset], &value, sizeof value);
  };
  const auto address = reinterpret_cast<std::uint64_t>(bank.data());
  const Dim3 grid = values.grid, cluster = values.cluster;

  std::memset(bank.data(), 0, generation.parameters);
  std::memcpy(&bank[generation.block_dim], &values.block, sizeof values.block);
  put(layout->grid_dim != 0 ? layout->grid_dim : generation.block_dim + sizeof(Dim3), grid);
  if (generation.stack_top < generation.parameters) put(generation.stack_top, exec::kStackTop);
  put(layout->shared_window, std::uint64_t{exec::kSharedWindow} << 32);
  put(layout->local_window, std::uint64_t{exec::kLocalWindow} << 32);
  put(layout->dynamic_shared_bytes, values.dynamic_shared_bytes);
  put(layout->reserved_shared_bytes, values.reserved_shared_bytes);
  put(layout->all_shared_bytes, values.all_shared_bytes);
  put(layout->launch_number, values.launch_number);
  put(layout->sm_count, values.sm_count);
  put(layout->bank_address, address);
  put(layout->parameters_address, address + generation.parameters);
  put(layout->user_constants, values.user_constants);
  put(layout->environment, std::array{0U, static_cast<std::uint32_t>(values.grid_workspace >> 32),
                                      static_cast<std::uint32_t>(values.grid_workspace)});
  put(layout->is_cluster, cluster.volume() > 1 ? 1U : 0U);
  put(layout->cluster_dim, cluster);
  put(layout->cluster_reciprocals,
      std::array{reciprocal_above(cluster.x), reciprocal_above(cluster.y), reciprocal_above(cluster.z)});
  put(layout->cluster_count, Dim3{grid.x / cluster.x, grid.y / cluster.y, grid.z / cluster.z});
  put(layout->cluster_size, static_cast<std::uint32_t>(cluster.volume()));
}

}  // namespace lanewise::session
