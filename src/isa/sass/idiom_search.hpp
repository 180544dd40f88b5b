#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "isa/sass/dataflow.hpp"
#include "isa/sass/idioms.hpp"

namespace lanewise::sass {

// What the searches for idioms share. They follow values, not positions, since the scheduler interleaves everything.
class IdiomSearch {
 public:
  using Members = std::set<std::uint32_t>;
  using Test = std::function<bool(std::uint32_t instruction)>;

  explicit IdiomSearch(const Dataflow& dataflow) : flow(dataflow), owners_(dataflow.size(), kFree) {}

  // Whether the instruction's base mnemonic is in the list and, where given, it has that modifier.
  bool is(std::uint32_t index, std::string_view mnemonics, std::string_view modifier = {}) const;
  std::optional<std::uint32_t> input_that_is(std::uint32_t index, std::string_view mnemonics) const;
  // The one source of a copy, negation, complement or absolute value.
  const Operand* lone_source(std::uint32_t index) const;

  // Adds the writers that pass the test and serve nothing but idioms, and then theirs.
  void absorb(Members& members, const Test& test) const;

  bool is_free(std::uint32_t index) const { return owners_[index] == kFree; }
  Idiom* owner(std::uint32_t index) { return is_free(index) ? nullptr : &idioms[owners_[index]]; }
  // Records the idiom with those of its members that no other has.
  void add(Idiom idiom, const Members& members);
  void extend(Idiom& idiom, const Members& members);

  const Dataflow& flow;
  std::vector<Idiom> idioms;

 private:
  static constexpr std::uint32_t kFree = ~0U;
  std::vector<std::uint32_t> owners_;
};

void find_integer_divisions(IdiomSearch& search);
void find_divisions_by_constants(IdiomSearch& search);
// Floating-point division, reciprocal and square root, and 64-bit division: a quick path, and a call for the rest.
void find_routine_calls(IdiomSearch& search);

}  // namespace lanewise::sass
