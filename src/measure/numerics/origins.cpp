#include "measure/numerics/origins.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numbers>

#include "base/scan.hpp"
#include "isa/sass/properties.hpp"
#include "measure/numerics/float_code.hpp"

namespace lanewise::measure {
namespace {

using results::Origin;
using sass::Dataflow;
using sass::Operand;

constexpr int kDeepestComparison = 6;
constexpr std::uint32_t kRoutineReach = 40;  // in instructions, where no line says how far a routine goes

std::uint64_t mixed(std::uint64_t a, std::uint64_t b) { return std::rotl((a ^ b) * 0x9e3779b97f4a7c15, 29) + a; }

// Digests of expressions that are the same whether or not their sums were fused, and however registers were chosen.
class Shapes {
 public:
  explicit Shapes(const Dataflow& flow) : flow_(flow) {}

  std::uint64_t of_sum(std::uint32_t instruction, const Sum& sum, int depth) const {
    const auto either_order = [](std::uint64_t kind, std::uint64_t x, std::uint64_t y) {
      return mixed(mixed(kind, std::min(x, y)), std::max(x, y));
    };
    const auto of_term = [&](const Operand& term) {
      const std::optional<std::uint32_t> product = product_behind(flow_, instruction, term);
      return product ? of_sum(*product, *sum_of(flow_.instruction(*product)), depth) : of(instruction, term, depth);
    };
    const std::uint64_t first = sum.b != nullptr
                                    ? either_order('*', of(instruction, *sum.a, depth), of(instruction, *sum.b, depth))
                                    : of_term(*sum.a);
    return sum.c != nullptr ? either_order('+', first, of_term(*sum.c)) : first;
  }

 private:
  std::uint64_t of(std::uint32_t reader, const Operand& operand, int depth) const {
    if (depth == 0) return 0;
    const Source source = source_of(flow_, reader, operand);
    if (source.operand->kind == sass::OperandKind::kConstant) return mixed('c', source.operand->integer);
    if (source.operand->kind == sass::OperandKind::kAddress) {
      const std::optional<std::uint32_t> base =
          flow_.writer(source.reader, static_cast<sass::RegisterId>(source.operand->base));
      return mixed(source.operand->integer, base ? of_result(*base, 0, depth) : 0);
    }
    if (!source.writer) return 1;
    return of_result(*source.writer, source.operand->index - flow_.instruction(*source.writer).operands[0].index,
                     depth);
  }

  std::uint64_t of_result(std::uint32_t writer, int at_word, int depth) const {
    const sass::Instruction& instruction = flow_.instruction(writer);
    if (const std::optional<Sum> sum = sum_of(instruction)) return of_sum(writer, *sum, depth - 1);
    if (scan::is_one_of(instruction.mnemonic, "LDC ULDC LDCU"))
      return mixed('c', instruction.operands.back().integer + 4 * at_word);
    std::uint64_t digest = at_word;
    for (std::size_t at = sass::destination_count(instruction); at < instruction.operands.size(); ++at)
      digest += mixed(2, of(writer, instruction.operands[at], depth - 1));
    return mixed(static_cast<std::uint64_t>(flow_.row(writer).category), digest);
  }

  const Dataflow& flow_;
};

// The multiply-adds of the build that fuses nothing by itself, by where they are in the source.
class UnfusedBuild {
 public:
  explicit UnfusedBuild(const sass::Code& code) : flow_(code) {
    for (std::uint32_t at = 0; at < flow_.size(); ++at) {
      const std::optional<Sum> sum = sum_of(flow_.instruction(at));
      if (sum && sum->c != nullptr) sums_[stack_of(code, at)].push_back(at);
    }
  }

  // Where a line has both kinds, the shapes of the expressions tell them apart, at the least depth that does.
  bool also_fuses(const Dataflow& built, std::uint32_t instruction) const {
    const auto line = sums_.find(stack_of(built.code(), instruction));
    if (line == sums_.end()) return false;
    const Sum own = *sum_of(built.instruction(instruction));
    std::vector<std::uint32_t> alike = line->second;
    std::erase_if(alike, [&](std::uint32_t other) { return sum_of(flow_.instruction(other))->format != own.format; });
    const auto fused = [&](std::uint32_t other) { return sum_of(flow_.instruction(other))->is_fused(); };
    const auto fused_count = [&] { return static_cast<std::size_t>(std::ranges::count_if(alike, fused)); };
    for (int depth = 0; depth <= kDeepestComparison && fused_count() != 0 && fused_count() != alike.size(); ++depth) {
      const std::uint64_t shape = Shapes(built).of_sum(instruction, own, depth);
      std::vector<std::uint32_t> closer = alike;
      std::erase_if(closer, [&](std::uint32_t other) {
        return Shapes(flow_).of_sum(other, *sum_of(flow_.instruction(other)), depth) != shape;
      });
      if (closer.empty()) break;
      alike = std::move(closer);
    }
    return 2 * fused_count() > alike.size();
  }

 private:
  static std::vector<int> stack_of(const sass::Code& code, std::uint32_t instruction) {
    std::vector<int> lines;
    if (const int location = code.instructions[instruction].location; location >= 0)
      for (const SourceLine& frame : code.locations[location]) lines.push_back(frame.line);
    return lines;
  }

  Dataflow flow_;
  std::map<std::vector<int>, std::vector<std::uint32_t>> sums_;
};

// Math routines begin or end with a range reduction, which gives them away.
bool marks_routine(const Dataflow& flow, std::uint32_t instruction) {
  const std::optional<Sum> sum = sum_of(flow.instruction(instruction));
  if (!sum || !sum->is_fused()) return false;
  const double factor = literal_magnitude(flow, instruction, sum->b, sum->format);
  using namespace std::numbers;
  return rounds_on_purpose(flow, instruction) ||
         std::ranges::any_of(std::array{ln2, log2e, pi / 2},
                             [&](double constant) { return std::abs(factor / constant - 1) < 1e-5; });
}

bool is_in_routine(const Dataflow& flow, std::uint32_t instruction) {
  const int location = flow.instruction(instruction).location;
  const std::uint32_t reach = location < 0 ? kRoutineReach : 4 * kRoutineReach;
  for (std::uint32_t at = instruction - std::min(instruction, reach); at < std::min(flow.size(), instruction + reach);
       ++at)
    if (flow.instruction(at).location == location && marks_routine(flow, at) &&
        (at == instruction || feeds(flow, at, instruction) || location >= 0))
      return true;
  return false;
}

bool names_fma(const results::Listing& listing, std::uint32_t instruction) {
  std::string_view text = listing.source_text(listing.line_of(instruction));
  text = text.substr(0, text.find("//"));
  while (scan::skip_past(text, "fma"))
    if (!text.starts_with('x')) return true;
  return false;
}

}  // namespace

bool rounds_on_purpose(const Dataflow& flow, std::uint32_t instruction) {
  const std::optional<Sum> sum = sum_of(flow.instruction(instruction));
  if (!sum || sum->c == nullptr) return false;
  const double addend =
      literal_magnitude(flow, instruction, sum->c, sum->format) / static_cast<double>(sum->format.least_normal());
  return std::abs(addend - 1.5) < 1e-3 || !sass::modifier_among(flow.instruction(instruction), "RM RP RZ").empty();
}

std::vector<std::optional<Origin>> find_origins(const Dataflow& flow, const std::vector<sass::Idiom>& idioms,
                                                const results::Listing& listing, const sass::Code* unfused_build) {
  std::vector<bool> in_idiom(flow.size());
  for (const sass::Idiom& idiom : idioms)
    for (const auto* part : {&idiom.instructions, &idiom.subroutine})
      for (const std::uint32_t instruction : *part) in_idiom[instruction] = true;
  std::optional<UnfusedBuild> reference;
  if (unfused_build != nullptr) reference.emplace(*unfused_build);

  std::vector<std::optional<Origin>> origins(flow.size());
  for (std::uint32_t at = 0; at < flow.size(); ++at) {
    const std::optional<Sum> sum = sum_of(flow.instruction(at));
    if (!sum || !sum->is_fused()) continue;
    if (in_idiom[at])
      origins[at] = Origin::kRoutine;
    else if (reference && !reference->also_fuses(flow, at))
      origins[at] = Origin::kCompiler;
    else if (names_fma(listing, at))
      origins[at] = Origin::kAuthor;
    else
      origins[at] = reference || is_in_routine(flow, at) ? Origin::kRoutine : Origin::kCompiler;
  }
  return origins;
}

}  // namespace lanewise::measure
