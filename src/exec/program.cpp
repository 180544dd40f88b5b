#include "exec/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <unordered_map>

#include "base/error.hpp"
#include "exec/block.hpp"
#include "exec/families.hpp"
#include "exec/float/families.hpp"
#include "exec/legacy/translator.hpp"
#include "exec/program_builder.hpp"
#include "exec/unwritten_registers.hpp"
#include "exec/worker.hpp"

namespace lanewise::exec {
namespace {

using RuleTable = std::unordered_map<std::string_view, void (*)(Lowering&)>;

RuleTable all_rules() {
  std::vector<Rules> families = float_families();
  families.insert(families.end(), {add_rules(), multiply_rules(), logic_rules(), compare_rules(), bit_field_rules(),
                                   predicate_rules(), flow_rules(), barrier_rules(), collective_rules(),
                                   special_register_rules(), load_store_rules(), constant_rules(), atomic_rules(),
                                   texture_rules(), cooperative_copy_rules(), mbarrier_rules(), bulk_copy_rules()});
  RuleTable table;
  for (const Rules rules : families)
    for (const Rule& rule : rules) table.emplace(rule.mnemonic, rule.lower);
  return table;
}

void lower_instruction(Lowering& in, const RuleTable& rules) {
  const std::string_view mnemonic = in.instruction().mnemonic;
  if (const auto own = rules.find(mnemonic); own != rules.end()) return in.apply(own->second, false);
  if (mnemonic == "LDCU") return in.apply(rules.at("LDC"), true);
  const auto general = mnemonic.starts_with('U') ? rules.find(mnemonic.substr(1)) : rules.end();
  if (general == rules.end()) in.refuse("the instruction");
  in.apply(general->second, true);
}

// Code that no warp reaches may hold anything.
void emit_refusal(Lowering& in, const std::string& reason) {
  Program& program = in.builder().program;
  const sass::Instruction& instruction = in.instruction();
  program.refusals.push_back(fmt::format("{} is not modelled: `{}`, at offset {:#x} of {}", reason, instruction.text,
                                         instruction.offset, program.code->sections[0].name));
  in.emit({.run = [](const Op& op, Warp& warp,
                     LaneMask) { throw unsupported("{}", state(warp).worker->launch().program.refusals[op.k[0]]); },
           .k = {static_cast<std::uint32_t>(program.refusals.size() - 1)}});
}

void run_off_the_end(const Op& op, Warp& warp, LaneMask lanes) {
  state(warp).fault(FaultKind::kBadJump, op.instruction, lanes, "runs past the end of the code");
}

}  // namespace

Slot ProgramBuilder::pool(const std::vector<Program::Constant>& words) {
  const auto [known, is_new] = pooled_.try_emplace(words);
  if (is_new) {
    program.constants.insert(program.constants.end(), words.rbegin(), words.rend());
    known->second = word(0, -static_cast<int>(program.constants.size()));
  }
  return known->second;
}

std::uint32_t Program::section_of(std::uint32_t instruction) const {
  std::uint32_t section = 0;
  while (section + 1 < code->sections.size() && code->sections[section + 1].first_instruction <= instruction) ++section;
  return section;
}

std::uint64_t Program::address_of(std::uint32_t instruction) const {
  return section_addresses[section_of(instruction)] + code->instructions[instruction].offset;
}

std::optional<std::uint32_t> Program::instruction_at(std::uint64_t address) const {
  const std::vector<sass::Instruction>& all = code->instructions;
  for (std::size_t section = 0; section < section_addresses.size(); ++section) {
    const std::uint64_t offset = address - section_addresses[section];
    const std::size_t first = code->sections[section].first_instruction;
    const std::size_t end =
        section + 1 < code->sections.size() ? code->sections[section + 1].first_instruction : all.size();
    if (first == end || offset > all[end - 1].offset) continue;
    if (const std::size_t guess = first + offset / 16; guess < end && all[guess].offset == offset) return guess;
    const auto found = std::partition_point(all.begin() + first, all.begin() + end,
                                            [&](const sass::Instruction& one) { return one.offset < offset; });
    if (found->offset == offset) return found - all.begin();
  }
  return std::nullopt;
}

Program lower(std::shared_ptr<const sass::Code> code, const SymbolResolver& resolve) {
  static std::atomic<std::uint64_t> last_id = 0;
  if (code->instructions.empty()) throw bad_input("the kernel has no instructions");
  Program program{.id = ++last_id, .code = std::move(code)};
  program.registers = 12;                    // system calls take their arguments in those below
  program.constants.resize(kWidestOperand);  // kZero
  for (const sass::Section& section : program.code->sections)
    program.section_addresses.push_back(resolve(section.name).value_or(0));

  const RuleTable rules = all_rules();
  ProgramBuilder builder(program, resolve);
  std::optional<legacy::Translator> old;
  if (program.code->sm_version < 70) old.emplace(*program.code, [&](Lowering& in) { lower_instruction(in, rules); });
  const auto count = static_cast<std::uint32_t>(program.code->instructions.size());
  for (std::uint32_t index = 0; index < count; ++index) {
    const auto first_op = static_cast<std::uint32_t>(program.ops.size());
    program.entries.push_back({first_op});
    Lowering in(builder, index);
    try {
      if (old)
        old->lower(in);
      else
        lower_instruction(in, rules);
    } catch (const Refusal& refusal) {
      program.ops.resize(first_op);
      emit_refusal(in, refusal.reason);
    }
  }
  program.entries.push_back({static_cast<std::uint32_t>(program.ops.size()), 1});
  program.ops.push_back({.run = run_off_the_end, .flags = Op::kEndsRun, .instruction = count - 1});

  for (std::uint32_t index = count; index-- > 0;) {
    const Program::Entry next = program.entries[index + 1];
    const bool ends =
        next.first_op > program.entries[index].first_op && (program.ops[next.first_op - 1].flags & Op::kEndsRun) != 0;
    program.entries[index].run_length = ends ? 1 : next.run_length + 1;
  }
  program.read_before_written = unwritten_registers(program);
  return program;
}

}  // namespace lanewise::exec
