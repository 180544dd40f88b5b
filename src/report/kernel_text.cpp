#include "report/kernel_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/kernel_name.hpp"
#include "base/wording.hpp"
#include "report/launch_text.hpp"
#include "report/text_style.hpp"

namespace lanewise::report {
namespace {

using results::Kernel;
using Words = std::vector<std::string>;

constexpr std::string_view kTableIndent = "    ";
constexpr std::size_t kLinesInSummary = 12, kKernelsInFull = 32;

template <class Number>
std::vector<std::pair<std::string, Number>> largest_first(const std::map<std::string, Number>& values) {
  std::vector<std::pair<std::string, Number>> sorted(values.begin(), values.end());
  std::stable_sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
  return sorted;
}

std::string count_or_blank(std::uint64_t count) { return count == 0 ? "" : std::to_string(count); }

std::string code_line(const Kernel& kernel) {
  Words pipes;
  for (const auto& [pipe, count] : largest_first(kernel.mix)) pipes.push_back(fmt::format("{} {}", count, pipe));
  std::string text = counted(kernel.static_.instructions, "instruction");
  if (!pipes.empty()) text += "; by pipe: " + joined(pipes, ", ");
  return kernel.unknown_opcodes.empty() ? text : text + ". Unknown to lanewise: " + listed(kernel.unknown_opcodes);
}

std::string resources_line(const results::Resources& resources, bool has_launch) {
  Words parts;
  if (resources.registers > 0) parts.push_back(counted(resources.registers, "register"));
  if (resources.static_shared_bytes > 0)
    parts.push_back(bytes_text(resources.static_shared_bytes) + " of shared memory");
  if (resources.registers > 0)
    parts.push_back(resources.stack_bytes > 0 ? bytes_text(resources.stack_bytes) + " of stack" : "no stack");
  if (!has_launch && resources.occupancy_percent > 0)
    parts.push_back(fmt::format("occupancy {:.0f}%, limited by {}", resources.occupancy_percent, resources.limiter));
  return joined(parts, ", ");
}

std::string accesses_line(const Kernel& kernel) {
  Words parts;
  for (const results::AccessCount& access : kernel.accesses)
    parts.push_back(counted(access.instructions, access.space + ' ' + access.kind) +
                    (access.bytes > 0 ? " of " + counted(access.bytes, "byte") : ""));
  return parts.empty() ? "none" : joined(parts, ", ");
}

std::string flops_line(const results::StaticCounts& counts) {
  Words precisions, forms;
  for (const auto& [flops, name] :
       {std::pair{counts.fp16_flops, "fp16"}, {counts.fp32_flops, "fp32"}, {counts.fp64_flops, "fp64"}})
    if (flops > 0) precisions.push_back(fmt::format("{} {}", flops, name));
  if (counts.fused_multiply_adds > 0) forms.push_back(counted(counts.fused_multiply_adds, "fused multiply-add"));
  if (counts.multiplies > 0)
    forms.push_back(fmt::format("{} {}", counts.multiplies, counts.multiplies == 1 ? "multiply" : "multiplies"));
  if (counts.adds > 0) forms.push_back(counted(counts.adds, "add"));
  std::string text = precisions.empty() ? "0" : listed(precisions);
  if (!forms.empty()) text += ", in " + listed(forms);
  return counts.tensor_flops == 0
             ? text
             : fmt::format("{}; {} a warp on tensor cores", text, count_text(static_cast<double>(counts.tensor_flops)));
}

std::string cgma_line(const Kernel& kernel) {
  const results::StaticCounts& counts = kernel.static_;
  if (counts.global_accesses() == 0) return "";
  const auto accesses = static_cast<double>(counts.global_accesses());
  Words kinds = {counted(counts.global_loads, "global load"), counted(counts.global_stores, "store")};
  if (counts.global_atomics > 0) kinds.push_back(counted(counts.global_atomics, "atomic"));
  std::string text =
      fmt::format("{}: {} over {}{}", rounded_text(static_cast<double>(counts.lane_flops()) / accesses),
                  counted(counts.lane_flops(), "FLOP"), listed(kinds), kernel.loops.empty() ? "" : ", each loop once");
  std::uint64_t integer = 0, all = 0;
  for (const results::LineOperations& line : kernel.operations)
    integer += line.integer, all += line.integer + line.floating_point;
  if (integer > 0)
    text += fmt::format("; {} with the {} as written", rounded_text(static_cast<double>(all) / accesses),
                        counted(integer, "integer operation"));
  return text + ". Registers are not memory accesses.";
}

std::string cost_line(const results::Cost& cost, std::string_view arch) {
  Words units;
  for (const auto& [unit, cycles] : largest_first(cost.units))
    units.push_back(fmt::format("{} {}", unit, rounded_text(cycles)));
  std::string text = fmt::format("{} cycles of throughput a {}, bound by {} ({})", rounded_text(cost.cycles),
                                 arch.starts_with("sm_") ? "warp" : "wave", cost.bottleneck, joined(units, ", "));
  return cost.share_of_peak ? fmt::format("{}; {} of peak FLOPs", text, percent_text(*cost.share_of_peak)) : text;
}

std::string place_text(const std::string& file, int line) {
  return printable(fmt::format("{}:{}", base_name(file), line));
}

std::string loops_text(const Style& style, const Kernel& kernel) {
  if (kernel.loops.empty()) return "";
  std::vector<Row> rows = {{"Loop", "Trips", "Instructions", "FLOPs", "Loads", "Stores", "Cycles", "Bound by"}};
  for (const results::Loop& loop : kernel.loops) {
    const std::string offsets = !kernel.listing
                                    ? ""
                                    : fmt::format("{:04x}-{:04x}", kernel.listing->instructions[loop.first].offset,
                                                  kernel.listing->instructions[loop.last].offset);
    const results::StaticCounts& trip = loop.per_trip;
    rows.push_back({std::string(2 * std::min(loop.depth - 1, 8), ' ') + std::to_string(rows.size()) + ": " + offsets +
                        (loop.line > 0 ? ' ' + place_text(loop.file, loop.line) : ""),
                    loop.trips ? count_text(*loop.trips) : "?", std::to_string(trip.instructions),
                    std::to_string(trip.lane_flops() + trip.tensor_flops / 32), std::to_string(trip.global_loads),
                    std::to_string(trip.global_stores), loop.cost ? rounded_text(loop.cost->cycles) : "",
                    loop.cost ? loop.cost->bottleneck : ""});
  }
  return labelled(style, "Loops", "for each trip, with any inner loop once") +
         table(style, kTableIndent, "lrrrrrrl", rows);
}

std::string idioms_text(const Words& idioms) {
  std::map<std::string, std::uint64_t> counts;
  for (const std::string& idiom : idioms) ++counts[idiom];
  Words parts;
  for (const auto& [idiom, count] : counts) parts.push_back(counted(count, idiom));
  return joined(parts, ", ");
}

std::string operations_text(const Style& style, const Kernel& kernel, Detail detail) {
  if (kernel.operations.empty()) return "";
  std::vector<results::LineOperations> lines = kernel.operations;
  const bool is_cut = detail == Detail::kSummary && lines.size() > kLinesInSummary;
  if (is_cut) {
    const auto weight = [](const results::LineOperations& line) {
      return line.integer + line.floating_point + line.loads + line.stores;
    };
    std::stable_sort(lines.begin(), lines.end(), [&](const auto& a, const auto& b) { return weight(a) > weight(b); });
    lines.resize(kLinesInSummary);
    std::sort(lines.begin(), lines.end(),
              [](const auto& a, const auto& b) { return std::tie(a.file, a.line) < std::tie(b.file, b.line); });
  }
  std::vector<Row> rows = {{"Line", "Integer", "Float", "Addressing", "Tests", "Loads", "Stores", ""}};
  for (const results::LineOperations& line : lines)
    rows.push_back({line.line > 0       ? place_text(line.file, line.line)
                    : lines.size() == 1 ? "all"
                                        : "other",
                    count_or_blank(line.integer), count_or_blank(line.floating_point), count_or_blank(line.addressing),
                    count_or_blank(line.control), count_or_blank(line.loads), count_or_blank(line.stores),
                    line.idioms.empty() ? "" : "with " + idioms_text(line.idioms)});
  const std::string heading = "as written: a division or square root is one, and index arithmetic is apart";
  return labelled(style, "Operations", is_cut ? heading + "; the busiest lines (--detail lines shows all)" : heading) +
         table(style, kTableIndent, "lrrrrrrl", rows);
}

std::string facts_text(const Style& style, const results::FactGroup& group) {
  std::vector<Row> rows = {{group.title, "", ""}};
  for (const results::Fact& fact : group.facts)
    rows.push_back({"  " + fact.label,
                    fact.value == std::floor(fact.value) ? fmt::format("{:.0f}", fact.value) : rounded_text(fact.value),
                    fact.unit});
  return group.facts.empty() ? "" : table(style, "  ", "lrl", rows);
}

bool matters(const Kernel& kernel, const std::string& setting) {
  return !kernel.launch || std::ranges::any_of(kernel.rests_on, [&](const auto& figure) {
    return std::ranges::count(figure.second, setting) > 0;
  });
}

std::string settings_text(const Style& style, const Kernel& kernel) {
  if (kernel.settings.empty()) return "";
  std::vector<Row> rows = {{"Setting", "Value", "", "To settle it"}};
  std::map<std::string, Words> immaterial;  // by value
  for (const results::Setting& setting : kernel.settings) {
    if (setting.guessed && !matters(kernel, setting.name))
      immaterial[setting.value].push_back(printable(setting.name));
    else
      rows.push_back({printable(setting.name), printable(setting.value),
                      setting.guessed          ? "guessed: " + setting.reason
                      : setting.reason.empty() ? "given"
                                               : setting.reason,
                      printable(setting.option)});
  }
  Words others;
  for (const auto& [value, names] : immaterial) others.push_back(fmt::format("{} = {}", joined(names, ", "), value));
  return labelled(style, "Launch", "on " + printable(kernel.gpu)) + table(style, kTableIndent, "llll", rows) +
         (others.empty() ? "" : wrapped(kTableIndent, "No figure depends on " + joined(others, "; ") + '.'));
}

// Figures that rest on the same settings are named together.
std::string guesses_line(const Kernel& kernel) {
  std::map<Words, Words> figures;
  for (const auto& [figure, settings] : kernel.rests_on)
    figures[settings].push_back(figure == "instructions" ? "work" : figure);
  Words parts;
  for (const auto& [settings, kinds] : figures)
    parts.push_back(fmt::format("the {} figures below depend on {}", listed(kinds), printable(listed(settings))));
  return joined(parts, "; ");
}

std::string bytes_line(const results::Launch& launch) {
  return launch.totals.global_bytes == 0
             ? ""
             : bytes_text(static_cast<double>(launch.totals.global_bytes)) + " of global memory asked for by the lanes";
}

std::string kernel_text(const Kernel& kernel, bool is_overloaded, const Options& options) {
  const Style style{.colour = options.colour, .notes_with_fixes = true};
  std::string text = fmt::format("{}  {}\n",
                                 style.paint(Tone::kBold, kernel.name.empty() ? "Unnamed code"
                                                          : is_overloaded     ? printable(demangled(kernel.name))
                                                                              : heading_name(kernel.name)),
                                 printable(kernel.arch));
  if (!kernel.explanation.empty()) text += explanation_text(kernel, options);
  text += labelled(style, "Code", code_line(kernel));
  if (kernel.explanation.empty()) {
    text += labelled(style, "Resources", resources_line(kernel.resources, kernel.launch != nullptr));
    text += labelled(style, "Accesses", accesses_line(kernel));
  }
  text += labelled(style, "FLOPs", flops_line(kernel.static_)) + labelled(style, "CGMA", cgma_line(kernel));
  if (kernel.cost) text += labelled(style, "Cost", cost_line(*kernel.cost, kernel.arch));
  text += loops_text(style, kernel) + operations_text(style, kernel, options.detail) + settings_text(style, kernel);
  if (kernel.launch)
    text += labelled(style, "Guessed", guesses_line(kernel)) + launch_text(*kernel.launch, options) +
            labelled(style, "Bytes", bytes_line(*kernel.launch));
  for (const results::FactGroup& group : kernel.facts) text += facts_text(style, group);
  if (!kernel.unsupported.empty()) text += labelled(style, "Not run", printable(kernel.unsupported));
  for (const std::string& note : kernel.notes) text += labelled(style, "Note", printable(note));
  text += findings_text(style, kernel.findings, kernel.listing.get());
  return kernel.launch ? text + findings_text(style, kernel.launch->findings, kernel.listing.get()) : text;
}

}  // namespace

std::vector<std::string> kernel_sections(const std::vector<Kernel>& kernels, const Options& options) {
  const auto is_told_in_full = [](const Kernel& kernel) { return kernel.launch || !kernel.explanation.empty(); };
  if (kernels.size() > kKernelsInFull && options.detail == Detail::kSummary &&
      std::ranges::none_of(kernels, is_told_in_full))
    return {kernel_table(kernels, options), "-k NAME or --detail lines tells more.\n"};
  std::vector<std::string> sections;
  sections.reserve(kernels.size());
  std::map<std::string, std::set<std::string_view>> overloads;
  for (const Kernel& kernel : kernels) overloads[short_name(kernel.name)].insert(kernel.name);
  for (const Kernel& kernel : kernels)
    sections.push_back(kernel_text(kernel, overloads[short_name(kernel.name)].size() > 1, options));
  return sections;
}

std::string kernel_table(const std::vector<Kernel>& kernels, const Options& options) {
  const bool decoded =
      std::ranges::any_of(kernels, [](const Kernel& kernel) { return kernel.static_.instructions > 0; });
  std::vector<Row> rows = {{"Arch", "Registers", "Shared", "Stack"}};
  if (decoded) rows.front().insert(rows.front().end(), {"Instructions", "FLOPs", "Loads", "Stores"});
  rows.front().emplace_back("Kernel");
  for (const Kernel& kernel : kernels) {
    const results::StaticCounts& counts = kernel.static_;
    Row& row = rows.emplace_back(Row{printable(kernel.arch), count_or_blank(kernel.resources.registers),
                                     count_or_blank(kernel.resources.static_shared_bytes),
                                     count_or_blank(kernel.resources.stack_bytes)});
    if (decoded)
      for (const std::uint64_t count :
           {counts.instructions, counts.lane_flops(), counts.global_loads, counts.global_stores})
        row.push_back(std::to_string(count));
    row.push_back(printable(demangled(kernel.name)));
    if (!kernel.unknown_opcodes.empty())
      row.back() += "  (unknown to lanewise: " + listed(kernel.unknown_opcodes) + ')';
  }
  return table(Style{options.colour}, "", decoded ? "lrrrrrrrl" : "lrrrl", rows);
}

}  // namespace lanewise::report
