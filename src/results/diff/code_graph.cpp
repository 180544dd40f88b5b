#include "results/diff/code_graph.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/scan.hpp"
#include "isa/sass/dataflow.hpp"
#include "isa/sass/parse.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::results {
namespace {

struct Abstracted {
  std::string form;
  std::vector<std::vector<std::string>> registers;  // for each operand that names any
};

// Replaces R4, UP1, v7 and s[2:3] by their letters, and a label or a branch's target by L.
Abstracted abstracted(const ListedInstruction& listed) {
  Abstracted result;
  std::string_view text = listed.text;
  while (!text.empty()) {
    if (scan::take(text, ".reuse")) continue;
    if (scan::take(text, ".L") || (listed.target && scan::take(text, "0x"))) {
      scan::take_while(text, scan::is_word);
      result.form += 'L';
      continue;
    }
    std::string_view word = scan::take_while(text, scan::is_word);
    if (word.empty()) {
      result.form += text.front();
      text.remove_prefix(1);
      continue;
    }
    const std::string_view file = word.substr(0, word.find_first_of("0123456789"));
    std::optional<std::uint64_t> first = scan::to_number(word.substr(file.size())), last = first;
    if (scan::is_one_of(word, "v s a") && scan::take(text, '[')) {
      first = scan::take_number(text);
      last = scan::take(text, ':') ? scan::take_number(text) : first;
      scan::take(text, ']');
    }
    if (first && last && !result.form.ends_with('.') && scan::is_one_of(file, "R UR P UP B SB T v s a")) {
      constexpr std::uint64_t kMostRegisters = 32;
      std::vector<std::string>& names = result.registers.emplace_back();
      for (std::uint64_t index = *first; index <= *last && names.size() < kMostRegisters; ++index)
        names.push_back(std::string(file) + std::to_string(index));
      word = file;
    }
    result.form += word;
  }
  return result;
}

// Without a model of the instruction set, the first register is taken as the result, and control flow is ignored.
CodeGraph graph_from_text(const Listing& listing) {
  CodeGraph graph;
  std::map<std::string, std::pair<std::uint32_t, std::uint32_t>> writers;
  for (const ListedInstruction& listed : listing.instructions) {
    auto [form, registers] = abstracted(listed);
    CodeNode node{form.substr(0, form.find(' ')), form};
    const bool writes = !registers.empty() && !scan::contains(node.mnemonic, "store") &&
                        !scan::contains(node.mnemonic, "_write") && !node.mnemonic.starts_with("s_cmp");
    std::uint32_t operand = 0;
    for (std::size_t index = writes ? 1 : 0; index < registers.size(); ++index) {
      for (const std::string& name : registers[index]) {
        if (const auto writer = writers.find(name); writer != writers.end())
          node.inputs.push_back({operand, writer->second.first, writer->second.second});
        ++operand;
      }
    }
    for (std::uint32_t result = 0; writes && result < registers[0].size(); ++result)
      writers[registers[0][result]] = {static_cast<std::uint32_t>(graph.size()), result};
    if (scan::is_one_of(node.mnemonic, "s_nop s_waitcnt s_delay_alu s_clause s_code_end")) node.mnemonic.clear();
    graph.push_back(std::move(node));
  }
  return graph;
}

std::vector<CodeNode::Input> inputs_of(const sass::Dataflow& dataflow, const std::vector<sass::RegisterUse>& uses,
                                       std::uint32_t index) {
  const auto place = [](const std::vector<sass::RegisterId>& ids, sass::RegisterId id) {
    return static_cast<std::uint32_t>(std::ranges::find(ids, id) - ids.begin());
  };
  const std::vector<sass::RegisterId>& reads = uses[index].reads;
  std::vector<CodeNode::Input> inputs;
  for (const sass::Dataflow::Link& link : dataflow.inputs(index)) {
    const std::uint32_t result = place(uses[link.instruction].writes, link.id);
    if (link.kept) inputs.push_back({static_cast<std::uint32_t>(reads.size()), link.instruction, result});
    for (std::uint32_t operand = 0; !link.kept && operand < reads.size(); ++operand)
      if (reads[operand] == link.id) inputs.push_back({operand, link.instruction, result});
  }
  return inputs;
}

bool writes_memory(const sass::Opcode& row) {
  return row.access != sass::MemoryKind::kNone && row.access != sass::MemoryKind::kLoad;
}

// A space, the instruction that made the base (by its place), and an offset.
using Address = std::tuple<sass::MemorySpace, std::optional<std::uint32_t>, std::int64_t>;

Address address_of(const sass::Dataflow& dataflow, std::uint32_t index) {
  const sass::Operand* address = sass::find_operand(dataflow.instruction(index), sass::OperandKind::kAddress);
  if (!address) return {sass::MemorySpace::kNone, index, 0};
  return {dataflow.row(index).space, dataflow.writer(index, static_cast<sass::RegisterId>(address->base)),
          address->integer};
}

// The compiler writes a move as MOV, IMAD or HFMA2, whichever pipe is free.
void spell_as_move(const sass::Instruction& instruction, CodeNode& node) {
  if (instruction.mnemonic != "MOV" && !sass::is_disguised_move(instruction)) return;
  const sass::Operand& source = instruction.operands.back();
  node.constant = sass::constant_moved_by_hfma2(instruction);
  if (!node.constant && (source.kind == sass::OperandKind::kInteger || sass::is_zero(source)))
    node.constant = static_cast<std::uint32_t>(source.integer);
  const std::string guard = instruction.guard ? node.form.substr(0, node.form.find(' ')) : "";
  node.mnemonic = "MOV";
  node.form =
      guard + "MOV R" + (node.constant ? std::to_string(*node.constant) : node.form.substr(node.form.rfind(',') + 1));
}

CodeGraph graph_from_sass(const Listing& listing, const sass::Code& code) {
  const sass::Dataflow dataflow(code);
  std::vector<sass::RegisterUse> uses;
  std::vector<std::uint32_t> stores_before{0};
  for (std::uint32_t index = 0; index < dataflow.size(); ++index) {
    uses.push_back(sass::registers_used(code.instructions[index], code.sm_version));
    const sass::Opcode& row = dataflow.row(index);
    stores_before.push_back(stores_before.back() + writes_memory(row));
  }

  CodeGraph graph(dataflow.size());
  std::uint64_t barriers = 0;
  std::map<Address, std::uint64_t> stores_to;
  for (std::size_t section = 0; section < code.sections.size(); ++section) {
    const sass::SectionRange range = sass::section_range(code, section);
    for (auto index = static_cast<std::uint32_t>(range.begin); index < range.body_end; ++index) {
      const sass::Opcode& row = dataflow.row(index);
      if (code.instructions[index].mnemonic == "NOP") continue;
      CodeNode& node = graph[index];
      node = {code.instructions[index].mnemonic, abstracted(listing.instructions[index]).form,
              inputs_of(dataflow, uses, index)};
      spell_as_move(code.instructions[index], node);
      barriers += node.mnemonic == "BAR";
      const sass::Loop* loop = dataflow.flow().innermost_loop(index);
      node.placement = loop ? loop->depth : 0;
      if (row.access != sass::MemoryKind::kNone && row.space != sass::MemorySpace::kConstant) {
        std::uint64_t& stores = stores_to[address_of(dataflow, index)];
        node.placement += (barriers << 8) + (stores << 20);
        stores += writes_memory(row);
      }
      // A branch or an exit is known by the stores that it passes over.
      if (row.flow == sass::Flow::kBranch || row.flow == sass::Flow::kExit) {
        const std::uint32_t target = dataflow.flow().target_of(index).value_or(dataflow.size());
        node.placement += std::uint64_t{stores_before[target] - stores_before[index]} << 32;
      }
    }
  }
  return graph;
}

}  // namespace

std::optional<sass::Code> sass_of(const Listing& listing) {
  std::string_view arch = listing.arch;
  if (!scan::take(arch, "sm_")) return std::nullopt;
  sass::Code code{.sm_version = static_cast<int>(scan::take_number(arch).value_or(0))};
  for (const ListedInstruction& listed : listing.instructions) {
    if (code.instructions.empty() || listed.offset < code.instructions.back().offset)
      code.sections.push_back({"", static_cast<std::uint32_t>(code.instructions.size())});
    std::string_view text = listed.text;
    std::optional<sass::Instruction> instruction = sass::take_instruction(text);
    if (!instruction) return std::nullopt;
    instruction->offset = listed.offset;
    if (listed.target && !instruction->operands.empty())
      instruction->operands.back() = {.kind = sass::OperandKind::kTarget, .integer = *listed.target};
    code.instructions.push_back(std::move(*instruction));
  }
  return code.instructions.empty() ? std::nullopt : std::optional(std::move(code));
}

CodeGraph graph_of(const Listing& listing, const std::optional<sass::Code>& code) {
  return code ? graph_from_sass(listing, *code) : graph_from_text(listing);
}

}  // namespace lanewise::results
