// The device as a whole: its properties, limits and errors.
#include <array>
#include <cstdio>
#include <cstring>
#include <utility>

#include "runtime/api/attributes.hpp"
#include "runtime/preload/context.hpp"
#include "session/device.hpp"

namespace lanewise::runtime {
namespace {

// What the program has set, so that it can read it back.
struct DeviceChoices {
  // By cudaLimit.
  std::array<std::size_t, 7> limits = {1024, 8650752, 8 << 20, 2, 2048, 64, 9830400};
  unsigned flags = 0;
  cudaFuncCache cache = cudaFuncCachePreferNone;
};

constinit DeviceChoices device_choices;

std::size_t& limit_value(cudaLimit limit) {
  const bool dropped = limit == cudaLimitDevRuntimeSyncDepth && card().gpu().sm_version >= 90;
  require(static_cast<std::size_t>(limit) < device_choices.limits.size() && !dropped, cudaErrorUnsupportedLimit);
  return device_choices.limits[limit];
}

// CUDA 12 had eight more members, each an attribute, and none of those from deviceNumaConfig on.
void write_cuda_12_properties(char* out, const cudaDeviceProp& card, const gpu::Gpu& gpu) {
  constexpr std::size_t kBytes = 1032;
  std::memset(out, 0, kBytes);
  std::size_t read = 0, written = 0;
  const auto copy_up_to = [&](std::size_t end) {
    std::memcpy(out + written, reinterpret_cast<const char*>(&card) + read, end - read);
    written += end - read;
    read = end;
  };
  const auto insert = [&](std::size_t after, cudaDeviceAttr attribute) {
    copy_up_to(after);
    const int value = device_attribute(gpu, attribute).value_or(0);
    std::memcpy(out + written, &value, sizeof value);
    written += sizeof value;
  };
  // Both layouts pad before a size_t as they need to.
  const auto resume_at_size = [&](std::size_t member) { read = member, written = (written + 7) / 8 * 8; };

  insert(offsetof(cudaDeviceProp, maxGridSize) + sizeof card.maxGridSize, cudaDevAttrClockRate);
  resume_at_size(offsetof(cudaDeviceProp, totalConstMem));
  insert(offsetof(cudaDeviceProp, multiProcessorCount), cudaDevAttrGpuOverlap);
  insert(offsetof(cudaDeviceProp, integrated), cudaDevAttrKernelExecTimeout);
  insert(offsetof(cudaDeviceProp, maxTexture1D), cudaDevAttrComputeMode);
  insert(offsetof(cudaDeviceProp, maxTexture2D), cudaDevAttrMaxTexture1DLinearWidth);
  copy_up_to(offsetof(cudaDeviceProp, maxSurfaceCubemapLayered) + sizeof card.maxSurfaceCubemapLayered);
  resume_at_size(offsetof(cudaDeviceProp, surfaceAlignment));
  insert(offsetof(cudaDeviceProp, memoryBusWidth), cudaDevAttrMemoryClockRate);
  copy_up_to(offsetof(cudaDeviceProp, localL1CacheSupported) + sizeof(int));
  resume_at_size(offsetof(cudaDeviceProp, sharedMemPerMultiprocessor));
  insert(offsetof(cudaDeviceProp, pageableMemoryAccess), cudaDevAttrSingleToDoublePrecisionPerfRatio);
  insert(offsetof(cudaDeviceProp, cooperativeLaunch) + sizeof(int), cudaDevAttrReserved96);
  resume_at_size(offsetof(cudaDeviceProp, sharedMemPerBlockOptin));
  copy_up_to(offsetof(cudaDeviceProp, deviceNumaConfig));
}

}  // namespace

extern "C" {

cudaError_t cudaGetLastError() { return std::exchange(last_error(), cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error(); }

cudaError_t cudaDeviceSynchronize() {
  return call([] { card().synchronise(); });
}

cudaError_t cudaDeviceReset() {
  return query([] {
    card().reset();
    device_choices = {};
  });
}

cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }

cudaError_t cudaRuntimeGetVersion(int* version) {
  return query([&] { at(version) = CUDART_VERSION; });
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaGetDeviceCount(int* count) {
  return query([&] { at(count) = 1; });
}

cudaError_t cudaGetDevice(int* device) {
  return query([&] { at(device) = 0; });
}

cudaError_t cudaSetDevice(int device) {
  return query([&] { require_device(device); });
}

cudaError_t cudaInitDevice(int device, unsigned, unsigned) { return cudaSetDevice(device); }
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp*) { return cudaGetDevice(device); }
cudaError_t cudaDeviceGetByPCIBusId(int* device, const char*) { return cudaGetDevice(device); }

cudaError_t cudaDeviceGetPCIBusId(char* text, int length, int device) {
  std::snprintf(text, length, "0000:00:00.0");
  return cudaSetDevice(device);
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return query([&] {
    require_device(device | peer);
    at(can) = 0;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int, unsigned) { return last_error() = cudaErrorInvalidDevice; }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return query([&] {
    require_device(device);
    at(properties) = device_properties(card().gpu());
  });
}

cudaError_t cudaGetDeviceProperties_v2(char* properties, int device) {
  return query([&] {
    require_device(device);
    write_cuda_12_properties(&at(properties), device_properties(card().gpu()), card().gpu());
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return query([&] {
    require_device(device);
    const std::optional<int> known = device_attribute(card().gpu(), attribute);
    require(known.has_value());
    at(value) = known.value_or(0);
  });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  constexpr std::size_t kLargestStack = 512 << 10;
  return call([&] {
    require(limit != cudaLimitStackSize || value <= kLargestStack);
    if (limit == cudaLimitStackSize) card().device().set_stack_bytes(value);
    if (limit == cudaLimitMallocHeapSize) card().device().set_heap_bytes(value);
    limit_value(limit) = value;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return call([&] { at(value) = limit_value(limit); });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return query([&] { device_choices.flags = flags; });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return query([&] { at(flags) = device_choices.flags | cudaDeviceMapHost; });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return call([&] { device_choices.cache = preference; });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return call([&] { at(preference) = device_choices.cache; });
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return accept(); }

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return call([&] { at(banks) = cudaSharedMemBankSizeFourByte; });
}

cudaError_t cudaCtxResetPersistingL2Cache() { return accept(); }

}  // extern "C"
}  // namespace lanewise::runtime
