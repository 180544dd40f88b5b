// The driver API's arrays, textures and surfaces.
#include <algorithm>
#include <tuple>

#include "runtime/api/driver.hpp"
#include "runtime/preload/reporting.hpp"

namespace lanewise::runtime {
namespace {

cudaChannelFormatDesc channel_format(CUarray_format format, unsigned channels) {
  cudaChannelFormatKind kind = cudaChannelFormatKindFloat;
  int bits = format == CU_AD_FORMAT_HALF ? 16 : 32;
  if (format <= CU_AD_FORMAT_SIGNED_INT32) {
    const bool is_signed = format >= CU_AD_FORMAT_SIGNED_INT8;
    kind = is_signed ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned;
    bits = 8 << ((format - (is_signed ? CU_AD_FORMAT_SIGNED_INT8 : CU_AD_FORMAT_UNSIGNED_INT8)) & 3);
  } else if (format != CU_AD_FORMAT_HALF && format != CU_AD_FORMAT_FLOAT) {
    stop_unmodelled(fmt::format("a function with CUarray_format {}", static_cast<int>(format)));
  }
  return {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 3 ? bits : 0, kind};
}

cudaResourceDesc runtime_resource(const CUDA_RESOURCE_DESC& given) {
  cudaResourceDesc resource{static_cast<cudaResourceType>(given.resType)};
  const auto& [array, mipmap, linear, pitched] =
      std::tie(given.res.array, given.res.mipmap, given.res.linear, given.res.pitch2D);
  if (given.resType == CU_RESOURCE_TYPE_ARRAY) resource.res.array = {reinterpret_cast<cudaArray_t>(array.hArray)};
  if (given.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
    resource.res.mipmap = {reinterpret_cast<cudaMipmappedArray_t>(mipmap.hMipmappedArray)};
  if (given.resType == CU_RESOURCE_TYPE_LINEAR)
    resource.res.linear = {pointer_to(linear.devPtr), channel_format(linear.format, linear.numChannels),
                           linear.sizeInBytes};
  if (given.resType == CU_RESOURCE_TYPE_PITCH2D)
    resource.res.pitch2D = {pointer_to(pitched.devPtr), channel_format(pitched.format, pitched.numChannels),
                            pitched.width, pitched.height, pitched.pitchInBytes};
  return resource;
}

cudaTextureDesc runtime_sampling(const CUDA_TEXTURE_DESC& given) {
  const auto flag = [&](unsigned bit) { return static_cast<int>((given.flags & bit) != 0); };
  cudaTextureDesc sampling{
      .filterMode = static_cast<cudaTextureFilterMode>(given.filterMode),
      .readMode = flag(CU_TRSF_READ_AS_INTEGER) != 0 ? cudaReadModeElementType : cudaReadModeNormalizedFloat,
      .sRGB = flag(CU_TRSF_SRGB),
      .normalizedCoords = flag(CU_TRSF_NORMALIZED_COORDINATES),
      .mipmapFilterMode = static_cast<cudaTextureFilterMode>(given.mipmapFilterMode),
      .mipmapLevelBias = given.mipmapLevelBias,
      .minMipmapLevelClamp = given.minMipmapLevelClamp,
      .maxMipmapLevelClamp = given.maxMipmapLevelClamp,
      .seamlessCubemap = flag(CU_TRSF_SEAMLESS_CUBEMAP)};
  for (int axis = 0; axis < 3; ++axis)
    sampling.addressMode[axis] = static_cast<cudaTextureAddressMode>(given.addressMode[axis]);
  std::ranges::copy(given.borderColor, sampling.borderColor);
  return sampling;
}

}  // namespace

extern "C" {

CUresult cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  return driver_call([&] {
    const cudaChannelFormatDesc format = channel_format(at(shape).Format, shape->NumChannels);
    check(
        cudaMalloc3DArray(as<cudaArray_t>(array), &format, {shape->Width, shape->Height, shape->Depth}, shape->Flags));
  });
}

CUresult cuArrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  if (shape == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_ARRAY3D_DESCRIPTOR flat{shape->Width, shape->Height, 0, shape->Format, shape->NumChannels, 0};
  return cuArray3DCreate(array, &flat);
}

CUresult cuArrayDestroy(CUarray array) { return DriverCall()(cudaFreeArray(reinterpret_cast<cudaArray_t>(array))); }

CUresult cuTexObjectCreate(CUtexObject* object, const CUDA_RESOURCE_DESC* texels, const CUDA_TEXTURE_DESC* how,
                           const CUDA_RESOURCE_VIEW_DESC* view) {
  return driver_call([&] {
    const cudaResourceDesc resource = runtime_resource(at(texels));
    cudaTextureDesc sampling = runtime_sampling(at(how));
    const auto create = [&] {
      return cudaCreateTextureObject(object, &resource, &sampling, reinterpret_cast<const cudaResourceViewDesc*>(view));
    };
    cudaError_t status = create();
    // The driver reads 32-bit integers as they are, whatever the flags.
    if (status == cudaErrorInvalidNormSetting) sampling.readMode = cudaReadModeElementType, status = create();
    check(status);
  });
}

CUresult cuSurfObjectCreate(CUsurfObject* object, const CUDA_RESOURCE_DESC* texels) {
  const CUDA_TEXTURE_DESC unsampled{};
  return cuTexObjectCreate(object, texels, &unsampled, nullptr);
}

CUresult cuTexObjectDestroy(CUtexObject object) { return DriverCall()(cudaDestroyTextureObject(object)); }
CUresult cuSurfObjectDestroy(CUsurfObject object) { return cuTexObjectDestroy(object); }

}  // extern "C"
}  // namespace lanewise::runtime
