#include "load/listing_module.hpp"

#include <algorithm>

#include "isa/sass/generation.hpp"
#include "isa/sass/influence.hpp"
#include "isa/sass/properties.hpp"
#include "isa/sass/registers.hpp"

namespace lanewise::load {
namespace {

class ListingModule : public Module {
 public:
  explicit ListingModule(sass::Code code) : code_(std::make_shared<const sass::Code>(std::move(code))) {}
  std::shared_ptr<const sass::Code> code(const Kernel& /*kernel*/) const override { return code_; }

 private:
  std::shared_ptr<const sass::Code> code_;
};

// What an instruction such as `IADD3 R1, R1, -0x20, RZ` takes from the stack.
std::uint32_t frame_bytes(const sass::Instruction& instruction) {
  const std::vector<sass::Operand>& operands = instruction.operands;
  const sass::Operand* amount = find_operand(instruction, sass::OperandKind::kInteger);
  if (amount == nullptr || operands.front().kind != sass::OperandKind::kRegister || operands.front().index != 1 ||
      opcode(instruction).category != sass::Category::kInteger)
    return 0;
  constexpr std::int64_t kLargestFrame = 512 << 10;
  const std::int64_t change = static_cast<std::int32_t>(amount->integer);
  return std::clamp<std::int64_t>(instruction.mnemonic == "ISUB" ? change : -change, 0, kLargestFrame);
}

Kernel describe(const sass::ListedFunction& function) {
  const int sm_version = function.code.sm_version;
  constexpr std::size_t kMostParameterBytes = 32764;
  Kernel kernel{.name = function.name, .parameter_offset = sass::generation(sm_version).parameters};
  for (const sass::Instruction& instruction : function.code.instructions) {
    for (std::size_t at = 0; at < instruction.operands.size(); ++at) {
      const sass::Operand& operand = instruction.operands[at];
      const std::optional<std::size_t> word = sass::parameter_word(operand, sm_version);
      const bool is_register = operand.kind == sass::OperandKind::kRegister && operand.index != sass::kZeroRegister;
      if (!word && (!is_register || std::uint32_t(operand.index) + 4 < kernel.registers)) continue;
      const std::uint32_t words = register_count(instruction, at, sm_version);
      if (is_register) kernel.registers = std::max(kernel.registers, operand.index + words);
      if (word)
        kernel.parameter_bytes =
            std::max<std::size_t>(kernel.parameter_bytes, std::min(4 * (*word + words), kMostParameterBytes));
    }
    kernel.stack_bytes += frame_bytes(instruction);
    if (instruction.mnemonic == "BAR" && !instruction.operands.empty())
      kernel.barriers = std::max<std::uint32_t>(kernel.barriers, (instruction.operands.front().integer & 15) + 1);
  }
  // From Volta on, the compiler keeps two more than the code names.
  kernel.registers =
      function.registers != 0 ? function.registers : std::min(kernel.registers + (sm_version >= 70 ? 2 : 0), 255U);
  return kernel;
}

}  // namespace

std::shared_ptr<const Module> listing_module(sass::ListedFunction function) {
  Kernel kernel = describe(function);
  const int sm_version = function.code.sm_version;
  auto module = std::make_shared<ListingModule>(std::move(function.code));
  module->sm_version = sm_version;
  module->functions = {kernel.name};
  module->kernels = {std::move(kernel)};
  return module;
}

}  // namespace lanewise::load
