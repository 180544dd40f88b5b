#include <gmock/gmock.h>

#include "base/error.hpp"
#include "isa/sass/bitwise_words.hpp"
#include "isa/sass/parse.hpp"
#include "isa/sass/properties.hpp"
#include "isa/sass/registers.hpp"
#include "isa/sass/user_line.hpp"

namespace lanewise::sass {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

TEST(Parse, ReadsGuardModifiersAndOperandSigns) {
  const Instruction parsed = parse_instruction("@!P2  FFMA.FTZ.RZ R4, -|R5|.reuse, c [0x3] [R2+0x10], -0.5 ;");
  EXPECT_EQ(parsed.text, "@!P2 FFMA.FTZ.RZ R4, -|R5|.reuse, c [0x3] [R2+0x10], -0.5");
  EXPECT_TRUE(parsed.guard->inverted);
  EXPECT_THAT(parsed.modifiers, ElementsAre("FTZ", "RZ"));
  EXPECT_TRUE(parsed.operands[1].negated && parsed.operands[1].absolute && parsed.operands[1].name.empty());
  EXPECT_EQ(std::tuple(parsed.operands[2].index, parsed.operands[2].base, parsed.operands[2].integer),
            std::tuple(3, 2, 16));
  EXPECT_EQ(parsed.operands[3].real, -0.5);
}

TEST(Parse, ReadsEachPartOfAnAddress) {
  const Operand global = parse_instruction("LDG.E R0, desc[UR6][R2.64+-0x8]").operands[1];
  EXPECT_EQ(std::tuple(global.descriptor, global.base, global.wide_base, global.integer), std::tuple(6, 2, true, -8));
  const Operand shared = parse_instruction("LDS R0, [R3.X4+UR5+`(tile)]").operands[1];
  EXPECT_EQ(std::tuple(shared.scale, shared.uniform_base, shared.symbolic, shared.name),
            std::tuple(4, 5, true, "tile"));
}

TEST(Parse, KeepsOtherWordsAsNames) {
  EXPECT_EQ(parse_instruction("RPCMOV.32 Rpc.LO, R4").operands[0].name, "Rpc.LO");
  EXPECT_EQ(parse_instruction("DEPBAR {5,4,0}").operands[0].name, "{5,4,0}");
  EXPECT_EQ(parse_instruction("S2R R0, SR_CTAid_X").operands[1].name, "SR_CTAID.X");
}

TEST(Parse, RefusesWhatIsCutShort) {
  for (const char* text : {"FADD R0, R1,", "LDG.E R0, [R2", "@P9 EXIT", "fadd r0, r1, r2", ""})
    EXPECT_THROW(parse_instruction(text), Error) << text;
}

TEST(Flops, CountMultiplyAddsAsTwoAndMovesAsNone) {
  EXPECT_EQ(flops(parse_instruction("FFMA32I R0, R1, 2, R0")).fp32, 2);
  EXPECT_EQ(flops(parse_instruction("FFMA2 R0, R2.F32x2.HI_LO, R4.F32x2.HI_LO, R6.F32x2.HI_LO")).fp32, 4);
  EXPECT_EQ(flops(parse_instruction("DMUL R0, R2, R4")).fp64, 1);
  EXPECT_EQ(flops(parse_instruction("FMNMX R0, R1, R2, PT")).fp32, 0);
  EXPECT_EQ(flops(parse_instruction("HFMA2 R0, R1, R2, R3")).fp16, 4);
  EXPECT_EQ(flops(parse_instruction("HFMA2.MMA R0, -RZ, RZ, 1.875, 0")).fp16, 0);
  EXPECT_EQ(flops(parse_instruction("HMMA.16816.F32 R0, R4, R8, R0")).tensor, 2 * 16 * 8 * 16);
  EXPECT_EQ(flops(parse_instruction("HGMMA.64x128x16.F32 R24, gdesc[UR4], R24")).tensor, 2 * 64 * 128 * 16 / 4);
}

TEST(DisguisedMove, GivesTheBitsOfBothHalves) {
  EXPECT_EQ(constant_moved_by_hfma2(parse_instruction("HFMA2.MMA R0, -RZ, RZ, 1.875, 2.384185791015625e-07")),
            0x3f800004U);
}

TEST(Registers, CoverWideOperandsAndCarries) {
  const auto used = [](const char* text, int sm_version = 90) {
    return registers_used(parse_instruction(text), sm_version);
  };
  EXPECT_THAT(used("LDG.E.128 R4, desc[UR6][R2.64]").writes, ElementsAre(4, 5, 6, 7));
  EXPECT_THAT(used("IMAD.WIDE R2, R0, 0x4, R8").reads, ElementsAre(0, 8, 9));
  EXPECT_THAT(used("@P1 IADD3 R2, P0, R0, R1, RZ").writes, ElementsAre(2, kFirstPredicate));
  EXPECT_THAT(used("F2F.F64.F32 R2, R0").writes, ElementsAre(2, 3));
  EXPECT_THAT(used("VOTE.ANY R0, PT, P2").reads, ElementsAre(kFirstPredicate + 2));
  EXPECT_THAT(used("HMMA.16816.F32 R0, R4, R8, RZ").reads, ElementsAre(4, 5, 6, 7, 8, 9));
  EXPECT_THAT(used("IADD.X R3, R1, c[0x0][0x144]", 52).reads, UnorderedElementsAre(1, kCarryFlag));
}

TEST(BitwiseWords, AreShortAndFoldConstants) {
  EXPECT_EQ(bitwise_words(0xc0, {"x", "y", "0"}), "x & y");
  EXPECT_EQ(bitwise_words(0x33, {"0", "y", "0"}), "~y");
  EXPECT_EQ(bitwise_words(0xf8, {"x", "y", "z"}), "x | (y & z)");
  for (unsigned table = 0; table < 256; ++table) EXPECT_NE(bitwise_words(table, {"x", "y", "z"}), "") << table;
}

TEST(UserLine, PassesOverToolkitHeaders) {
  const SourceLine header{"/usr/local/cuda/bin/../targets/x86_64-linux/include/cuda_fp16.hpp", 9}, own{"/home/a.cu", 4};
  EXPECT_EQ(user_line({header, own, {"/home/a.cu", 20}}), own);
  EXPECT_EQ(user_line({header}), header);
}

}  // namespace
}  // namespace lanewise::sass
