#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process.hpp"
#include "base/scan.hpp"
#include "load/amd.hpp"
#include "load/cache.hpp"

namespace lanewise::load {
namespace {

// Without ROCm's device libraries, clang has no bodies for the functions that every kernel begins with.
constexpr std::string_view kOpenClPrelude = R"(
#define LANEWISE_BUILT_IN static inline __attribute__((always_inline, nodebug, unused))
#ifdef __R600__
#define LANEWISE_AXIS(gcn, r600) (d == 0 ? __builtin_r600_read_##r600##_x() : d == 1 ? __builtin_r600_read_##r600##_y() : __builtin_r600_read_##r600##_z())
#else
#define LANEWISE_AXIS(gcn, r600) (d == 0 ? __builtin_amdgcn_##gcn##_x() : d == 1 ? __builtin_amdgcn_##gcn##_y() : __builtin_amdgcn_##gcn##_z())
#endif
LANEWISE_BUILT_IN size_t lanewise_local_id(uint d) { return LANEWISE_AXIS(workitem_id, tidig); }
LANEWISE_BUILT_IN size_t lanewise_group_id(uint d) { return LANEWISE_AXIS(workgroup_id, tgid); }
#define get_local_id lanewise_local_id
#define get_group_id lanewise_group_id
#define get_global_id(d) (get_group_id(d) * get_local_size(d) + get_local_id(d))
#define get_num_groups(d) ((get_global_size(d) + get_local_size(d) - 1) / get_local_size(d))
#ifdef __R600__
#define get_global_size(d) (((__attribute__((address_space(7))) uint*)__builtin_r600_implicitarg_ptr())[3 + (d)])
#define get_local_size(d) (((__attribute__((address_space(7))) uint*)__builtin_r600_implicitarg_ptr())[6 + (d)])
#else
LANEWISE_BUILT_IN size_t lanewise_local_size(uint d) { return LANEWISE_AXIS(workgroup_size, ); }
LANEWISE_BUILT_IN size_t lanewise_global_size(uint d) { return LANEWISE_AXIS(grid_size, ); }
#define get_local_size lanewise_local_size
#define get_global_size lanewise_global_size
#define barrier(flags) (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#endif
)";

constexpr std::string_view kHipPrelude = R"(
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
struct lanewise_axes { unsigned x, y, z; };
#define LANEWISE_AXES(name) (lanewise_axes{__builtin_amdgcn_##name##_x(), __builtin_amdgcn_##name##_y(), __builtin_amdgcn_##name##_z()})
#define threadIdx LANEWISE_AXES(workitem_id)
#define blockIdx LANEWISE_AXES(workgroup_id)
#define blockDim LANEWISE_AXES(workgroup_size)
#define gridDim (lanewise_axes{LANEWISE_AXES(grid_size).x / blockDim.x, LANEWISE_AXES(grid_size).y / blockDim.y, LANEWISE_AXES(grid_size).z / blockDim.z})
#define __syncthreads() (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
)";

// ROCm's own, or else the newest on PATH. Debian and Ubuntu put the version in the name.
std::string llvm_tool(const std::string& name) {
  constexpr int kNewest = 30, kOldest = 14;
  const std::string rocm = environment_variable("ROCM_PATH");
  if (auto path = find_executable(name, (rocm.empty() ? "/opt/rocm" : rocm) + "/llvm/bin")) return *path;
  for (int version = kNewest; version > kOldest; --version)
    if (auto path = find_on_path(fmt::format("{}-{}", name, version))) return *path;
  if (auto path = find_on_path(name)) return *path;
  throw bad_input(
      "AMD code needs {}, which is not on PATH or in ROCm; install LLVM (apt install llvm-19 clang-19) or "
      "set ROCM_PATH. Saved disassembly needs no tool",
      name);
}

std::vector<std::string> clang_target(const std::string& source, const std::string& architecture) {
  const bool is_gcn = architecture.starts_with("gfx");
  if (!source.ends_with(".cl")) {
    if (!is_gcn) throw bad_input("{}: HIP cannot be compiled for the R600 family; OpenCL (.cl) can", source);
    return {"-x", "hip", "--cuda-device-only", "--offload-arch=" + architecture};
  }
  if (is_gcn) return {"-x", "cl", "-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa", "-mcpu=" + architecture};
  if (architecture != "evergreen" && architecture != "cayman")
    throw unsupported("{}: clang compiles OpenCL for Evergreen and later, not for {}", source, architecture);
  return {"-x", "cl", "--target=r600", architecture == "cayman" ? "-mcpu=cayman" : "-mcpu=cypress"};
}

}  // namespace

std::string disassemble_code_object(const CodeObject& object) {
  const std::string objdump = llvm_tool("llvm-objdump");
  const std::string key = "amd " + file_stamp(objdump) + content_hash(as_text(object.image));
  if (std::optional<std::string> text = cache_find(key)) return *text;
  const TemporaryFolder folder;
  const std::string path = folder / "code.hsaco";
  write_file(path, as_text(object.image));
  std::string text = tool_output({objdump, "--disassemble", "--line-numbers", path});
  if (scan::contains(text, "\n\t.long 0x"))
    throw unsupported("{} cannot decode all of this code object; a newer LLVM may", objdump);
  text += tool_output({llvm_tool("llvm-readelf"), "--notes", path});
  cache_store(key, text);
  return text;
}

bool is_amd_source(std::string_view path) { return path.ends_with(".cl") || path.ends_with(".hip"); }

std::string compile_for_amd(const std::string& source, const std::string& architecture, const BuildOptions& options) {
  std::vector<std::string> command = clang_target(source, architecture);
  command.insert(command.begin(), {llvm_tool("clang"), "-O3", "-S", "-o", "-", "-fno-crash-diagnostics"});
  if (architecture.starts_with("gfx")) command.emplace_back("-gline-tables-only");
  for (const std::string& folder : options.include_folders) command.push_back("-I" + folder);
  for (const std::string& definition : options.definitions) command.push_back("-D" + definition);
  command.push_back(source.starts_with('-') ? "./" + source : source);
  if (architecture.starts_with("gfx")) {
    ToolOutput with_rocm = run_tool(command);
    if (with_rocm.end.succeeded()) return std::move(with_rocm.output);
    if (!scan::contains(with_rocm.errors, "-nogpulib") && !scan::contains(with_rocm.errors, "-nogpuinc"))
      throw bad_input("clang {}:\n{}", with_rocm.end.describe(), with_rocm.errors);
  }

  const TemporaryFolder folder;
  const bool is_opencl = source.ends_with(".cl");
  write_file(folder / "prelude.h", is_opencl ? kOpenClPrelude : kHipPrelude);
  command.insert(command.end(), {"-nogpulib", "-include", folder / "prelude.h"});
  if (!is_opencl) command.emplace_back("-nogpuinc");
  return tool_output(command);
}

}  // namespace lanewise::load
