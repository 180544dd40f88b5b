#include "runtime/api/arguments.hpp"

#include <cuda.h>

#include <algorithm>
#include <cstring>

#include "base/wording.hpp"
#include "runtime/api/array.hpp"
#include "runtime/preload/reporting.hpp"

namespace lanewise::runtime {
namespace {

bool is_empty(const cudaExtent& extent) { return extent.width == 0 || extent.height == 0 || extent.depth == 0; }

void require_pitch(const Region& region, const cudaExtent& extent, cudaError_t otherwise) {
  require(region.row_pitch >= extent.width || (region.row_pitch == 0 && extent.height == 1), otherwise);
}

// A region that starts in an allocation must end in it. Only the host's side may lie outside all of them.
void require_inside(const Region& region, const cudaExtent& extent, bool on_device) {
  const std::optional<exec::Allocation> allocation = allocation_at(region.start);
  require(region.start != nullptr && (allocation || !on_device));
  if (!allocation) return;
  const std::uint64_t room = allocation->address + allocation->bytes - reinterpret_cast<std::uint64_t>(region.start);
  const auto last_row = static_cast<std::uint64_t>(region.row(extent.height - 1, extent.depth - 1) - region.start);
  require(last_row <= room && extent.width <= room - last_row);
}

Region region_in(const cudaPitchedPtr& memory, const cudaPos& position) {
  Region region(memory.ptr, memory.pitch, memory.pitch * memory.ysize);
  region.start = region.row(position.y, position.z) + position.x;
  return region;
}

std::byte* symbol_part(const void* symbol, std::size_t bytes, std::size_t offset) {
  const std::span<std::byte> memory = symbol_memory(symbol);
  require(offset <= memory.size() && bytes <= memory.size() - offset);
  return memory.data() + offset;
}

void copy_packed_parameters(std::vector<std::byte>& parameters, void** extra) {
  const void* buffer = nullptr;
  std::size_t bytes = 0;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = extra[1];
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) bytes = at(static_cast<std::size_t*>(extra[1]));
  }
  require(buffer != nullptr);
  std::memcpy(parameters.data(), buffer, std::min(bytes, parameters.size()));
}

}  // namespace

Copy make_copy(const Region& to, const Region& from, const cudaExtent& extent, cudaMemcpyKind kind) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  if (is_empty(extent)) return {};
  for (const Region& side : {to, from}) require_pitch(side, extent, cudaErrorInvalidPitchValue);
  require_inside(to, extent, kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice);
  require_inside(from, extent, kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice);
  return {to, from, extent};
}

Copy make_copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return make_copy(Region(to), Region(from), bytes_in_a_row(bytes), kind);
}

Copy make_copy(const cudaMemcpy3DParms& parameters) {
  // Where an array takes part, the extent and that array's position count elements.
  cudaExtent extent = parameters.extent;
  if (const cudaArray_t array = parameters.srcArray != nullptr ? parameters.srcArray : parameters.dstArray)
    extent.width *= arrays()[array].element_bytes;
  const auto region = [&](cudaArray_t handle, const cudaPitchedPtr& memory, const cudaPos& position) {
    require((handle == nullptr) != (memory.ptr == nullptr));
    if (handle == nullptr) return region_in(memory, position);
    const Array& array = arrays()[handle];
    return array.region({position.x * array.element_bytes, position.y, position.z}, extent);
  };
  return make_copy(region(parameters.dstArray, parameters.dstPtr, parameters.dstPos),
                   region(parameters.srcArray, parameters.srcPtr, parameters.srcPos), extent, parameters.kind);
}

Copy copy_to_symbol(const void* symbol, const void* from, std::size_t bytes, std::size_t offset, cudaMemcpyKind kind) {
  std::byte* const to = symbol_part(symbol, bytes, offset);
  require(kind != cudaMemcpyDeviceToHost && kind != cudaMemcpyHostToHost, cudaErrorInvalidMemcpyDirection);
  return make_copy(to, from, bytes, kind);
}

Copy copy_from_symbol(void* to, const void* symbol, std::size_t bytes, std::size_t offset, cudaMemcpyKind kind) {
  const std::byte* const from = symbol_part(symbol, bytes, offset);
  require(kind != cudaMemcpyHostToDevice && kind != cudaMemcpyHostToHost, cudaErrorInvalidMemcpyDirection);
  return make_copy(to, from, bytes, kind);
}

Fill make_fill(const Region& to, const cudaExtent& extent, std::uint32_t pattern, std::uint32_t pattern_bytes) {
  require(pattern_bytes == 1 || pattern_bytes == 2 || pattern_bytes == 4);
  if (is_empty(extent)) return {};
  require(reinterpret_cast<std::uintptr_t>(to.start) % pattern_bytes == 0);
  require_pitch(to, extent, cudaErrorInvalidValue);
  require_inside(to, extent, true);
  return {to, extent, pattern, pattern_bytes};
}

KernelLaunch make_launch(const void* function, dim3 grid, dim3 block, std::size_t shared_bytes, void** arguments,
                         void** extra) {
  const Function& known = card().function(function);
  const load::Kernel& kernel = *known.kernel;
  KernelLaunch launch{&known, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, known.cluster};
  launch.shared_bytes = static_cast<std::uint32_t>(shared_bytes);
  launch.parameters.resize(kernel.parameter_bytes);
  if (kernel.parameters.empty()) return launch;
  require((arguments == nullptr) != (extra == nullptr));
  if (extra != nullptr) copy_packed_parameters(launch.parameters, extra);
  for (std::size_t index = 0; arguments != nullptr && index < kernel.parameters.size(); ++index)
    std::memcpy(launch.parameters.data() + kernel.parameters[index].offset, arguments[index],
                kernel.parameters[index].bytes);
  return launch;
}

void apply_attribute(KernelLaunch& launch, cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value) {
  switch (id) {
    case cudaLaunchAttributeCooperative: launch.cooperative = value.cooperative != 0; break;
    case cudaLaunchAttributeClusterDimension:
      launch.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
      break;
    case cudaLaunchAttributeAccessPolicyWindow: note_access_policy(value.accessPolicyWindow); break;
    // These choose among orders and placements, and this runtime's are always allowed.
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributeSynchronizationPolicy:
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    case cudaLaunchAttributeProgrammaticStreamSerialization:
    case cudaLaunchAttributeProgrammaticEvent:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributeMemSyncDomainMap:
    case cudaLaunchAttributeMemSyncDomain:
    case cudaLaunchAttributePreferredClusterDimension:
    case cudaLaunchAttributeLaunchCompletionEvent: break;
    case cudaLaunchAttributePreferredSharedMemoryCarveout:
      launch.preferred_carveout = static_cast<int>(value.sharedMemCarveout);
      break;
    default: stop_unmodelled(fmt::format("a launch with cudaLaunchAttributeID {}", static_cast<int>(id)));
  }
}

void note_access_policy(const cudaAccessPolicyWindow& window) {
  if (window.num_bytes != 0) note("The program sets an L2 access policy window, which the predicted times leave out.");
}

std::span<std::byte> symbol_memory(const void* symbol) {
  const auto known = code().symbols.find(symbol);
  if (known != code().symbols.end()) return card().variable(known->second, cudaErrorInvalidSymbol);
  // The host names a managed variable by the address that it has on the device.
  for (const auto& [handle, unit] : code().units)
    for (const auto& [pointer, name] : unit->managed)
      if (*pointer == symbol && unit->linked != nullptr)
        return card().variable({unit.get(), name}, cudaErrorInvalidSymbol);
  throw Refusal{cudaErrorInvalidSymbol};
}

void* allocate(std::size_t bytes, exec::MemoryKind kind) {
  if (bytes == 0) return nullptr;
  void* const memory = card().memory().allocate(bytes, kind);
  if (memory != nullptr) return memory;
  note(
      fmt::format("An allocation of {} failed with cudaErrorMemoryAllocation: it does not fit in the {} of the {}, or "
                  "in this machine's memory.",
                  bytes_text(bytes), bytes_text(card().gpu().memory_bytes), card().gpu().name));
  throw Refusal{cudaErrorMemoryAllocation};
}

std::size_t pitch_for(std::size_t row_bytes) {
  constexpr std::size_t kAlignment = 512;
  return (row_bytes + kAlignment - 1) / kAlignment * kAlignment;
}

std::size_t volume_of(const cudaExtent& extent) {
  std::size_t volume = 0;
  require(!__builtin_mul_overflow(extent.width, extent.height, &volume) &&
              !__builtin_mul_overflow(volume, extent.depth, &volume),
          cudaErrorMemoryAllocation);
  return volume;
}

}  // namespace lanewise::runtime
