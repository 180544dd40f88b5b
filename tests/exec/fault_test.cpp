#include <gmock/gmock.h>

#include <algorithm>

#include "base/error.hpp"
#include "exec/bench.hpp"

namespace lanewise::exec {
namespace {

using testing::HasSubstr;

Fault only_fault(const Result& result) {
  EXPECT_EQ(result.faults.size(), 1);
  return result.faults.at(0);
}

TEST(Faults, ReadsPastTheEndGiveZeroAndTheRunGoesOn) {
  Bench bench;
  std::fill_n(bench.words, Bench::kWords, 7);
  const Fault fault = only_fault(bench.run(R"(
    IMAD.WIDE R2, R0, 0x4, R2;
    LDG.E R5, [R2.64+0xf88];
    STG.E [R2.64], R5;
    EXIT;)"));
  EXPECT_EQ(fault.kind, FaultKind::kOutOfBounds);
  EXPECT_EQ(fault.thread.x, 30);
  EXPECT_EQ(fault.occurrences, 2);
  EXPECT_EQ(fault.message, "reads 4 bytes at 0 bytes past the end of a 4096-byte allocation");
  EXPECT_THAT(std::vector(bench.words + 28, bench.words + 33), testing::ElementsAre(7, 7, 0, 0, 7));
}

TEST(Faults, WritesNeverReachTheHostsMemory) {
  Bench bench;
  std::uint32_t host = 5;
  const std::uint32_t* pointer = &host;
  std::memcpy(bench.words, &pointer, sizeof pointer);
  EXPECT_THAT(only_fault(bench.run("LDG.E.64 R6, [R2.64];\n STG.E [R6.64], R0;\n EXIT;")).message,
              HasSubstr("outside every allocation"));
  EXPECT_EQ(host, 5);
}

TEST(Faults, TheEarliestBlockIsNamedOnAnyNumberOfThreads) {
  Bench bench;
  bench.grid.x = 20000;
  bench.threads = 4;
  const Fault fault = only_fault(bench.run("IMAD.WIDE R2, R4, 0x4, R2;\n STG.E [R2.64], R0;\n EXIT;"));
  EXPECT_EQ(fault.block.x, Bench::kWords);
  EXPECT_EQ(fault.occurrences, (20000 - Bench::kWords) * 32);
}

TEST(Faults, EachKindIsToldApart) {
  const std::pair<const char*, FaultKind> cases[] = {
      {"LDG.E.64 R6, [R2.64+0x4];\n EXIT;", FaultKind::kMisaligned},
      {"STS [R0+0x1000], R0;\n EXIT;", FaultKind::kMisaligned},
      {"STS [RZ+0x400], R0;\n EXIT;", FaultKind::kOutOfBounds},
      {"STL [R1+0x10], R0;\n EXIT;", FaultKind::kOutOfBounds},
      {".L_x_0:\n VIADD R1, R1, 0xfffffff0;\n STL [R1], R0;\n BRA `(.L_x_0);", FaultKind::kStackOverflow},
      {"BPT.TRAP 0x1;\n EXIT;", FaultKind::kTrap},
      {"RET.ABS.NODEC R2 0x0;", FaultKind::kBadJump},
      {"BAR.SYNC 0x1, 0x40;\n EXIT;", FaultKind::kDeadlock},
      {".L_x_0:\n LDS R5, [RZ];\n ISETP.EQ.AND P0, PT, R5, RZ, PT;\n @P0 BRA `(.L_x_0);\n EXIT;", FaultKind::kDeadlock},
      {".L_x_0:\n VIADD R5, R5, 0x1;\n BRA `(.L_x_0);", FaultKind::kInstructionLimit},
  };
  for (const auto& [code, kind] : cases) EXPECT_EQ(only_fault(Bench().run(code)).kind, kind) << code;
}

TEST(Faults, WhatIsNotModelledStopsTheRunOnlyIfItIsReached) {
  EXPECT_TRUE(Bench().run("@!PT IADD3.NOVEL R5, R0, R0, RZ;\n EXIT;").faults.empty());
  EXPECT_THAT([] { Bench().run("IADD3.NOVEL R5, R0, R0, RZ;\n EXIT;"); },
              testing::ThrowsMessage<Error>(HasSubstr("the modifier .NOVEL is not modelled")));
}

}  // namespace
}  // namespace lanewise::exec
