#include "runtime/api/array.hpp"

#include <algorithm>
#include <bit>

#include "runtime/api/arguments.hpp"
#include "runtime/preload/reporting.hpp"

namespace lanewise::runtime {
namespace {

cudaExtent at_least_one(const cudaExtent& extent) {
  return {std::max<std::size_t>(extent.width, 1), std::max<std::size_t>(extent.height, 1),
          std::max<std::size_t>(extent.depth, 1)};
}

cudaArray_t new_array(const cudaChannelFormatDesc& format, const cudaExtent& extent, unsigned flags) {
  if ((flags & (cudaArraySparse | cudaArrayDeferredMapping)) != 0)
    stop_unmodelled("cudaMallocArray for a sparse array");
  Array array{format, extent, flags, element_bytes_of(format)};
  require(extent.width != 0);
  const cudaExtent whole = at_least_one(extent);
  const std::size_t pitch = pitch_for(volume_of({whole.width, array.element_bytes, 1}));
  array.memory = Region(allocate(volume_of({pitch, whole.height, whole.depth}), exec::MemoryKind::kDevice), pitch,
                        pitch * whole.height);
  return const_cast<cudaArray_t>(arrays().add(array));
}

void free_array(cudaArray_t handle) {
  card().memory().release(arrays()[handle].memory.start);
  arrays().remove(handle);
}

Copy copy_to_array(cudaArray_const_t to, const cudaPos& position, const Region& from, const cudaExtent& box,
                   cudaMemcpyKind kind) {
  return make_copy(arrays()[to].region(position, box), from, box, kind);
}

Copy copy_from_array(const Region& to, cudaArray_const_t from, const cudaPos& position, const cudaExtent& box,
                     cudaMemcpyKind kind) {
  return make_copy(to, arrays()[from].region(position, box), box, kind);
}

// The oldest calls take an array as one run of bytes. Gives `make` each part: the end of a row, whole rows, the rest.
template <class Make>
cudaError_t copy_run(cudaArray_const_t handle, cudaPos position, std::size_t bytes, cudaStream_t stream,
                     const Make& make) {
  return call([&] {
    const std::size_t row = arrays()[handle].extent.width * arrays()[handle].element_bytes;
    require(position.x < row);
    for (std::size_t done = 0; done < bytes; position.x = 0) {
      const std::size_t width = std::min(bytes - done, row - position.x),
                        rows = width == row ? (bytes - done) / row : 1;
      streams().submit(stream, make(position, done, cudaExtent{width, rows, 1}));
      done += width * rows;
      position.y += rows;
    }
  });
}

}  // namespace

Region Array::region(const cudaPos& position, const cudaExtent& box) const {
  const cudaExtent whole = at_least_one(extent);
  require(position.x + box.width <= whole.width * element_bytes && position.y + box.height <= whole.height &&
          position.z + box.depth <= whole.depth);
  return Region(memory.row(position.y, position.z) + position.x, memory.row_pitch, memory.slice_pitch);
}

std::size_t element_bytes_of(const cudaChannelFormatDesc& format) {
  if (format.f > cudaChannelFormatKindNone)
    stop_unmodelled(fmt::format("a function with cudaChannelFormatKind {}", static_cast<int>(format.f)));
  const int channels = format.y == 0 ? 1 : format.z == 0 ? 2 : 4;
  require(format.f != cudaChannelFormatKindNone && (format.x == 8 || format.x == 16 || format.x == 32) &&
              format.x + format.y + format.z + format.w == channels * format.x,
          cudaErrorInvalidChannelDescriptor);
  return channels * format.x / 8;
}

Handles<Array, cudaArray_const_t>& arrays() { return lasting<Handles<Array, cudaArray_const_t>>(); }

Handles<MipmappedArray, cudaMipmappedArray_const_t>& mipmapped_arrays() {
  return lasting<Handles<MipmappedArray, cudaMipmappedArray_const_t>>();
}

extern "C" {

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent,
                              unsigned flags) {
  return call([&] { at(array) = new_array(at(format), extent, flags); });
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width, size_t height,
                            unsigned flags) {
  return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return call([&] {
    if (array != nullptr) free_array(array);
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags, cudaArray_t handle) {
  return call([&] {
    const Array& array = arrays()[handle];
    set_if_wanted(format, array.format);
    set_if_wanted(extent, array.extent);
    set_if_wanted(flags, array.flags);
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return call([&] { at(format) = arrays()[array].format; });
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* made, const cudaChannelFormatDesc* format, cudaExtent extent,
                                     unsigned level_count, unsigned flags) {
  return call([&] {
    const bool depth_shrinks = (flags & (cudaArrayLayered | cudaArrayCubemap)) == 0;
    const std::size_t most = std::bit_width(std::max({extent.width, extent.height, depth_shrinks ? extent.depth : 1}));
    const auto halved = [](std::size_t length) { return length > 1 ? length / 2 : length; };
    MipmappedArray levels;
    do {
      levels.push_back(new_array(at(format), extent, flags));
      extent = {halved(extent.width), halved(extent.height), depth_shrinks ? halved(extent.depth) : extent.depth};
    } while (levels.size() < std::min<std::size_t>(level_count, most));
    at(made) = const_cast<cudaMipmappedArray_t>(mipmapped_arrays().add(std::move(levels)));
  });
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* array, cudaMipmappedArray_const_t levels, unsigned level) {
  return call([&] {
    require(level < mipmapped_arrays()[levels].size());
    at(array) = mipmapped_arrays()[levels][level];
  });
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t levels) {
  return call([&] {
    if (levels == nullptr) return;
    std::ranges::for_each(mipmapped_arrays()[levels], free_array);
    mipmapped_arrays().remove(levels);
  });
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                     size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return submit(stream, [&] { return copy_to_array(to, {x, y, 0}, Region(from, pitch), {width, height, 1}, kind); });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                size_t height, cudaMemcpyKind kind) {
  return and_wait(cudaMemcpy2DToArrayAsync(to, x, y, from, pitch, width, height, kind, cudaStreamLegacy));
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                       size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return submit(stream, [&] { return copy_from_array(Region(to, pitch), from, {x, y, 0}, {width, height, 1}, kind); });
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, cudaMemcpyKind kind) {
  return and_wait(cudaMemcpy2DFromArrayAsync(to, pitch, from, x, y, width, height, kind, cudaStreamLegacy));
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                     size_t from_y, size_t width, size_t height, cudaMemcpyKind kind) {
  return submit(cudaStreamLegacy, [&] {
    const cudaExtent box{width, height, 1};
    return copy_to_array(to, {to_x, to_y, 0}, arrays()[from].region({from_x, from_y, 0}, box), box, kind);
  });
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_run(to, {x, y, 0}, bytes, stream, [&](const cudaPos& position, std::size_t done, const cudaExtent& box) {
    return copy_to_array(to, position, Region(static_cast<const char*>(from) + done, box.width), box, kind);
  });
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return and_wait(cudaMemcpyToArrayAsync(to, x, y, from, bytes, kind, cudaStreamLegacy));
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_run(from, {x, y, 0}, bytes, stream,
                  [&](const cudaPos& position, std::size_t done, const cudaExtent& box) {
                    return copy_from_array(Region(static_cast<char*>(to) + done, box.width), from, position, box, kind);
                  });
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                cudaMemcpyKind kind) {
  return and_wait(cudaMemcpyFromArrayAsync(to, from, x, y, bytes, kind, cudaStreamLegacy));
}

}  // extern "C"
}  // namespace lanewise::runtime
