#include "isa/vliw/meaning.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/scan.hpp"
#include "base/wording.hpp"
#include "isa/amd/words.hpp"

namespace lanewise::vliw {
namespace {

std::string output_scale(std::string_view mnemonic) {
  if (const std::size_t at = mnemonic.find_first_of("*/"); at != mnemonic.npos)
    return fmt::format(", then {} {}", mnemonic[at], mnemonic.substr(at + 1));
  if (mnemonic.ends_with("_M2") || mnemonic.ends_with("_M4")) return fmt::format(", then * {}", mnemonic.back());
  return mnemonic.ends_with("_D2") ? ", then / 2" : "";
}

std::string slot_meaning(const Instruction& instruction, const Values& values) {
  std::vector<std::string> operands{values.result};
  for (const Source& source : values.sources)
    operands.push_back((source.negated ? "-" : "") + (source.absolute ? '|' + source.name + '|' : source.name));
  std::string text = amd::filled(instruction.opcode->meaning, operands) + output_scale(instruction.mnemonic);
  if (instruction.mnemonic.ends_with("_SAT") || scan::contains(instruction.text, " CLAMP")) text += ", clamped to 0..1";
  if (instruction.mnemonic.starts_with("PRED")) return "go on with the threads where " + text;
  return has_destination(instruction) && !instruction.is(Role::kLds) ? values.result + " = " + text : text;
}

std::string clause_size(std::span<const Instruction> following) {
  const auto end = std::find_if(following.begin(), following.end(),
                                [](const Instruction& one) { return one.kind == Kind::kControl; });
  const auto groups = std::count_if(following.begin(), end, [](const Instruction& one) { return one.starts_group; });
  const auto length = end - following.begin();
  if (groups == 0) return fmt::format(" ({})", counted(length, "fetch"));
  return fmt::format(" ({} in {})", counted(length, "slot"), counted(groups, "group"));
}

// The arithmetic that leads from an angle to SIN or COS, where it passes through FRACT. Nearest first.
std::vector<std::size_t> range_reduction(const Program& program, std::span<const Values> values, std::size_t at) {
  constexpr std::size_t kLongest = 4;
  std::vector<std::size_t> chain;
  for (bool past_fract = false; chain.size() < kLongest;) {
    const std::vector<Source>& sources = values[at].sources;
    const auto made = std::find_if(sources.begin(), sources.end(), [](const Source& one) { return one.producer; });
    if (made == sources.end()) return past_fract ? chain : std::vector<std::size_t>();
    at = *made->producer;
    const Instruction& step = program.instructions[at];
    const bool scales = step.is(Role::kMultiply) || step.is(Role::kMultiplyAdd);
    if (past_fract && !scales) return chain;
    if (!scales && !step.is(Role::kAdd) && step.mnemonic != "FRACT") return {};
    chain.push_back(at);
    if (past_fract) return chain;
    past_fract = step.mnemonic == "FRACT";
  }
  return {};
}

void name_trigonometry(const Program& program, std::span<const Values> values, std::size_t at,
                       std::vector<std::string>& texts) {
  const std::string_view function = program.instructions[at].mnemonic.starts_with("SIN") ? "sin" : "cos";
  std::vector<std::size_t> chain = range_reduction(program, values, at);
  if (chain.empty()) return;
  std::reverse(chain.begin(), chain.end());
  chain.push_back(at);
  for (std::size_t step = 0; step < chain.size(); ++step)
    texts[chain[step]] += fmt::format(" (step {} of {} of one {}{})", step + 1, chain.size(), function,
                                      chain[step] == at ? "" : ": brings the angle into range");
}

}  // namespace

std::vector<std::string> meanings(const Program& program, std::span<const Values> values,
                                  std::span<const std::size_t> first_slots) {
  std::vector<std::string> texts;
  for (std::size_t at = 0; at < values.size(); ++at) {
    const Instruction& instruction = program.instructions[at];
    const std::size_t first = first_slots[at];
    if (!instruction.opcode) {
      texts.emplace_back("not known to lanewise");
    } else if (instruction.is(Role::kAluClause) || instruction.is(Role::kFetchClause)) {
      texts.push_back(std::string(instruction.opcode->meaning) +
                      clause_size(std::span(program.instructions).subspan(at + 1)));
    } else if (instruction.kind != Kind::kAlu) {
      texts.push_back(amd::filled(instruction.opcode->meaning, instruction.operands));
    } else if (first != at) {
      texts.push_back(fmt::format("part of the operation in slot {}{}", program.instructions[first].slot,
                                  instruction.masked ? "" : ", writing " + values[at].result));
    } else {
      texts.push_back(slot_meaning(instruction, values[at]));
      if (const auto slots =
              std::count(first_slots.begin() + at, first_slots.begin() + std::min(at + 4, values.size()), at);
          slots > 1)
        texts.back() +=
            fmt::format(" (one {}operation in {} slots)", instruction.mnemonic.ends_with("_64") ? "fp64 " : "", slots);
      if (scan::is_one_of(plain_mnemonic(instruction.mnemonic), "SIN COS"))
        name_trigonometry(program, values, at, texts);
    }
  }
  return texts;
}

}  // namespace lanewise::vliw
