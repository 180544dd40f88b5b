#include "results/diff/subject.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/kernel_name.hpp"
#include "base/scan.hpp"
#include "base/wording.hpp"
#include "results/grouping.hpp"

namespace lanewise::results {
namespace {

void note(Subject& subject, std::string_view name, double value) {
  Spread& spread = subject.values[name];
  spread = {spread.sum + value, spread.count == 0 ? value : std::min(spread.lowest, value),
            spread.count == 0 ? value : std::max(spread.highest, value), spread.count + 1};
}

void note_resources(Subject& subject, const Resources& resources) {
  if (resources.registers == 0) return;
  note(subject, "registers", resources.registers);
  note(subject, "shared-bytes", resources.static_shared_bytes + resources.dynamic_shared_bytes);
  note(subject, "stack-bytes", resources.stack_bytes);
  if (resources.occupancy_percent != 0) note(subject, "occupancy", resources.occupancy_percent);
}

void note_launch(Subject& subject, const Launch& launch) {
  note_resources(subject, launch.resources);
  if (launch.refused) return;
  const Figures& totals = launch.totals;
  note(subject, "instructions", totals.instructions);
  note(subject, "flops", totals.flops());
  note(subject, "requests", totals.global_requests);
  note(subject, "sectors", totals.global_sectors);
  note(subject, "wavefronts", totals.shared_wavefronts);
  note(subject, "local-bytes", totals.local_bytes);
  if (launch.timing) {
    note(subject, "time", launch.nanoseconds());
    note(subject, "dram-bytes", launch.timing->traffic.dram_read_bytes + launch.timing->traffic.dram_write_bytes);
  }
  for (const auto& [name, value] : launch.metrics.entries()) note(subject, name, value);
}

Subject subject_of(const std::string& program, const std::vector<Shared<Launch>>& launches) {
  const Launch& first = *launches.front();
  Subject subject{program, first.kernel, first.grid, first.block, first.listing, merged_findings(launches)};
  for (const Shared<Launch>& launch : launches) note_launch(subject, *launch);
  note(subject, "launches", launches.size());
  return subject;
}

Subject subject_of(const std::string& program, const Kernel& kernel) {
  Subject subject = kernel.launch ? subject_of(program, {kernel.launch}) : Subject{program, kernel.name};
  subject.values.erase("launches");
  if (!subject.values.contains("registers")) note_resources(subject, kernel.resources);
  if (kernel.cost) note(subject, "cycles", kernel.cost->cycles);
  subject.listing = kernel.listing;
  subject.findings.insert(subject.findings.end(), kernel.findings.begin(), kernel.findings.end());
  subject.analysed = kernel;
  return subject;
}

}  // namespace

Measure measure_named(std::string_view name) {
  const auto* known = std::ranges::find(kMeasures, name, &Measure::name);
  if (known != std::end(kMeasures)) return *known;
  return {name, name, name == kDurationMetric ? Unit::kNanoseconds : Unit::kCount};
}

std::string value_text(const Measure& measure, double value) {
  switch (measure.unit) {
    case Unit::kBytes: return bytes_text(value);
    case Unit::kNanoseconds: return duration_text(value);
    case Unit::kPercent: return percent_text(value / 100);
    case Unit::kCount: break;
  }
  return count_text(value);
}

std::string Subject::title() const {
  std::string text = program.empty() ? "" : program + ": ";
  text += kernel.empty() ? "(unnamed kernel)" : name_without_parameters(stable_name(kernel));
  return grid && block ? fmt::format("{} <<<{}, {}>>>", text, shape_text(*grid), shape_text(*block)) : text;
}

std::string stable_name(const std::string& mangled) {
  // Separate compilation puts a static kernel's name behind __nv_static_<length>_<file and hash>_.
  std::string_view own = mangled;
  if (scan::take(own, "__nv_static_"))
    own.remove_prefix(std::min<std::size_t>(own.size(), scan::take_number(own).value_or(0) + 2));
  const std::string signature = demangled(std::string(own));

  std::string name;
  for (std::string_view rest = signature; !rest.empty();) {
    const std::string_view word = scan::take_while(rest, scan::is_word);
    const bool versioned = (word.starts_with("CUB_") && scan::is_digit(scan::peek(word, 4))) ||
                           (word.starts_with("THRUST_") && scan::is_digit(scan::peek(word, 7)));
    if ((versioned || word.starts_with("_INTERNAL_") || word.starts_with("_V_")) && scan::take(rest, "::")) continue;
    name += word;
    name += scan::take_while(rest, [](char c) { return !scan::is_word(c); });
  }
  return name;
}

std::vector<Subject> subjects_of(const std::vector<Report>& reports, bool by_program) {
  std::map<std::tuple<std::string, std::string_view, Dim3, Dim3>, std::size_t> places;
  std::vector<std::pair<std::string, std::vector<Shared<Launch>>>> groups;
  std::vector<Subject> subjects;
  for (const Report& report : reports) {
    const std::string program(by_program && !report.inputs.empty() ? base_name(report.inputs.front()) : "");
    for (const Shared<Launch>& launch : report.launches) {
      const auto [place, is_new] =
          places.try_emplace({program, launch->kernel, launch->grid, launch->block}, groups.size());
      if (is_new) groups.emplace_back().first = program;
      groups[place->second].second.push_back(launch);
    }
    for (const Kernel& kernel : report.kernels) subjects.push_back(subject_of(program, kernel));
  }
  for (const auto& [program, launches] : groups) subjects.push_back(subject_of(program, launches));
  return subjects;
}

}  // namespace lanewise::results
