#include "findings/amd_rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "base/wording.hpp"

namespace lanewise::findings {
namespace {

using StepList = std::vector<std::uint32_t>;

results::Finding finding_at(const amd::Code& code, std::string rule, StepList steps, std::string evidence,
                            std::string fix) {
  const SourceLine where = steps.empty() ? SourceLine{} : code.steps[steps.front()].source;
  return {.rule = std::move(rule),
          .file = where.line == 0 ? "" : where.file,
          .line = where.line,
          .instructions = std::move(steps),
          .evidence = std::move(evidence),
          .fix = std::move(fix)};
}

// Runs of global accesses of one width and direction whose addresses follow each other.
std::vector<StepList> adjacent_accesses(const amd::Code& code) {
  std::map<std::tuple<std::string_view, amd::Direction, std::uint32_t>, std::map<std::int64_t, std::uint32_t>> by_base;
  for (std::uint32_t at = 0; at < code.steps.size(); ++at)
    if (const auto& access = code.steps[at].access;
        access && !access->base.empty() && access->direction != amd::Direction::kAtomic)
      by_base[{access->base, access->direction, access->bytes}].emplace(access->offset, at);
  std::vector<StepList> runs;
  for (const auto& [key, by_offset] : by_base) {
    for (const auto& [offset, at] : by_offset) {
      if (!by_offset.contains(offset - std::get<std::uint32_t>(key))) runs.emplace_back();
      runs.back().push_back(at);
    }
  }
  std::erase_if(runs, [](const StepList& run) { return run.size() < 2; });
  std::sort(runs.begin(), runs.end());
  return runs;
}

void find_narrow_accesses(const amd::Code& code, std::vector<results::Finding>& found) {
  constexpr std::size_t kWidest = 16;
  for (const StepList& run : adjacent_accesses(code)) {
    const amd::Access& access = *code.steps[run.front()].access;
    const std::size_t merged = std::min(std::bit_floor(run.size() * access.bytes), kWidest);
    if (merged < 2 * access.bytes) continue;
    const char* noun = access.direction == amd::Direction::kLoad ? "load" : "store";
    found.push_back(
        finding_at(code, "narrow-access", run,
                   fmt::format("Each thread makes {} {}-bit {}s of adjacent data that {}-bit {}s could move.",
                               run.size(), 8 * access.bytes, noun, 8 * merged, noun),
                   "Access the data as a vector type. Where loads and stores alternate, mark the pointers restrict, so "
                   "that the compiler may gather them."));
  }
}

void find_scratch_use(const amd::Code& code, std::vector<results::Finding>& found) {
  StepList steps;
  for (std::uint32_t at = 0; at < code.steps.size(); ++at)
    if (code.steps[at].access && code.steps[at].access->space == amd::Space::kScratch) steps.push_back(at);
  if (steps.empty()) return;
  const amd::Resources& resources = code.resources;
  std::string evidence =
      fmt::format("Scratch memory, which lies in DRAM, is used by {}", counted(steps.size(), "instruction"));
  if (resources.scratch_bytes) evidence += fmt::format(" ({} bytes a thread)", *resources.scratch_bytes);
  const std::uint32_t spilled = resources.spilled_registers.value_or(0);
  if (spilled != 0) evidence += fmt::format(", as the compiler spills {}", counted(spilled, "register"));
  found.push_back(finding_at(
      code, "local-memory", std::move(steps), evidence + '.',
      spilled != 0
          ? "Allow more registers (declare a smaller workgroup or fewer waves), or keep fewer values alive at once."
          : "Make every index into a private array a constant, or move the array to LDS; inline functions that are "
            "called."));
}

void find_low_occupancy(const amd::Code& code, const gpu::AmdChip& chip, std::vector<results::Finding>& found) {
  const auto& occupancy = code.resources.occupancy;
  if (!occupancy) return;
  // Kernels that work in registers give up half their occupancy on purpose.
  const bool by_registers = occupancy->limiter.ends_with("registers");
  if (occupancy->waves_per_simd * (by_registers ? 4 : 2) > chip.gcn->waves_per_simd) return;
  const char* fix =
      by_registers
          ? "Keep fewer values alive at once, or ask for more waves with amdgpu_waves_per_eu, and watch for spills."
      : occupancy->limiter == "LDS" ? "Use less LDS in a workgroup, or share it among more threads."
                                    : "Choose a workgroup size of 256.";
  found.push_back(finding_at(code, "low-occupancy", {},
                             fmt::format("A SIMD holds {} of its {} waves, limited by {}.", occupancy->waves_per_simd,
                                         chip.gcn->waves_per_simd, occupancy->limiter),
                             fix));
}

}  // namespace

std::vector<results::Finding> find_in_amd_code(const amd::Code& code, const gpu::AmdChip& chip) {
  std::vector<results::Finding> found;
  find_scratch_use(code, found);
  find_low_occupancy(code, chip, found);
  find_narrow_accesses(code, found);
  return found;
}

}  // namespace lanewise::findings
