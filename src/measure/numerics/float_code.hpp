// How floating-point values flow through a kernel's code.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "exec/float/format.hpp"
#include "isa/sass/dataflow.hpp"

namespace lanewise::measure {

std::string_view precision_name(exec::Format format);  // "fp32"

// The format of the floating-point value that an instruction computes, if it does.
std::optional<exec::Format> result_format(const sass::Instruction& instruction);

// An addition, a product or both, by what it does: HFMA2 with a factor of 1 is an addition.
struct Sum {
  exec::Format format;
  const sass::Operand *a = nullptr, *b = nullptr, *c = nullptr;  // a * b + c; one of b and c may be null

  bool is_fused() const { return b != nullptr && c != nullptr; }
};
std::optional<Sum> sum_of(const sass::Instruction& instruction);

// The operand that a move copies; null for any other instruction.
const sass::Operand* moved_operand(const sass::Instruction& instruction);

// Where a value comes from, past any moves: `operand` as `reader` reads it, and its one writer if it has one.
struct Source {
  std::uint32_t reader;
  const sass::Operand* operand;
  std::optional<std::uint32_t> writer;
};
Source source_of(const sass::Dataflow& flow, std::uint32_t reader, const sass::Operand& operand);

// The instruction that multiplied and rounded to give this operand.
std::optional<std::uint32_t> product_behind(const sass::Dataflow& flow, std::uint32_t reader,
                                            const sass::Operand& operand);

// Of an operand that is a literal, or a register set to one; otherwise 0. Of a double, the upper word's part.
double literal_magnitude(const sass::Dataflow& flow, std::uint32_t reader, const sass::Operand* operand,
                         exec::Format format);

// Whether a fused multiply-add is one of a long sum of products, as in a dot product.
bool accumulates(const sass::Dataflow& flow, std::uint32_t fused);

// The registers that a store or atomic sends to memory; none where it has no such operand.
std::vector<sass::RegisterId> stored_registers(const sass::Instruction& instruction);

// The format of a register's value, where floating-point arithmetic made it.
std::optional<exec::Format> format_of(const sass::Dataflow& flow, std::uint32_t reader, sass::RegisterId id);

// The reads by stores that a result reaches within a few arithmetic operations.
std::vector<sass::Dataflow::Link> nearby_stores(const sass::Dataflow& flow, std::uint32_t instruction);
// Whether one instruction's result can reach the other through registers.
bool feeds(const sass::Dataflow& flow, std::uint32_t writer, std::uint32_t reader);

}  // namespace lanewise::measure
