#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "exec/float/error_terms.hpp"
#include "exec/float/operands.hpp"
#include "exec/program.hpp"
#include "isa/sass/dataflow.hpp"
#include "isa/sass/idioms.hpp"
#include "results/numerics.hpp"

namespace lanewise::measure {

enum class Function : std::uint8_t {
  kConvert,
  kExtreme,
  kReciprocal,
  kReciprocalRoot,
  kRoot,
  kExp2,
  kLog2,
  kSine,
  kCosine,
  kTanh,
  kDivide
};

// An operand, and for a pair of halves which half each of its two values is.
struct Term {
  exec::Real real;
  std::array<std::uint8_t, 2> shifts{0, 16};
};

// What one instruction does to the error terms.
struct FloatStep {
  enum class Kind : std::uint8_t {
    kExact,  // its results have no error
    kSum,
    kFunction,
    kSelect,
    kPermute,
    kShuffle,
    kAccess,
    kExit,
  };

  Kind kind = Kind::kExact;
  Function function = Function::kConvert;
  std::uint8_t shuffle_mode = 0;  // IDX, UP, DOWN, BFLY
  std::uint8_t words = 0;         // written from `to` on
  std::uint8_t operands = 0;
  bool is_quiet = false;    // inside an idiom, whose own infinities and cancellations mean nothing
  bool is_anchor = false;   // it rounds on purpose
  bool is_watched = false;  // a multiply-add that the compiler fused
  bool accumulates = false;
  bool adds_singles = false;  // an atomic that does
  exec::Format from{}, to_format{};
  exec::Slot to = exec::kDiscard;
  std::array<Term, 3> terms{};
  exec::Predicate predicate;
  exec::SumTracker track = nullptr;
  std::uint32_t tally = 0;            // of a sum, function or idiom
  std::optional<std::uint16_t> kept;  // where a rounded product's factors are kept, for it and for the sum that adds it
  std::uint16_t first_stored_word = 0, stored_words = 0;  // in Plan::stored_words
  std::optional<std::uint16_t> idiom;                     // that is checked here
};

// A division, reciprocal or square root, taken as one operation.
struct IdiomCheck {
  Function function;
  exec::Format format;
  std::array<Term, 2> terms;
  std::uint32_t tally, instruction;
};

// One register's worth of what an instruction writes to global memory.
struct StoredWord {
  std::uint32_t instruction = 0;
  sass::RegisterId id = 0;
  std::optional<exec::Format> format;
  bool is_upper = false;    // of a double
  bool is_followed = true;  // its error term is known
  bool is_reduced = false;
};

// Set in a stored word's number where its block was not run in higher precision.
inline constexpr std::uint16_t kUnwatched = 0x8000;

struct Plan {
  std::uint32_t registers = 0;
  std::vector<FloatStep> steps;
  std::vector<IdiomCheck> idioms;
  std::vector<StoredWord> stored_words{{}};  // the first stands for none
  std::vector<std::uint32_t> tallied;        // the instruction of each tally
  std::uint16_t kept_products = 0;
  bool uses_tensor_cores = false;
};

// Adds the constants that the steps need to the program's pool.
Plan plan_steps(exec::Program& program, const sass::Dataflow& flow, const std::vector<sass::Idiom>& idioms,
                const std::vector<std::optional<results::Origin>>& origins);

}  // namespace lanewise::measure
