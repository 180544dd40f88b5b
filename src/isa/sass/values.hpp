#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "isa/sass/dataflow.hpp"
#include "isa/sass/polynomial.hpp"

namespace lanewise::sass {

// What integer registers hold, in terms of parameters, thread indices and loop trips. A 64-bit value is followed by
// its low word, so a pointer is the first word of its parameter.
class Values {
 public:
  explicit Values(const Dataflow& dataflow);

  Polynomial of(std::uint32_t reader, const Operand& operand) const;  // an address operand gives the address
  Polynomial result(std::uint32_t instruction) const;                 // of its first register

 private:
  struct Merge {
    RegisterId id;
    std::vector<std::uint32_t> writers;
    auto operator<=>(const Merge&) const = default;
  };

  Polynomial read(std::uint32_t reader, RegisterId id) const;
  Polynomial read(std::uint32_t reader, const Operand& operand, int word = 0) const;
  Polynomial written(std::uint32_t writer, RegisterId id) const;
  std::optional<Polynomial> compute(std::uint32_t index, int word) const;
  Polynomial settled(const Polynomial& value, int depth) const;
  Polynomial settled_merge(Atom merge, int depth) const;

  const Dataflow& flow_;
  std::vector<std::array<std::optional<Polynomial>, 4>> results_;  // for each word written
  mutable std::map<Merge, std::uint32_t> merge_numbers_;
  mutable std::vector<const Merge*> merges_;
  mutable std::map<std::uint32_t, Polynomial> settled_merges_;
  mutable std::vector<std::uint32_t> settling_order_;
};

// `value` with each blockIdx * blockDim + threadIdx in it as one atom.
Polynomial with_global_indices(const Polynomial& value, int sm_version);

// The thread or block index that a special register holds.
std::optional<Atom> special_register_atom(const Operand& operand);

}  // namespace lanewise::sass
