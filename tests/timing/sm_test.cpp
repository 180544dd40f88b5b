#include "measure/timing/sm.hpp"

#include <gtest/gtest.h>

#include "isa/sass/parse.hpp"

namespace lanewise::measure {
namespace {

// The cycles in which every warp runs `body` once, in a long loop. Control codes are derived.
double cycles_per_copy(const std::vector<const char*>& body, std::uint32_t warps, const char* card = "h100") {
  constexpr std::uint32_t kCopies = 32, kTrips = 50;
  const gpu::Gpu gpu = gpu::find(card);
  sass::Code code{.sm_version = gpu.sm_version};
  for (std::uint32_t copy = 0; copy < kCopies; ++copy)
    for (const char* text : body) code.instructions.push_back(sass::parse_instruction(text));
  const WarpTrace warp{.runs = std::vector<Run>(kTrips, {0, static_cast<std::uint32_t>(code.instructions.size())})};
  const BlockTrace block{.warps = std::vector<WarpTrace>(warps, warp)};
  Workload work{.steps = steps_of(code, gpu),
                .blocks = {&block},
                .distinct_blocks = 1,
                .blocks_per_sm = 1,
                .most_instructions = 1 << 30};
  work.demands.resize(work.steps.size());
  const SmRun run = simulate_sm(gpu, work, 0);
  return (run.steady_to.cycles - run.steady_from.cycles) / (run.steady_to.instructions - run.steady_from.instructions) *
         body.size() * warps;
}

TEST(Sm, OneWarpWaitsForEachResult) {
  EXPECT_NEAR(cycles_per_copy({"FFMA R0, R0, R1, 1"}, 1), 4, 0.3);
  EXPECT_NEAR(cycles_per_copy({"DFMA R0, R0, R2, 1"}, 1), 8, 0.3);
  EXPECT_NEAR(cycles_per_copy({"MUFU.EX2 R0, R0"}, 1), 17, 0.5);
}

TEST(Sm, ManyWarpsFillThePipe) {
  EXPECT_NEAR(cycles_per_copy({"FFMA R0, R0, R1, 1"}, 32), 8, 0.5);
  EXPECT_NEAR(cycles_per_copy({"MUFU.EX2 R0, R0", "MUFU.EX2 R1, R1", "MUFU.EX2 R2, R2"}, 32), 192, 6);
  EXPECT_NEAR(cycles_per_copy({"DFMA R0, R0, R2, 1"}, 32, "rtx4090"), 512, 20);
}

TEST(Sm, PipesWorkSideBySide) {
  EXPECT_NEAR(cycles_per_copy({"IMAD R0, R0, R0, RZ", "SHF.L.U32 R1, R1, 0x1, RZ"}, 32), 16, 1.5);
  EXPECT_NEAR(cycles_per_copy({"SHF.L.U32 R0, R0, 0x1, RZ", "SHF.L.U32 R1, R1, 0x1, RZ"}, 32), 32, 2);
}

TEST(Sm, OperandsInOneBankTakeTurns) { EXPECT_NEAR(cycles_per_copy({"FFMA R0, R0, R2, R4"}, 32), 24, 1.5); }

}  // namespace
}  // namespace lanewise::measure
