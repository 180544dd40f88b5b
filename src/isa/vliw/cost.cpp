#include "isa/vliw/cost.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/scan.hpp"
#include "isa/vliw/loops.hpp"
#include "isa/vliw/meaning.hpp"

namespace lanewise::vliw {
namespace {

using amd::Direction;
using amd::Space;

bool is_fp64(const Instruction& instruction) { return plain_mnemonic(instruction.mnemonic).ends_with("_64"); }

// The most slots that one such operation fills.
std::size_t slots_filled(const Instruction& instruction) {
  const bool spreads = instruction.is(Role::kSpecial) || instruction.is(Role::kIntegerMultiply);
  if (spreads) return instruction.slot == 't' ? 1 : 4;
  if (instruction.is(Role::kDot) || scan::is_one_of(instruction.mnemonic, "CUBE MAX4 FREXP_64")) return 4;
  if (!is_fp64(instruction)) return scan::contains(instruction.mnemonic, "64") ? 2 : 1;
  return instruction.is(Role::kMultiply) || instruction.is(Role::kMultiplyAdd) ? 4 : 2;
}

// For each instruction, the first slot of the operation that it is part of.
std::vector<std::size_t> first_slots_of(std::span<const Instruction> code) {
  std::vector<std::size_t> first(code.size());
  for (std::size_t at = 0; at < code.size(); ++at) {
    const Instruction& slot = code[at];
    const bool continues = at > 0 && slot.kind == Kind::kAlu && !slot.starts_group && slot.slot != 't' &&
                           slot.opcode == code[at - 1].opcode && is_fp64(slot) == is_fp64(code[at - 1]) &&
                           at - first[at - 1] < slots_filled(slot);
    first[at] = continues ? first[at - 1] : at;
  }
  return first;
}

std::string_view category_of(const Instruction& instruction) {
  if (!instruction.opcode) return "unknown";
  switch (instruction.opcode->role) {
    case Role::kAdd:
    case Role::kMultiply:
    case Role::kMultiplyAdd:
    case Role::kDot:
    case Role::kFloat: return is_fp64(instruction) ? "fp64" : "fp32";
    case Role::kSpecial: return "special function";
    case Role::kInteger:
    case Role::kIntegerMultiply: return "integer";
    case Role::kConvert: return "conversion";
    case Role::kMove: return "move";
    case Role::kLds: return "LDS";
    case Role::kLoad:
    case Role::kStore: return "global memory";
    case Role::kScratchLoad:
    case Role::kScratchStore: return "scratch memory";
    case Role::kSample: return "texture";
    default: return "control";
  }
}

amd::Arithmetic arithmetic_of(const Instruction& instruction, bool first_slot) {
  amd::Arithmetic arithmetic;
  const auto precision = is_fp64(instruction) ? amd::Precision::kFp64 : amd::Precision::kFp32;
  if (instruction.is(Role::kDot)) {
    // Four multiplies and three adds, all on the first slot, so that a cut paste counts the same.
    const bool whole = plain_mnemonic(instruction.mnemonic) == "DOT4";
    if (first_slot || !whole) arithmetic.add(precision, whole ? 3 : !first_slot, first_slot, 0);
  } else if (first_slot) {
    arithmetic.add(precision, instruction.is(Role::kMultiplyAdd), instruction.is(Role::kMultiply),
                   instruction.is(Role::kAdd));
  }
  return arithmetic;
}

// From the first channel mask: R1.xy__, T0.XY or RAT(11)[R3].x___. Without one, all four channels move.
std::uint32_t bytes_moved(const Instruction& instruction) {
  std::string_view mnemonic = instruction.mnemonic;
  if (scan::take(mnemonic, "VTX_READ_")) return scan::take_number(mnemonic).value_or(32) / 8;
  for (std::string_view operand : instruction.operands) {
    if (operand.starts_with("STORE_") || !scan::is_upper(scan::peek(operand))) continue;
    if (scan::is_one_of(operand, "MSKOR") || operand.starts_with("ATOMIC")) return 4;
    scan::skip_past(operand, "]");
    if (!scan::skip_past(operand, ".")) break;
    return 4 * std::count_if(operand.begin(), operand.end(), [](char c) {
             return scan::contains("xyzwXYZW", {&c, 1});
           });
  }
  return 16;
}

std::optional<amd::Access> access_of(const Instruction& instruction) {
  if (!instruction.opcode) return std::nullopt;
  switch (instruction.opcode->role) {
    case Role::kLoad: return amd::Access{Space::kGlobal, Direction::kLoad, bytes_moved(instruction)};
    case Role::kStore: return amd::Access{Space::kGlobal, Direction::kStore, bytes_moved(instruction)};
    case Role::kScratchLoad: return amd::Access{Space::kScratch, Direction::kLoad, bytes_moved(instruction)};
    case Role::kScratchStore: return amd::Access{Space::kScratch, Direction::kStore, bytes_moved(instruction)};
    case Role::kSample: return amd::Access{Space::kTexture, Direction::kLoad, bytes_moved(instruction)};
    case Role::kLds: {
      const std::string& name = instruction.mnemonic;
      const Direction direction = scan::contains(name, "READ")    ? Direction::kLoad
                                  : scan::contains(name, "WRITE") ? Direction::kStore
                                                                  : Direction::kAtomic;
      return amd::Access{Space::kLds, direction,
                         scan::contains(name, "READ2") || scan::contains(name, "WRITE2") ? 8U : 4U};
    }
    default: return std::nullopt;
  }
}

void check_runs_on(const Program& program, const gpu::Gpu& gpu) {
  if (!gpu.amd || !gpu.amd->vliw)
    throw bad_input("this is code for AMD's R600 family, which {} does not run; try --gpu {}", gpu.name,
                    gpu::default_amd_name(program.architecture));
  for (const Instruction& instruction : program.instructions) {
    if (instruction.slot == 't' && gpu.amd->vliw->slots < 5)
      throw bad_input("{} has no t slot, which `{}` uses", gpu.name, instruction.text);
    if (is_fp64(instruction) && instruction.kind == Kind::kAlu && gpu.amd->vliw->fp64_fma_slots == 0)
      throw bad_input("{} has no fp64, which `{}` needs", gpu.name, instruction.text);
  }
}

std::vector<amd::Fact> facts_of(std::span<const Instruction> code, const gpu::VliwUnit& unit) {
  const auto count = [&](auto test) { return static_cast<double>(std::count_if(code.begin(), code.end(), test)); };
  const auto of_role = [&](Role role) { return count([&](const Instruction& one) { return one.is(role); }); };
  const auto of_kind = [&](Kind kind) { return count([&](const Instruction& one) { return one.kind == kind; }); };
  const double groups = count([](const Instruction& one) { return one.starts_group; });
  std::vector<amd::Fact> facts{{"cf_instructions", "control-flow instructions", of_kind(Kind::kControl)},
                               {"alu_clauses", "ALU clauses", of_role(Role::kAluClause)},
                               {"fetch_clauses", "fetch clauses", of_role(Role::kFetchClause)},
                               {"fetches", "fetches", of_kind(Kind::kFetch)},
                               {"texture_samples", "texture samples", of_role(Role::kSample)},
                               {"alu_groups", "ALU groups", groups},
                               {"alu_slots", "ALU slots", of_kind(Kind::kAlu)}};
  constexpr std::pair<std::string_view, std::string_view> kSlotNames[] = {
      {"x_slots", "in x"}, {"y_slots", "in y"}, {"z_slots", "in z"}, {"w_slots", "in w"}, {"t_slots", "in t"}};
  for (const auto& [key, words] : std::span(kSlotNames).first(unit.slots))
    facts.push_back({key, words, count([slot = key[0]](const Instruction& one) { return one.slot == slot; })});
  if (groups > 0)
    facts.push_back({"packing_percent", "% of slots filled", 100 * of_kind(Kind::kAlu) / (groups * unit.slots)});
  if (of_kind(Kind::kFetch) > 0)
    facts.push_back({"alu_groups_per_fetch", "ALU groups for each fetch", groups / of_kind(Kind::kFetch)});
  return facts;
}

}  // namespace

amd::Code cost(const Program& program, const gpu::Gpu& gpu, bool with_meanings) {
  check_runs_on(program, gpu);
  const gpu::AmdChip& chip = *gpu.amd;
  const std::vector<Values> values = resolve_values(program);
  const std::vector<std::size_t> first_slots = first_slots_of(program.instructions);
  std::vector<std::string> texts =
      with_meanings ? meanings(program, values, first_slots) : std::vector<std::string>(values.size());

  amd::Code code{.wave_size = chip.wave_size,
                 .clocks_per_cycle = std::max(chip.wave_size / chip.lanes, 1U),
                 .unit_names = {"ALU", "", "", "", "", "fetch"},
                 .loops = find_loops(program, values),
                 .facts = facts_of(program.instructions, *chip.vliw),
                 .resources = {.vector_registers = program.registers,
                               .scratch_bytes = program.scratch_bytes,
                               .lds_bytes = program.lds_bytes}};
  for (std::size_t at = 0; at < values.size(); ++at) {
    const Instruction& instruction = program.instructions[at];
    amd::Step step{.offset = static_cast<std::uint32_t>(at),
                   .text = instruction.text,
                   .meaning = std::move(texts[at]),
                   .category = category_of(instruction),
                   .arithmetic = arithmetic_of(instruction, first_slots[at] == at),
                   .access = access_of(instruction)};
    if (instruction.kind == Kind::kAlu)
      step.place = fmt::format("{} {}", instruction.starts_group ? values[at].group : "", instruction.slot);
    else
      step.place = instruction.kind == Kind::kFetch ? "fetch" : "CF";
    if (instruction.starts_group) step.cycles_on(amd::Unit::kVector) = 1;
    if (instruction.kind == Kind::kFetch)
      step.cycles_on(amd::Unit::kMemory) = 1.0 * chip.lanes / chip.vliw->fetches_per_clock;
    if (!instruction.opcode) code.unknown_opcodes.push_back(instruction.mnemonic);
    code.steps.push_back(std::move(step));
  }
  if (with_meanings)
    code.notes.emplace_back(
        "[4.y] is what slot y of group 4 made and kept in no register; the next group reads it as PV.y, or as PS from "
        "slot t. cb1[2].x is entry 2 of constant buffer 1, which the code reads through a KC window.");
  return code;
}

}  // namespace lanewise::vliw
