#include "isa/sass/generation.hpp"

#include <algorithm>
#include <array>

#include "base/scan.hpp"
#include "isa/sass/opcodes.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::sass {
namespace {

constexpr Generation kGenerations[] = {
    {.first_sm = 20, .name = "Fermi", .parameters = 0x20, .block_dim = 0x8, .stack_top = 0x100, .instruction_bytes = 8},
    {.first_sm = 30,
     .name = "Kepler",
     .parameters = 0x140,
     .block_dim = 0x28,
     .stack_top = 0x44,
     .instruction_bytes = 8,
     .bundle_bytes = 64},
    {.first_sm = 50,
     .name = "Maxwell",
     .parameters = 0x140,
     .block_dim = 0x8,
     .stack_top = 0x20,
     .instruction_bytes = 8,
     .bundle_bytes = 32},
    {.first_sm = 60,
     .name = "Pascal",
     .parameters = 0x140,
     .block_dim = 0x8,
     .stack_top = 0x20,
     .instruction_bytes = 8,
     .bundle_bytes = 32},
    {.first_sm = 70, .name = "Volta", .parameters = 0x160, .stack_top = 0x28},
    {.first_sm = 75, .name = "Turing", .parameters = 0x160, .stack_top = 0x28},
    {.first_sm = 80, .name = "Ampere", .parameters = 0x160, .stack_top = 0x28, .memory_descriptor = 0x118},
    {.first_sm = 89, .name = "Ada", .parameters = 0x160, .stack_top = 0x28, .memory_descriptor = 0x118},
    {.first_sm = 90, .name = "Hopper", .parameters = 0x210, .stack_top = 0x28, .memory_descriptor = 0x208},
    {.first_sm = 100,
     .name = "Blackwell",
     .parameters = 0x380,
     .block_dim = 0x360,
     .stack_top = 0x37c,
     .memory_descriptor = 0x358},
};

constexpr int kAnyLater = 999;

// The range of architectures that the code seen so far allows.
class Candidates {
 public:
  // A clue that contradicts the earlier, stronger ones is ignored.
  void narrow(int first, int last, const Instruction& evidence) {
    if (first > last_ || last < first_ || (first <= first_ && last >= last_)) return;
    first_ = std::max(first_, first);
    last_ = std::min(last_, last);
    evidence_ = &evidence;
  }

  bool before_volta() const { return last_ < 70; }

  // `preferred` where it is in the range; otherwise the commonest that is.
  InferredArchitecture choice(int preferred = 0) const {
    const std::array by_popularity = {preferred, 90, 80, 75, 100, 120, 52, 35, 30, 20, 61, 89, 70};
    const auto* found = std::find_if(by_popularity.begin(), by_popularity.end(),
                                     [this](int sm) { return sm >= first_ && sm <= last_; });
    return {found == by_popularity.end() ? first_ : *found, evidence_ != nullptr ? evidence_->text : ""};
  }

 private:
  int first_ = 20, last_ = kAnyLater;
  const Instruction* evidence_ = nullptr;
};

struct OpcodeClue {
  std::string_view mnemonics;
  int first, last;
};
constexpr OpcodeClue kOpcodeClues[] = {
    {"LDCU FFMA2 FADD2 FMUL2 FMNMX3 UTCHMMA CREDUX", 100, kAnyLater},
    {"QMMA OMMA UFFMA UFADD UFMUL UI2F", 120, kAnyLater},
    {"VIADD VIMNMX VIADDMNMX REDG STSM SYNCS ELECT UTMALDG", 90, kAnyLater},
    {"HGMMA IGMMA QGMMA WARPGROUP", 90, 90},
    {"ULDC", 75, 90},
    {"LDGSTS REDUX DMMA I2FP", 80, kAnyLater},
    {"BSSY BSYNC WARPSYNC PLOP3 IABS FSEL HMMA BMOV CALL", 70, kAnyLater},
    {"XMAD SYNC", 50, 62},
    {"STG IADD3 LOP3 LEA ATOMS", 50, kAnyLater},
    {"LDG SHF", 35, kAnyLater},
    {"TEXDEPBAR", 30, 37},
    {"SHFL", 30, kAnyLater},
    {"ISUB LDU", 20, 37},
    {"MOV32I IADD32I FMUL32I LOP32I ISCADD SSY PBK SHL SHR ICMP RRO PSETP BFE CAL", 20, 62},
};

void narrow_by_stack_pointer(Candidates& candidates, const Instruction& instruction) {
  const Operand* constant = find_operand(instruction, OperandKind::kConstant);
  if (constant == nullptr || instruction.operands.size() > 4 || !is_register(instruction.operands.front()) ||
      instruction.operands.front().index != 1)
    return;
  if (constant->index == 1 && constant->integer == 0x100) candidates.narrow(20, 21, instruction);
  if (constant->index != 0) return;
  if (constant->integer == 0x44) candidates.narrow(30, 37, instruction);
  if (constant->integer == 0x20) candidates.narrow(50, 62, instruction);
  if (constant->integer == 0x28 && instruction.mnemonic == "LDC") candidates.narrow(90, 90, instruction);
  if (constant->integer == 0x28) candidates.narrow(70, 90, instruction);
  if (constant->integer == 0x37c) candidates.narrow(100, kAnyLater, instruction);
}

void narrow_by_spelling(Candidates& candidates, const Instruction& instruction) {
  for (const OpcodeClue& clue : kOpcodeClues)
    if (scan::is_one_of(instruction.mnemonic, clue.mnemonics)) candidates.narrow(clue.first, clue.last, instruction);
  const bool is_access = opcode(instruction).access != MemoryKind::kNone;
  if (is_access && instruction.has("SYS") && !instruction.has("STRONG")) candidates.narrow(70, 75, instruction);
  if (instruction.mnemonic == "IADD" && instruction.has("64")) candidates.narrow(120, kAnyLater, instruction);
  if (instruction.mnemonic == "IMAD" && !modifier_among(instruction, "MOV WIDE SHL IADD").empty())
    candidates.narrow(70, kAnyLater, instruction);
  if (instruction.has("MMA")) candidates.narrow(80, 90, instruction);
  if (scan::contains(instruction.text, ".reuse")) candidates.narrow(50, kAnyLater, instruction);
  for (const Operand& operand : instruction.operands) {
    if (operand.name == "CC") candidates.narrow(20, 62, instruction);
    if (operand.kind == OperandKind::kUniformRegister) candidates.narrow(75, kAnyLater, instruction);
    if (operand.wide_base) candidates.narrow(80, operand.descriptor == kZeroRegister ? 89 : kAnyLater, instruction);
    if (operand.kind == OperandKind::kConstant && operand.index == 0 && operand.integer == 0x118)
      candidates.narrow(80, 89, instruction);
  }
}

// Parameters begin at each generation's own offset, and below it only a few slots are in use.
void narrow_by_constants(Candidates& candidates, const Instruction& instruction) {
  const Operand* constant = find_operand(instruction, OperandKind::kConstant);
  if (constant == nullptr || constant->index != 0 || constant->base != kZeroRegister) return;
  const std::int64_t offset = constant->integer;
  if (offset >= 0x140 && offset < 0x160) candidates.narrow(30, 62, instruction);
  if (offset >= 0x160 && offset < 0x208) candidates.narrow(30, 89, instruction);
  if (offset >= 0x208 && offset < 0x358) candidates.narrow(30, 90, instruction);
  if (offset == 0x8 && candidates.before_volta() && instruction.mnemonic == "IMAD")
    candidates.narrow(20, 21, instruction);
}

void narrow_by_spacing(Candidates& candidates, const Instruction& previous, const Instruction& instruction) {
  if (instruction.offset % 16 == 8) candidates.narrow(20, 62, instruction);
  if (instruction.offset % 64 == 0 && candidates.before_volta()) candidates.narrow(20, 21, instruction);
  if (instruction.offset % 32 == 0 && candidates.before_volta()) candidates.narrow(20, 37, instruction);
  if (instruction.offset % 32 == 8 && instruction.offset - previous.offset == 16)
    candidates.narrow(instruction.offset % 64 == 8 ? 30 : 50, 62, instruction);
  if (instruction.offset % 16 == 0 && instruction.offset - previous.offset == 16)
    candidates.narrow(70, kAnyLater, instruction);
}

}  // namespace

const Generation& generation(int sm_version) {
  const Generation* found = kGenerations;
  for (const Generation& candidate : kGenerations)
    if (candidate.first_sm <= sm_version) found = &candidate;
  return *found;
}

std::string_view launch_constant_name(int sm_version, int bank, std::int64_t offset) {
  constexpr std::array<std::string_view, 6> kExtents = {"blockDim.x", "blockDim.y", "blockDim.z",
                                                        "gridDim.x",  "gridDim.y",  "gridDim.z"};
  const Generation& layout = generation(sm_version);
  if (bank == (sm_version < 30 ? 1 : 0) && offset == layout.stack_top) return "the top of the stack";
  if (bank != 0) return {};
  if (layout.memory_descriptor && offset == *layout.memory_descriptor) return "the global memory descriptor";
  const std::int64_t extent = (offset - layout.block_dim) / 4;
  return offset >= layout.block_dim && offset % 4 == 0 && extent < 6 ? kExtents[extent] : "";
}

std::optional<int> parse_sm_version(std::string_view text) {
  if (!scan::take(text, "sm_")) scan::take(text, "compute_");
  const std::optional<std::uint64_t> number = scan::take_number(text);
  if (!number || *number < 10 || *number > kAnyLater || text.size() > 1) return std::nullopt;
  return static_cast<int>(*number);
}

InferredArchitecture infer_architecture(std::span<const Instruction> instructions, bool has_addresses, int preferred) {
  constexpr std::size_t kEnough = 500;
  instructions = instructions.first(std::min(instructions.size(), kEnough));
  Candidates candidates;
  for (const Instruction& instruction : instructions) narrow_by_stack_pointer(candidates, instruction);
  for (const Instruction& instruction : instructions) narrow_by_spelling(candidates, instruction);
  for (std::size_t index = 1; has_addresses && index < instructions.size(); ++index)
    narrow_by_spacing(candidates, instructions[index - 1], instructions[index]);
  for (const Instruction& instruction : instructions) narrow_by_constants(candidates, instruction);
  for (std::size_t index = 0; index < instructions.size(); ++index) {
    const Instruction& instruction = instructions[index];
    const Operand* constant = find_operand(instruction, OperandKind::kConstant);
    if (constant != nullptr && constant->index == 0 && constant->integer >= 0x20 && constant->integer < 0x100)
      candidates.narrow(20, 21, instruction);
    if (candidates.before_volta() && scan::is_one_of(instruction.mnemonic, "IMAD IMUL"))
      candidates.narrow(20, 37, instruction);
    if (index > 0 && instruction.mnemonic == "NOP" && opcode(instructions[index - 1]).category == Category::kFp64 &&
        candidates.choice().sm_version == 100)
      candidates.narrow(120, kAnyLater, instructions[index - 1]);
  }
  return candidates.choice(preferred);
}

}  // namespace lanewise::sass
