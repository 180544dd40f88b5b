#pragma once

#include <cstdint>
#include <string>

#include "session/analyze/study.hpp"

namespace lanewise::session {

// Puts a kernel's operands and values in its author's words.
class Names {
 public:
  explicit Names(const DeepStudy& deep) : deep_(deep), flow_(deep.study.flow) {}

  std::string destination(std::uint32_t instruction, std::size_t operand) const;  // "R4", "R4..R7"
  // "n" for a register that holds the parameter, "blockDim.x" for its constant slot, "-|R4|".
  std::string source(std::uint32_t instruction, std::size_t operand) const;
  std::string predicate(const sass::Operand& operand) const;

  std::string value(const sass::Polynomial& polynomial, int depth = 0) const;  // "A + 32*i + 16"
  bool is_nameable(const sass::Polynomial& polynomial) const;                  // with no register in it
  std::string constant(int bank, std::int64_t offset) const;                   // empty where it has no name

 private:
  std::string atom(sass::Atom atom, int depth = 0) const;
  std::string result_in_words(std::uint32_t instruction, int depth) const;
  std::string unsigned_source(std::uint32_t instruction, std::size_t operand) const;

  const DeepStudy& deep_;
  const sass::Dataflow& flow_;
};

std::string trip_name(std::size_t loop);  // "t", "t2"

}  // namespace lanewise::session
