#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/dim3.hpp"
#include "exec/memory.hpp"
#include "exec/observer.hpp"
#include "gpu/gpu.hpp"
#include "load/module.hpp"
#include "results/launch.hpp"
#include "session/numerics/options.hpp"

namespace lanewise::exec {
class TextureTable;
}

namespace lanewise::session {

struct Options {
  unsigned threads = 0;                 // 0 uses every core
  std::uint64_t instruction_limit = 0;  // for one block; 0 takes the default
  bool check_races = false;
  bool keep_caches = false;      // --cache-control none
  bool reuses_launches = false;  // skip one that would only repeat its last run; the caller must then use note_write
  // Called now and then during a launch, from one thread at a time. Returning false abandons the launch.
  std::function<bool(double share_done)> progress;
  std::optional<NumericsOptions> numerics;  // study what fusing and rounding do in each measured launch
};

// A module whose data has its place in device memory.
class LinkedModule;

struct LaunchRequest {
  Dim3 grid, block, cluster;
  std::uint32_t dynamic_shared_bytes = 0;
  std::optional<std::uint32_t> dynamic_shared_limit;  // cudaFuncAttributeMaxDynamicSharedMemorySize
  int preferred_carveout = -1;
  bool cooperative = false;
  bool large_clusters = false;            // cudaFuncAttributeNonPortableClusterSizeAllowed
  std::span<const std::byte> parameters;  // laid out as load::Kernel::parameters says
  bool measured = true;                   // false only executes it
  bool sampled = false;                   // run a sample of a big grid, which leaves memory incomplete
  std::vector<exec::Observer*> observers;
};

// What the CUDA runtime would say of a launch. The values are cudaError_t's.
enum class LaunchStatus {
  kSuccess = 0,
  kInvalidValue = 1,
  kInvalidConfiguration = 9,
  kIllegalAddress = 700,
  kOutOfResources = 701,
  kTimeout = 702,
  kAssert = 710,
  kMisalignedAddress = 716,
  kInvalidProgramCounter = 718,
  kLaunchFailure = 719,
  kCooperativeLaunchTooLarge = 720,
  kInvalidClusterSize = 912,
};

struct LaunchOutcome {
  LaunchStatus status = LaunchStatus::kSuccess;
  bool refused = false;    // it never started; otherwise a bad status is sticky
  bool abandoned = false;  // by Options::progress
  std::string output;      // device printf, in block order
  std::string errors;      // device assert
  double nanoseconds = 0;  // predicted
  // Present where the launch was measured, refused or faulty.
  std::optional<results::Launch> report;
};

// One emulated GPU. Not thread-safe. Code that is not modelled throws an Error that names it.
class Device {
 public:
  Device(gpu::Gpu gpu, Options options);
  ~Device();

  const gpu::Gpu& gpu() const;
  exec::Memory& memory();
  exec::TextureTable& textures();

  LinkedModule& link(std::shared_ptr<const load::Module> module);
  void unlink(LinkedModule& module);
  // A __device__, __managed__ or __constant__ variable, by its mangled name.
  std::optional<std::span<std::byte>> variable(LinkedModule& module, std::string_view name);

  LaunchOutcome launch(LinkedModule& module, const load::Kernel& kernel, const LaunchRequest& request);

  // The host has written to the device memory at `address`. Pinned, managed and module memory need no such notice.
  void note_write(const void* address);

  void set_stack_bytes(std::uint32_t bytes);  // cudaLimitStackSize
  void set_heap_bytes(std::uint64_t bytes);   // cudaLimitMallocHeapSize

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lanewise::session
