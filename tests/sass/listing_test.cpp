#include "isa/sass/listing.hpp"

#include <gmock/gmock.h>

#include "base/file.hpp"
#include "isa/sass/dataflow.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::sass {
namespace {

using testing::ElementsAre;

std::vector<std::size_t> lengths(std::string_view text) {
  std::vector<std::size_t> found;
  for (const ListedFunction& function : read_listing(text).functions)
    found.push_back(section_range(function.code, 0).body_end);
  return found;
}

Code sample(const std::string& name) {
  return read_listing(read_file("tests/listings/" + name)).functions.front().code;
}

TEST(Listing, ReadsTheDebuggersDialect) {
  const Listing listing = read_listing(R"((cuda-gdb) disassemble
Dump of assembler code for function _Z4fillPf:
   0x00007fffd725a300 <+0>:	MOV R1, c[0x0][0x28]
=> 0x00007fffd725a310 <+16>:	@P0 BRA 0x30
   0x00007fffd725a320 <+32>:	STG.E [R2.64], RZ
   0x00007fffd725a330 <_Z4fillPf+48>:	EXIT
   0x00007fffd725a340 <+64>:	BRA 0x40
   0x00007fffd725a350 <+80>:	NOP
End of assembler dump.)");
  const ListedFunction& function = listing.functions.at(0);
  EXPECT_EQ(std::tuple(function.name, function.architecture, function.whole), std::tuple("_Z4fillPf", "sm_80", true));
  EXPECT_EQ(section_range(function.code, 0).body_end, 4);
  EXPECT_EQ(FlowGraph(function.code).target_of(1), 3U);
}

TEST(Listing, SortsNsightsMixedViewAndCountsEachRowOnce) {
  const Listing listing = read_listing(R"csv("File Path","/src/fill.cu"
"Function Name","fill(float *)"
"Line No","Source","Address","Source","Samples"
"3","out[i] = f(""x"", 0);","-","-","1"
"","","0x7f3100000020","      STG.E [R2.64], RZ","1"
"","","...","...","-"
"4","}","-","-","0"
"","","0x7f3100000000","      MOV R1, c[0x0][0x28]","0"
"","","0x7f3100000030","      EXIT","0"
"File Path","/src/f.cuh"
"Function Name","fill(float *)"
"","","0x7f3100000010","      FADD R0, R0, 1","0"
"","","0x7f3100000020","      STG.E [R2.64], RZ","1")csv");
  ASSERT_EQ(listing.functions.size(), 1);
  EXPECT_TRUE(listing.functions[0].whole);
  EXPECT_EQ(listing.functions[0].code.instructions.at(1).mnemonic, "FADD");
}

TEST(Listing, ReadsNsightsScreenAndASpreadsheetsCopy) {
  EXPECT_THAT(lengths("#\tAddress\tSource\tLive\n1\t00007f31 c2a5d400\t  MOV R1, c[0x0][0x28]\t1\n2\t00007f31 "
                      "c2a5d410\t  EXIT\t0\t512\n"),
              ElementsAre(2));
  EXPECT_THAT(lengths("Address;Source;N\n0x7f3100000000;MOV R1, c[0x0][0x28];1\n0x7f3100000010;EXIT;512\n"),
              ElementsAre(2));
}

TEST(Listing, ReadsPastAColumnOfLabels) {
  EXPECT_THAT(lengths("1\tfill\t0x7f3100000000\tMOV R1, c[0x0][0x28]\n2\t.L_x_1\t0x7f3100000010\tEXIT\n"),
              ElementsAre(2));
}

TEST(Listing, KeepsDeviceFunctionsWithEqualCode) {
  const std::string body = " FMUL R4, R4, R4\n RET.ABS.NODEC R20 0x0\n";
  EXPECT_THAT(lengths("square(float):\n" + body + "void power<2>(float):\n" + body), ElementsAre(2, 2));
}

TEST(Listing, ReadsHandWrittenAssemblyLessItsComments) {
  EXPECT_THAT(lengths(R"(.text.spin:
  [B------:R-:W-:-:S02] MOV R0, RZ  // FADD R0, R0, R0;
  /* FMUL R0, R0, R0; */
  // FMUL R0, R0, R0;
AGAIN: [B0-----:R-:W1:Y:S04] IADD3 R0, R0, 0x1, RZ
  [B------:R-:W-:-:S05] @P0 BRA `(AGAIN)
  [B------:R-:W-:-:S05] EXIT)"),
              ElementsAre(4));
}

TEST(Listing, SumsFragmentsButKeepsWholeKernelsApart) {
  EXPECT_THAT(
      lengths(
          "One:\n/*0090*/ FADD R0, R0, R1;\n/*00a0*/ FMUL R0, R0, R1;\nand from another\n/*0030*/ DADD R2, R2, R4;\n"),
      ElementsAre(3));
  EXPECT_THAT(lengths("/*0000*/ MOV R1, c[0x0][0x28];\n/*0010*/ EXIT;\nand after the change\n"
                      "/*0000*/ MOV R1, c[0x0][0x28];\n/*0010*/ FADD R0, R0, R1;\n/*0020*/ EXIT;\n"),
              ElementsAre(2, 3));
}

TEST(Listing, CountsOverlappingFragmentsOnce) {
  EXPECT_THAT(lengths("/*0010*/ FADD R0, R0, R1;\n/*0020*/ FMUL R0, R0, R1;\nIt goes on\n/*0020*/ FMUL R0, R0, "
                      "R1;\n/*0030*/ EXIT;\n"),
              ElementsAre(3));
}

TEST(Listing, NamesTheLinesThatItCannotRead) {
  const Listing listing = read_listing(
      "/*0000*/ MOV R1, c[0x0][0x28];\n/*0010*/ LDG.E R0, [R\nFFMA R0, R1, \u2026\n/*0030*/ EXIT;\nFFMA is fused.");
  EXPECT_THAT(listing.unreadable,
              ElementsAre(testing::Field(&ListedLine::number, 2), testing::Field(&ListedLine::number, 3)));
  EXPECT_FALSE(listing.functions.at(0).whole);
}

TEST(Listing, TakesTheCardsArchitectureOnlyWhereTheCodeAllowsIt) {
  EXPECT_EQ(read_listing("FADD R0, R1, R2;", {}, 86).functions.at(0).architecture, "sm_86");
  EXPECT_EQ(read_listing("XMAD R0, R1, R2, R3;", {}, 86).functions.at(0).architecture, "sm_52");
}

TEST(Listing, ALongOneKeepsItsArchitecturesAndLineNumbers) {
  const std::string part = read_file("tests/listings/hopper_blackwell_fatbin_cuobjdump.sass");
  std::string text;
  for (int copy = 0; copy < 200; ++copy) text += part;
  const Listing listing = read_listing(text + "/*0010*/ LDG R0, [");
  ASSERT_EQ(listing.functions.size(), 800);
  for (std::size_t index = 0; index < 800; ++index)
    EXPECT_EQ(listing.functions[index].architecture, index % 4 < 2 ? "sm_90" : "sm_120");
  EXPECT_EQ(listing.unreadable.at(0).number, std::ranges::count(text, '\n') + 1);
}

TEST(Listing, ResolvesSymbolsAndInlineStacks) {
  const Code code = read_disassembly(R"(	.target	sm_80
	.section	.text.k,"ax",@progbits
k:
	//## File "f.cuh", line 4 inlined at "k.cu", line 9
	//## File "k.cu", line 9
  /*0000*/ MOV R20, 32@lo((k + .L_x_0@srel)) ;
  /*0010*/ CALL.ABS.NOINC `(vprintf) ;
.L_x_0:
  /*0020*/ BRX R10 -0x30 (*"BRANCH_TARGETS .L_x_0,.L_x_1"*);
.L_x_1:
  /*0030*/ EXIT ;)")
                        .at(0);
  EXPECT_EQ(std::tuple(code.instructions[0].operands[1].name, code.instructions[0].operands[1].integer),
            std::tuple("k", 0x20));
  EXPECT_EQ(code.instructions[1].operands[0].kind, OperandKind::kSymbol);
  EXPECT_THAT(code.instructions[2].indirect_targets, ElementsAre(0x20, 0x30));
  EXPECT_THAT(code.locations, ElementsAre(InlineStack{{"f.cuh", 4}, {"k.cu", 9}}));
}

TEST(Listing, DecodesControlCodesAsTheAssemblersPrintThem) {
  const auto fields = [](const Instruction& instruction) {
    const ControlCode control = instruction.control.value();
    return std::tuple<int, bool, int, int>(control.stall, control.yields, control.write_barrier, control.wait_mask);
  };
  EXPECT_EQ(fields(sample("hopper_blackwell_fatbin_cuobjdump.sass").instructions[1]), std::tuple(7, false, 0, 0));
  EXPECT_EQ(fields(sample("cuassembler_sm75.cuasm").instructions[11]), std::tuple(4, true, 0, 4));
  EXPECT_EQ(fields(sample("triton_sm80.txt").instructions[19]), std::tuple(12, true, 7, 4));
  EXPECT_EQ(fields(sample("maxwell_sm52_cuobjdump.sass").instructions[4]), std::tuple(1, false, 7, 1));
}

TEST(Flow, FindsTheLoopAndMeetingPointInEachDialect) {
  for (const char* name : {"maxwell_sm52_cuobjdump.sass", "turing_sm75_nvdisasm_lineinfo.sass", "triton_sm80.txt",
                           "compiler_explorer_sm90.txt"})
    EXPECT_EQ(FlowGraph(sample(name)).loops().size(), 1) << name;
  const Code maxwell = sample("maxwell_sm52_cuobjdump.sass");
  EXPECT_EQ(maxwell.instructions[FlowGraph(maxwell).target_of(8).value()].offset, 0x110);
}

TEST(Flow, FindsALoopThroughAJumpTableThatIsNotListed) {
  const Code code = read_listing("/*0000*/ BRX R2 -0x10;\n/*0010*/ BRA 0x0;\n/*0020*/ EXIT;").functions.at(0).code;
  EXPECT_EQ(FlowGraph(code).loops().size(), 1);
}

TEST(Dataflow, AGuardedWriteKeepsTheOldValueOnlyForOtherLanes) {
  const Code code =
      read_listing("MOV R0, 0x1;\n@P0 MOV R0, 0x2;\n@P0 STS [RZ], R0;\nMOV R2, 0x1;\n@P0 MOV R2, 0x2;\nSTS [RZ], R2;")
          .functions.at(0)
          .code;
  const Dataflow flow(code);
  EXPECT_TRUE(flow.outputs(0).empty());
  ASSERT_EQ(flow.outputs(3).size(), 1);
  EXPECT_TRUE(flow.outputs(3)[0].kept);
}

}  // namespace
}  // namespace lanewise::sass
