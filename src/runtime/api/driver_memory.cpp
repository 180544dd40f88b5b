// The driver API's allocations, copies and fills.
#include "runtime/api/array.hpp"
#include "runtime/api/driver.hpp"
#include "runtime/preload/reporting.hpp"

namespace lanewise::runtime {
extern "C" {

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return DriverCall()(bytes != 0 ? cudaMalloc(as<void*>(address), bytes) : cudaErrorInvalidValue);
}
CUresult cuMemAllocPitch(CUdeviceptr* address, size_t* pitch, size_t width, size_t height, unsigned) {
  return DriverCall()(cudaMallocPitch(as<void*>(address), pitch, width, height));
}
CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  return DriverCall()(cudaMallocManaged(as<void*>(address), bytes, flags));
}
CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream stream) {
  return DriverCall()(cudaMallocAsync(as<void*>(address), bytes, stream));
}
CUresult cuMemAllocHost(void** pointer, size_t bytes) { return DriverCall()(cudaMallocHost(pointer, bytes)); }
CUresult cuMemHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return DriverCall()(cudaHostAlloc(pointer, bytes, flags));
}
CUresult cuMemFree(CUdeviceptr address) { return DriverCall()(cudaFree(pointer_to(address))); }
CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return DriverCall()(cudaFreeAsync(pointer_to(address), stream));
}
CUresult cuMemFreeHost(void* pointer) { return DriverCall()(cudaFreeHost(pointer)); }
CUresult cuMemHostRegister(void* start, size_t bytes, unsigned flags) {
  return DriverCall()(cudaHostRegister(start, bytes, flags));
}
CUresult cuMemHostUnregister(void* start) { return DriverCall()(cudaHostUnregister(start)); }
CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* on_host, unsigned flags) {
  return DriverCall()(cudaHostGetDevicePointer(as<void*>(address), on_host, flags));
}
CUresult cuMemGetInfo(size_t* free, size_t* total) { return DriverCall()(cudaMemGetInfo(free, total)); }

CUresult cuMemGetAddressRange(CUdeviceptr* start, size_t* bytes, CUdeviceptr address) {
  return driver_call([&] {
    const std::optional<exec::Allocation> allocation = allocation_at(pointer_to(address));
    if (!allocation) throw Refusal{cudaErrorSymbolNotFound};
    set_if_wanted(start, allocation->address);
    set_if_wanted(bytes, allocation->bytes);
  });
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  return driver_call([&] {
    cudaPointerAttributes facts{};
    check(cudaPointerGetAttributes(&facts, pointer_to(address)));
    require(facts.type != cudaMemoryTypeUnregistered);
    auto* const number = static_cast<unsigned*>(value);
    switch (attribute) {
      case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        at(number) = facts.type == cudaMemoryTypeHost ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        break;
      case CU_POINTER_ATTRIBUTE_IS_MANAGED: at(number) = facts.type == cudaMemoryTypeManaged ? 1 : 0; break;
      case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: at(number) = 0; break;
      case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: at(static_cast<CUdeviceptr*>(value)) = address; break;
      default:
        stop_unmodelled(fmt::format("cuPointerGetAttribute for CUpointer_attribute {}", static_cast<int>(attribute)));
    }
  });
}

// A copy or fill, and its twin for a stream.
#define LANEWISE_COPY(Name, To, From, kind)                                                      \
  CUresult cuMemcpy##Name##Async##_v2(To to, From from, size_t bytes, CUstream stream) {         \
    return DriverCall()(cudaMemcpyAsync(pointer_to(to), pointer_to(from), bytes, kind, stream)); \
  }                                                                                              \
  CUresult cuMemcpy##Name##_v2(To to, From from, size_t bytes) {                                 \
    return DriverCall()(cudaMemcpy(pointer_to(to), pointer_to(from), bytes, kind));              \
  }
#define LANEWISE_FILL(Name, Value)                                                                                    \
  CUresult cuMemset##Name##Async(CUdeviceptr to, Value value, size_t count, CUstream stream) {                        \
    return driver_call([&] {                                                                                          \
      streams().submit(stream,                                                                                        \
                       make_fill(Region(pointer_to(to)), bytes_in_a_row(count * sizeof value), value, sizeof value)); \
    });                                                                                                               \
  }                                                                                                                   \
  CUresult cuMemset##Name##_v2(CUdeviceptr to, Value value, size_t count) {                                           \
    return cuMemset##Name##Async(to, value, count, CU_STREAM_LEGACY);                                                 \
  }

LANEWISE_COPY(HtoD, CUdeviceptr, const void*, cudaMemcpyHostToDevice)
LANEWISE_COPY(DtoH, void*, CUdeviceptr, cudaMemcpyDeviceToHost)
LANEWISE_COPY(DtoD, CUdeviceptr, CUdeviceptr, cudaMemcpyDeviceToDevice)
LANEWISE_FILL(D8, unsigned char)
LANEWISE_FILL(D16, unsigned short)
LANEWISE_FILL(D32, unsigned)

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return DriverCall()(cudaMemcpy(pointer_to(to), pointer_to(from), bytes, cudaMemcpyDefault));
}
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return DriverCall()(cudaMemcpyAsync(pointer_to(to), pointer_to(from), bytes, cudaMemcpyDefault, stream));
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* parameters, CUstream stream) {
  return driver_call([&] {
    const CUDA_MEMCPY2D& copy = at(parameters);
    const cudaExtent box{copy.WidthInBytes, copy.Height, 1};
    const auto region = [&](CUmemorytype type, const void* host, CUdeviceptr device, CUarray array, size_t pitch,
                            const cudaPos& position) {
      if (type == CU_MEMORYTYPE_ARRAY) return arrays()[reinterpret_cast<cudaArray_t>(array)].region(position, box);
      const Region whole(type == CU_MEMORYTYPE_HOST ? host : pointer_to(device), pitch);
      return Region(whole.row(position.y, 0) + position.x, pitch);
    };
    streams().submit(stream, make_copy(region(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray,
                                              copy.dstPitch, {copy.dstXInBytes, copy.dstY, 0}),
                                       region(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray,
                                              copy.srcPitch, {copy.srcXInBytes, copy.srcY, 0}),
                                       box, cudaMemcpyDefault));
  });
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D* parameters) {
  const CUresult status = cuMemcpy2DAsync(parameters, CU_STREAM_LEGACY);
  return status != CUDA_SUCCESS ? status : cuCtxSynchronize();
}

CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* parameters) { return cuMemcpy2D(parameters); }

}  // extern "C"
}  // namespace lanewise::runtime
