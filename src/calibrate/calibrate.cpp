#include "calibrate/calibrate.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process.hpp"
#include "base/scan.hpp"
#include "calibrate/readings.hpp"
#include "gpu/gpu.hpp"
#include "load/binary.hpp"
#include "load/tools.hpp"

namespace lanewise::calibrate {
namespace {

constexpr std::pair<std::string_view, std::string_view> kHeaders[] = {
#include "benchmark_headers.inc"
};
constexpr std::pair<std::string_view, std::string_view> kPrograms[] = {
#include "benchmark_programs.inc"
};

constexpr int kOldestArchitecture = 75;

Device identify(const load::CudaTool& nvcc, const TemporaryFolder& folder) {
  nvcc.run({"-std=c++17", folder / "identify.cu", "-o", folder / "identify"});
  const ToolOutput answer = run_tool({folder / "identify"});
  if (!answer.end.succeeded())
    throw bad_input("calibrate needs an NVIDIA GPU and its driver; CUDA says: {}",
                    scan::trimmed(answer.errors.substr(0, answer.errors.find('\n'))));
  std::string_view text = answer.output;
  const auto sm_version = static_cast<int>(scan::take_number(text).value_or(0));
  if (sm_version < kOldestArchitecture)
    throw unsupported("calibrate needs sm_{} or later, and this card is sm_{}", kOldestArchitecture, sm_version);
  return {sm_version, std::string(scan::trimmed(scan::take_until(text, '\n')))};
}

}  // namespace

std::string measure_card(const std::function<void(const std::string&)>& tell_progress) {
  const load::CudaTool nvcc("nvcc");
  const TemporaryFolder folder;
  for (const auto& [name, text] : kHeaders) write_file(folder / name + ".cuh", text);
  for (const auto& [name, text] : kPrograms) write_file(folder / name + ".cu", text);
  const Device device = identify(nvcc, folder);

  tell_progress("building the benchmarks for " + device.product);
  const std::string program = folder / "benchmarks";
  nvcc.run({"-O3", "-std=c++17", fmt::format("-DSM_VERSION={}", device.sm_version),
            fmt::format("-gencode=arch=compute_{0}{1},code=sm_{0}{1}", device.sm_version,
                        device.sm_version == 90 ? "a" : ""),
            folder / "main.cu", "-o", program});

  tell_progress("measuring");
  const Readings readings = parse_readings(tool_output({program}));
  const FileContents built(program);
  for (const load::FatBinary& code : load::find_device_code(built.bytes())) {
    const auto module = load::load_image(code.required_image(device.sm_version, device.product), device.sm_version);
    if (!module->kernels.empty()) check_loops(readings, *module);
  }

  // A file that would not load must not be handed over.
  std::string text = gpu_file_text(device, readings);
  write_file(folder / "measured.toml", text);
  gpu::find(folder / "measured.toml");
  return text;
}

}  // namespace lanewise::calibrate
