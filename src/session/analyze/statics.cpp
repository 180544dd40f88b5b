#include "session/analyze/statics.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "gpu/performance.hpp"
#include "isa/paste.hpp"
#include "isa/sass/properties.hpp"
#include "isa/sass/user_line.hpp"
#include "measure/timing/unit_cycles.hpp"
#include "results/make_listing.hpp"

namespace lanewise::session {
namespace {

using sass::MemoryKind;

results::StaticCounts count(const Study& study, std::span<const std::uint32_t> instructions) {
  results::StaticCounts counts{.instructions = instructions.size()};
  for (const std::uint32_t index : instructions) {
    const sass::Opcode& row = study.flow.row(index);
    if (sass::is_global_access(row))
      ++(row.access == MemoryKind::kLoad    ? counts.global_loads
         : row.access == MemoryKind::kStore ? counts.global_stores
                                            : counts.global_atomics);
    const sass::Flops flops = sass::flops(study.flow.instruction(index));
    counts.fp16_flops += flops.fp16;
    counts.fp32_flops += flops.fp32;
    counts.fp64_flops += flops.fp64;
    counts.tensor_flops += flops.tensor;
    if (flops.fp16 + flops.fp32 + flops.fp64 > 0)
      ++(row.arithmetic == sass::Arithmetic::kAdd        ? counts.adds
         : row.arithmetic == sass::Arithmetic::kMultiply ? counts.multiplies
                                                         : counts.fused_multiply_adds);
  }
  return counts;
}

std::vector<results::AccessCount> count_accesses(const Study& study, std::span<const std::uint32_t> instructions) {
  constexpr const char* kSpaces[] = {"", "generic", "global", "local", "shared", "constant", "texture", "tensor"};
  constexpr const char* kKinds[] = {"", "load", "store", "atomic"};
  std::map<std::tuple<sass::MemorySpace, MemoryKind, std::uint32_t>, std::uint64_t> counts;
  for (const std::uint32_t index : instructions) {
    const sass::Opcode& row = study.flow.row(index);
    const sass::Instruction& instruction = study.flow.instruction(index);
    const sass::Operand* constant = find_operand(instruction, sass::OperandKind::kConstant);
    const bool reads_parameter = constant != nullptr && constant->index == 0;
    if (row.access != MemoryKind::kNone && !reads_parameter && !never_runs(instruction))
      ++counts[{row.space, std::min(row.access, MemoryKind::kAtomic), access_bytes(instruction)}];
  }
  std::vector<results::AccessCount> accesses;
  for (const auto& [key, number] : counts) {
    const auto [space, kind, bytes] = key;
    accesses.push_back({kSpaces[static_cast<int>(space)], kKinds[static_cast<int>(kind)], bytes, number});
  }
  return accesses;
}

std::vector<results::Loop> describe_loops(const Study& study) {
  std::vector<results::Loop> loops;
  const sass::FlowGraph& graph = study.flow.flow();
  for (const sass::Loop& loop : graph.loops()) {
    std::vector<std::uint32_t> body;
    for (const std::uint32_t block : loop.blocks)
      for (std::uint32_t index = graph.blocks()[block].first; index < graph.blocks()[block].end; ++index)
        body.push_back(index);
    const SourceLine where = user_line(*study.code, study.flow.instruction(body.back()));
    loops.push_back({.first = loop.span.first,
                     .last = loop.span.end - 1,
                     .depth = loop.depth,
                     .file = where.file,
                     .line = where.line,
                     .per_trip = count(study, body),
                     .cost = cost_of(study, body)});
  }
  return loops;
}

// A generated wrapper is in no file, so its text has to be supplied.
results::Shared<results::Listing> listing_of(const Study& study) {
  const Subject& subject = study.subject;
  results::Shared<results::Listing> listing = results::make_listing(subject.kernel->name, *study.code);
  if (!subject.generated) return listing;
  auto completed = std::make_shared<results::Listing>(*listing);
  results::SourceFile wrapper{load::kWrapperFile};
  for (std::string_view text = *subject.surroundings; !text.empty();) wrapper.lines.emplace_back(isa::take_line(text));
  for (results::Shared<results::SourceFile>& source : completed->sources)
    if (source->path.ends_with(load::kWrapperFile))
      source = std::make_shared<const results::SourceFile>(results::SourceFile{source->path, wrapper.lines});
  return completed;
}

}  // namespace

std::optional<results::Cost> cost_of(const Study& study, std::span<const std::uint32_t> instructions) {
  const gpu::Gpu& card = *study.subject.gpu;
  results::Cost cost{.units = measure::unit_cycles(*study.code, instructions, card)};
  if (cost.units.empty()) return std::nullopt;
  std::tie(cost.bottleneck, cost.cycles) =
      *std::ranges::max_element(cost.units, {}, [](const auto& unit) { return unit.second; });
  const results::StaticCounts counts = count(study, instructions);
  const bool is_double = counts.fp64_flops > counts.fp32_flops;
  const double flops = static_cast<double>(is_double ? counts.fp64_flops : counts.fp32_flops) * 32;
  const double peak =
      2 * card.performance->of(is_double ? gpu::Operation::kFp64Fma : gpu::Operation::kFp32Fma).throughput;
  if (flops > 0 && peak > 0 && cost.cycles > 0) cost.share_of_peak = flops / (peak * cost.cycles);
  return cost;
}

results::Kernel identity_of(const Subject& subject) {
  const load::Kernel& kernel = *subject.kernel;
  return {.name = kernel.name,
          .arch = subject.arch,
          .file = subject.file,
          .gpu = subject.gpu->name,
          .resources = {.registers = kernel.registers,
                        .static_shared_bytes = kernel.static_shared_bytes,
                        .stack_bytes = kernel.stack_bytes}};
}

results::Kernel static_facts(const Study& study) {
  const Subject& subject = study.subject;
  std::vector<std::uint32_t> body;
  for (std::size_t section = 0; section < study.code->sections.size(); ++section) {
    const sass::SectionRange range = section_range(*study.code, section);
    for (auto index = static_cast<std::uint32_t>(range.begin); index < range.body_end; ++index) body.push_back(index);
  }
  results::Kernel kernel = identity_of(subject);
  kernel.static_ = count(study, body);
  std::uint64_t by_pipe[sass::kPipeCount] = {};
  std::set<std::string> unknown;
  for (const std::uint32_t index : body) {
    ++by_pipe[static_cast<int>(study.flow.row(index).pipe)];
    if (!study.flow.row(index).known()) unknown.insert(study.flow.instruction(index).mnemonic);
  }
  for (int pipe = 0; pipe < sass::kPipeCount; ++pipe)
    if (by_pipe[pipe] > 0) kernel.mix.emplace(name(static_cast<sass::Pipe>(pipe)), by_pipe[pipe]);
  kernel.unknown_opcodes.assign(unknown.begin(), unknown.end());
  kernel.accesses = count_accesses(study, body);
  kernel.cost = cost_of(study, std::span(body).first(std::min<std::size_t>(study.flow.flow().main_end(), body.size())));
  kernel.loops = describe_loops(study);
  kernel.operations = operations_as_written(study);
  kernel.notes = subject.notes;
  kernel.listing = listing_of(study);
  return kernel;
}

}  // namespace lanewise::session
