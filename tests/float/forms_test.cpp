// Forms that no program recorded on an H100 can show.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "float/one_instruction.hpp"

namespace lanewise::exec {
namespace {

// R0 and R1, after the instruction has run with these singles in R2, R3, ...
std::array<float, 2> singles_after(std::string_view text, std::initializer_list<float> inputs) {
  OneInstruction one(text, 100);
  int index = 2;
  for (const float input : inputs) one.r(index++).fill(std::bit_cast<std::uint32_t>(input));
  one.run();
  return {std::bit_cast<float>(one.r(0)[7]), std::bit_cast<float>(one.r(1)[7])};
}

std::uint32_t bits_after(std::string_view text, std::initializer_list<float> inputs) {
  return std::bit_cast<std::uint32_t>(singles_after(text, inputs)[0]);
}

TEST(Blackwell, PairsOfSinglesAreSwizzled) {
  EXPECT_THAT(singles_after("FFMA2 R0, R2.F32x2.HI_LO, R4.F32, -R2.F32x2.LO_HI", {1, 2, 10}),
              testing::ElementsAre(8, 19));
  EXPECT_THAT(singles_after("FADD2 R0, R2.F32x2.HI_LO, 1", {1, 2}), testing::ElementsAre(2, 3));
}

TEST(Blackwell, ThreeSinglesAreCompared) {
  EXPECT_EQ(singles_after("FMNMX3 R0, R2, R3, R4, !PT", {1, NAN, 3})[0], 3);
  EXPECT_EQ(singles_after("FMNMX3 R0, R2, -R3, R4, PT", {1, 5, 3})[0], -5);
}

TEST(Blackwell, HalvesAddToASingle) {
  EXPECT_EQ(singles_after("FHFMA R0, R2.H1, R2, R3", {std::bit_cast<float>(0x42004000), 0.5F})[0], 6.5F);
}

TEST(Blackwell, FourAndSixBitsRoundToEvenAndSaturate) {
  EXPECT_EQ(bits_after("F2FP.SATFINITE.E2M1.F32.PACK_AB_MERGE_C R0, R2, R3, RZ", {-100, 2.5F}), 0xf4U);
  EXPECT_EQ(bits_after("F2FP.SATFINITE.E3M2.F32.PACK_AB_MERGE_C R0, R2, R3, RZ", {28, 0.0625F}), 0x1f01U);
  EXPECT_EQ(bits_after("F2FP.F16.E2M1.UNPACK_B R0, R2", {std::bit_cast<float>(0xf1)}), 0xc6003800U);
}

// The edges of what an H100 answered for every pair of exponents.
TEST(Fchk, AsksForTheSlowPathOutsideTheMeasuredRanges) {
  const auto is_unsafe = [](int a, int b) {
    OneInstruction one("FCHK P0, R2, R3");
    one.r(2).fill(a << 23);
    one.r(3).fill(b << 23 | 0x80123456);
    one.run();
    return one.warp.predicates[0] != 0;
  };
  for (const auto& [a, b] : {std::pair{25, 2}, {25, 149}, {127, 251}, {129, 3}, {254, 128}, {254, 251}})
    EXPECT_FALSE(is_unsafe(a, b)) << a << " / " << b;
  for (const auto& [a, b] :
       {std::pair{0, 127}, {24, 100}, {25, 1}, {25, 150}, {200, 252}, {129, 2}, {254, 127}, {255, 200}})
    EXPECT_TRUE(is_unsafe(a, b)) << a << " / " << b;
}

TEST(Lowering, NamesWhatIsNotModelled) {
  EXPECT_THAT(OneInstruction("FFMA.FMZ R0, R1, R2, R3").refusals(),
              testing::ElementsAre(testing::HasSubstr("the modifier .FMZ")));
  EXPECT_THAT(OneInstruction("HMMA.884.F16.F16.STEP0 R0, R2.ROW, R4.COL, R0", 70).refusals(),
              testing::ElementsAre(testing::HasSubstr("HMMA.884")));
}

}  // namespace
}  // namespace lanewise::exec
