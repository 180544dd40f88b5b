#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "analyze/mixed.cuh"
#include "base/error.hpp"
#include "session/analyze/staged_launch.hpp"

namespace lanewise::session {
namespace {

using testing::ElementsAre;
using Words = std::vector<std::uint32_t>;

// Runs a listing with one thread for each word of the inputs, and gives its last buffer.
Words run_listing(const std::string& path, const std::vector<Words>& inputs, std::uint32_t threads_per_block) {
  AnalyzeOptions options;
  options.launch.block = {threads_per_block};
  options.launch.grid = {static_cast<std::uint32_t>(inputs.front().size() / threads_per_block)};
  const Subjects found = find_subjects(path, options);
  const Study study(found.kernels.at(0));
  const DeepStudy deep(study);
  StagedLaunch staged(study.subject, plan_launches(deep, options.launch).front(), {}, false);
  for (std::size_t at = 0; at < inputs.size(); ++at)
    std::memcpy(staged.buffers.at(at).bytes.data(), inputs[at].data(), 4 * inputs[at].size());
  EXPECT_EQ(staged.run().status, LaunchStatus::kSuccess);
  Words result(inputs.front().size());
  std::memcpy(result.data(), staged.buffers.back().bytes.data(), 4 * result.size());
  return result;
}

// `body` takes each input in R2 and leaves its result there. The code is Fermi's, with 32-bit pointers.
Words run_fermi(const std::string& body, const Words& inputs) {
  const TemporaryFolder folder;
  write_file(folder / "kernel.sass",
             "MOV R1, c[0x1][0x100];\nS2R R0, SR_Tid_X;\nISCADD R0, R0, c[0x0][0x20], 0x2;\nLD R2, [R0];\n" + body +
                 "\nST [R0], R2;\nEXIT;\n");
  return run_listing(folder / "kernel.sass", {inputs}, inputs.size());
}

TEST(Legacy, CompiledMaxwellCodeAgreesWithTheHost) {
  std::mt19937 random;
  Words a(1024), b(1024), expected(1024);
  for (std::size_t at = 0; at < a.size(); ++at) {
    a[at] = random();
    b[at] = static_cast<std::int32_t>(random()) >> at % 30 | 2;
    expected[at ^ 63] = mixed(static_cast<int>(a[at]), static_cast<int>(b[at]));
  }
  EXPECT_EQ(run_listing("tests/analyze/mixed_sm52.sass", {a, b}, 64), expected);
}

TEST(Legacy, CarriesPassThroughTheConditionCode) {
  EXPECT_THAT(run_fermi("IADD RZ.CC, R2, 0x1;\nIMAD.U32.U32.HI.X R2, R2, R2, RZ;", {2, 0x10000, 0xffffffff}),
              ElementsAre(0, 1, 0xffffffff));
  EXPECT_THAT(run_fermi("ISUB RZ.CC, R2, 0x5;\nISET.GT.U32.X.AND R2, RZ, RZ, pt;", {4, 5, 6}), ElementsAre(0, 0, ~0U));
}

TEST(Legacy, IntegerConversionsAndFields) {
  EXPECT_THAT(run_fermi("I2I.S32.S8 R2, -R2.B1;", {0x0100, 0xff00}), ElementsAre(~0U, 1));
  EXPECT_THAT(run_fermi("I2I.U8.S32.SAT R2, R2;", {300, ~0U, 7}), ElementsAre(255, 0, 7));
  EXPECT_THAT(run_fermi("BFE R2, R2, 0x404;", {0x70, 0x80}), ElementsAre(7, -8));
  EXPECT_THAT(run_fermi("BFI R2, R2, 0x408, RZ;", {0x1f}), ElementsAre(0xf00));
  EXPECT_THAT(run_fermi("ICMP.LT R2, R0, 0x9, R2;", {0, 1}), ElementsAre(9, 9));
}

TEST(Legacy, FloatsInTheOldSpelling) {
  constexpr std::uint32_t kOne = 0x3f800000, kTwo = 0x40000000, kHalf = 0x3f000000, kSign = 0x80000000;
  EXPECT_THAT(run_fermi("FMUL R2, R2, 0x3f000;", {kOne}), ElementsAre(kHalf));
  EXPECT_THAT(run_fermi("F2F.F32.F32.CEIL R2, |R2|;", {kHalf | kSign}), ElementsAre(kOne));
  EXPECT_THAT(run_fermi("RRO.EX2 R2, R2;\nMUFU.EX2 R2, R2;", {kOne}), ElementsAre(kTwo));
  EXPECT_THAT(run_fermi("F2F.F64.F32 R4, R2;\nDMNMX R4, R4, 1, pt;\nF2F.F32.F64 R2, R4;", {kHalf, kTwo, 0x7fc00000}),
              ElementsAre(kHalf, kOne, kOne));
}

TEST(Legacy, LanesMeetAgainAtTheMarkedPoint) {
  const std::string body = R"(SSY `(.L_met);
ISETP.NE.AND P0, pt, R2, RZ, pt;
@P0 NOP.S;
MOV32I.S R2, 0x7;
.L_met:
VOTE.ANY R3, pt, pt;
IADD R2, R2, R3;)";
  EXPECT_THAT(run_fermi(body, {0, 1, 0}), ElementsAre(14, 8, 14));
}

TEST(Legacy, WhatIsNotModelledIsRefusedByName) {
  EXPECT_THAT([] { run_fermi("VADD4 R2, R2, R2, RZ;", {1}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("VADD4")));
}

}  // namespace
}  // namespace lanewise::session
