// Launches, and questions about kernels.
#include <algorithm>
#include <array>
#include <tuple>

#include "gpu/occupancy.hpp"
#include "runtime/api/arguments.hpp"

namespace lanewise::runtime {
namespace {

std::uint32_t dynamic_shared_limit(const Function& function) {
  const std::uint32_t by_default = card().gpu().limits.shared_bytes_per_block;
  return function.dynamic_shared_limit.value_or(by_default -
                                                std::min(by_default, function.kernel->static_shared_bytes));
}

std::uint32_t largest_block(const load::Kernel& kernel) {
  const std::uint32_t by_registers = gpu::max_threads_per_block(card().gpu(), kernel.registers);
  const std::optional<Dim3>& bound = kernel.required_block ? kernel.required_block : kernel.max_block;
  return bound ? std::min<std::uint64_t>(by_registers, bound->volume()) : by_registers;
}

std::uint32_t resident_blocks(const Function& function, std::uint64_t threads, std::size_t dynamic_shared_bytes) {
  const load::Kernel& kernel = *function.kernel;
  if (threads > card().gpu().limits.threads_per_block || dynamic_shared_bytes > dynamic_shared_limit(function))
    return 0;
  const gpu::BlockNeeds needs{static_cast<std::uint32_t>(threads), kernel.registers,
                              static_cast<std::uint32_t>(kernel.static_shared_bytes + dynamic_shared_bytes),
                              kernel.barriers, function.preferred_carveout};
  return gpu::occupancy(card().gpu(), needs).blocks_per_sm;
}

std::size_t constant_bytes(const load::Module& module) {
  constexpr int kUserBank = 3;
  const auto bank = std::ranges::find(module.data, kUserBank, &load::DataSection::constant_bank);
  return bank != module.data.end() ? bank->bytes : 0;
}

void apply_attributes(KernelLaunch& launch, const cudaLaunchConfig_t& config) {
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs))
    apply_attribute(launch, attribute.id, attribute.val);
}

}  // namespace

extern "C" {

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  return submit(stream, [&] { return make_launch(function, grid, block, shared_bytes, arguments); });
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  cudaLaunchAttribute cooperative{cudaLaunchAttributeCooperative};
  cooperative.val.cooperative = 1;
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, &cooperative, 1};
  return cudaLaunchKernelExC(&config, function, arguments);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  return call([&] {
    KernelLaunch launch =
        make_launch(function, at(config).gridDim, config->blockDim, config->dynamicSmemBytes, arguments);
    apply_attributes(launch, *config);
    streams().submit(config->stream, std::move(launch));
  });
}

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* host_stub) {
  return call([&] { at(kernel) = reinterpret_cast<cudaKernel_t>(&card().function(host_stub)); });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* host_stub) {
  return cudaGetKernel(reinterpret_cast<cudaKernel_t*>(function), host_stub);
}

cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return call([&] { at(name) = card().function(function).name.c_str(); });
}

cudaError_t cudaFuncGetParamInfo(const void* function, size_t index, size_t* offset, size_t* bytes) {
  return call([&] {
    const std::vector<load::Parameter>& parameters = card().function(function).kernel->parameters;
    require(index < parameters.size());
    set_if_wanted(offset, parameters[index].offset);
    set_if_wanted(bytes, parameters[index].bytes);
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* handle) {
  return call([&] {
    const Function& function = card().function(handle);
    const load::Kernel& kernel = *function.kernel;
    cudaFuncAttributes& facts = at(attributes) = {};
    facts.sharedSizeBytes = kernel.static_shared_bytes;
    facts.constSizeBytes = constant_bytes(*function.unit->module);
    facts.localSizeBytes = kernel.stack_bytes;
    facts.maxThreadsPerBlock = static_cast<int>(largest_block(kernel));
    facts.numRegs = static_cast<int>(kernel.registers);
    facts.ptxVersion = function.unit->source_sm_version;
    facts.binaryVersion = function.unit->module->sm_version;
    facts.maxDynamicSharedSizeBytes = static_cast<int>(dynamic_shared_limit(function));
    facts.preferredShmemCarveout = function.preferred_carveout;
    facts.nonPortableClusterSizeAllowed = static_cast<int>(function.large_clusters);
    const Dim3 cluster = kernel.required_cluster.value_or(Dim3{0, 0, 0});
    facts.clusterDimMustBeSet = static_cast<int>(kernel.required_cluster.has_value());
    std::tie(facts.requiredClusterWidth, facts.requiredClusterHeight, facts.requiredClusterDepth) =
        std::tie(cluster.x, cluster.y, cluster.z);
  });
}

cudaError_t cudaFuncSetAttribute(const void* handle, cudaFuncAttribute attribute, int value) {
  return call([&] {
    Function& function = card().function(handle);
    const auto amount = static_cast<std::uint32_t>(value);
    switch (attribute) {
      case cudaFuncAttributeMaxDynamicSharedMemorySize:
        require(value >= 0 &&
                amount + function.kernel->static_shared_bytes <= card().gpu().limits.shared_bytes_per_block_opt_in);
        function.dynamic_shared_limit = amount;
        break;
      case cudaFuncAttributePreferredSharedMemoryCarveout:
        require(value >= -1 && value <= 100);
        function.preferred_carveout = value;
        break;
      case cudaFuncAttributeRequiredClusterWidth: function.cluster.x = amount; break;
      case cudaFuncAttributeRequiredClusterHeight: function.cluster.y = amount; break;
      case cudaFuncAttributeRequiredClusterDepth: function.cluster.z = amount; break;
      case cudaFuncAttributeNonPortableClusterSizeAllowed: function.large_clusters = value != 0; break;
      case cudaFuncAttributeClusterSchedulingPolicyPreference: break;
      default: throw Refusal{cudaErrorInvalidValue};
    }
  });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute, int value,
                                            int /*device*/) {
  return cudaFuncSetAttribute(kernel, attribute, value);
}

cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache preference) {
  constexpr std::array kCarveouts = {-1, 100, 0, 50};  // no preference, shared memory, L1, equal
  const auto index = static_cast<std::size_t>(preference);
  return cudaFuncSetAttribute(function, cudaFuncAttributePreferredSharedMemoryCarveout,
                              index < kCarveouts.size() ? kCarveouts[index] : -2);
}

cudaError_t cudaFuncSetSharedMemConfig(const void*, cudaSharedMemConfig) { return accept(); }

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                          size_t shared_bytes) {
  return call([&] {
    require(threads > 0);
    at(blocks) = static_cast<int>(resident_blocks(card().function(function), threads, shared_bytes));
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function, int threads,
                                                                   size_t shared_bytes, unsigned /*flags*/) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* handle, int blocks, int threads) {
  return call([&] {
    const Function& function = card().function(handle);
    require(threads > 0 && blocks > 0 && resident_blocks(function, threads, 0) >= static_cast<unsigned>(blocks));
    // As in CUDA, this does not allow for the part that the driver reserves.
    const gpu::Limits& limits = card().gpu().limits;
    const std::uint32_t share = limits.shared_bytes_per_sm / blocks / limits.shared_granule * limits.shared_granule;
    at(bytes) = std::min(share - function.kernel->static_shared_bytes, dynamic_shared_limit(function));
  });
}

// An upper bound: the card's SMs come in groups of unequal size, and no cluster spans two groups.
cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* handle, const cudaLaunchConfig_t* config) {
  return call([&] {
    const Function& function = card().function(handle);
    KernelLaunch launch{.cluster = function.kernel->required_cluster.value_or(function.cluster)};
    apply_attributes(launch, at(config));
    const std::uint64_t threads = Dim3{config->blockDim.x, config->blockDim.y, config->blockDim.z}.volume();
    require(threads != 0 && launch.cluster.volume() != 0);
    at(clusters) = static_cast<int>(resident_blocks(function, threads, config->dynamicSmemBytes) *
                                    card().gpu().sm_count / launch.cluster.volume());
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* size, const void* handle, const cudaLaunchConfig_t* /*config*/) {
  return call([&] {
    const Function& function = card().function(handle);
    const std::uint32_t most = card().gpu().limits.blocks_per_cluster * (function.large_clusters ? 2 : 1);
    at(size) = static_cast<int>(function.kernel->required_cluster.value_or(Dim3{most}).volume());
  });
}

cudaError_t cudaProfilerStart() {
  return call([] { card().selection().set_profiling(true); });
}

cudaError_t cudaProfilerStop() {
  return call([] { card().selection().set_profiling(false); });
}

}  // extern "C"
}  // namespace lanewise::runtime
