#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "isa/sass/dataflow.hpp"

namespace lanewise::sass {

// Words of the parameters, by their offset from the first over 4. The last stands for all beyond it too.
inline constexpr std::size_t kParameterWords = 512;
using ParameterSet = std::bitset<kParameterWords>;

// What a value may depend on.
struct Sources {
  ParameterSet parameters;
  ParameterSet bases;        // those that are only copied or added to on the way, as a pointer is
  ParameterSet data;         // pointers to data that it may depend on
  bool module_data = false;  // __device__ or __constant__ variables
  bool tables = false;       // the compiler's own constant banks

  Sources& operator|=(const Sources& other);
  bool operator==(const Sources&) const = default;
};

// Follows the parameters, and the data loaded through them, to wherever they lead.
class Influence {
 public:
  explicit Influence(const Dataflow& dataflow);

  Sources on(std::uint32_t reader, const Operand& operand) const;  // an address operand gives the address
  Sources on_condition(std::uint32_t instruction) const;           // whether it runs, or where it branches

 private:
  Sources on_register(std::uint32_t reader, RegisterId id) const;
  Sources on_constant(const Operand& constant, int first_word, int words) const;
  Sources on_result(std::uint32_t index);

  const Dataflow& flow_;
  std::vector<Sources> results_;
  Sources stored_;  // in shared or local memory
};

// Which word of the parameters a constant operand begins at.
std::optional<std::size_t> parameter_word(const Operand& operand, int sm_version);

// Whether it may reach global memory.
bool is_global_access(const Opcode& row);

}  // namespace lanewise::sass
