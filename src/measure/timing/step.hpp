#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "gpu/gpu.hpp"
#include "gpu/operation.hpp"
#include "isa/sass/instruction.hpp"
#include "measure/timing/prediction.hpp"

namespace lanewise::measure {

// What an instruction keeps busy. Each scheduler has its own of those before kLoadStore; an SM has one of the rest.
enum class Unit : std::uint8_t {
  kNone,
  kAlu,
  kFma,
  kIntMul,
  kFp16,
  kFp64,
  kXu,
  kTensor,
  kUniform,
  kLoadStore,
  kAddress,
  kBranch,
  kTexture,
};

struct UnitInfo {
  std::string_view name, words;
  std::uint8_t queue;  // instructions of one scheduler that may wait for it
  Stall when_full;
};

// In the order of Unit.
inline constexpr std::array<UnitInfo, 13> kUnits = {{
    {"none", "", 0, Stall::kNotSelected},
    {"alu", "the integer and logic pipe", 0, Stall::kMathPipeThrottle},
    {"fma", "the fp32 pipe", 0, Stall::kMathPipeThrottle},
    {"fmaheavy", "the integer multiplier", 0, Stall::kMathPipeThrottle},
    {"fp16", "the fp16 pipe", 0, Stall::kMathPipeThrottle},
    {"fp64", "the fp64 pipe", 0, Stall::kMathPipeThrottle},
    {"xu", "the special-function and conversion pipe", 4, Stall::kMioThrottle},
    {"tensor", "the tensor cores", 0, Stall::kMathPipeThrottle},
    {"uniform", "the uniform pipe", 0, Stall::kMathPipeThrottle},
    {"l1", "L1 and shared-memory bandwidth", 8, Stall::kMioThrottle},
    {"adu", "the unit for constants, barriers and calls", 4, Stall::kMioThrottle},
    {"cbu", "the branch unit", 4, Stall::kMioThrottle},
    {"tex", "the texture unit", 8, Stall::kTexThrottle},
}};

constexpr bool is_shared_by_schedulers(Unit unit) { return unit >= Unit::kLoadStore; }

enum class Action : std::uint8_t {
  kPlain,
  kAsyncCopy,     // its data counts towards the warp's next kCommit, and no register waits for it
  kCommit,        // closes a group of asynchronous copies
  kGroupProduct,  // wgmma
  kAwaitGroups,   // DEPBAR
  kFence,
  kSleep,
};

inline constexpr std::uint8_t kProductBarrier = 6, kNoBarrier = 7;
inline constexpr std::uint32_t kNoConstant = ~std::uint32_t{0};

// What the time model needs to know of one instruction.
struct Step {
  float busy = 0;     // cycles for which it holds its unit; memory requests bring their own
  float latency = 0;  // until its write barrier clears, likewise
  float issue = 1;    // cycles for which it holds its scheduler
  float stall = 1;    // before its warp may issue again

  float share = 1;                       // of its executions that are timed; less than one only in a WhatIf
  std::uint32_t constant = kNoConstant;  // the bank and offset of an operand in constant memory
  Unit unit = Unit::kNone;
  Action action = Action::kPlain;
  Stall waited_for_as = Stall::kShortScoreboard;
  std::uint8_t wait_mask = 0, write_barrier = kNoBarrier, read_barrier = kNoBarrier;
  std::uint8_t awaited_barrier = kNoBarrier, groups_left = 0;  // of kAwaitGroups
  // Registers that it reads from each bank, and how many of them are at hand if its warp issued last.
  std::array<std::uint8_t, 2> bank_reads{}, bank_reuses{};
  std::uint8_t constant_bank = 0;
  bool redirects = false;  // its warp goes on only once the unit has dealt with it
  bool skips_l1 = false;
  bool uses_tensor_cores = false;
  bool is_float_atomic = false;
};

// The rate that a matrix product runs at.
gpu::Operation tensor_operation(const sass::Instruction& product);

// With the control code that the instruction carries, if any.
Step step_of(const sass::Instruction& instruction, const gpu::Gpu& gpu);

// For each instruction. Where the code has no control codes, they are derived from its registers.
std::vector<Step> steps_of(const sass::Code& code, const gpu::Gpu& gpu);

}  // namespace lanewise::measure
