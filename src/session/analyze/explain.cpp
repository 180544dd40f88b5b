#include "session/analyze/explain.hpp"

#include <fmt/core.h>

#include "base/wording.hpp"
#include "isa/sass/properties.hpp"
#include "session/analyze/meaning.hpp"
#include "session/analyze/names.hpp"
#include "session/analyze/statics.hpp"

namespace lanewise::session {
namespace {

using Explanation = std::vector<results::ExplainedInstruction>;

void add_heading(results::ExplainedInstruction& line, const std::string& heading) {
  line.heading += (line.heading.empty() ? "" : "; ") + heading;
}

// An integer result in terms of parameters and indices, where that says more than the instruction's own words.
std::string result_in_words(const DeepStudy& deep, std::uint32_t index, const std::string& meaning) {
  const Names names(deep);
  const sass::Category category = deep.study.flow.row(index).category;
  if (category != sass::Category::kInteger && category != sass::Category::kLogic) return "";
  const sass::Polynomial value = deep.values.result(index);
  if (!names.is_nameable(value) || is_disguised_move(deep.study.flow.instruction(index))) return "";
  const std::string words = names.value(value);
  const bool has_register =
      meaning.find('R', meaning.find('=')) != std::string::npos || value.has([&](sass::Atom atom) {
        const Parameter* parameter = deep.parameter_of(atom);
        return parameter != nullptr && parameter->is_pointer;
      });
  return has_register || (value.terms().size() > 1 && words.find(' ') == std::string::npos)
             ? fmt::format(", which is {}", words)
             : "";
}

std::string address_pattern(const DeepStudy& deep, std::uint32_t index) {
  const sass::Instruction& instruction = deep.study.flow.instruction(index);
  const sass::Operand* address = find_operand(instruction, sass::OperandKind::kAddress);
  if (address == nullptr || deep.study.flow.row(index).category != sass::Category::kMemory || never_runs(instruction) ||
      deep.study.flow.row(index).access == sass::MemoryKind::kNone)
    return "";
  const sass::Polynomial value = deep.values.of(index, *address);
  std::string pattern = (address->symbolic ? demangled(address->name) + " + " : "") + Names(deep).value(value);
  // Where paths meet, the sum is lost but not the pointer that it started from.
  const sass::ParameterSet bases = deep.influence.on(index, *address).bases;
  std::vector<std::string> pointers;
  for (const Parameter& parameter : deep.parameters)
    if (parameter.is_pointer && parameter.is_in(bases) &&
        !value.has([&](sass::Atom atom) { return deep.parameter_of(atom) == &parameter; }))
      pointers.push_back(parameter.name);
  if (!pointers.empty()) pattern += fmt::format(" (a pointer from {})", joined(pointers, " or "));
  return fmt::format("{}, {} a lane", pattern, counted(access_bytes(instruction), "byte"));
}

std::string cost_words(const Study& study, std::span<const std::uint32_t> instructions) {
  const std::optional<results::Cost> cost = cost_of(study, instructions);
  return counted(instructions.size(), "instruction") +
         (cost ? fmt::format(", {} SM cycles a warp, bound by {}", rounded_text(cost->cycles), cost->bottleneck) : "");
}

void mark_idioms(const Study& study, Explanation& lines) {
  for (const sass::Idiom& idiom : study.idioms) {
    const bool is_wide = idiom.bits == 64 && idiom.kind < sass::IdiomKind::kDivisionByConstant;
    const std::string title = (is_wide ? "64-bit " : "") + std::string(name(idiom.kind));
    for (const std::uint32_t index : idiom.instructions)
      if (lines[index].idiom.empty()) lines[index].idiom = title;
    for (const std::uint32_t index : idiom.subroutine) lines[index].idiom = title + ", rare cases";
    if (idiom.kind < sass::IdiomKind::kWideAddress && idiom.anchor < study.flow.flow().main_end())
      add_heading(lines[idiom.instructions.front()],
                  fmt::format("one {} begins: {}", title, cost_words(study, idiom.instructions)));
  }
}

void mark_structure(const Study& study, Explanation& lines) {
  const sass::FlowGraph& graph = study.flow.flow();
  for (const sass::Section& section : std::span(study.code->sections).subspan(1))
    add_heading(lines[section.first_instruction], "function " + demangled(section.name));
  for (std::uint32_t index = 0; index < study.flow.size(); ++index)
    if (const auto callee = graph.callee_of(index);
        callee && study.flow.row(index).flow == sass::Flow::kCall && lines[callee->first].heading.empty())
      add_heading(lines[callee->first], "subroutine");
  for (std::size_t loop = 0; loop < graph.loops().size(); ++loop)
    add_heading(lines[graph.loops()[loop].header],
                fmt::format("loop to {:04x}; {} counts its trips",
                            study.flow.instruction(graph.loops()[loop].span.end - 1).offset, trip_name(loop)));
}

}  // namespace

Explanation explain(const DeepStudy& deep, bool control_codes) {
  const Study& study = deep.study;
  Explanation lines(study.flow.size());
  for (std::uint32_t index = 0; index < lines.size(); ++index) {
    results::ExplainedInstruction& line = lines[index];
    line.meaning = meaning_of(deep, index);
    line.meaning.insert(std::min(line.meaning.find(';'), line.meaning.size()),
                        result_in_words(deep, index, line.meaning));
    line.address = address_pattern(deep, index);
    const std::optional<sass::ControlCode>& control = study.flow.instruction(index).control;
    if (control_codes && control) line.control = control_code_words(*control);
  }
  mark_structure(study, lines);
  mark_idioms(study, lines);
  lines.resize(section_range(*study.code, study.code->sections.size() - 1).body_end);
  return lines;
}

}  // namespace lanewise::session
