// The hooks that nvcc's generated host code calls.
#include <array>
#include <tuple>

#include "runtime/api/arguments.hpp"
#include "runtime/preload/reporting.hpp"

namespace lanewise::runtime {
namespace {

// What stands between <<< and >>>. A launch's arguments may launch kernels themselves, so these nest.
struct CallConfiguration {
  dim3 grid, block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

struct PendingConfigurations {
  std::array<CallConfiguration, 16> stack;
  std::size_t depth = 0;
};

thread_local PendingConfigurations pending_configurations;

}  // namespace

extern "C" {

void** __cudaRegisterFatBinary(void* image) {
  void* unit = nullptr;
  query([&] { unit = code().units.add({image}); });
  return static_cast<void**>(unit);
}

void __cudaRegisterFatBinaryEnd(void** /*unit*/) {}

// This runs as the program exits too, so the unit's memory is left alone: other destructors may still use it.
void __cudaUnregisterFatBinary(void** unit) {
  query([&] { code().remove(unit); });
}

void __cudaRegisterFunction(void** unit, const char* host_stub, char* /*unused*/, const char* name) {
  query([&] { code().functions.emplace(host_stub, &code().add_function(code().units[unit], name)); });
}

void __cudaRegisterVar(void** unit, char* host_shadow, char* /*unused*/, const char* name) {
  query([&] { code().symbols.emplace(host_shadow, Symbol{&code().units[unit], name}); });
}

void __cudaRegisterManagedVar(void** unit, void** host_pointer, char* /*unused*/, const char* name) {
  query([&] {
    code().units[unit].managed.emplace_back(host_pointer, name);
    code().symbols.emplace(host_pointer, Symbol{&code().units[unit], name});
  });
}

// Comes before the host's first use of a managed variable.
char __cudaInitModule(void** unit) {
  return static_cast<char>(query([&] { card().link(code().units[unit]); }) == cudaSuccess);
}

void __cudaRegisterHostVar() { stop_unmodelled("__cudaRegisterHostVar"); }
void __cudaRegisterUnifiedTable() { stop_unmodelled("__cudaRegisterUnifiedTable"); }

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  auto& [stack, depth] = pending_configurations;
  if (depth == stack.size()) stop_unmodelled("a launch within the arguments of 16 others");
  stack[depth++] = {grid, block, shared_bytes, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, cudaStream_t* stream) {
  auto& [stack, depth] = pending_configurations;
  if (depth == 0) return last_error() = cudaErrorMissingConfiguration;
  const CallConfiguration& top = stack[--depth];
  std::tie(*grid, *block, *shared_bytes, *stream) = std::tie(top.grid, top.block, top.shared_bytes, top.stream);
  return cudaSuccess;
}

// A host stub serves as its own handle.
cudaError_t __cudaGetKernel(const void** kernel, const void* host_stub) {
  *kernel = host_stub;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                               cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

}  // extern "C"
}  // namespace lanewise::runtime
