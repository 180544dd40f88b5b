#include "measure/timing/register_banks.hpp"

#include <algorithm>

#include "isa/sass/properties.hpp"
#include "isa/sass/registers.hpp"

namespace lanewise::measure {

void count_bank_reads(const sass::Code& code, std::vector<Step>& steps) {
  constexpr std::size_t kPositions = 3;
  std::array<std::array<int, 2>, kPositions> kept;
  kept.fill({sass::kZeroRegister, sass::kZeroRegister});
  for (std::size_t index = 0; index < steps.size(); ++index) {
    Step& step = steps[index];
    if (step.unit < Unit::kAlu || step.unit > Unit::kFp64) continue;
    const sass::Instruction& instruction = code.instructions[index];
    std::array<int, kPositions> read{};
    std::size_t position = 0;
    for (std::size_t at = sass::destination_count(instruction);
         at < instruction.operands.size() && position < kPositions; ++at) {
      const sass::Operand& operand = instruction.operands[at];
      if (sass::is_predicate(operand)) continue;
      const std::size_t own = position++;
      read[own] = operand.kind == sass::OperandKind::kRegister ? operand.index : sass::kZeroRegister;
      if (read[own] == sass::kZeroRegister || std::count(read.begin(), read.begin() + own, read[own]) != 0) continue;
      const bool keeps = instruction.control && (instruction.control->reuse >> own & 1) != 0;
      for (int part = 0; part < sass::register_count(instruction, at, code.sm_version); ++part) {
        const int number = operand.index + part, bank = number % 2;
        ++step.bank_reads[bank];
        if (kept[own][bank] == number) ++step.bank_reuses[bank];
        kept[own][bank] = keeps ? number : sass::kZeroRegister;
      }
    }
  }
}

}  // namespace lanewise::measure
