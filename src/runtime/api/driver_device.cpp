// The driver API's devices, contexts, streams and events.
#include <dlfcn.h>

#include <cstdio>
#include <string>

#include "base/wording.hpp"
#include "runtime/api/attributes.hpp"
#include "runtime/api/driver.hpp"
#include "runtime/preload/redirect.hpp"
#include "runtime/preload/reporting.hpp"

namespace lanewise::runtime {
extern "C" {

CUresult cuInit(unsigned) { return DriverCall()(cudaSetDevice(0)); }
CUresult cuDriverGetVersion(int* version) { return DriverCall()(cudaDriverGetVersion(version)); }
CUresult cuDeviceGetCount(int* count) { return DriverCall()(cudaGetDeviceCount(count)); }

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return driver_call([&] {
    require_device(ordinal);
    at(device) = 0;
  });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice) {
  return driver_call([&] { std::snprintf(name, length, "%s", card().gpu().product.c_str()); });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice) {
  return driver_call([&] { at(uuid) = device_properties(card().gpu()).uuid; });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return DriverCall()(cudaMemGetInfo(nullptr, bytes)); }
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return DriverCall()(cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(attribute), device));
}
CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return DriverCall()(cudaDeviceCanAccessPeer(can, device, peer));
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  return cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

// All contexts are one, which is always current.
CUresult cuCtxGetCurrent(CUcontext* context) {
  set_if_wanted(context, reinterpret_cast<CUcontext>(&code()));
  return CUDA_SUCCESS;
}

CUresult cuCtxCreate(CUcontext* context, CUctxCreateParams*, unsigned, CUdevice) { return cuCtxGetCurrent(context); }
CUresult cuCtxCreate_v2(CUcontext* context) { return cuCtxGetCurrent(context); }
CUresult cuCtxPopCurrent(CUcontext* context) { return cuCtxGetCurrent(context); }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) { return cuCtxGetCurrent(context); }
CUresult cuStreamGetCtx(CUstream, CUcontext* context) { return cuCtxGetCurrent(context); }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuCtxPushCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuCtxSynchronize() { return DriverCall()(cudaDeviceSynchronize()); }
CUresult cuCtxSynchronize_v2(CUcontext) { return cuCtxSynchronize(); }
CUresult cuCtxDestroy(CUcontext) { return cuCtxSynchronize(); }
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return cuCtxSynchronize(); }
CUresult cuDevicePrimaryCtxReset(CUdevice) { return DriverCall()(cudaDeviceReset()); }
CUresult cuDevicePrimaryCtxSetFlags(CUdevice, unsigned flags) { return DriverCall()(cudaSetDeviceFlags(flags)); }
CUresult cuCtxGetDevice(CUdevice* device) { return DriverCall()(cudaGetDevice(device)); }
CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext) { return cuCtxGetDevice(device); }
CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return DriverCall()(cudaDeviceSetLimit(static_cast<cudaLimit>(limit), value));
}
CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return DriverCall()(cudaDeviceGetLimit(value, static_cast<cudaLimit>(limit)));
}
CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return DriverCall()(cudaDeviceGetStreamPriorityRange(least, greatest));
}

CUresult cuProfilerStart() {
  return driver_call([] { card().selection().set_profiling(true); });
}

CUresult cuProfilerStop() {
  return driver_call([] { card().selection().set_profiling(false); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return DriverCall()(cudaStreamCreateWithFlags(stream, flags));
}
CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return DriverCall()(cudaStreamCreateWithPriority(stream, flags, priority));
}
CUresult cuStreamDestroy(CUstream stream) { return DriverCall()(cudaStreamDestroy(stream)); }
CUresult cuStreamSynchronize(CUstream stream) { return DriverCall()(cudaStreamSynchronize(stream)); }
CUresult cuStreamQuery(CUstream stream) { return DriverCall()(cudaStreamQuery(stream)); }
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return DriverCall()(cudaStreamWaitEvent(stream, event, flags));
}
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return DriverCall()(cudaLaunchHostFunc(stream, function, data));
}
CUresult cuEventCreate(CUevent* event, unsigned flags) { return DriverCall()(cudaEventCreateWithFlags(event, flags)); }
CUresult cuEventDestroy(CUevent event) { return DriverCall()(cudaEventDestroy(event)); }
CUresult cuEventRecord(CUevent event, CUstream stream) { return DriverCall()(cudaEventRecord(event, stream)); }
CUresult cuEventSynchronize(CUevent event) { return DriverCall()(cudaEventSynchronize(event)); }
CUresult cuEventQuery(CUevent event) { return DriverCall()(cudaEventQuery(event)); }
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return DriverCall()(cudaEventElapsedTime(milliseconds, start, end));
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return DriverCall()(cudaStreamEndCapture(stream, graph));
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
  return DriverCall()(cudaGraphInstantiateWithFlags(executable, graph, flags));
}
CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return DriverCall()(cudaGraphLaunch(executable, stream));
}
CUresult cuGraphExecDestroy(CUgraphExec executable) { return DriverCall()(cudaGraphExecDestroy(executable)); }
CUresult cuGraphDestroy(CUgraph graph) { return DriverCall()(cudaGraphDestroy(graph)); }
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  return DriverCall()(cudaStreamBeginCapture(stream, {}));
}

// NVIDIA's compiler libraries ask for the private interface only to share the driver's cache, and do without it.
CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*id*/) {
  Dl_info caller{};
  const std::string_view library = dladdr(__builtin_return_address(0), &caller) != 0 ? base_name(caller.dli_fname) : "";
  if (!library.starts_with("libnvrtc") && !library.starts_with("libnvJitLink")) stop_unmodelled("cuGetExportTable");
  return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuGetProcAddress(const char* name, void** function, int /*version*/, cuuint64_t /*flags*/,
                          CUdriverProcAddressQueryResult* outcome) {
  return driver_call([&] {
    // A call's later forms have a suffix. Only those of cuCtxCreate go past _v2, and they are the same here.
    at(function) = entry_point((std::string(name) + "_v2").c_str());
    if (*function == nullptr) *function = entry_point(name);
    set_if_wanted(outcome, *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  });
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags, cudaDriverEntryPointQueryResult* outcome) {
  return static_cast<cudaError_t>(
      cuGetProcAddress(name, function, static_cast<int>(version), flags, as<CUdriverProcAddressQueryResult>(outcome)));
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* outcome) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, outcome);
}

}  // extern "C"
}  // namespace lanewise::runtime
