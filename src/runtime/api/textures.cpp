// Texture and surface objects.
#include <algorithm>
#include <map>

#include "exec/texture/texture.hpp"
#include "runtime/api/arguments.hpp"
#include "runtime/api/array.hpp"
#include "runtime/preload/reporting.hpp"
#include "session/device.hpp"

namespace lanewise::runtime {
namespace {

using exec::Texture;

// What the program made each object from, so that it can ask.
std::map<std::uint64_t, std::pair<cudaResourceDesc, cudaTextureDesc>>& object_origins() {
  return lasting<std::map<std::uint64_t, std::pair<cudaResourceDesc, cudaTextureDesc>>>();
}

void add_level(Texture& texture, const cudaChannelFormatDesc& format, const Region& memory, const cudaExtent& extent) {
  texture.channel = static_cast<Texture::Channel>(format.f);
  texture.channel_bytes = format.x / 8;
  texture.channels = element_bytes_of(format) / texture.channel_bytes;
  const auto length = [](std::size_t texels) {
    return static_cast<std::int32_t>(std::clamp<std::size_t>(texels, 1, INT32_MAX));
  };
  texture.levels.push_back({memory.start,
                            {length(extent.width), length(extent.height), length(extent.depth)},
                            memory.row_pitch,
                            memory.slice_pitch});
}

void add_level(Texture& texture, cudaArray_const_t handle) {
  const Array& array = arrays()[handle];
  add_level(texture, array.format, array.memory, array.extent);
}

// Programs often bind more than they have allocated, and read only what they have.
std::size_t allocated_from(const void* start) {
  const std::optional<exec::Allocation> allocation = allocation_at(start);
  if (!allocation) throw Refusal{cudaErrorInvalidValue};
  return allocation->address + allocation->bytes - reinterpret_cast<std::uint64_t>(start);
}

Texture texels_of(const cudaResourceDesc& resource) {
  Texture texture;
  if (resource.resType == cudaResourceTypeArray) {
    add_level(texture, resource.res.array.array);
  } else if (resource.resType == cudaResourceTypeMipmappedArray) {
    for (cudaArray_const_t level : mipmapped_arrays()[resource.res.mipmap.mipmap]) add_level(texture, level);
  } else if (resource.resType == cudaResourceTypeLinear) {
    const auto& [start, format, bytes] = resource.res.linear;
    add_level(texture, format, Region(start),
              {std::min(bytes, allocated_from(start)) / element_bytes_of(format), 1, 1});
  } else {
    const auto& [start, format, width, height, pitch] = resource.res.pitch2D;
    require(resource.resType == cudaResourceTypePitch2D && pitch % 32 == 0 && allocated_from(start) > 0);
    add_level(texture, format, Region(start, pitch), {width, height, 1});
  }
  return texture;
}

void set_sampling(Texture& texture, const cudaTextureDesc& sampling) {
  if (sampling.sRGB != 0 || sampling.seamlessCubemap != 0)
    stop_unmodelled("cudaCreateTextureObject with sRGB or seamlessCubemap");
  const bool integers = texture.channel != Texture::Channel::kFloat;
  texture.normalised_values = integers && sampling.readMode == cudaReadModeNormalizedFloat;
  texture.filtered = sampling.filterMode == cudaFilterModeLinear;
  require(!texture.normalised_values || texture.channel_bytes < 4, cudaErrorInvalidNormSetting);
  require(!texture.filtered || !integers || texture.normalised_values, cudaErrorInvalidFilterSetting);
  texture.filtered_between_levels =
      sampling.mipmapFilterMode == cudaFilterModeLinear && (!integers || texture.normalised_values);
  texture.normalised_coordinates = sampling.normalizedCoords != 0;
  for (int axis = 0; axis < 3; ++axis) texture.edges[axis] = static_cast<Texture::Edge>(sampling.addressMode[axis] & 3);
  std::ranges::copy(sampling.borderColor, texture.border.begin());
  texture.level_bias = sampling.mipmapLevelBias;
  texture.least_level = sampling.minMipmapLevelClamp;
  texture.greatest_level = sampling.maxMipmapLevelClamp;
}

const std::pair<cudaResourceDesc, cudaTextureDesc>& origin_of(std::uint64_t object) {
  require(object_origins().contains(object));
  return object_origins()[object];
}

}  // namespace

extern "C" {

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* object, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const cudaResourceViewDesc* view) {
  return call([&] {
    if (view != nullptr) stop_unmodelled("cudaCreateTextureObject with a resource view");
    Texture texture = texels_of(at(resource));
    set_sampling(texture, at(sampling));
    at(object) = card().device().textures().add(std::move(texture));
    object_origins()[*object] = {*resource, *sampling};
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* object, const cudaResourceDesc* resource) {
  const cudaTextureDesc unsampled{};
  return cudaCreateTextureObject(object, resource, &unsampled, nullptr);
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object) {
  return call([&] {
    card().device().textures().remove(object);
    object_origins().erase(object);
  });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t object) { return cudaDestroyTextureObject(object); }

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t object) {
  return call([&] { at(resource) = origin_of(object).first; });
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t object) {
  return cudaGetTextureObjectResourceDesc(resource, object);
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling, cudaTextureObject_t object) {
  return call([&] { at(sampling) = origin_of(object).second; });
}

}  // extern "C"
}  // namespace lanewise::runtime
