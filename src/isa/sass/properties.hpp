#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "isa/sass/instruction.hpp"
#include "isa/sass/opcodes.hpp"

// What follows from an instruction's row in the opcode table, together with its modifiers and operands.
namespace lanewise::sass {

// The first of the instruction's modifiers that is in a list separated by spaces; empty where none is.
std::string_view modifier_among(const Instruction& instruction, std::string_view list);

bool is_zero(const Operand& operand);  // RZ, URZ or a literal 0
bool is_predicate(const Operand& operand);
bool is_register(const Operand& operand);  // ordinary or uniform
bool is_true(const Operand& operand);      // PT or UPT

// Whether every active lane executes it. Branches can also carry a condition among their operands.
bool is_unconditional(const Instruction& instruction);
bool never_runs(const Instruction& instruction);  // @!PT

const Operand* find_operand(const Instruction& instruction, OperandKind kind);  // the last of that kind, or null

// The bits that `HFMA2 R0, -RZ, RZ, 1.875, 0` leaves in its register: it is a move, and no arithmetic.
std::optional<std::uint32_t> constant_moved_by_hfma2(const Instruction& instruction);
// That, or an IMAD that multiplies by zero.
bool is_disguised_move(const Instruction& instruction);

struct MatrixShape {
  std::uint32_t m = 0, n = 0, k = 0;
  std::uint32_t input_bits = 0, accumulator_bits = 0;
  std::uint32_t warps = 1;  // that share the product
};
// Of an MMA whose text states it, which those that take it from a descriptor do not.
std::optional<MatrixShape> matrix_shape(const Instruction& instruction);

struct Flops {
  std::uint32_t fp16 = 0, fp32 = 0, fp64 = 0;  // for each enabled lane; fp16 includes bf16
  std::uint64_t tensor = 0;                    // for each warp; integer products included
};
// A multiply-add is 2; an add or a multiply 1; all else 0. Packed forms count each part.
Flops flops(const Instruction& instruction);

// The bytes that one lane loads or stores; 0 where it is no access.
std::uint32_t access_bytes(const Instruction& instruction);

// The types of a conversion as their modifiers spell them ("F32", "U64"), defaults filled in.
struct ConversionTypes {
  std::string_view to, from;
};
ConversionTypes conversion_types(const Instruction& instruction);

// One past the section's last instruction: `end` with its padding, `body_end` without the closing self-branch and NOPs.
struct SectionRange {
  std::size_t begin = 0, body_end = 0, end = 0;
};
SectionRange section_range(const Code& code, std::size_t section);

}  // namespace lanewise::sass
