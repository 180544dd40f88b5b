#include "session/analyze/index_use.hpp"

#include <algorithm>

#include "isa/sass/generation.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::session {
namespace {

using sass::Atom;
using sass::Polynomial;

// The factor that multiplies `atom`.
Polynomial factor_of(const Polynomial& value, Atom atom) {
  Polynomial factor;
  for (auto [product, coefficient] : value.terms()) {
    Polynomial::Product rest = product;
    if (std::erase(rest, atom) == 1) factor.add(rest, coefficient);
  }
  return factor;
}

// Comparing `i >> 5` with n is comparing i with 32 * n.
Polynomial unshifted(const DeepStudy& deep, const Polynomial& difference) {
  for (const auto& [product, coefficient] : difference.terms()) {
    if (product.size() != 1 || product.front().kind != Atom::Kind::kResult) continue;
    const std::uint32_t index = product.front().index;
    const sass::Instruction& shift = deep.study.flow.instruction(index);
    const bool is_modern =
        deep.study.flow.row(index).base == "SHF" && shift.has("R") && shift.has("HI") && shift.operands.size() == 4;
    if ((!is_modern && (shift.mnemonic != "SHR" || shift.operands.size() != 3)) ||
        shift.operands[2].kind != sass::OperandKind::kInteger)
      continue;
    const Polynomial rest = difference - Polynomial(product.front()) * coefficient;
    return deep.values.of(index, shift.operands[is_modern ? 3 : 1]) * coefficient +
           rest * (1 << (shift.operands[2].integer & 15));
  }
  return difference;
}

bool is_fixed_at_launch(const Polynomial& value) {
  return !value.has([](Atom atom) { return atom.kind != Atom::Kind::kConstant || atom.detail != 0; });
}

}  // namespace

IndexUse::IndexUse(const DeepStudy& deep) {
  const sass::Dataflow& flow = deep.study.flow;
  const std::uint32_t grid_dim = sass::generation(flow.code().sm_version).block_dim + 12;
  bool traps = false, has_atomic = false;
  for (std::uint32_t index = 0; index < flow.size(); ++index) {
    const sass::Instruction& instruction = flow.instruction(index);
    const sass::Opcode& row = flow.row(index);
    for (const sass::Operand& operand : instruction.operands)
      if (const std::optional<Atom> atom = sass::special_register_atom(operand))
        (atom->kind == Atom::Kind::kBlock ? reads_block : reads_thread)[atom->index] = true;
    traps = traps || row.base == "BPT";
    has_atomic = has_atomic || row.access >= sass::MemoryKind::kAtomic;
    hides_shared_addresses = hides_shared_addresses || row.pipe == sass::Pipe::kTma || row.base.ends_with("GMMA");
    if (row.category == sass::Category::kMemory) note_access(deep, index);
    if (row.base == "ISETP" && !instruction.has("EX") && instruction.operands.size() >= 4) note_comparison(deep, index);
    if (row.flow != sass::Flow::kNext)
      on_branches |= deep.influence.on_condition(index);
    else if (row.access != sass::MemoryKind::kNone || row.arithmetic != sass::Arithmetic::kNone)
      on_guards |= deep.influence.on_condition(index);
  }
  may_sync_grid = traps && has_atomic && reads_block[2];
  // Code that reads all three indices, and addresses by x alone, only wants the rank of a thread or block.
  const bool is_bounded_across = std::ranges::any_of(bounds, [](const Bound& bound) { return bound.axis > 0; });
  if (reads_thread[2] && !tiles[0].empty() && tiles[1].empty() && tiles[2].empty() && !is_bounded_across)
    reads_block[1] = reads_block[2] = false;
  if (reads_thread[2] && !reads_block[1] && !reads_block[2]) reads_thread[1] = reads_thread[2] = false;
  const auto strides_over_grid = [&](const auto& test) {
    return factor_of(test.second, {Atom::Kind::kTrip, test.first}).has([&](Atom atom) {
      return atom.kind == Atom::Kind::kConstant && atom.index >= grid_dim && atom.index < grid_dim + 12;
    });
  };
  if (std::ranges::any_of(loop_tests, strides_over_grid)) return;
  for (const sass::Loop& loop : flow.flow().loops())
    on_loops |= deep.influence.on_condition(loop.span.end - 1).parameters;
}

void IndexUse::note_access(const DeepStudy& deep, std::uint32_t index) {
  const sass::Instruction& instruction = deep.study.flow.instruction(index);
  const sass::Opcode& row = deep.study.flow.row(index);
  if (row.access == sass::MemoryKind::kNone || never_runs(instruction)) return;
  for (const sass::Operand& operand : instruction.operands) {
    if (operand.kind != sass::OperandKind::kAddress) continue;
    const sass::Sources sources = deep.influence.on(index, operand);
    on_addresses |= sources;
    const Access access{deep.values.of(index, operand), sources.bases, access_bytes(instruction)};
    if (sass::is_global_access(row) && &operand == find_operand(instruction, sass::OperandKind::kAddress)) {
      note_block_extents(access.address);
      note_tiles(deep, access);
      global_accesses.push_back(access);
    } else if (row.space != sass::MemorySpace::kLocal) {
      shared_accesses.push_back(access);
    }
  }
}

void IndexUse::note_tiles(const DeepStudy& deep, const Access& access) {
  const auto pointer =
      std::ranges::find_if(deep.parameters, [&](const Parameter& parameter) { return parameter.is_in(access.bases); });
  const std::uint32_t element_bytes =
      pointer != deep.parameters.end() && pointer->scalar && access.bytes < 16 ? pointer->scalar->bytes : access.bytes;
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    const Polynomial step = factor_of(access.address, {Atom::Kind::kBlock, axis}).substituted([&](Atom atom) {
      return deep.parameter_of(atom) != nullptr ? 1 : Polynomial(atom);
    });
    if (!step.terms().empty()) tiles[axis].push_back({step, {}, element_bytes});
  }
}

void IndexUse::note_comparison(const DeepStudy& deep, std::uint32_t index) {
  const std::vector<sass::Operand>& operands = deep.study.flow.instruction(index).operands;
  const Polynomial& difference = comparisons.emplace_back(
      unshifted(deep, deep.values.of(index, operands[2]) - deep.values.of(index, operands[3])));
  note_block_extents(difference);
  const sass::FlowGraph& graph = deep.study.flow.flow();
  if (const sass::Loop* loop = graph.innermost_loop(index)) {
    const Atom trip{Atom::Kind::kTrip, static_cast<std::uint32_t>(loop - graph.loops().data())};
    if (difference.has([trip](Atom atom) { return atom == trip; })) loop_tests[trip.index] = difference;
  }
  constexpr std::int64_t kLargestMargin = 64;  // a smaller number marks an edge, not a size
  std::vector<Bound> found;
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    const Polynomial step = factor_of(difference, {Atom::Kind::kBlock, axis});
    if (step.terms().empty()) continue;
    const Polynomial limit =
        difference.substituted([](Atom atom) { return atom.kind == Atom::Kind::kConstant ? Polynomial(atom) : 0; });
    const int sign = step.terms().begin()->second > 0 ? 1 : -1;
    const bool has_parameter = limit.has([&](Atom atom) { return deep.parameter_of(atom) != nullptr; });
    if (is_fixed_at_launch(step) && is_fixed_at_launch(limit) &&
        (has_parameter || limit.coefficient({}) * -sign > kLargestMargin))
      found.push_back({axis, limit * -sign, step * sign});
  }
  if (found.size() == 1) bounds.push_back(std::move(found.front()));
}

void IndexUse::note_block_extents(const Polynomial& value) {
  constexpr std::int64_t kLargestBlock = 1024;
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    const Polynomial by_block = factor_of(value, {Atom::Kind::kBlock, axis}),
                     by_thread = factor_of(value, {Atom::Kind::kThread, axis});

    for (const auto& [product, coefficient] : by_thread.terms()) {
      const std::int64_t ratio = by_block.coefficient(product) / coefficient;

      if (ratio > 1 && ratio <= kLargestBlock && (block_extent[axis] == 0 || ratio < block_extent[axis]))
        block_extent[axis] = static_cast<std::uint32_t>(ratio);
    }
  }
}

}  // namespace lanewise::session
