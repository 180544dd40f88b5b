#include <fmt/core.h>

#include <algorithm>

#include "base/wording.hpp"
#include "findings/rules.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::findings {
namespace {

constexpr exec::Space kLocal = exec::Space::kLocal;
constexpr int kStackPointer = 1;

// printf takes its arguments in local memory, which no rewrite avoids.
bool is_printf_argument(const Observation& seen, std::uint32_t store) {
  if (seen.counts(store).in(kLocal).kind != exec::AccessKind::kStore) return false;
  for (std::uint32_t index = store; index < seen.execution.counts.size(); ++index) {
    const sass::Instruction& instruction = seen.instruction(index);
    const sass::Flow flow = sass::opcode(instruction).flow;
    if (flow == sass::Flow::kCall && instruction.has("ABS"))
      return seen.listing.line_of(index) == seen.listing.line_of(store);
    const bool reads_back = sass::opcode(instruction).space == sass::MemorySpace::kLocal &&
                            sass::opcode(instruction).access == sass::MemoryKind::kLoad;
    if (reads_back || flow == sass::Flow::kExit || flow == sass::Flow::kReturn) break;
  }
  return false;
}

bool is_indexed(const sass::Instruction& instruction) {
  const sass::Operand* address = sass::find_operand(instruction, sass::OperandKind::kAddress);
  return address && (address->base != kStackPointer || address->uniform_base != sass::kZeroRegister);
}

// Only a function that is called moves the stack pointer back.
bool has_call_frames(const Observation& seen) {
  return seen.select([&](std::uint32_t index) {
               const std::vector<sass::Operand>& operands = seen.instruction(index).operands;
               return operands.size() >= 3 && operands[0].kind == sass::OperandKind::kRegister &&
                      operands[0].index == kStackPointer && operands[2].kind == sass::OperandKind::kInteger;
             })
             .size() > 1;
}

// The accesses, and the instructions that serve only to work out their addresses.
Instructions with_address_arithmetic(const Observation& seen, const Instructions& accesses) {
  std::vector<bool> gone(seen.dataflow.size());
  for (const std::uint32_t index : accesses) gone[index] = true;
  const auto serves_only_addresses = [&](const sass::Dataflow::Link& use) {
    const sass::Operand* address = sass::find_operand(seen.instruction(use.instruction), sass::OperandKind::kAddress);
    return seen.counts(use.instruction).executed == 0 ||
           (gone[use.instruction] && (!address || address->base == use.id));
  };
  Instructions all = accesses;
  for (std::uint32_t index = accesses.back(); index-- > 0;) {
    const std::span<const sass::Dataflow::Link> uses = seen.dataflow.outputs(index);
    const sass::Opcode& row = seen.dataflow.row(index);
    if (row.access != sass::MemoryKind::kNone || row.flow != sass::Flow::kNext || seen.counts(index).executed == 0)
      continue;
    gone[index] = !uses.empty() && std::ranges::all_of(uses, serves_only_addresses);
    if (gone[index]) all.push_back(index);
  }
  return all;
}

std::pair<std::string, std::string> cause_and_fix(const Observation& seen, const Instructions& accesses) {
  if (std::ranges::any_of(accesses, [&](std::uint32_t index) { return is_indexed(seen.instruction(index)); }))
    return {"An array that is indexed at run time lives in local memory",
            "Make every index a constant, by unrolling the loops over the array, or move it to shared memory."};
  if (has_call_frames(seen))
    return {"Calls save registers on the stack, in local memory",
            "Inline the function, or turn recursion into a loop."};
  return {
      fmt::format("Values spill to local memory, as the kernel has only {} registers", seen.launch.kernel.registers),
      "Allow more registers (relax __launch_bounds__ or -maxrregcount), or keep fewer values alive at once."};
}

}  // namespace

Flaws local_memory(const Observation& seen) {
  const Instructions accesses = seen.select([&](std::uint32_t index) {
    return seen.counts(index).in(kLocal).requests != 0 && !is_printf_argument(seen, index);
  });
  if (accesses.empty()) return {};
  const auto [cause, fix] = cause_and_fix(seen, accesses);
  const double threads = static_cast<double>(seen.launch.grid.volume()) * seen.launch.block.volume();

  Flaws flaws;
  for (const Instructions& line : seen.by_line(accesses)) {
    const exec::Traffic traffic = seen.traffic(line, kLocal);
    flaws.push_back(
        {.instructions = line,
         .evidence = fmt::format("{}: each thread moves {} of it here.", cause, bytes_text(traffic.bytes / threads)),
         .fix = fix,
         .remedy = measure::WhatIf{.removed = flaws.empty() ? with_address_arithmetic(seen, accesses) : Instructions{}},
         .weight = static_cast<double>(traffic.transactions),
         .mended_together = true});
  }
  return flaws;
}

}  // namespace lanewise::findings
