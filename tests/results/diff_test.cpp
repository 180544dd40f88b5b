#include <gmock/gmock.h>

#include "base/error.hpp"
#include "results/diff/gates.hpp"
#include "results/samples.hpp"

namespace lanewise::results {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Lines = std::initializer_list<const char*>;

std::vector<std::string> changes_between(Lines before, Lines after, const std::string& arch = "sm_90") {
  std::vector<std::string> words;
  for (const CodeChange& change :
       compare_code({.listing = listing_of(before, arch)}, {.listing = listing_of(after, arch)}).changes)
    words.push_back(change.words);
  return words;
}

const Lines kDifference = {"LDC.64 R2, c[0x0][0x210]", "LDG.E R4, [R2.64]", "LDG.E R5, [R2.64+0x4]",
                           "FFMA R4, R4, 2, -R5",      "STG.E [R2.64], R4", "EXIT"};

TEST(CodeDiff, RenamingAndReorderingAreNoChange) {
  EXPECT_THAT(changes_between(kDifference, {"LDC.64 R8, c[0x0][0x210]", "LDG.E R0, [R8.64+0x4]", "LDG.E R7, [R8.64]",
                                            "NOP", "FFMA R0, R7.reuse, 2, -R0", "STG.E [R8.64], R0", "EXIT"}),
              IsEmpty());
}

TEST(CodeDiff, AChangedConstantIsOneChange) {
  EXPECT_THAT(changes_between(kDifference, {"LDC.64 R2, c[0x0][0x210]", "LDG.E R4, [R2.64]", "LDG.E R5, [R2.64+0x4]",
                                            "FFMA R4, R4, 3, -R5", "STG.E [R2.64], R4", "EXIT"}),
              ElementsAre("The constant 2 became 3.", "1 instruction changed."));
}

TEST(CodeDiff, SeesThroughTheSpellingsOfAMove) {
  EXPECT_THAT(changes_between({"HFMA2.MMA R5, -RZ, RZ, 2, 0", "MOV R6, R5"},
                              {"MOV R5, 0x40000000", "IMAD.MOV.U32 R6, RZ, RZ, R5"}),
              IsEmpty());
  EXPECT_EQ(changes_between({"HFMA2.MMA R5, -RZ, RZ, 2, 0"}, {"HFMA2.MMA R5, -RZ, RZ, 2.125, 0"}).front(),
            "The constant 2 became 3.");
}

TEST(CodeDiff, SwappedOperandsAreAChange) {
  EXPECT_THAT(changes_between(kDifference, {"LDC.64 R2, c[0x0][0x210]", "LDG.E R4, [R2.64]", "LDG.E R5, [R2.64+0x4]",
                                            "FFMA R4, R5, 2, -R4", "STG.E [R2.64], R4", "EXIT"}),
              ElementsAre("1 instruction changed."));
}

TEST(CodeDiff, ALoadThatCrossesABarrierIsAChange) {
  EXPECT_THAT(changes_between({"BAR.SYNC 0x0", "LDS R0, [R1]", "EXIT"}, {"LDS R0, [R1]", "BAR.SYNC 0x0", "EXIT"}),
              ElementsAre("1 instruction changed."));
}

TEST(CodeDiff, ALoadThatPassesAStoreToItsAddressIsAChange) {
  EXPECT_THAT(changes_between({"LDS R0, [R1]", "STS [R1], RZ", "EXIT"}, {"STS [R1], RZ", "LDS R0, [R1]", "EXIT"}),
              ElementsAre("1 instruction changed."));
}

TEST(CodeDiff, NamesALostWideLoad) {
  EXPECT_THAT(changes_between({"LDG.E.128 R4, [R2.64]"}, {"LDG.E R4, [R2.64]", "LDG.E R5, [R2.64+0x4]",
                                                          "LDG.E R6, [R2.64+0x8]", "LDG.E R7, [R2.64+0xc]"})
                  .front(),
              "One 128-bit global load became four 32-bit global loads.");
}

TEST(CodeDiff, NamesLostContraction) {
  EXPECT_THAT(changes_between({"FFMA R0, R1, R2, R3"}, {"FMUL R0, R1, R2", "FADD R0, R0, R3"}).front(),
              HasSubstr("FMA contraction changed"));
}

TEST(CodeDiff, FollowsAmdRegisters) {
  const Lines before = {"global_load_dwordx2 v[2:3], v0, s[0:1]", "v_sub_f32 v1, v2, v3"};
  EXPECT_THAT(changes_between(before, {"global_load_dwordx2 v[6:7], v0, s[0:1]", "v_sub_f32 v9, v6, v7"}, "gfx90a"),
              IsEmpty());
  EXPECT_THAT(changes_between(before, {"global_load_dwordx2 v[2:3], v0, s[0:1]", "v_sub_f32 v1, v3, v2"}, "gfx90a"),
              ElementsAre("1 instruction changed."));
}

TEST(StableName, LeavesOutCheckoutAndToolkit) {
  EXPECT_EQ(stable_name("_ZN36_GLOBAL__N__11111111_4_a_cu_aaaaaaaa5scaleEPf"),
            stable_name("_ZN36_GLOBAL__N__22222222_4_a_cu_bbbbbbbb5scaleEPf"));
  EXPECT_EQ(stable_name("_ZN3cub17CUB_300001_SM_9004sortEv"), "cub::sort()");
}

std::vector<std::string> trips(const std::string& gate, const Report& before, const Report& after) {
  return tripped_gates(parse_gates({gate}), compare({"old", {before}}, {"new", {after}}));
}

TEST(Gates, RelativeThresholdsTripBeyondTheirShare) {
  const Report base = report_of({sample_launch(1000)});
  EXPECT_THAT(trips("time>5%", base, report_of({sample_launch(1049)})), IsEmpty());
  EXPECT_THAT(trips("time > 5%", base, report_of({sample_launch(1060)})), ElementsAre(HasSubstr("+6.0%")));
  EXPECT_THAT(trips("time", base, report_of({sample_launch(900)})), IsEmpty());
}

TEST(Gates, KnowWhichWayIsWorse) {
  Launch heavier = sample_launch();
  heavier.resources.registers = 40;
  heavier.resources.occupancy_percent = 75;
  EXPECT_EQ(trips("registers,occupancy", report_of({sample_launch()}), report_of({heavier})).size(), 2);
  EXPECT_THAT(trips("registers,occupancy", report_of({heavier}), report_of({sample_launch()})), IsEmpty());
}

TEST(Gates, LimitsJudgeTheWorstLaunch) {
  const Report report = report_of({sample_launch(1000), sample_launch(3000)});
  EXPECT_THAT(tripped_gates(parse_gates({"time>2.5us"}), report), ElementsAre(HasSubstr("time is 3 us")));
  EXPECT_THAT(tripped_gates(parse_gates({"time>3us,occupancy<50%"}), report), IsEmpty());
}

TEST(Gates, OnlyNewFindingsTripAgainstABaseline) {
  Launch flawed = sample_launch(), moved = sample_launch();
  flawed.findings.push_back({"local-memory", Severity::kWarning, "a.cu", 7});
  moved.findings.push_back({"local-memory", Severity::kWarning, "a.cu", 9});
  EXPECT_THAT(trips("local-memory", report_of({sample_launch()}), report_of({flawed})),
              ElementsAre(HasSubstr("a.cu:7")));
  EXPECT_THAT(trips("local-memory", report_of({flawed}), report_of({moved})), IsEmpty());
}

TEST(Gates, NeverPassInSilence) {
  const Report base = report_of({sample_launch()});
  Launch other = sample_launch();
  other.kernel = "other";
  Report cut_short = base;
  cut_short.incomplete = "interrupted";
  EXPECT_THAT(trips("registers", base, report_of({sample_launch(), other})),
              ElementsAre(HasSubstr("missing from old")));
  EXPECT_THAT(trips("registers", base, report_of({})), ElementsAre(HasSubstr("missing from new")));
  EXPECT_THAT(trips("registers", report_of({}), report_of({})), ElementsAre(HasSubstr("no kernel")));
  EXPECT_THAT(trips("registers", base, cut_short), ElementsAre(HasSubstr("interrupted")));
  EXPECT_THAT(trips("no__such_metric.sum", base, base), ElementsAre(HasSubstr("no figure")));
}

TEST(Gates, RefuseWhatTheyDoNotUnderstand) {
  for (const char* text : {"tiem>5%", "time>5", "time>", "registers>4us", "divergence>1", "time>-1%", ""})
    EXPECT_THROW(parse_gates({text}), Error) << text;
}

TEST(Comparison, NamesAVersionMismatch) {
  Report before = report_of({sample_launch()}), after = before;
  before.provenance.nvcc_version = "12.8";
  after.provenance.nvcc_version = "13.0";
  EXPECT_THAT(compare({"old", {before}}, {"new", {after}}).mismatches,
              ElementsAre("The nvcc version differs: 12.8 against 13.0."));
}

TEST(Comparison, MatchesLaunchesByShapeInAnyOrder) {
  Launch big = sample_launch(9000);
  big.grid = {64, 1, 1};
  const Comparison comparison =
      compare({"old", {report_of({sample_launch(), big})}}, {"new", {report_of({big, sample_launch()})}});
  ASSERT_EQ(comparison.kernels.size(), 2);
  for (const KernelComparison& kernel : comparison.kernels) EXPECT_TRUE(kernel.is_unchanged());
}

}  // namespace
}  // namespace lanewise::results
