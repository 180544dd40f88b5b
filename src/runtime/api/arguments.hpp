#pragma once

#include "runtime/preload/context.hpp"

// Checks the arguments of copies, fills and launches as CUDA does, and makes work of them.
namespace lanewise::runtime {

inline cudaExtent bytes_in_a_row(std::size_t bytes) { return {bytes, 1, 1}; }

Copy make_copy(const Region& to, const Region& from, const cudaExtent& extent, cudaMemcpyKind kind);
Copy make_copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind);
Copy make_copy(const cudaMemcpy3DParms& parameters);
Copy copy_to_symbol(const void* symbol, const void* from, std::size_t bytes, std::size_t offset, cudaMemcpyKind kind);
Copy copy_from_symbol(void* to, const void* symbol, std::size_t bytes, std::size_t offset, cudaMemcpyKind kind);

Fill make_fill(const Region& to, const cudaExtent& extent, std::uint32_t pattern, std::uint32_t pattern_bytes = 1);

// The parameters come from `arguments`, or from the one buffer that `extra` describes.
KernelLaunch make_launch(const void* function, dim3 grid, dim3 block, std::size_t shared_bytes, void** arguments,
                         void** extra = nullptr);
void apply_attribute(KernelLaunch& launch, cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value);
void note_access_policy(const cudaAccessPolicyWindow& window);

std::span<std::byte> symbol_memory(const void* symbol);

void* allocate(std::size_t bytes, exec::MemoryKind kind);
// Of rows in pitched memory.
std::size_t pitch_for(std::size_t row_bytes);
std::size_t volume_of(const cudaExtent& extent);

// The whole of an entry point whose work `make` gives.
template <class Make>
cudaError_t submit(cudaStream_t stream, const Make& make) {
  return call([&] { streams().submit(stream, make()); });
}

// Makes a call that waits out of its "Async" twin's result.
inline cudaError_t and_wait(cudaError_t submitted) {
  return submitted != cudaSuccess ? submitted : cudaDeviceSynchronize();
}

}  // namespace lanewise::runtime
