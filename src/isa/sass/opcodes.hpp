#pragma once

#include <cstdint>
#include <string_view>

#include "isa/sass/instruction.hpp"

namespace lanewise::sass {

// The unit that executes an instruction, in Nsight Compute's terms.
enum class Pipe : std::uint8_t {
  kAlu,
  kFma,
  kFp16,
  kFp64,
  kXu,
  kTensor,
  kLsu,
  kTex,
  kAdu,
  kCbu,
  kUniform,
  kTma,
  kNone
};
inline constexpr int kPipeCount = 13;

enum class Category : std::uint8_t {
  kInteger,
  kLogic,
  kMove,
  kPredicate,
  kFp16,
  kFp32,
  kFp64,
  kSpecialFunction,
  kConversion,
  kTensor,
  kMemory,
  kTexture,
  kWarp,  // exchanges between lanes
  kSynchronisation,
  kControl,
  kOther,
  kUnknown,
};

// Which leading operands are written.
enum class Results : std::uint8_t {
  kNone,
  kOne,
  kTwo,
  kValue,  // a register, and the predicates on either side of it: carries, a success flag
};

enum class Arithmetic : std::uint8_t { kNone, kAdd, kMultiply, kMultiplyAdd };
enum class MemorySpace : std::uint8_t { kNone, kGeneric, kGlobal, kLocal, kShared, kConstant, kTexture, kTensor };
enum class MemoryKind : std::uint8_t { kNone, kLoad, kStore, kAtomic, kReduction };

enum class Flow : std::uint8_t {
  kNext,
  kBranch,
  kIndirectBranch,
  kCall,
  kReturn,
  kExit,
  kMark,    // names a point where lanes will meet again: BSSY, and before Volta SSY, PBK and PCNT
  kResume,  // before Volta, goes to the point that was marked: SYNC, BRK and CONT
};

struct Opcode {
  std::string_view mnemonic;
  // What it does. {a}, {b}, ... stand for the sources in order; with Results, this is the value written.
  std::string_view words;
  Category category = Category::kUnknown;
  Pipe pipe = Pipe::kNone;
  Results results = Results::kValue;
  Arithmetic arithmetic = Arithmetic::kNone;  // floating-point only
  MemorySpace space = MemorySpace::kNone;
  MemoryKind access = MemoryKind::kNone;
  Flow flow = Flow::kNext;
  std::string_view base;  // the mnemonic without a uniform U or an immediate's 32I: IADD3 for UIADD3

  bool known() const { return category != Category::kUnknown; }
  bool has_target() const { return flow != Flow::kNext && flow != Flow::kExit && flow != Flow::kResume; }
};

// The row for a mnemonic of any generation from Fermi on; one that is not `known()` where there is none.
const Opcode& opcode(std::string_view mnemonic);
inline const Opcode& opcode(const Instruction& instruction) { return opcode(instruction.mnemonic); }

std::string_view name(Pipe pipe);  // "alu", as in smsp__inst_executed_pipe_alu

}  // namespace lanewise::sass
