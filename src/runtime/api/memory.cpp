// Allocation, and questions about pointers.
#include <algorithm>
#include <map>

#include "runtime/api/arguments.hpp"
#include "runtime/preload/reporting.hpp"

namespace lanewise::runtime {
namespace {

using exec::MemoryKind;

void release(void* start, std::initializer_list<MemoryKind> kinds, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (streams().graph_memory.contains(start)) return;
  const std::optional<exec::Allocation> allocation = allocation_at(start);
  require(allocation && std::ranges::count(kinds, allocation->kind) != 0 && card().memory().release(start), otherwise);
}

cudaError_t hint_for_managed(const void* start) {
  return call([&] {
    const std::optional<exec::Allocation> allocation = allocation_at(start);
    require(allocation && allocation->kind != MemoryKind::kDevice);
  });
}

// Every pool is the device's own memory, so all that one holds is what the program has set on it.
using Pool = std::map<cudaMemPoolAttr, std::uint64_t>;

Handles<Pool, cudaMemPool_t, cudaErrorInvalidValue>& pools() {
  return lasting<Handles<Pool, cudaMemPool_t, cudaErrorInvalidValue>>();
}

bool is_pool_flag(cudaMemPoolAttr attribute) { return attribute < cudaMemPoolAttrReleaseThreshold; }

}  // namespace

extern "C" {

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return call([&] { at(pointer) = nullptr, *pointer = allocate(bytes, MemoryKind::kDevice); });
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned /*flags*/) {
  return call([&] { at(pointer) = allocate(bytes, MemoryKind::kManaged); });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned /*flags*/) {
  return call([&] { at(pointer) = allocate(bytes, MemoryKind::kPinned); });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) { return cudaHostAlloc(pointer, bytes, 0); }

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return call([&] {
    at(pointer) = allocate(volume_of({pitch_for(width), height, 1}), MemoryKind::kDevice);
    at(pitch) = pitch_for(width);
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* memory, cudaExtent extent) {
  return call([&] {
    const std::size_t pitch = pitch_for(extent.width);
    at(memory) = {allocate(volume_of({pitch, extent.height, extent.depth}), MemoryKind::kDevice), pitch, extent.width,
                  extent.height};
  });
}

cudaError_t cudaFree(void* pointer) {
  return call([&] {
    if (pointer == nullptr) return;
    card().synchronise();
    release(pointer, {MemoryKind::kDevice, MemoryKind::kManaged});
  });
}

cudaError_t cudaFreeHost(void* pointer) {
  return call([&] {
    if (pointer != nullptr) release(pointer, {MemoryKind::kPinned});
  });
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return submit(stream, [&] {
    at(pointer) = allocate(bytes, MemoryKind::kDevice);
    if (streams().stream(stream).point.is_open()) streams().graph_memory.insert(*pointer);
    return Marker{cudaGraphNodeTypeMemAlloc};
  });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return submit(stream, [&] {
    if (pointer != nullptr && !streams().stream(stream).point.is_open())
      release(pointer, {MemoryKind::kDevice, MemoryKind::kManaged});
    return Marker{cudaGraphNodeTypeMemFree};
  });
}

cudaError_t cudaHostRegister(void* start, size_t bytes, unsigned /*flags*/) {
  return call([&] {
    require(start != nullptr && bytes != 0);
    require(card().memory().borrow(start, bytes), cudaErrorHostMemoryAlreadyRegistered);
  });
}

cudaError_t cudaHostUnregister(void* start) {
  return call([&] { release(start, {MemoryKind::kBorrowed}, cudaErrorHostMemoryNotRegistered); });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned /*flags*/) {
  return call([&] {
    const std::optional<exec::Allocation> allocation = allocation_at(on_host);
    require(allocation && allocation->kind != MemoryKind::kDevice);
    at(on_device) = on_host;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return call([&] {
    const std::optional<exec::Allocation> allocation = allocation_at(pointer);
    cudaMemoryType& type = at(attributes).type = cudaMemoryTypeUnregistered;
    if (allocation) type = is_host_memory(*allocation) ? cudaMemoryTypeHost : cudaMemoryTypeDevice;
    if (allocation && allocation->kind == MemoryKind::kManaged) type = cudaMemoryTypeManaged;
    attributes->device = allocation ? 0 : cudaInvalidDeviceId;
    attributes->devicePointer = allocation ? const_cast<void*>(pointer) : nullptr;
    attributes->hostPointer = type != cudaMemoryTypeDevice ? const_cast<void*>(pointer) : nullptr;
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return call([&] {
    const std::uint64_t capacity = card().gpu().memory_bytes;
    set_if_wanted(total, capacity);
    set_if_wanted(free, capacity - std::min(capacity, card().memory().used_bytes()));
  });
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return call([&] { at(address) = symbol_memory(symbol).data(); });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return call([&] { at(bytes) = symbol_memory(symbol).size(); });
}

cudaError_t cudaMemPrefetchAsync(const void* start, size_t, cudaMemLocation, unsigned, cudaStream_t) {
  return hint_for_managed(start);
}
cudaError_t cudaMemPrefetchAsync_v2(const void* start) { return hint_for_managed(start); }
cudaError_t cudaMemAdvise(const void* start, size_t, cudaMemoryAdvise, cudaMemLocation) {
  return hint_for_managed(start);
}
cudaError_t cudaMemAdvise_v2(const void* start) { return hint_for_managed(start); }
cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void* start, size_t, unsigned) { return hint_for_managed(start); }

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return call([&] {
    require_device(device);
    static const cudaMemPool_t own = pools().add({});
    at(pool) = own;
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) { return cudaDeviceGetDefaultMemPool(pool, device); }

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* /*properties*/) {
  return call([&] { at(pool) = pools().add({}); });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return call([&] { pools().remove(pool); });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return call([&] {
    pools()[pool][attribute] =
        is_pool_flag(attribute) ? at(static_cast<int*>(value)) : at(static_cast<std::uint64_t*>(value));
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return call([&] {
    if (attribute > cudaMemPoolAttrReleaseThreshold) stop_unmodelled("cudaMemPoolGetAttribute for a pool's usage");
    if (is_pool_flag(attribute))
      at(static_cast<int*>(value)) = static_cast<int>(pools()[pool].try_emplace(attribute, 1).first->second);
    else
      at(static_cast<std::uint64_t*>(value)) = pools()[pool][attribute];
  });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t, cudaStream_t stream) {
  return cudaMallocAsync(pointer, bytes, stream);
}
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t) { return accept(); }
cudaError_t cudaMemPoolSetAccess(cudaMemPool_t, const cudaMemAccessDesc*, size_t) { return accept(); }

}  // extern "C"
}  // namespace lanewise::runtime
