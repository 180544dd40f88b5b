#include "session/analyze/names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <cstdlib>

#include "base/scan.hpp"
#include "isa/sass/generation.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::session {
namespace {

using sass::Atom;
using sass::Operand;
using sass::OperandKind;

std::string register_name(sass::RegisterId id) {
  return id < sass::kFirstUniformRegister ? fmt::format("R{}", id)
                                          : fmt::format("UR{}", id - sass::kFirstUniformRegister);
}

std::string integer_text(std::int64_t value) {
  constexpr std::int64_t kLargestDecimal = 1 << 16;
  if (value >> 32 == 0 && static_cast<std::int32_t>(value) > -kLargestDecimal) value = static_cast<std::int32_t>(value);
  return value >= -kLargestDecimal && value <= kLargestDecimal ? std::to_string(value) : fmt::format("{:#x}", value);
}

std::string special_register_name(const Operand& operand) {
  if (operand.name == "SRZ") return "0";
  if (operand.name == "PR" || operand.name == "UPR") return "the predicates";
  if (operand.name == "SR_CgaCtaId") return "the block's rank in its cluster";
  if (operand.name.starts_with("SR_CLOCK") || operand.name.starts_with("SR_Clock")) return "the cycle counter";
  if (operand.name.starts_with("SR_SWIN")) return "the place of shared memory among generic addresses";
  return operand.name;
}

}  // namespace

std::string trip_name(std::size_t loop) { return loop == 0 ? "t" : fmt::format("t{}", loop + 1); }

std::string Names::constant(int bank, std::int64_t offset) const {
  const std::int64_t within = offset - deep_.study.subject.kernel->parameter_offset;
  const Parameter* parameter = bank == 0 ? parameter_at(deep_.parameters, within) : nullptr;
  if (parameter == nullptr) return std::string(sass::launch_constant_name(flow_.code().sm_version, bank, offset));
  return parameter->offset == within ? parameter->name : fmt::format("high({})", parameter->name);
}

// A loaded word, or a field of bits, of something that has a name. Empty for any other result.
std::string Names::result_in_words(std::uint32_t index, int depth) const {
  const sass::Instruction& instruction = flow_.instruction(index);
  const std::vector<Operand>& operands = instruction.operands;
  const std::string_view base = flow_.row(index).base;
  if (depth > 1 || operands.size() < 2 || !is_register(operands[0]) || instruction.guard) return "";
  const auto named = [&](std::size_t at) { return value(deep_.values.of(index, operands[at]), depth + 1); };
  const auto bracketed = [&](std::size_t at) {
    return deep_.values.of(index, operands[at]).terms().size() > 1 && scan::contains(named(at), " ")
               ? '(' + named(at) + ')'
               : named(at);
  };
  if (sass::is_global_access(flow_.row(index)) && flow_.row(index).access == sass::MemoryKind::kLoad &&
      access_bytes(instruction) <= 4)
    return '[' + named(1) + ']';
  if (operands.size() < 3 || operands[2].kind != OperandKind::kInteger) return "";
  const bool is_modern_shift = base == "SHF" && instruction.has("R") && instruction.has("HI") && operands.size() == 4;
  if (is_modern_shift || base == "SHR")
    return fmt::format("({} >> {})", bracketed(is_modern_shift ? 3 : 1), operands[2].integer);
  const bool is_and =
      base == "LOP3" ? operands.size() > 4 && operands[4].integer == 0xc0 : base == "LOP" && instruction.has("AND");
  return is_and ? fmt::format("({} & {})", bracketed(1), integer_text(operands[2].integer)) : "";
}

std::string Names::atom(Atom atom, int depth) const {
  const char axis = static_cast<char>('x' + atom.index);
  switch (atom.kind) {
    case Atom::Kind::kConstant: {
      const std::string name = constant(static_cast<int>(atom.detail), atom.index);
      if (name == "the top of the stack") return "stack";
      return name.empty() ? fmt::format("c[{:#x}][{:#x}]", atom.detail, atom.index) : name;
    }
    case Atom::Kind::kGlobalThread: return axis == 'x' ? "i" : fmt::format("i{}", axis);
    case Atom::Kind::kBlock: return fmt::format("blockIdx.{}", axis);
    case Atom::Kind::kThread: return fmt::format("threadIdx.{}", axis);
    case Atom::Kind::kLane: return "lane";
    case Atom::Kind::kTrip: return trip_name(atom.index);
    case Atom::Kind::kMerge: return register_name(atom.detail);
    case Atom::Kind::kResult: break;
  }
  if (std::string words = result_in_words(atom.index, depth); !words.empty()) return words;
  // The register may have been reused since.
  return fmt::format("{}@{:x}", register_name(atom.detail), flow_.instruction(atom.index).offset);
}

bool Names::is_nameable(const sass::Polynomial& polynomial) const {
  return !polynomial.has(Atom::Kind::kResult) && !polynomial.has(Atom::Kind::kMerge);
}

std::string Names::value(const sass::Polynomial& polynomial, int depth) const {
  const sass::Polynomial folded = with_global_indices(polynomial, flow_.code().sm_version);
  std::vector<std::pair<sass::Polynomial::Product, std::int64_t>> terms(folded.terms().begin(), folded.terms().end());
  const auto rank = [this](const auto& term) {
    const Parameter* base = term.first.size() == 1 ? deep_.parameter_of(term.first.front()) : nullptr;
    return term.first.empty() ? 2 : base != nullptr && base->is_pointer ? 0 : 1;
  };
  std::stable_sort(terms.begin(), terms.end(), [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  std::string text;
  for (const auto& [product, coefficient] : terms) {
    text += text.empty() ? (coefficient < 0 ? "-" : "") : coefficient < 0 ? " - " : " + ";
    std::string factors = std::abs(coefficient) == 1 && !product.empty() ? "" : integer_text(std::abs(coefficient));
    for (const Atom factor : product) factors += (factors.empty() ? "" : "*") + atom(factor, depth);
    text += factors;
  }
  return text.empty() ? "0" : text;
}

std::string Names::predicate(const Operand& operand) const {
  if (operand.index == sass::kTruePredicate) return operand.inverted ? "false" : "true";
  return fmt::format("{}{}P{}", operand.inverted ? "!" : "", operand.kind == OperandKind::kPredicate ? "" : "U",
                     operand.index);
}

std::string Names::destination(std::uint32_t instruction, std::size_t at) const {
  const Operand& operand = flow_.instruction(instruction).operands[at];
  if (is_predicate(operand)) return predicate(operand);
  if (operand.kind == OperandKind::kBarrier) return fmt::format("B{}", operand.index);
  if (!is_register(operand)) return special_register_name(operand);
  const int count = register_count(flow_.instruction(instruction), at, flow_.code().sm_version);
  const sass::RegisterId first = register_id(operand);
  return count == 1 ? register_name(first) : register_name(first) + ".." + register_name(first + count - 1);
}

std::string Names::unsigned_source(std::uint32_t instruction, std::size_t at) const {
  const Operand& operand = flow_.instruction(instruction).operands[at];
  Operand plain{.kind = operand.kind,
                .index = operand.index,
                .base = operand.base,
                .uniform_base = operand.uniform_base,
                .integer = operand.integer};
  switch (operand.kind) {
    case OperandKind::kInteger: {
      const bool is_pattern = scan::is_one_of(flow_.row(instruction).base, "LOP LOP3 PRMT BFE BFI P2R R2P") &&
                              (operand.integer > 9 || operand.integer < 0);
      return is_pattern ? fmt::format("{:#x}", static_cast<std::uint32_t>(operand.integer))
                        : integer_text(operand.integer);
    }
    case OperandKind::kFloat:
      return flow_.row(instruction).category == sass::Category::kFp64
                 ? fmt::format("{}", operand.real)
                 : fmt::format("{}", static_cast<float>(operand.real));
    case OperandKind::kTarget: return fmt::format("{:04x}", operand.integer);
    case OperandKind::kSymbol:
      return operand.part == sass::SymbolPart::kHigh32 ? fmt::format("high(&{})", demangled(operand.name))
                                                       : '&' + demangled(operand.name);
    case OperandKind::kName: {
      const std::optional<Atom> index = special_register_atom(operand);
      return index ? atom(*index) : special_register_name(operand);
    }
    case OperandKind::kConstant:
      if (operand.base == sass::kZeroRegister && operand.uniform_base == sass::kZeroRegister) {
        const std::string name = constant(operand.index, operand.integer);
        return name.empty() ? value(deep_.values.of(instruction, plain)) : name;
      }
      plain.kind = OperandKind::kAddress;
      return fmt::format("constant bank {} at {}", operand.index, value(deep_.values.of(instruction, plain)));
    case OperandKind::kAddress: return value(deep_.values.of(instruction, operand));
    default: break;
  }
  if (!is_register(operand)) return destination(instruction, at);
  if (operand.index == sass::kZeroRegister) return "0";
  const sass::Polynomial held = with_global_indices(deep_.values.of(instruction, plain), flow_.code().sm_version);
  const bool is_literal = !held.has([](Atom) { return true; }) &&
                          flow_.row(instruction).category <= sass::Category::kLogic &&
                          register_count(flow_.instruction(instruction), at, flow_.code().sm_version) == 1;
  return is_literal || (held.as_atom() && is_nameable(held)) ? value(held) : destination(instruction, at);
}

std::string Names::source(std::uint32_t instruction, std::size_t at) const {
  const Operand& operand = flow_.instruction(instruction).operands[at];
  if (is_predicate(operand)) return predicate(operand);
  std::string text = unsigned_source(instruction, at);
  if (text == "0" && !operand.inverted) return text;
  if ((is_register(operand) || operand.kind == OperandKind::kConstant) && !operand.name.empty() && !operand.symbolic)
    text += operand.name == "H0_H0"                           ? ".low"
            : operand.name == "H1_H1" || operand.name == "H1" ? ".high"
                                                              : '.' + operand.name;
  if (operand.absolute) text = '|' + text + '|';
  return (operand.negated ? "-" : operand.inverted ? "~" : "") + text;
}

}  // namespace lanewise::session
