#include "isa/sass/values.hpp"

#include <algorithm>

#include "base/scan.hpp"
#include "isa/sass/generation.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::sass {
namespace {

using Kind = Atom::Kind;

constexpr std::size_t kMostTerms = 24, kHighestDegree = 5;

bool is_manageable(const Polynomial& value) {
  return value.terms().size() <= kMostTerms &&
         std::all_of(value.terms().begin(), value.terms().end(),
                     [](const auto& term) { return term.first.size() <= kHighestDegree; });
}

const Operand* first_register(const Instruction& instruction) {
  const auto end = instruction.operands.begin() + static_cast<std::ptrdiff_t>(destination_count(instruction));
  const auto found = std::find_if(instruction.operands.begin(), end, is_register);
  return found == end ? nullptr : &*found;
}

// Whether a branch inside the loop leads past the instruction.
bool may_be_skipped(const FlowGraph& graph, const Loop& loop, std::uint32_t instruction) {
  const std::uint32_t own = graph.block_of(instruction);
  return std::ranges::any_of(loop.blocks, [&](std::uint32_t block) {
    const auto lies_past = [&](std::uint32_t next) {
      return next > own && std::ranges::binary_search(loop.blocks, next);
    };
    return block < own && std::ranges::any_of(graph.blocks()[block].successors, lies_past);
  });
}

}  // namespace

std::optional<Atom> special_register_atom(const Operand& operand) {
  std::string_view name = operand.name;
  if (name == "SR_LANEID" || name == "SR_LaneId") return Atom{Kind::kLane};
  const bool is_block = scan::take(name, "SR_CTAID.");
  if ((!is_block && !scan::take(name, "SR_TID.")) || !scan::is_one_of(name, "X Y Z")) return std::nullopt;
  return Atom{is_block ? Kind::kBlock : Kind::kThread, static_cast<std::uint32_t>(name.front() - 'X')};
}

Values::Values(const Dataflow& dataflow) : flow_(dataflow) {
  results_.reserve(flow_.size());
  for (std::uint32_t index = 0; index < flow_.size(); ++index) {
    std::array<std::optional<Polynomial>, 4> words;
    const auto inputs = flow_.inputs(index);
    const bool may_keep = std::any_of(inputs.begin(), inputs.end(), [](const auto& link) { return link.kept; });
    if (!may_keep && first_register(flow_.instruction(index)) != nullptr) {
      const int count = std::min(register_count(flow_.instruction(index), 0, flow_.code().sm_version), 4);
      for (int word = 0; word < count; ++word)
        if (auto value = compute(index, word); value && is_manageable(*value)) words[word] = std::move(value);
    }
    results_.push_back(std::move(words));
  }
}

Polynomial Values::of(std::uint32_t reader, const Operand& operand) const { return settled(read(reader, operand), 0); }

Polynomial Values::result(std::uint32_t instruction) const {
  const Operand* target = first_register(flow_.instruction(instruction));
  return settled(written(instruction, target != nullptr ? register_id(*target) : 0), 0);
}

Polynomial Values::written(std::uint32_t writer, RegisterId id) const {
  const Operand* target = first_register(flow_.instruction(writer));
  const auto word = static_cast<std::size_t>(target != nullptr ? id - register_id(*target) : -1);
  if (writer < results_.size() && word < 4 && results_[writer][word]) return *results_[writer][word];
  return Atom{Kind::kResult, writer, id};
}

Polynomial Values::read(std::uint32_t reader, RegisterId id) const {
  if (id % kFirstUniformRegister == kZeroRegister) return 0;
  Merge merge{id, {}};
  for (const Dataflow::Link& link : flow_.inputs(reader))
    if (link.id == id && !link.kept) merge.writers.push_back(link.instruction);
  if (merge.writers.size() == 1 && merge.writers.front() < reader) return written(merge.writers.front(), id);
  const auto [entry, is_new] = merge_numbers_.try_emplace(std::move(merge), merges_.size());
  if (is_new) merges_.push_back(&entry->first);
  return Atom{Kind::kMerge, entry->second, id};
}

Polynomial Values::read(std::uint32_t reader, const Operand& operand, int word) const {
  Polynomial value = Atom{Kind::kResult, reader, kCarryFlag};
  const bool is_whole = operand.name.empty() && !operand.absolute;
  if (is_register(operand) && is_whole) {
    value = operand.index == kZeroRegister ? 0 : read(reader, register_id(operand) + word);
  } else if (operand.kind == OperandKind::kInteger) {
    value = operand.integer >> (word == 0 ? 0 : 32);
  } else if (operand.kind == OperandKind::kAddress) {
    value = read(reader, operand.base) * operand.scale + read(reader, kFirstUniformRegister + operand.uniform_base) +
            operand.integer;
  } else if (operand.kind == OperandKind::kConstant) {
    if (is_whole && operand.base == kZeroRegister && operand.uniform_base == kZeroRegister)
      value = Atom{Kind::kConstant, static_cast<std::uint32_t>(operand.integer + 4 * word),
                   static_cast<std::uint32_t>(operand.index)};
  } else if (const std::optional<Atom> index = special_register_atom(operand)) {
    value = *index;
  } else if (operand.name == "SRZ" || operand.name == "SR_CgaCtaId") {  // only ever picks the block's own shared memory
    value = 0;
  }
  return operand.negated ? value * -1 : operand.inverted ? value * -1 - 1 : value;
}

std::optional<Polynomial> Values::compute(std::uint32_t index, int word) const {
  const Instruction& instruction = flow_.instruction(index);
  const std::string_view base = flow_.row(index).base;
  const std::size_t first = destination_count(instruction), count = instruction.operands.size() - first;
  const auto operand = [&](std::size_t source) -> const Operand& { return instruction.operands[first + source]; };
  const auto source = [&](std::size_t at) {
    return at < count && !is_predicate(operand(at)) ? read(index, operand(at), word) : 0;
  };
  const auto power_of_two = [&](std::size_t at) -> std::optional<Polynomial> {
    if (at >= count || operand(at).kind != OperandKind::kInteger) return std::nullopt;
    return std::int64_t{1} << (operand(at).integer & 31);
  };
  const auto known = [index](Polynomial value) -> std::optional<Polynomial> {
    if (value.has([index](Atom atom) { return atom == Atom{Kind::kResult, index, kCarryFlag}; })) return std::nullopt;
    return value;
  };

  if (const std::optional<std::uint32_t> bits = constant_moved_by_hfma2(instruction)) return *bits;
  if (scan::is_one_of(base, "MOV R2UR S2R S2UR CS2R LDC ULDC LDCU")) return known(source(0));
  if (word > 0 || !modifier_among(instruction, "X HI MRG SAT").empty()) return std::nullopt;
  if (scan::is_one_of(base, "IADD IADD3 VIADD")) return known(source(0) + source(1) + source(2));
  if (base == "ISUB") return known(source(0) - source(1));
  if (base == "XMAD" && instruction.has("PSL")) return known(source(2));  // the rest of the product that came before
  if (scan::is_one_of(base, "IMAD IMUL XMAD")) return known(source(0) * source(1) + source(2));
  if (const auto scale = power_of_two(2); scale && scan::is_one_of(base, "LEA ISCADD"))
    return known(source(0) * *scale + source(1));
  if (const auto scale = power_of_two(1); scale && (base == "SHL" || (base == "SHF" && instruction.has("L"))))
    return known(source(0) * *scale);
  return std::nullopt;
}

Polynomial Values::settled(const Polynomial& value, int depth) const {
  if (!value.has(Kind::kMerge)) return value;
  Polynomial result =
      value.substituted([&](Atom atom) { return atom.kind == Kind::kMerge ? settled_merge(atom, depth) : atom; });
  return is_manageable(result) ? result : value;
}

// A register that a loop advances by a fixed step holds its first value plus that step for each trip.
Polynomial Values::settled_merge(Atom merge, int depth) const {
  constexpr int kDeepest = 8;
  if (depth > kDeepest) return merge;
  if (const auto [entry, is_new] = settled_merges_.try_emplace(merge.index, merge); !is_new) return entry->second;
  settling_order_.push_back(merge.index);
  const std::size_t first_on_the_way = settling_order_.size();
  std::optional<Polynomial> start;
  Polynomial advance;

  for (const std::uint32_t writer : merges_[merge.index]->writers) {
    const Polynomial value = settled(written(writer, merge.detail), depth + 1);
    const Loop* loop = flow_.flow().innermost_loop(writer);
    if (!value.has([merge](Atom atom) { return atom == merge; })) {
      if (start && *start != value) return merge;
      start = value;
      continue;
    }
    const Polynomial step = value - merge;
    const auto varies = [&](Atom atom) {
      return atom.kind == Kind::kMerge || (atom.kind == Kind::kResult && loop->span.contains(atom.index));
    };
    if (loop == nullptr || step.has(varies) || may_be_skipped(flow_.flow(), *loop, writer)) return merge;
    advance = advance + step * Atom{Kind::kTrip, static_cast<std::uint32_t>(loop - flow_.flow().loops().data())};
  }
  if (!start) return merge;
  // Merges that were settled on the way here, in terms of this one, are worked out again when they are needed.
  for (const std::uint32_t other : std::span(settling_order_).subspan(first_on_the_way))
    if (const auto entry = settled_merges_.find(other);
        entry != settled_merges_.end() && entry->second.has([merge](Atom atom) { return atom == merge; }))
      settled_merges_.erase(entry);
  if (!is_manageable(*start + advance)) return merge;
  return settled_merges_[merge.index] = *start + advance;
}

Polynomial with_global_indices(const Polynomial& value, int sm_version) {
  Polynomial result = value;
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    const Atom block{Kind::kBlock, axis}, thread{Kind::kThread, axis};
    const Polynomial before = Polynomial(block) * Atom{Kind::kConstant, generation(sm_version).block_dim + 4 * axis};
    const Polynomial folded = result.substituted([&](Atom atom) {
      return atom == thread ? Polynomial(Atom{Kind::kGlobalThread, axis}) - before : atom;
    });
    if (folded.terms().size() < result.terms().size()) result = folded;
  }
  return result;
}

}  // namespace lanewise::sass
