#include "calibrate/readings.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "base/kernel_name.hpp"
#include "base/scan.hpp"
#include "gpu/gpu.hpp"
#include "gpu/sheet.hpp"
#include "isa/sass/flow.hpp"

namespace lanewise::calibrate {
namespace {

std::size_t count_in_loops(const sass::Code& code, std::string_view opcodes) {
  const sass::FlowGraph flow(code);
  std::size_t count = 0;
  for (std::uint32_t index = 0; index < code.instructions.size(); ++index)
    if (flow.innermost_loop(index) != nullptr && scan::is_one_of(code.instructions[index].mnemonic, opcodes)) ++count;
  return count;
}

std::string nearest_card(const Device& device) {
  for (const std::string& name : gpu::built_in_names())
    if (gpu::find(name).product == device.product) return name;
  return gpu::default_name(device.sm_version);
}

// A pipe's width is a power of two. The loop around the timed instructions takes a little from its rate.
std::string value_text(std::string_view key, double value) {
  const double width = std::exp2(std::round(std::log2(value)));
  if (key.starts_with("throughput.") && std::abs(value / width - 1) < 0.01) value = width;
  if (value >= 100 || key.starts_with("latency.") || key.ends_with("latency")) return fmt::format("{:.0f}", value);
  return fmt::format("{:.3g}", value);
}

}  // namespace

Readings parse_readings(std::string_view output) {
  Readings readings;
  while (!output.empty()) {
    std::string_view line = scan::take_until(output, '\n');
    const std::string_view kind = scan::take_until(line, ' ');
    const std::string subject(scan::take_until(line, ' '));
    const std::string_view number = scan::take_until(line, ' ');
    double value = NAN;
    std::from_chars(number.data(), number.data() + number.size(), value);
    if (!std::isfinite(value) || value < 0)
      throw Error(ExitStatus::kFailed,
                  fmt::format("`{}` was measured as {}; is something else using the GPU?", subject, number));
    if (kind == "loop") {
      readings.loops.push_back({subject, static_cast<std::size_t>(value), std::string(line)});
    } else {
      readings.values[subject] = value;
    }
  }
  return readings;
}

void check_loops(const Readings& readings, const load::Module& benchmarks) {
  std::vector<const load::Kernel*> kernels;
  for (const ExpectedLoop& loop : readings.loops) {
    const auto kernel = std::find_if(benchmarks.kernels.begin(), benchmarks.kernels.end(),
                                     [&](const load::Kernel& built) { return built.name == loop.kernel; });
    if (kernel == benchmarks.kernels.end()) throw unsupported("the benchmark {} was not built", demangled(loop.kernel));
    kernels.push_back(&*kernel);
  }
  benchmarks.prepare(kernels);
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const ExpectedLoop& loop = readings.loops[index];
    const std::size_t found = count_in_loops(*benchmarks.code(*kernels[index]), loop.opcodes);
    if (found < loop.count)
      throw unsupported("this nvcc left {} of {} {} instructions in the loop of {}, so its time would mean nothing",
                        found, loop.count, loop.opcodes, demangled(loop.kernel));
  }
}

std::string gpu_file_text(const Device& device, const Readings& readings) {
  std::map<std::string, std::string> tables;
  for (const auto& [key, value] : readings.values) {
    const std::size_t dot = key.find('.');
    tables[dot == key.npos ? "" : "\n[" + key.substr(0, dot) + "]\n"] +=
        key.substr(dot + 1) + " = " + value_text(key, value) + '\n';
  }
  std::string text = fmt::format(
      "format_version = {}\ninherits = \"{}\"\norigin = \"lanewise calibrate\"\nproduct = '{}'\nsm_version = {}\n",
      gpu::kFileFormatVersion, nearest_card(device), device.product, device.sm_version);
  for (const auto& [heading, values] : tables) text += heading + values;
  return text;
}

}  // namespace lanewise::calibrate
