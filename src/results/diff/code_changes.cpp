#include "results/diff/code_changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "base/scan.hpp"
#include "base/wording.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::results {
namespace {

using Widths = std::map<std::uint32_t, std::int64_t, std::greater<>>;  // instructions by bytes a lane

struct Inventory {
  std::map<std::string, Widths> accesses;  // by "global load" and the like
  std::int64_t fused = 0, separate = 0;    // FMAs, and multiplies and adds
};

std::string access_name(const sass::Opcode& row) {
  if (row.access != sass::MemoryKind::kLoad && row.access != sass::MemoryKind::kStore) return {};
  const std::string kind = row.access == sass::MemoryKind::kLoad ? "load" : "store";
  if (row.space == sass::MemorySpace::kShared) return "shared " + kind;
  return row.space == sass::MemorySpace::kGlobal || row.space == sass::MemorySpace::kGeneric ? "global " + kind : "";
}

Inventory inventory_of(const Subject& subject, const std::optional<sass::Code>& code) {
  Inventory inventory;
  if (code) {
    for (const sass::Instruction& instruction : code->instructions) {
      const sass::Opcode& row = sass::opcode(instruction);
      if (const std::string name = access_name(row); !name.empty())
        ++inventory.accesses[name][sass::access_bytes(instruction)];
      if (row.arithmetic != sass::Arithmetic::kNone && !sass::is_disguised_move(instruction))
        ++(row.arithmetic == sass::Arithmetic::kMultiplyAdd ? inventory.fused : inventory.separate);
    }
  } else if (subject.analysed) {
    for (const AccessCount& count : subject.analysed->accesses)
      if (count.kind != "atomic" && scan::is_one_of(count.space, "global generic shared"))
        inventory.accesses[count.space + ' ' + count.kind][count.bytes] += count.instructions;
    const StaticCounts& counts = subject.analysed->static_;
    inventory.fused = counts.fused_multiply_adds;
    inventory.separate = counts.multiplies + counts.adds;
  }
  return inventory;
}

// "1 128-bit global load" would be hard to read.
std::string accesses_text(const Widths& widths, std::string_view name) {
  constexpr std::string_view kNumbers[] = {"no", "one", "two", "three", "four", "five", "six", "seven", "eight"};
  std::vector<std::string> parts;
  for (const auto& [bytes, count] : widths)
    parts.push_back(fmt::format("{} {}-bit {}{}",
                                count < std::ssize(kNumbers) ? std::string(kNumbers[count]) : count_text(count),
                                8 * bytes, name, count == 1 ? "" : "s"));
  return listed(parts);
}

std::optional<CodeChange> width_change(const std::string& name, Widths before, const Widths& after) {
  for (const auto& [bytes, count] : after) before[bytes] -= count;
  Widths lost, gained;
  for (const auto& [bytes, surplus] : before)
    if (surplus != 0) (surplus > 0 ? lost : gained)[bytes] = std::abs(surplus);
  if (lost.empty() || gained.empty()) return std::nullopt;
  std::string words = fmt::format("{} became {}.", accesses_text(lost, name), accesses_text(gained, name));
  words.front() = static_cast<char>(std::toupper(words.front()));
  return CodeChange{lost.begin()->first > gained.begin()->first ? "narrower-access" : "wider-access", words};
}

std::optional<CodeChange> contraction_change(const Inventory& before, const Inventory& after) {
  if ((after.fused - before.fused) * (after.separate - before.separate) >= 0) return std::nullopt;
  return CodeChange{"contraction",
                    fmt::format("FMA contraction changed, and results may too: {} fused and {} separate multiplies and "
                                "adds became {} and {}.",
                                before.fused, before.separate, after.fused, after.separate)};
}

// Bits that lie among the everyday floats are read as one.
std::string constant_text(std::uint32_t bits) {
  const auto real = std::bit_cast<float>(bits);
  const bool is_float = std::abs(real) > 1e-12F && std::abs(real) < 1e12F;
  return is_float ? fmt::format("{}", real) : std::to_string(static_cast<std::int32_t>(bits));
}

// The literal that differs between two instructions that are otherwise alike.
std::optional<std::pair<std::string, std::string>> changed_literal(const CodeNode& before, const CodeNode& after) {
  if (before.constant && after.constant && before.constant != after.constant)
    return std::pair(constant_text(*before.constant), constant_text(*after.constant));
  std::optional<std::pair<std::string, std::string>> literal;
  for (std::string_view olds = before.form, news = after.form; !olds.empty() || !news.empty();) {
    const std::string_view was = scan::trimmed(scan::take_until(olds, ',')),
                           is = scan::trimmed(scan::take_until(news, ','));
    if (was == is) continue;
    const auto is_literal = [](std::string_view word) {
      return scan::is_digit(scan::peek(word, word.starts_with('-')));
    };
    if (literal || !is_literal(was) || !is_literal(is)) return std::nullopt;
    literal.emplace(was, is);
  }
  return literal;
}

// Among many edits, pairs that differ in a literal are chance, and go unnamed.
void name_changed_constants(const CodeGraph& before, const CodeGraph& after, const Listing& listing,
                            CodeComparison& comparison) {
  constexpr std::size_t kMostNamed = 4;
  std::vector<std::string> sentences;
  for (const AlignedRow& row : comparison.rows) {
    if (row.edit == Edit::kRemoved || row.edit == Edit::kAdded) return;
    const auto literal =
        row.edit == Edit::kChanged ? changed_literal(before[*row.old_], after[*row.new_]) : std::nullopt;
    if (!literal) continue;
    const int line = listing.instructions[*row.new_].line;
    const std::string words = fmt::format("The constant {} became {}{}.", literal->first, literal->second,
                                          line == 0 ? "" : fmt::format(" at line {}", line));
    if (std::ranges::count(sentences, words) == 0) sentences.push_back(words);
    if (sentences.size() > kMostNamed) return;
  }
  for (const std::string& words : sentences) comparison.changes.push_back({"constant", words});
}

std::optional<CodeChange> edits(const std::vector<AlignedRow>& rows) {
  std::vector<std::string> parts;
  for (const Edit edit : {Edit::kChanged, Edit::kRemoved, Edit::kAdded})
    if (const auto count = std::ranges::count(rows, edit, &AlignedRow::edit); count != 0)
      parts.push_back(
          fmt::format("{} {}", parts.empty() ? counted(count, "instruction") : count_text(count), name_of(edit)));
  return parts.empty() ? std::nullopt : std::optional(CodeChange{"code", listed(parts) + '.'});
}

// Before Hopper the compiler keeps wide literals in a bank of constants, of which a listing shows only the address.
bool has_hidden_literals(const Listing& listing) {
  return std::ranges::any_of(listing.instructions, [](const ListedInstruction& listed) {
    return scan::contains(listed.text, "c[0x2][") || scan::contains(listed.text, "c[0x10][");
  });
}

}  // namespace

CodeComparison compare_code(const Subject& old_subject, const Subject& new_subject) {
  const std::optional<sass::Code> old_code = sass_of(*old_subject.listing), new_code = sass_of(*new_subject.listing);
  CodeComparison comparison;
  const CodeGraph old_graph = graph_of(*old_subject.listing, old_code),
                  new_graph = graph_of(*new_subject.listing, new_code);
  comparison.rows = align(old_graph, new_graph);
  if (has_hidden_literals(*new_subject.listing))
    comparison.notes.emplace_back(
        "Literals that the compiler put in a constant bank are compared by address, not value.");

  const std::optional<CodeChange> edited = edits(comparison.rows);
  if (!edited) {
    comparison.rows.clear();
    return comparison;
  }
  Inventory before = inventory_of(old_subject, old_code);
  const Inventory after = inventory_of(new_subject, new_code);
  for (const auto& [name, widths] : after.accesses)
    if (const auto change = width_change(name, before.accesses[name], widths)) comparison.changes.push_back(*change);
  if (const auto change = contraction_change(before, after)) comparison.changes.push_back(*change);
  name_changed_constants(old_graph, new_graph, *new_subject.listing, comparison);
  comparison.changes.push_back(*edited);
  return comparison;
}

}  // namespace lanewise::results
