#include <fmt/core.h>

#include <cmath>

#include "base/wording.hpp"
#include "findings/rules.hpp"

namespace lanewise::findings {
namespace {

constexpr double kWellFilled = 0.75;
// A small launch is a flaw only where it loses more time than a launch itself takes.
constexpr double kSmallGridSpeedup = 1.25, kSmallGridNanoseconds = 2500;

double filling(double rounds) { return rounds / std::ceil(rounds); }

}  // namespace

Flaws partial_wave(const Observation& seen) {
  const std::uint64_t blocks = seen.launch.grid.volume(), sms = seen.launch.gpu.sm_count;
  const std::uint64_t wave = sms * seen.launch.occupancy.blocks_per_sm;
  if (wave == 0) return {};
  const measure::WhatIf remedy{.even_waves = true};

  if (blocks > wave) {
    if (filling(static_cast<double>(blocks) / wave) > kWellFilled) return {};
    return {
        {.evidence = fmt::format("The grid is {} of {} blocks, and a last wave of only {}.",
                                 counted(blocks / wave, "full wave"), wave, blocks % wave),
         .fix = fmt::format("Launch a multiple of {} blocks with a grid-stride loop, or many smaller blocks.", wave),
         .remedy = remedy}};
  }
  if (filling(static_cast<double>(blocks) / sms) > kWellFilled) return {};
  const std::uint64_t block_warps = (seen.launch.block.volume() + exec::kWarpSize - 1) / exec::kWarpSize;
  const bool has_warps_to_spread = blocks > sms || block_warps > seen.launch.gpu.limits.schedulers_per_sm;
  const std::uint64_t most = (blocks + sms - 1) / sms;
  return {
      {.evidence = blocks < sms ? fmt::format("A grid of {} leaves {} of the {} SMs idle.", counted(blocks, "block"),
                                              sms - blocks, sms)
                                : fmt::format("The {} blocks spread unevenly: {} of the {} SMs get {}, the rest {}.",
                                              blocks, blocks % sms, sms, most, most - 1),
       .fix = has_warps_to_spread
                  ? fmt::format("Split the work into more, smaller blocks: a multiple of {}, or many times that.", sms)
                  : "Share the work among more threads, or run other kernels beside this one in streams. Smaller "
                    "blocks alone would not help: there are too few warps.",
       .remedy = remedy,
       .needed_speedup = blocks < sms ? kSmallGridSpeedup : 0,
       .needed_nanoseconds = blocks < sms ? kSmallGridNanoseconds : 0}};
}

}  // namespace lanewise::findings
