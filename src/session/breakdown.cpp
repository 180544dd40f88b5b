#include "session/breakdown.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "measure/patterns/pattern.hpp"

namespace lanewise::session {
namespace {

using exec::Space;

results::Figures figures_of(const InstructionWork& work, const exec::InstructionCounts& counts) {
  const exec::Traffic& global = counts.in(Space::kGlobal);
  const exec::Traffic& shared = counts.in(Space::kShared);
  const exec::Traffic& local = counts.in(Space::kLocal);
  return {.instructions = counts.executed,
          .active_lanes = counts.active_lanes,
          .divergent_branches = counts.divergent,
          .fp16_flops = work.flops.fp16 * counts.enabled_lanes,
          .fp32_flops = work.flops.fp32 * counts.enabled_lanes,
          .fp64_flops = work.flops.fp64 * counts.enabled_lanes,
          .tensor_flops = work.flops.tensor * counts.enabled_warps,
          .integer_operations = work.integer_operation ? counts.enabled_lanes : 0,
          .global_accesses = global.lanes,
          .global_bytes = global.bytes,
          .global_requests = global.requests,
          .global_sectors = global.transactions,
          .global_ideal_sectors = global.ideal,
          .shared_requests = shared.requests,
          .shared_wavefronts = shared.transactions,
          .shared_ideal_wavefronts = shared.ideal,
          .local_requests = local.requests,
          .local_sectors = local.transactions,
          .local_bytes = local.bytes};
}

results::AccessSample sample_of(std::uint32_t instruction, const measure::Request& request) {
  const std::uint64_t origin = request.lowest_address() / exec::kLineBytes * exec::kLineBytes;
  results::AccessSample sample{instruction, request.space == Space::kShared ? "shared" : "global", request.bytes,
                               describe(pattern_of(request)), std::vector<std::int64_t>(exec::kWarpSize, -1)};
  exec::for_each_lane(request.lanes, [&](std::uint32_t lane) {
    sample.addresses[lane] = static_cast<std::int64_t>(request.addresses[lane] - origin);
  });
  return sample;
}

}  // namespace

std::vector<InstructionWork> work_of(const sass::Code& code) {
  std::vector<InstructionWork> work;
  work.reserve(code.instructions.size());
  for (const sass::Instruction& instruction : code.instructions) {
    const sass::Opcode& opcode = sass::opcode(instruction);
    const bool integer = opcode.category == sass::Category::kInteger || opcode.category == sass::Category::kLogic;
    work.push_back({sass::flops(instruction),
                    integer && opcode.pipe != sass::Pipe::kUniform && !sass::is_disguised_move(instruction)});
  }
  return work;
}

std::vector<results::Figures> figures_by_instruction(const std::vector<InstructionWork>& work,
                                                     const measure::Execution& execution,
                                                     const std::vector<measure::StallCycles>& stalls) {
  std::vector<results::Figures> figures(work.size());
  for (std::size_t index = 0; index < work.size(); ++index) {
    figures[index] = figures_of(work[index], execution.counts[index]);
    if (index < stalls.size())
      figures[index].warp_cycles = std::llround(std::accumulate(stalls[index].begin(), stalls[index].end(), 0.0));
  }
  return figures;
}

results::Breakdown breakdown_of(std::vector<results::Figures> instructions, const results::Listing& listing,
                                const std::vector<measure::StallCycles>& stalls,
                                const measure::AccessSamples& samples) {
  std::map<std::pair<std::string_view, int>, std::pair<results::Figures, measure::StallCycles>> lines;
  for (std::size_t index = 0; index < instructions.size(); ++index) {
    const results::ListedInstruction& listed = listing.instructions[index];
    if (listed.line == 0 || instructions[index].instructions == 0) continue;
    auto& [figures, cycles] = lines[{listing.sources[listed.source]->path, listed.line}];
    figures += instructions[index];
    for (std::size_t reason = 0; index < stalls.size() && reason < cycles.size(); ++reason)
      cycles[reason] += stalls[index][reason];
  }

  results::Breakdown breakdown{.instructions = std::move(instructions)};
  for (const auto& [place, sums] : lines) {
    results::LineFigures line{std::string(place.first), place.second, sums.first};
    for (std::size_t reason = 0; reason < sums.second.size(); ++reason)
      if (const double cycles = std::round(sums.second[reason]); cycles > 0)
        line.stall_cycles.emplace(measure::kStalls[reason].name, cycles);
    breakdown.lines.push_back(std::move(line));
  }
  for (const auto& [key, sampled] : samples)
    breakdown.accesses.push_back(sample_of(key.first, telling_request(sampled)));
  return breakdown;
}

}  // namespace lanewise::session
