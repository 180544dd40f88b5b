#include "measure/numerics/steps.hpp"

#include <algorithm>
#include <limits>

#include "base/scan.hpp"
#include "exec/float/scalar.hpp"
#include "exec/program_builder.hpp"
#include "isa/sass/influence.hpp"
#include "isa/sass/properties.hpp"
#include "measure/numerics/float_code.hpp"
#include "measure/numerics/origins.hpp"

namespace lanewise::measure {
namespace {

using exec::Format;
using exec::Lowering;
using sass::IdiomKind;
using sass::Operand;
using Kind = FloatStep::Kind;

Term term_of(Lowering& in, const Operand& operand, Format format) {
  if (format.width == 16 && operand.kind == sass::OperandKind::kFloat && &operand != &in.instruction().operands.back())
    return {{in.constant(immediate_bits(in, operand, format) << 16 | immediate_bits(in, *(&operand + 1), format))}};
  Term term{exec::real(in, operand, format)};
  if (operand.name == "H0_H0")
    term.shifts = {0, 0};
  else if (operand.name == "H1_H1" || operand.name == "H1")
    term.shifts = {16, 16};
  else if (!operand.name.empty())
    in.refuse("this operand modifier");
  return term;
}

Term literal(Lowering& in, Format format, double value) {
  const std::uint64_t bits = exec::encode(format, value);
  return {{format == exec::kF64 ? in.constant64(bits) : in.constant(format.width == 16 ? bits * 0x10001 : bits)}};
}

void plan_function(Lowering& in, FloatStep& step, Function function, Format from,
                   std::initializer_list<std::size_t> operands) {
  step.function = function;
  step.from = from;
  for (const std::size_t at : operands) {
    if (at >= in.instruction().operands.size()) in.refuse("so few operands");
    step.terms[step.operands++] = term_of(in, in.instruction().operands[at], from);
  }
  step.kind = Kind::kFunction;
}

void plan_computation(Lowering& in, FloatStep& step) {
  const sass::Instruction& instruction = in.instruction();
  const std::string_view name = sass::opcode(instruction).base;
  if (const std::optional<Sum> sum = sum_of(instruction)) {
    step.from = sum->format;
    step.terms = {term_of(in, *sum->a, step.from),
                  sum->b != nullptr ? term_of(in, *sum->b, step.from) : literal(in, step.from, 1),
                  sum->c != nullptr ? term_of(in, *sum->c, step.from) : literal(in, step.from, -0.0)};
    step.track = exec::sum_tracker(step.from);
    step.kind = Kind::kSum;
  } else if (name == "HADD2" && instruction.operands.size() == 3) {
    plan_function(in, step, Function::kConvert, exec::kF16, {sass::is_zero(instruction.operands[1]) ? 2U : 1U});
  } else if (name == "F2F") {
    exec::take_format(in);
    plan_function(in, step, Function::kConvert, exec::take_format(in).value_or(exec::kF32), {1});
  } else if (name == "F2FP" && instruction.has("PACK_AB") && !instruction.has("RELU")) {
    plan_function(in, step, Function::kConvert, exec::kF32, {2, 1});
  } else if (name == "FMNMX" && !instruction.has("XORSIGN")) {
    plan_function(in, step, Function::kExtreme, exec::kF32, {1, 2});
    while (!in.next_is_predicate()) in.next();
    step.predicate = in.predicate();
  } else if (const auto at = name == "MUFU" ? in.take_one_of({"RCP", "RSQ", "SQRT", "EX2", "LG2", "SIN", "COS", "TANH"})
                                            : std::nullopt) {
    plan_function(in, step, static_cast<Function>(static_cast<int>(Function::kReciprocal) + *at), step.to_format, {1});
  }
}

void plan_movement(Lowering& in, FloatStep& step) {
  const sass::Instruction& instruction = in.instruction();
  const std::string_view name = sass::opcode(instruction).base;
  if (const Operand* moved = moved_operand(instruction);
      moved != nullptr && moved->kind == sass::OperandKind::kRegister) {
    step.terms[0].real = {in.bits(*moved, step.words)};
    step.kind = Kind::kSelect;
  } else if (scan::is_one_of(name, "SEL FSEL PRMT SHFL") && step.words == 1) {
    if (name == "SHFL") in.predicate_target_if_any();
    in.next();
    while (step.operands < 3 && in.operands_left() > 0 && !in.next_is_predicate())
      step.terms[step.operands++] = term_of(in, in.next(), exec::kF32);
    step.predicate = in.predicate_or(exec::kAlways);
    step.shuffle_mode = in.take_one_of({"IDX", "UP", "DOWN", "BFLY"}).value_or(0);
    step.kind = name == "SHFL"                  ? Kind::kShuffle
                : name != "PRMT"                ? Kind::kSelect
                : instruction.modifiers.empty() ? Kind::kPermute
                                                : Kind::kExact;
  }
}

void plan_access(Lowering& in, const sass::Dataflow& flow, std::uint32_t index, FloatStep& step, Plan& plan) {
  const sass::Instruction& instruction = in.instruction();
  const sass::Opcode& row = flow.row(index);
  const std::vector<sass::RegisterId> stored = stored_registers(instruction);
  const bool is_plain =
      scan::is_one_of(row.base, "LD LDG LDS LDL ST STG STS STL") && sass::access_bytes(instruction) <= 16;
  if (is_plain) step.kind = Kind::kAccess;
  step.adds_singles = !is_plain && instruction.has("ADD") && instruction.has("F32") && stored.size() == 1;
  if (!stored.empty())
    step.terms[0].real = {
        in.bits({.kind = sass::OperandKind::kRegister, .index = stored[0]}, static_cast<int>(stored.size()))};
  const std::size_t words = (sass::access_bytes(instruction) + 3) / 4;
  if (row.access == sass::MemoryKind::kLoad || words == 0 || !sass::is_global_access(row) ||
      plan.stored_words.size() + words > kUnwatched)
    return;

  step.first_stored_word = plan.stored_words.size();
  step.stored_words = words;
  for (std::size_t at = 0; at < words; ++at) {
    StoredWord word{
        .instruction = index, .is_followed = is_plain || step.adds_singles, .is_reduced = step.adds_singles};
    if (at < stored.size()) word.format = format_of(flow, index, word.id = stored[at]);
    if (step.adds_singles) word.format = exec::kF32;
    word.is_upper = at % 2 == 1 && plan.stored_words.back().format == exec::kF64;
    if (word.is_upper)
      word.format = exec::kF64;
    else if (word.format &&
             (word.format->width > 8 * sass::access_bytes(instruction) || (word.format == exec::kF64 && at % 2 == 1)))
      word.format.reset();
    plan.stored_words.push_back(word);
  }
}

FloatStep plan_step(Lowering& in, const sass::Dataflow& flow, std::uint32_t index, Plan& plan) {
  const sass::Instruction& instruction = in.instruction();
  FloatStep step;
  for (const sass::RegisterId id : sass::registers_used(instruction, in.sm_version()).writes) {
    if (id >= sass::kFirstUniformRegister || id >= in.builder().program.registers) continue;
    const exec::Slot slot = exec::word(exec::kFirstRegister, id);
    step.to = step.words++ == 0 ? slot : std::min(step.to, slot);
  }
  try {
    if (flow.row(index).access != sass::MemoryKind::kNone) {
      plan_access(in, flow, index, step, plan);
    } else if (const std::optional<Format> format = result_format(instruction)) {
      plan.uses_tensor_cores |= flow.row(index).category == sass::Category::kTensor;
      step.to_format = *format;
      if (step.words == (*format == exec::kF64 ? 2 : 1)) plan_computation(in, step);
    } else if (flow.row(index).flow == sass::Flow::kExit && instruction.operands.empty()) {
      step.kind = Kind::kExit;
    } else if (step.words != 0) {
      plan_movement(in, step);
    }
  } catch (const exec::Refusal&) {
    step.kind = Kind::kExact;
  }
  return step;
}

// The first instruction of an idiom with one of these names that reads a value from outside it, and that operand.
std::optional<Source> idiom_input(const sass::Dataflow& flow, const sass::Idiom& idiom, std::string_view names,
                                  bool last = false) {
  for (const std::uint32_t member : idiom.instructions) {
    const sass::Instruction& instruction = flow.instruction(member);
    std::optional<Source> found;
    for (std::size_t at = sass::destination_count(instruction); at < instruction.operands.size() && (last || !found);
         ++at) {
      const Operand& operand = instruction.operands[at];
      const bool is_value =
          (sass::is_register(operand) && !sass::is_zero(operand)) || operand.kind == sass::OperandKind::kConstant;
      if (!is_value || !scan::is_one_of(instruction.mnemonic, names)) continue;
      const std::optional<std::uint32_t> writer = source_of(flow, member, operand).writer;
      if (!writer || !std::ranges::binary_search(idiom.instructions, *writer) ||
          flow.row(*writer).access != sass::MemoryKind::kNone)
        found = {member, &operand, writer};
    }
    if (found) return found;
  }
  return std::nullopt;
}

void plan_idiom(exec::ProgramBuilder& builder, const sass::Dataflow& flow, const sass::Idiom& idiom, Plan& plan) {
  if (idiom.kind == IdiomKind::kWideAddress || idiom.kind == IdiomKind::kDisguisedMove) return;
  for (const auto* part : {&idiom.instructions, &idiom.subroutine})
    for (const std::uint32_t instruction : *part) plan.steps[instruction].is_quiet = true;
  if (idiom.kind < IdiomKind::kFloatDivision || idiom.kind > IdiomKind::kDoubleSquareRoot) return;

  const int kind = static_cast<int>(idiom.kind) - static_cast<int>(IdiomKind::kFloatDivision);
  const Function function = std::array{Function::kDivide, Function::kReciprocal, Function::kRoot}[kind % 3];
  const Format format = kind < 3 ? exec::kF32 : exec::kF64;
  const bool checks = idiom.kind == IdiomKind::kFloatDivision;
  const auto last = idiom_input(flow, idiom, checks ? "FCHK" : "MUFU IADD3 VIADD", checks);
  const auto first = function == Function::kDivide ? idiom_input(flow, idiom, checks ? "FCHK" : "DMUL") : last;
  if (!first || !last || plan.idioms.size() == std::numeric_limits<std::uint16_t>::max()) return;
  Lowering in(builder, first->reader);
  // An instruction may name just the upper word of a double.
  const auto whole = [&](Operand operand) {
    if (format == exec::kF64 && operand.kind == sass::OperandKind::kConstant)
      operand.integer &= ~7;
    else if (format == exec::kF64)
      operand.index &= ~1;
    return Term{exec::real(in, operand, format)};
  };
  plan.steps[first->reader].idiom = plan.idioms.size();
  plan.idioms.push_back({function,
                         format,
                         {whole(*first->operand), whole(*last->operand)},
                         static_cast<std::uint32_t>(plan.tallied.size()),
                         idiom.anchor});
  plan.tallied.push_back(idiom.anchor);
}

}  // namespace

Plan plan_steps(exec::Program& program, const sass::Dataflow& flow, const std::vector<sass::Idiom>& idioms,
                const std::vector<std::optional<results::Origin>>& origins) {
  Plan plan;
  const exec::SymbolResolver no_symbols = [](std::string_view) { return std::nullopt; };
  exec::ProgramBuilder builder(program, no_symbols);
  for (std::uint32_t index = 0; index < flow.size(); ++index) {
    Lowering in(builder, index);
    FloatStep& step = plan.steps.emplace_back(plan_step(in, flow, index, plan));
    if (step.kind != Kind::kSum && step.kind != Kind::kFunction) continue;
    step.tally = plan.tallied.size();
    plan.tallied.push_back(index);
    step.is_anchor = rounds_on_purpose(flow, index) || !sass::modifier_among(in.instruction(), "SAT RELU").empty();
    step.is_watched = origins[index] == results::Origin::kCompiler;
  }
  for (std::uint32_t index = 0; index < flow.size(); ++index) {
    if (!plan.steps[index].is_watched) continue;
    plan.steps[index].accumulates = accumulates(flow, index);
    if (plan.steps[index].accumulates) continue;
    const std::optional<std::uint32_t> product = product_behind(flow, index, *sum_of(flow.instruction(index))->c);
    if (!product || plan.steps[*product].kind != Kind::kSum || plan.steps[*product].from != plan.steps[index].from)
      continue;
    if (!plan.steps[*product].kept) plan.steps[*product].kept = plan.kept_products++;
    plan.steps[index].kept = plan.steps[*product].kept;
  }
  for (const sass::Idiom& idiom : idioms) {
    try {
      plan_idiom(builder, flow, idiom, plan);
    } catch (const exec::Refusal&) {
      continue;
    }
  }
  plan.registers = program.registers;
  return plan;
}

}  // namespace lanewise::measure
