#include "runtime/api/attributes.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <cstring>
#include <map>

#include "gpu/peaks.hpp"

namespace lanewise::runtime {
namespace {

int fp32_to_fp64_ratio(const gpu::Gpu& gpu) {
  const std::vector<gpu::Peak> peaks = gpu::peaks(gpu);
  const auto single = std::ranges::find(peaks, "fp32_fma", &gpu::Peak::key),
             twice = std::ranges::find(peaks, "fp64_fma", &gpu::Peak::key);
  return twice != peaks.end() ? static_cast<int>(std::lround(single->results_per_second / twice->results_per_second))
                              : 0;
}

std::map<int, std::int64_t> card_figures(const gpu::Gpu& gpu) {
  const gpu::Limits& limits = gpu.limits;
  const bool ampere = gpu.sm_version >= 80, hopper = gpu.sm_version >= 90;
  return {
      {cudaDevAttrComputeCapabilityMajor, gpu.sm_version / 10},
      {cudaDevAttrComputeCapabilityMinor, gpu.sm_version % 10},
      {cudaDevAttrMultiProcessorCount, gpu.sm_count},
      {cudaDevAttrClockRate, gpu.clock_hz / 1e3},
      {cudaDevAttrMemoryClockRate, gpu.memory_clock_hz / 1e3},
      {cudaDevAttrGlobalMemoryBusWidth, gpu.memory_bus_bits},
      {cudaDevAttrL2CacheSize, gpu.l2_bytes},
      {cudaDevAttrMaxPersistingL2CacheSize, ampere ? gpu.l2_bytes * 5 / 8 : 0},
      {cudaDevAttrMaxAccessPolicyWindowSize, ampere ? 134217728 : 0},
      {cudaDevAttrSingleToDoublePrecisionPerfRatio, fp32_to_fp64_ratio(gpu)},
      {cudaDevAttrWarpSize, 32},
      {cudaDevAttrMaxThreadsPerBlock, limits.threads_per_block},
      {cudaDevAttrMaxThreadsPerMultiProcessor, limits.warps_per_sm * 32},
      {cudaDevAttrMaxBlocksPerMultiprocessor, limits.blocks_per_sm},
      {cudaDevAttrMaxRegistersPerBlock, limits.registers_per_block},
      {cudaDevAttrMaxRegistersPerMultiprocessor, limits.registers_per_sm},
      {cudaDevAttrMaxSharedMemoryPerBlock, limits.shared_bytes_per_block},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, limits.shared_bytes_per_block_opt_in},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, limits.shared_bytes_per_sm},
      {cudaDevAttrReservedSharedMemoryPerBlock, limits.reserved_shared_bytes_per_block},
      {cudaDevAttrMaxBlockDimX, 1024},
      {cudaDevAttrMaxBlockDimY, 1024},
      {cudaDevAttrMaxBlockDimZ, 64},
      {cudaDevAttrMaxGridDimX, INT_MAX},
      {cudaDevAttrMaxGridDimY, 65535},
      {cudaDevAttrMaxGridDimZ, 65535},
      {cudaDevAttrTotalConstantMemory, 65536},
      {cudaDevAttrMaxPitch, INT_MAX},
      {cudaDevAttrTextureAlignment, 512},
      {cudaDevAttrTexturePitchAlignment, 32},
      {cudaDevAttrSurfaceAlignment, 512},
      {cudaDevAttrAsyncEngineCount, 3},
      {cudaDevAttrClusterLaunch, hopper},
      {cudaDevAttrMemSyncDomainCount, hopper ? 4 : 1},
      {cudaDevAttrGpuOverlap, 1},
      {cudaDevAttrMaxTexture1DLinearWidth, 1 << 28},
      {cudaDevAttrNumaId, -1},
  };
}

constexpr std::pair<cudaDeviceAttr, int cudaDeviceProp::*> kFeatures[] = {
    {cudaDevAttrCanMapHostMemory, &cudaDeviceProp::canMapHostMemory},
    {cudaDevAttrConcurrentKernels, &cudaDeviceProp::concurrentKernels},
    {cudaDevAttrEccEnabled, &cudaDeviceProp::ECCEnabled},
    {cudaDevAttrUnifiedAddressing, &cudaDeviceProp::unifiedAddressing},
    {cudaDevAttrStreamPrioritiesSupported, &cudaDeviceProp::streamPrioritiesSupported},
    {cudaDevAttrGlobalL1CacheSupported, &cudaDeviceProp::globalL1CacheSupported},
    {cudaDevAttrLocalL1CacheSupported, &cudaDeviceProp::localL1CacheSupported},
    {cudaDevAttrManagedMemory, &cudaDeviceProp::managedMemory},
    {cudaDevAttrConcurrentManagedAccess, &cudaDeviceProp::concurrentManagedAccess},
    {cudaDevAttrComputePreemptionSupported, &cudaDeviceProp::computePreemptionSupported},
    {cudaDevAttrCanUseHostPointerForRegisteredMem, &cudaDeviceProp::canUseHostPointerForRegisteredMem},
    {cudaDevAttrCooperativeLaunch, &cudaDeviceProp::cooperativeLaunch},
    {cudaDevAttrHostRegisterSupported, &cudaDeviceProp::hostRegisterSupported},
    {cudaDevAttrHostRegisterReadOnlySupported, &cudaDeviceProp::hostRegisterReadOnlySupported},
    {cudaDevAttrMemoryPoolsSupported, &cudaDeviceProp::memoryPoolsSupported},
};

// A member of cudaDeviceProp that is an array of these limits, which are the same on every card since Pascal.
struct TextureLimit {
  std::size_t member;
  cudaDeviceAttr first;  // the attributes of the others follow it
  std::array<int, 3> sizes;
};

constexpr TextureLimit kTextureLimits[] = {
    {offsetof(cudaDeviceProp, maxTexture1D), cudaDevAttrMaxTexture1DWidth, {131072}},
    {offsetof(cudaDeviceProp, maxTexture1DMipmap), cudaDevAttrMaxTexture1DMipmappedWidth, {32768}},
    {offsetof(cudaDeviceProp, maxTexture2D), cudaDevAttrMaxTexture2DWidth, {131072, 65536}},
    {offsetof(cudaDeviceProp, maxTexture2DMipmap), cudaDevAttrMaxTexture2DMipmappedWidth, {32768, 32768}},
    {offsetof(cudaDeviceProp, maxTexture2DLinear), cudaDevAttrMaxTexture2DLinearWidth, {131072, 65000, 2097120}},
    {offsetof(cudaDeviceProp, maxTexture2DGather), cudaDevAttrMaxTexture2DGatherWidth, {32768, 32768}},
    {offsetof(cudaDeviceProp, maxTexture3D), cudaDevAttrMaxTexture3DWidth, {16384, 16384, 16384}},
    {offsetof(cudaDeviceProp, maxTexture3DAlt), cudaDevAttrMaxTexture3DWidthAlt, {8192, 8192, 32768}},
    {offsetof(cudaDeviceProp, maxTextureCubemap), cudaDevAttrMaxTextureCubemapWidth, {32768}},
    {offsetof(cudaDeviceProp, maxTexture1DLayered), cudaDevAttrMaxTexture1DLayeredWidth, {32768, 2048}},
    {offsetof(cudaDeviceProp, maxTexture2DLayered), cudaDevAttrMaxTexture2DLayeredWidth, {32768, 32768, 2048}},
    {offsetof(cudaDeviceProp, maxTextureCubemapLayered), cudaDevAttrMaxTextureCubemapLayeredWidth, {32768, 2046}},
    {offsetof(cudaDeviceProp, maxSurface1D), cudaDevAttrMaxSurface1DWidth, {32768}},
    {offsetof(cudaDeviceProp, maxSurface2D), cudaDevAttrMaxSurface2DWidth, {131072, 65536}},
    {offsetof(cudaDeviceProp, maxSurface3D), cudaDevAttrMaxSurface3DWidth, {16384, 16384, 16384}},
    {offsetof(cudaDeviceProp, maxSurface1DLayered), cudaDevAttrMaxSurface1DLayeredWidth, {32768, 2048}},
    {offsetof(cudaDeviceProp, maxSurface2DLayered), cudaDevAttrMaxSurface2DLayeredWidth, {32768, 32768, 2048}},
    {offsetof(cudaDeviceProp, maxSurfaceCubemap), cudaDevAttrMaxSurfaceCubemapWidth, {32768}},
    {offsetof(cudaDeviceProp, maxSurfaceCubemapLayered), cudaDevAttrMaxSurfaceCubemapLayeredWidth, {32768, 2046}},
};

// The rest are 0. A feature is claimed only where lanewise models it, so programs that ask first take another way.
std::map<int, std::int64_t> attribute_values(const gpu::Gpu& gpu) {
  std::map<int, std::int64_t> values = card_figures(gpu);
  for (const auto& [attribute, member] : kFeatures) values[attribute] = 1;
  for (const TextureLimit& limit : kTextureLimits)
    for (int axis = 0; axis < 3 && limit.sizes[axis] != 0; ++axis) values[limit.first + axis] = limit.sizes[axis];
  return values;
}

}  // namespace

std::optional<int> device_attribute(const gpu::Gpu& gpu, int attribute) {
  static const auto* const values = new std::map(attribute_values(gpu));
  if (attribute < 1 || attribute >= cudaDevAttrMax) return std::nullopt;
  return values->contains(attribute) ? static_cast<int>(values->at(attribute)) : 0;
}

cudaDeviceProp device_properties(const gpu::Gpu& gpu) {
  cudaDeviceProp card{};
  gpu.product.copy(card.name, sizeof card.name - 1);
  gpu.name.copy(card.uuid.bytes, sizeof card.uuid.bytes);
  card.totalGlobalMem = gpu.memory_bytes;
  for (const TextureLimit& limit : kTextureLimits)
    std::memcpy(reinterpret_cast<char*>(&card) + limit.member, limit.sizes.data(),
                sizeof(int) * (3 - std::ranges::count(limit.sizes, 0)));
  const auto value = [&](int attribute) { return device_attribute(gpu, attribute).value_or(0); };
  for (int axis = 0; axis < 3; ++axis) {
    card.maxThreadsDim[axis] = value(cudaDevAttrMaxBlockDimX + axis);
    card.maxGridSize[axis] = value(cudaDevAttrMaxGridDimX + axis);
  }
  card.sharedMemPerBlock = value(cudaDevAttrMaxSharedMemoryPerBlock);
  card.regsPerBlock = value(cudaDevAttrMaxRegistersPerBlock);
  card.warpSize = value(cudaDevAttrWarpSize);
  card.memPitch = value(cudaDevAttrMaxPitch);
  card.maxThreadsPerBlock = value(cudaDevAttrMaxThreadsPerBlock);
  card.totalConstMem = value(cudaDevAttrTotalConstantMemory);
  card.major = value(cudaDevAttrComputeCapabilityMajor);
  card.minor = value(cudaDevAttrComputeCapabilityMinor);
  card.textureAlignment = value(cudaDevAttrTextureAlignment);
  card.texturePitchAlignment = value(cudaDevAttrTexturePitchAlignment);
  card.multiProcessorCount = value(cudaDevAttrMultiProcessorCount);
  card.surfaceAlignment = value(cudaDevAttrSurfaceAlignment);
  card.asyncEngineCount = value(cudaDevAttrAsyncEngineCount);
  card.memoryBusWidth = value(cudaDevAttrGlobalMemoryBusWidth);
  card.l2CacheSize = value(cudaDevAttrL2CacheSize);
  card.persistingL2CacheMaxSize = value(cudaDevAttrMaxPersistingL2CacheSize);
  card.maxThreadsPerMultiProcessor = value(cudaDevAttrMaxThreadsPerMultiProcessor);
  card.sharedMemPerMultiprocessor = value(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  card.regsPerMultiprocessor = value(cudaDevAttrMaxRegistersPerMultiprocessor);
  card.sharedMemPerBlockOptin = value(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  card.maxBlocksPerMultiProcessor = value(cudaDevAttrMaxBlocksPerMultiprocessor);
  card.accessPolicyMaxWindowSize = value(cudaDevAttrMaxAccessPolicyWindowSize);
  card.reservedSharedMemPerBlock = value(cudaDevAttrReservedSharedMemoryPerBlock);
  card.clusterLaunch = value(cudaDevAttrClusterLaunch);
  card.deviceNumaId = value(cudaDevAttrNumaId);
  for (const auto& [attribute, member] : kFeatures) card.*member = 1;
  return card;
}

}  // namespace lanewise::runtime
