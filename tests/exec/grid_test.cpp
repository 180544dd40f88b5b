#include <gmock/gmock.h>

#include <bit>
#include <numeric>

#include "exec/bench.hpp"
#include "session/sampling.hpp"

namespace lanewise::exec {
namespace {

// Each block waits for the word at its own place, and then sets the one at `offset` from it.
std::string relay(const char* offset) {
  return std::string(R"(
    IMAD.WIDE R2, R4, 0x4, R2;
  .L_x_0:
    LDG.E.STRONG.GPU R5, [R2.64+0x4];
    ISETP.EQ.AND P0, PT, R5, RZ, PT;
    @P0 BRA `(.L_x_0);
    VIADD R5, R5, 0x1;
    STG.E.STRONG.GPU [R2.64+)") +
         offset + "], R5;\n EXIT;";
}

class Threads : public testing::TestWithParam<unsigned> {
 protected:
  Threads() { bench.threads = GetParam(); }
  Bench bench;
};
INSTANTIATE_TEST_SUITE_P(Grid, Threads, testing::Values(1, 2, 7));

TEST_P(Threads, BlocksMayWaitOnEarlierOnes) {
  bench.grid.x = 1000;
  bench.words[1] = 1;
  EXPECT_TRUE(bench.run(relay("0x8")).faults.empty());
  EXPECT_EQ(bench.words[1001], 1001);
}

TEST_P(Threads, BlocksMayWaitOnLaterOnesThatFitOnTheCard) {
  bench.grid.x = 60;
  bench.words[60] = 1;
  EXPECT_TRUE(bench.run(relay("0x0")).faults.empty());
  EXPECT_EQ(bench.words[0], 61);
}

TEST_P(Threads, WaitingOnABlockThatCannotStartIsADeadlock) {
  bench.grid.x = 500;
  bench.words[500] = 1;
  const Result result = bench.run(relay("0x0"));
  ASSERT_EQ(result.faults.size(), 1);
  EXPECT_EQ(result.faults[0].kind, FaultKind::kDeadlock);
}

TEST_P(Threads, FloatReductionsTakeBlocksInOrder) {
  bench.grid.x = 30000;
  const Result result =
      bench.run("I2FP.F32.U32 R5, R4;\n FMUL R5, R5, 0.3125;\n REDG.E.ADD.F32.FTZ.RN.STRONG.GPU [R2.64], R5;\n EXIT;");
  float sum = 0;
  for (int thread = 0; thread < 30000 * 32; ++thread) sum += static_cast<float>(thread >> 5) * 0.3125F;
  EXPECT_EQ(std::bit_cast<float>(bench.words[0]), sum);
  EXPECT_EQ(result.counts.back().executed, 30000);
}

TEST_P(Threads, ABlockSeesItsOwnReductions) {
  bench.grid.x = 500;
  bench.block.x = 512;
  bench.run(R"(
    IMAD.WIDE R2, R4, 0x8, R2;
    MOV R5, 0x1;
    REDG.E.ADD.STRONG.GPU [R2.64], R5;
    BAR.SYNC 0x0;
    LDG.E R5, [R2.64];
    STG.E [R2.64+0x4], R5;
    EXIT;)");
  EXPECT_THAT(std::vector(bench.words, bench.words + 1000), testing::Each(512));
}

TEST(Sampling, WeightsCoverTheGridAndItsEdgesAreTaken) {
  for (const Dim3 grid : {Dim3{97}, Dim3{1 << 30}, Dim3{500, 2}, Dim3{33, 47, 5}, Dim3{1, 1, 9000}}) {
    const session::GridSample sample = session::sample_grid(grid);
    EXPECT_EQ(std::accumulate(sample.weights.begin(), sample.weights.end(), std::uint64_t{0}), grid.volume());
    EXPECT_EQ(std::adjacent_find(sample.indices.begin(), sample.indices.end(), std::greater_equal()),
              sample.indices.end());
    EXPECT_EQ(sample.indices.front(), 0);
    EXPECT_EQ(sample.indices.back(), grid.volume() - 1);
    EXPECT_LT(sample.indices.size(), 200);
  }
}

}  // namespace
}  // namespace lanewise::exec
