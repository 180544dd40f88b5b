#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace lanewise::amd {

enum class Relation : std::uint8_t { kEqual, kUnequal, kLess, kLessOrEqual, kGreater, kGreaterOrEqual };

// Reads "eq", "lg", "ne", "lt", "le", "gt" and "ge".
std::optional<Relation> relation_named(std::string_view name);

// What an instruction does to one 32-bit register, as far as counting trips needs to know.
struct Effect {
  enum class Kind : std::uint8_t { kUnknown, kCopy, kAdd, kSubtract, kCompare };

  std::string target;
  Kind kind = Kind::kUnknown;
  std::string left, right;  // register names or integers
  Relation relation = Relation::kEqual;
  bool is_unsigned = false;
};

// The test by which a loop is left.
struct LoopExit {
  std::size_t after_effects = 0;  // how many of the body's come before it
  std::string condition;          // a register
  bool when = true;
};

// How often the test is reached, where it compares a counter that has a constant start and step with a constant.
// `before` is the straight code that leads into the loop.
std::optional<std::uint64_t> count_trips(std::span<const Effect> before, std::span<const Effect> body,
                                         const LoopExit& exit);

}  // namespace lanewise::amd
