#pragma once

#include <cstring>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "exec/executor.hpp"
#include "exec/heap.hpp"
#include "isa/sass/listing.hpp"
#include "session/launch_constants.hpp"

namespace lanewise::exec {

// Runs code for sm_90 whose one parameter points to `words`.
class Bench {
 public:
  static constexpr std::size_t kWords = 1024;

  Memory memory{1 << 24};
  std::uint32_t* words = static_cast<std::uint32_t*>(memory.allocate(4 * kWords, MemoryKind::kDevice));
  Dim3 grid{}, block{32};
  unsigned threads = 1;
  std::uint64_t resident_blocks = 64, instruction_limit = 1 << 24;

  Result run(sass::Code code) {
    const Program program = lower(std::make_shared<const sass::Code>(std::move(code)),
                                  [](std::string_view) { return std::optional<std::uint64_t>{}; });
    std::vector<std::byte> bank(0x400);
    session::write_launch_constants(bank, 90, {.grid = grid, .block = block});
    std::memcpy(&bank[0x210], &words, sizeof words);
    const std::vector<ConstantBanks> banks(program.code->sections.size(), {bank});
    Heap heap(0, 0);
    return Executor(threads).run({.program = program,
                                  .memory = memory,
                                  .grid = grid,
                                  .block = block,
                                  .banks = banks,
                                  .shared_bytes = 1024,
                                  .stack_bytes = 256,
                                  .resident_blocks = resident_blocks,
                                  .heap = &heap,
                                  .instruction_limit = instruction_limit});
  }

  // Before `body`, R0 is the thread, R4 the block, and R2 points to the words.
  Result run(std::string_view body) {
    const std::string text =
        "kernel:\n LDC R1, c[0x0][0x28];\n S2R R0, SR_TID.X;\n S2R R4, SR_CTAID.X;\n LDC.64 R2, c[0x0][0x210];\n" +
        std::string(body);
    return run(std::move(sass::read_listing(text, "sm_90").functions.at(0).code));
  }
};

}  // namespace lanewise::exec
