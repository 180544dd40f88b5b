#include "session/analyze/meaning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/scan.hpp"
#include "base/wording.hpp"
#include "isa/sass/bitwise_words.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::session {
namespace {

using sass::Operand;
using sass::OperandKind;
using Text = std::string_view;

struct Phrase {
  Text modifiers, words;
};

constexpr Phrase kComparisons[] = {{"LT LTU LO", "<"},        {"LE LEU LS", "<="},    {"GT GTU", ">"},
                                   {"GE GEU HS", ">="},       {"EQ EQU", "=="},       {"NE NEU", "!="},
                                   {"NAN", "unordered with"}, {"NUM", "ordered with"}};
constexpr Phrase kJoins[] = {{"AND", "and"}, {"OR", "or"}, {"XOR", "xor"}};
constexpr Phrase kBitwise[] = {{"AND", "&"}, {"OR", "|"}, {"XOR", "^"}};
constexpr Phrase kFunctions[] = {{"RSQ RSQ64H", "1 / sqrt"},
                                 {"SQRT", "sqrt"},
                                 {"EX2", "exp2"},
                                 {"LG2", "log2"},
                                 {"SIN", "sin"},
                                 {"COS", "cos"},
                                 {"TANH", "tanh"}};
constexpr Phrase kOperations[] = {{"ADD SUM POPC", "sum"},
                                  {"MIN", "minimum"},
                                  {"MAX", "maximum"},
                                  {"INC", "increment"},
                                  {"DEC", "decrement"},
                                  {"AND", "AND"},
                                  {"OR", "OR"},
                                  {"XOR", "XOR"},
                                  {"EXCH", "exchange"},
                                  {"CAS CAST", "compare-and-swap"}};
constexpr Phrase kLanes[] = {{"IDX", "lane {b}"}, {"UP", "lane - {b}"}, {"DOWN", "lane + {b}"}, {"BFLY", "lane ^ {b}"}};
constexpr Phrase kTypes[] = {{"F16", "half"},  {"BF16", "bfloat16"}, {"F32", "float"}, {"F64", "double"},
                             {"S32", "int"},   {"U32", "unsigned"},  {"S64", "int64"}, {"U64", "uint64"},
                             {"S16", "int16"}, {"U16", "uint16"},    {"S8", "int8"},   {"U8", "uint8"}};
constexpr Phrase kRoundings[] = {{"RZ TRUNC", "toward zero"}, {"RM FLOOR", "down"}, {"RP CEIL", "up"}};
constexpr Text kSpaces[] = {"memory",        "memory",          "global memory", "local memory",
                            "shared memory", "constant memory", "a texture",     "tensor memory"};

// Forms that the opcode table's one template does not fit. The first that matches applies.
struct Variant {
  Text mnemonics, modifier, words;
};
constexpr Variant kVariants[] = {
    {"IMAD", "WIDE", "{a} * {b} + {c}, in 64 bits"},
    {"IMAD", "HI", "the high word of {a} * {b} + {c}"},
    {"IMUL", "HI", "the high word of {a} * {b}"},
    {"IMAD", "IADD", "{a} + {c}"},
    {"LEA", "SX32", "({a} >> (32 - {c})) + {b}"},
    {"LEA", "HI", "the high word of ({c}:{a} << {d}), + {b}"},
    {"LOP", "PASS_B", "{b}"},
    {"MUFU", "RCP", "1 / {a}, approximate"},
    {"MUFU", "RCP64H", "the high word of 1 / {a}, approximate"},
    {"ATOMS", "POPC", "add 1 atomically to {a}"},
    {"FLO", "SH", "the number of zeros above the highest set bit of {a}"},
    {"HADD2", "F32", "(float){b}"},
    {"BAR", "ARV", "arrive at block barrier {a} without waiting"},
    {"BAR", "RED", "wait for the block's threads at barrier {a}, and combine their {b}"},
    {"VOTE VOTEU", "ALL", "whether {a} holds in every lane"},
    {"VOTE VOTEU", "ANY", "whether {a} holds in any lane"},
    {"BRA", "DIV", "go to {target} if the warp's lanes have parted"},
};

class Meaning {
 public:
  Meaning(const DeepStudy& deep, std::uint32_t index)
      : deep_(deep),
        names_(deep),
        index_(index),
        instruction_(deep.study.flow.instruction(index)),
        row_(deep.study.flow.row(index)),
        first_source_(destination_count(instruction_)) {}

  std::string text() const {
    if (never_runs(instruction_)) return "never runs";
    std::vector<std::string> targets, carries;
    for (std::size_t at = 0; row_.known() && at < first_source_; ++at) {
      const Operand& operand = instruction_.operands[at];
      if (is_zero(operand) || is_true(operand)) continue;
      const bool is_carry = is_predicate(operand) && at > 0 && is_register(instruction_.operands.front()) &&
                            row_.category == sass::Category::kInteger;
      (is_carry ? carries : targets).push_back(names_.destination(index_, at));
      if (operand.name == "CC") carries.emplace_back("CC");
    }
    std::string words = (targets.empty() ? "" : joined(targets, ", ") + " = ") + tidy(value()) + remarks();
    if (!carries.empty()) words += "; carry to " + listed(carries);
    std::vector<std::string> conditions;
    if (instruction_.guard && !is_true(*instruction_.guard))
      conditions.push_back(names_.predicate(*instruction_.guard));
    if (row_.flow != sass::Flow::kNext && source_count() > 0 && is_predicate(source(0))) conditions.push_back(named(0));
    return conditions.empty() ? words : fmt::format("if {}: {}", listed(conditions), words);
  }

 private:
  std::size_t source_count() const { return instruction_.operands.size() - first_source_; }
  const Operand& source(std::size_t at) const { return instruction_.operands[first_source_ + at]; }
  std::string named(std::size_t at) const {
    // An immediate pair of halves is written as two operands.
    const auto is_pair = [this](std::size_t first) {
      return row_.category == sass::Category::kFp16 && first + 1 < source_count() &&
             source(first).kind == OperandKind::kFloat && source(first + 1).kind == OperandKind::kFloat;
    };
    if (at > 0 && is_pair(at - 1)) ++at;
    if (at >= source_count()) return "0";
    if (is_pair(at) && source(at).real != source(at + 1).real)
      return fmt::format("(high {}, low {})", names_.source(index_, first_source_ + at),
                         names_.source(index_, first_source_ + at + 1));
    if (source(at).kind == OperandKind::kAddress && row_.space != sass::MemorySpace::kNone)
      return std::string(kSpaces[static_cast<int>(row_.space)]);
    return names_.source(index_, first_source_ + at);
  }

  Text phrase(std::span<const Phrase> phrases, bool last = false) const {
    Text found;
    for (const std::string& modifier : instruction_.modifiers)
      for (const Phrase& candidate : phrases)
        if (scan::is_one_of(modifier, candidate.modifiers) && (last || found.empty())) found = candidate.words;
    return found;
  }

  std::string value() const {
    if (const auto bits = constant_moved_by_hfma2(instruction_)) return literal_bits(*bits);
    if (is_disguised_move(instruction_) && source_count() > 2) return copied(2);
    if (source_count() > 0 && (row_.base == "MOV" || row_.space == sass::MemorySpace::kConstant)) return copied(0);
    if (scan::is_one_of(row_.base, "LOP3 PLOP3") && source_count() > 3)
      return sass::bitwise_words(source(3).integer & 0xff, {named(0), named(1), named(2)});
    if (row_.base.starts_with("VOTE") && first_source_ > 0 && is_register(instruction_.operands.front()))
      return source_count() > 0 && is_true(source(0)) ? "the active lanes" : filled("the lanes in which {a} holds");
    if (row_.base == "LEA" && instruction_.has("HI") && source_count() > 3 && is_zero(source(2)) &&
        source(3).kind == OperandKind::kInteger)
      return fmt::format("({} >> {}) + {}", named(0), 32 - (source(3).integer & 31), named(1));
    if (row_.base == "SHF" && source_count() > 2) return shifted();
    for (const Variant& variant : kVariants)
      if (scan::is_one_of(row_.base, variant.mnemonics) && instruction_.has(variant.modifier))
        return filled(variant.words);
    return filled(row_.words);
  }

  // A literal that floating-point code goes on to use is shown as that number.
  std::string literal_bits(std::uint32_t bits) const {
    const auto uses = deep_.study.flow.outputs(index_);
    const bool is_float = std::any_of(uses.begin(), uses.end(), [this](const auto& use) {
      return deep_.study.flow.row(use.instruction).category == sass::Category::kFp32;
    });
    return is_float ? fmt::format("{}", std::bit_cast<float>(bits)) : names_.value(std::int64_t{bits});
  }

  std::string copied(std::size_t at) const {
    const Operand& operand = source(at);
    if (operand.kind == OperandKind::kInteger && operand.integer >> 32 <= 0) return literal_bits(operand.integer);
    const auto word = sass::parameter_word(operand, deep_.study.code->sm_version);
    if (!word || operand.base != sass::kZeroRegister) return named(at);
    std::vector<std::string> names, positions;
    const std::size_t end = *word + register_count(instruction_, first_source_ + at, deep_.study.code->sm_version);
    for (const Parameter& parameter : deep_.parameters) {
      if (parameter.offset / 4 < *word || parameter.offset / 4 >= end) continue;
      names.push_back(parameter.name);
      positions.push_back(std::to_string(parameter.position + 1));
    }
    if (names.empty() || operand.negated) return named(at);
    return fmt::format("{} (parameter {})", joined(names, ", "), joined(positions, ", "));
  }

  std::string shifted() const {
    const bool left = instruction_.has("L"), high = instruction_.has("HI");
    if (left && !high) return filled("{a} << {b}");
    if (!left && high) return filled("{c} >> {b}");
    if (source(0).index == source(2).index && instruction_.has("W"))
      return filled(left ? "{a} rotated left by {b}" : "{a} rotated right by {b}");
    return filled(left ? "the high word of {c}:{a} << {b}" : "the low word of {c}:{a} >> {b}");
  }

  std::string filled(Text words) const {
    std::string text;
    while (text += scan::take_until(words, '{'), !words.empty()) text += field(scan::take_until(words, '}'));
    return text;
  }

  std::string field(Text name) const {
    if (name.size() == 1) return named(name.front() - 'a');
    if (name == "compare") return std::string(phrase(kComparisons));
    if (name == "logical") return std::string(phrase(kJoins));
    if (name == "bitwise") return std::string(phrase(kBitwise));
    if (name == "function") return std::string(phrase(kFunctions));
    if (name == "operation") return std::string(phrase(kOperations));
    if (name == "lane") return filled(phrase(kLanes));
    if (name == "target") return target();
    if (name == "combine")
      return source_count() < 3 || (named(2) == "true" && phrase(kJoins, true) == "and")
                 ? ""
                 : fmt::format(" {} {}", phrase(kJoins, true), named(2));
    if (name == "extreme") {
      const Operand& choice = instruction_.operands.back();
      return is_true(choice)                        ? "min"
             : choice.index == sass::kTruePredicate ? "max"
                                                    : fmt::format("({} ? min : max)", names_.predicate(choice));
    }
    if (name == "type") {
      const Text type = conversion_types(instruction_).to;
      const auto* known = std::find_if(std::begin(kTypes), std::end(kTypes),
                                       [type](const Phrase& one) { return one.modifiers == type; });
      return std::string(known == std::end(kTypes) ? type : known->words);
    }
    const sass::MatrixShape shape = matrix_shape(instruction_).value_or(sass::MatrixShape{});
    return fmt::format("{}x{}x{}", shape.m, shape.n, shape.k);
  }

  std::string target() const {
    if (instruction_.operands.empty()) return "an unknown place";
    const Operand& operand = instruction_.operands.back();
    if (row_.flow == sass::Flow::kCall && is_register(instruction_.operands.front()))
      return "the function in " + named(0);
    const bool by_name =
        operand.kind != OperandKind::kTarget || (row_.flow == sass::Flow::kCall && !operand.name.empty());
    if (by_name && !operand.name.empty()) return demangled(operand.name.substr(operand.name.rfind('$') + 1));
    return fmt::format("{:04x}", operand.integer);
  }

  // Drops the zeros and ones that fill unused operands.
  std::string tidy(std::string text) const {
    if (row_.category != sass::Category::kInteger) return replaced(std::move(text), " + -", " - ");
    text = replaced(replaced(' ' + text + ' ', " 0 * 0 + ", " "), " * 1 ", " ");
    for (const auto& [filler, rest] : {std::pair{" + 0 ", " "}, {" + 0,", ","}, {" + -", " - "}, {", + 0 ", " "}})
      text = replaced(std::move(text), filler, rest);
    if (text.starts_with(" 0 + ")) text.erase(0, 4);
    if (text.starts_with(" 0 - ")) text.replace(0, 5, "-");
    if (text.ends_with(", ")) text.resize(text.size() - 2);
    return std::string(scan::trimmed(text));
  }

  static std::string replaced(std::string text, Text from, Text to) {
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from))
      text.replace(at, from.size(), to);
    return text;
  }

  std::string remarks() const {
    const bool is_real = row_.category >= sass::Category::kFp16 && row_.category <= sass::Category::kConversion;
    std::string text;
    if (instruction_.has("X") && row_.category == sass::Category::kInteger) text += " + carry";
    if (row_.access == sass::MemoryKind::kAtomic && first_source_ > 0 &&
        !is_zero(instruction_.operands[first_source_ - 1]))
      text += ", giving the old value";
    if (instruction_.has("EX")) text += ", with the low words' comparison";
    if (row_.base == "ISETP" && instruction_.has("U32")) text += ", unsigned";
    if (is_real && !modifier_among(instruction_, "LTU LEU GTU GEU EQU NEU").empty()) text += ", or either is NaN";
    if (row_.category == sass::Category::kFp16 && sass::flops(instruction_).fp16 > 0) text += ", for two halves";
    if (row_.category == sass::Category::kFp32 && row_.base.ends_with('2')) text += ", for two floats";
    if (const Text rounding = is_real ? phrase(kRoundings) : ""; !rounding.empty())
      text += fmt::format(", rounding {}", rounding);
    if (is_real && instruction_.has("SAT")) text += ", clamped to 0..1";
    if (is_real && instruction_.has("FTZ")) text += ", subnormals as zero";
    if (row_.category == sass::Category::kMemory && !modifier_among(instruction_, "CONSTANT CI").empty())
      text += ", read-only";
    if (!sass::resumed_mark(instruction_).empty() && row_.flow == sass::Flow::kNext)
      text += "; then go on where the lanes meet again";
    return text;
  }

  const DeepStudy& deep_;
  Names names_;
  std::uint32_t index_;
  const sass::Instruction& instruction_;
  const sass::Opcode& row_;
  std::size_t first_source_;
};

}  // namespace

std::string meaning_of(const DeepStudy& deep, std::uint32_t instruction) { return Meaning(deep, instruction).text(); }

std::string control_code_words(const sass::ControlCode& control) {
  constexpr int kNoBarrier = 7;
  std::vector<std::string> parts, awaited;
  for (int barrier = 0; barrier < 6; ++barrier)
    if ((control.wait_mask >> barrier & 1) != 0) awaited.push_back(std::to_string(barrier));
  if (!awaited.empty()) parts.push_back("first waits for scoreboard " + listed(awaited));
  if (control.write_barrier != kNoBarrier)
    parts.push_back(fmt::format("holds scoreboard {} until its result arrives", control.write_barrier));
  if (control.read_barrier != kNoBarrier)
    parts.push_back(fmt::format("holds scoreboard {} until its sources are read", control.read_barrier));
  parts.push_back("the next issues after " + counted(control.stall, "cycle"));
  if (control.yields) parts.emplace_back("yields to other warps");
  if (control.reuse != 0)
    parts.push_back(fmt::format("keeps {} for reuse", counted(std::popcount(control.reuse), "operand")));
  return joined(parts, "; ");
}

}  // namespace lanewise::session
