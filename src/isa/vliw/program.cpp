#include "isa/vliw/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/scan.hpp"
#include "isa/amd/quotations.hpp"
#include "isa/amd/words.hpp"
#include "isa/vliw/line.hpp"

namespace lanewise::vliw {
namespace {

constexpr std::string_view kSlots = "xyzwt";

// An instruction, with what the lines around it say.
struct Found {
  Instruction instruction;
  std::size_t program = 0;
  std::optional<std::uint64_t> clause;  // the address of the LLVM clause that it stands in
  bool ends_group = false;
};

class ProgramScanner {
 public:
  void read(std::string_view text) {
    Line line = read_line(text);
    const std::optional<std::uint64_t> number = own_number(line);
    if (!line.instructions.empty()) {
      if (!line.from_llvm) line.instructions[0].number = number;
      for (Instruction& instruction : line.instructions) add(std::move(instruction), line);
    } else if (!line.literals.empty()) {
      substitute(line.literals);
    } else if (!read_structure(line.rest, text)) {
      after_prose_ |= amd::is_prose(text);
    }
  }

  std::vector<Program> programs;
  std::vector<Found> found;
  std::vector<amd::Sighting> sightings;

 private:
  // In a file with numbered lines, a lone number is the line's and not a group's.
  std::optional<std::uint64_t> own_number(const Line& line) {
    if (line.numbers.empty()) {
      if (!line.instructions.empty()) line_number_.reset();
      return std::nullopt;
    }
    if (line.numbers.size() > 1) {
      line_number_ = line.numbers[0];
      return line.numbers.back();
    }
    if (!line_number_ || line.numbers[0] <= *line_number_) return line.numbers[0];
    line_number_ = line.numbers[0];
    return std::nullopt;
  }

  void add(Instruction instruction, const Line& line) {
    const bool restarts = instruction.kind == Kind::kControl && (line.from_llvm || instruction.number == 0);
    if (programs.empty() || (restarts && (ended_ || clause_))) {
      programs.push_back({.name = name_});
      after_heading_ = !name_.empty() || instruction.number == 0;
      name_.clear();
      ended_ = false;
    }
    if (instruction.kind == Kind::kControl) clause_.reset();
    programs.back().from_llvm |= line.from_llvm;
    sightings.push_back({instruction.slot + instruction.text, instruction.number, after_prose_,
                         after_heading_ && instruction.kind == Kind::kControl});
    found.push_back({std::move(instruction), programs.size() - 1, clause_, line.ends_group});
    after_prose_ = after_heading_ = false;
  }

  // LLVM prints a group's literals after it, two to a line.
  void substitute(const std::vector<std::uint32_t>& literals) {
    if (literals_of_ != found.size()) next_literal_ = 0;
    literals_of_ = found.size();
    for (const std::uint32_t bits : literals) {
      const std::string name = std::string("literal.") + scan::peek("xyzw", next_literal_++);
      const auto fill_in = [&](std::string& text) {
        for (std::size_t place = text.find(name); place != text.npos; place = text.find(name))
          text.replace(place, name.size(), fmt::format("({:#x})", bits));
      };
      for (std::size_t back = 1; back <= std::min(found.size(), kSlots.size()); ++back) {
        Found& slot = found[found.size() - back];
        if (back > 1 && slot.ends_group) break;
        fill_in(slot.instruction.text);
        std::for_each(slot.instruction.operands.begin(), slot.instruction.operands.end(), fill_in);
      }
    }
  }

  bool read_structure(std::string_view rest, std::string_view whole) {
    if (scan::skip_past(rest, "clause starting at ")) {
      clause_ = scan::take_number(rest);
      return true;
    }
    if (rest.starts_with("END_OF_PROGRAM") || rest.starts_with(".Lfunc_end")) {
      ended_ = true;
      if (!sightings.empty()) sightings.back().ends_program = true;
      return true;
    }
    if (rest.ends_with(':') && !scan::contains(rest, " ")) {
      if (!rest.starts_with('.') && !scan::contains(rest, "$") && (ended_ || clause_ || programs.empty()))
        name_ = rest.substr(0, rest.size() - 1);
      return !name_.empty();
    }
    const auto [key, value] = amd::setting_in(whole);
    const std::optional<std::int64_t> number = amd::integer(value);
    if (!number || programs.empty()) return rest.starts_with("FETCH_TYPE");
    if (key == "SQ_PGM_RESOURCES:NUM_GPRS") programs.back().registers = *number;
    if (key == "SQ_LDS_ALLOC:SIZE") programs.back().lds_bytes = 4 * *number;
    if (key == "MaxScratchRegsNeeded") programs.back().scratch_bytes = 16 * *number;
    return false;
  }

  std::string name_;
  std::optional<std::uint64_t> line_number_, clause_;
  std::size_t literals_of_ = 0, next_literal_ = 0;
  bool ended_ = false, after_prose_ = false, after_heading_ = false;
};

bool needs_t_slot(const Instruction& instruction) {
  return instruction.is(Role::kSpecial) || instruction.is(Role::kIntegerMultiply) ||
         scan::is_one_of(instruction.mnemonic, "INT_TO_FLT UINT_TO_FLT FLT_TO_UINT");
}

bool repeats(const Instruction& instruction, const Instruction& neighbour) {
  return instruction.mnemonic == neighbour.mnemonic && needs_t_slot(instruction);
}

// LLVM names no slots. An operation takes that of its destination's channel, unless that one has been passed.
char llvm_slot(const Instruction& instruction, char previous, bool spread) {
  const std::string_view destination = instruction.operands.empty() ? "" : std::string_view(instruction.operands[0]);
  const std::size_t channel = std::string_view("XYZW").find(scan::peek(destination, destination.rfind('.') + 1));
  const char slot = channel == destination.npos ? 'x' : kSlots[channel];
  return (needs_t_slot(instruction) && !spread) || (previous && kSlots.find(previous) >= kSlots.find(slot)) ? 't'
                                                                                                            : slot;
}

void mark_groups(std::vector<Found>& found) {
  for (std::size_t at = 0; at < found.size(); ++at) {
    Instruction& instruction = found[at].instruction;
    if (instruction.kind != Kind::kAlu) continue;
    const Found* before = at > 0 ? &found[at - 1] : nullptr;
    const bool may_join = before && before->instruction.kind == Kind::kAlu && !before->ends_group;
    const char previous = may_join ? before->instruction.slot : '\0';
    if (instruction.slot == 0) {
      const bool spread =
          (may_join && repeats(instruction, before->instruction)) ||
          (!found[at].ends_group && at + 1 < found.size() && repeats(instruction, found[at + 1].instruction));
      instruction.slot = llvm_slot(instruction, previous, spread);
      instruction.starts_group = !may_join;
    } else {
      instruction.starts_group =
          instruction.number || !may_join || kSlots.find(previous) >= kSlots.find(instruction.slot);
    }
  }
}

// Puts each of LLVM's clauses after the instruction that runs it.
std::vector<Instruction> in_running_order(std::span<Found> found) {
  std::map<std::uint64_t, std::vector<Instruction>> clauses;
  for (Found& one : found)
    if (one.clause) clauses[*one.clause].push_back(std::move(one.instruction));
  std::vector<Instruction> ordered;
  const auto append = [&](std::vector<Instruction>& clause) {
    std::move(clause.begin(), clause.end(), std::back_inserter(ordered));
    clause.clear();
  };
  for (Found& one : found) {
    if (one.clause) continue;
    std::string_view text = one.instruction.text;
    const bool runs_clause = one.instruction.is(Role::kAluClause) || one.instruction.is(Role::kFetchClause);
    const auto address = runs_clause && scan::skip_past(text, "@") ? scan::take_number(text) : std::nullopt;
    ordered.push_back(std::move(one.instruction));
    if (address) append(clauses[*address]);
  }
  for (auto& [address, clause] : clauses) append(clause);
  return ordered;
}

std::string architecture_of(const Program& program) {
  bool has_t_slot = false, cayman = false, evergreen = false, r700 = false;
  for (const Instruction& instruction : program.instructions) {
    const std::string& mnemonic = instruction.mnemonic;
    has_t_slot |= instruction.slot == 't';
    cayman |= mnemonic == "END" || mnemonic.ends_with("__NI") || scan::contains(instruction.text, " STORE_DWORD") ||
              (instruction.slot != 't' && needs_t_slot(instruction) && !mnemonic.ends_with("_64"));
    evergreen |= mnemonic.starts_with("MEM_RAT") || mnemonic.starts_with("LDS_") || mnemonic.starts_with("BF") ||
                 mnemonic.starts_with("FMA") || mnemonic.ends_with("INT24") || mnemonic.starts_with("VTX_READ") ||
                 mnemonic.ends_with("ALIGN_INT");
    for (std::string_view operand : instruction.operands)
      r700 |= (scan::skip_past(operand, "PV") || scan::skip_past(operand, "PS")) && scan::is_digit(scan::peek(operand));
  }
  if (cayman && !has_t_slot) return "cayman";
  if (evergreen || program.from_llvm) return "evergreen";
  return r700 ? "r700" : "r600";
}

// A lone word such as NOP or END proves nothing.
bool is_telling(const Instruction& instruction) {
  return instruction.opcode && (instruction.kind == Kind::kControl
                                    ? scan::contains(instruction.text, "ADDR(") ||
                                          scan::contains(instruction.text, " @") || instruction.is(Role::kStore)
                                    : !instruction.operands.empty());
}

}  // namespace

std::vector<Program> scan_programs(std::span<const std::string> lines) {
  ProgramScanner scanner;
  for (const std::string& line : lines) scanner.read(line);
  const std::vector<bool> quoted = amd::find_quotations(scanner.sightings);
  std::vector<std::vector<Found>> by_program(scanner.programs.size());
  for (std::size_t at = 0; at < quoted.size(); ++at)
    if (!quoted[at]) by_program[scanner.found[at].program].push_back(std::move(scanner.found[at]));

  std::vector<Program> programs;
  for (std::size_t at = 0; at < by_program.size(); ++at) {
    Program& program = scanner.programs[at];
    mark_groups(by_program[at]);
    program.instructions = in_running_order(by_program[at]);
    program.architecture = architecture_of(program);
    if (std::any_of(program.instructions.begin(), program.instructions.end(), is_telling))
      programs.push_back(std::move(program));
  }
  return programs;
}

}  // namespace lanewise::vliw
