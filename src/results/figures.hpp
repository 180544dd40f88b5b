#pragma once

#include <cstdint>
#include <optional>

#include "base/fields.hpp"

namespace lanewise::results {

// What was counted for an instruction, a source line or a launch.
struct Figures {
  std::uint64_t instructions = 0;  // by warps
  std::uint64_t active_lanes = 0;  // summed over those
  std::uint64_t divergent_branches = 0;

  // Over lanes whose guard is true: an add or a multiply is one, a fused multiply-add two.
  std::uint64_t fp16_flops = 0, fp32_flops = 0, fp64_flops = 0, tensor_flops = 0;
  std::uint64_t integer_operations = 0;

  std::uint64_t global_accesses = 0;  // by lanes
  std::uint64_t global_bytes = 0;     // that the lanes asked for
  std::uint64_t global_requests = 0, global_sectors = 0, global_ideal_sectors = 0;
  std::uint64_t shared_requests = 0, shared_wavefronts = 0, shared_ideal_wavefronts = 0;
  std::uint64_t local_requests = 0, local_sectors = 0, local_bytes = 0;

  std::uint64_t warp_cycles = 0;  // predicted: that warps spend here, issuing or stalled

  LANEWISE_SPARSE_FIELDS(instructions, active_lanes, divergent_branches, fp16_flops, fp32_flops, fp64_flops,
                         tensor_flops, integer_operations, global_accesses, global_bytes, global_requests,
                         global_sectors, global_ideal_sectors, shared_requests, shared_wavefronts,
                         shared_ideal_wavefronts, local_requests, local_sectors, local_bytes, warp_cycles)

  std::uint64_t flops() const { return fp16_flops + fp32_flops + fp64_flops + tensor_flops; }
  Figures& operator+=(const Figures& other);
  bool operator==(const Figures&) const = default;
};

// Work for each lane's global access, and for each byte that the lanes ask for.
struct Intensity {
  double cgma = 0;
  double flops_per_byte = 0;
  double cgma_with_integers = 0;
  double operations_per_byte = 0;
  LANEWISE_FIELDS(cgma, flops_per_byte, cgma_with_integers, operations_per_byte)
};

// None where nothing touched global memory.
std::optional<Intensity> intensity_of(const Figures& figures);

}  // namespace lanewise::results
