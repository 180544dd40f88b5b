// Samples every shape of texture in every mode, and prints a digest of each case. Given a file's name, it also writes
// the texels, coordinates and results there. textures.h100.xz has the first eight results of each case on an H100.
#include <cuda_fp16.h>

#include <cstdint>
#include <vector>

#include "transcript.cuh"

enum Shape { k1D, k2D, k3D, k1DLayered, k2DLayered, kCube, kPitched, kLinear, kGather, kMipmapped, kShapes };
constexpr int kSamples = 512, kWidth = 8, kHeight = 6, kDepth = 3;

__global__ void sample(cudaTextureObject_t texture, Shape shape, const float4* points, float4* out) {
  const float4 at = points[threadIdx.x];
  float4& result = out[threadIdx.x];
  const int layer = threadIdx.x % 5 - 1;
  if (shape == k1D) result = tex1D<float4>(texture, at.x);
  if (shape == k2D || shape == kPitched) result = tex2D<float4>(texture, at.x, at.y);
  if (shape == k3D) result = tex3D<float4>(texture, at.x, at.y, at.z);
  if (shape == k1DLayered) result = tex1DLayered<float4>(texture, at.x, layer);
  if (shape == k2DLayered) result = tex2DLayered<float4>(texture, at.x, at.y, layer);
  if (shape == kCube) result = texCubemap<float4>(texture, at.x - 0.5f, at.y - 0.5f, at.z - 0.5f);
  if (shape == kLinear) result = tex1Dfetch<float4>(texture, threadIdx.x % 64 - 8);
  if (shape == kGather) result = tex2Dgather<float4>(texture, at.x, at.y, 1);
  if (shape == kMipmapped) result = tex2DLod<float4>(texture, at.x, at.y, at.w);
}

__global__ void scribble(cudaSurfaceObject_t surface, int* out) {
  const int x = threadIdx.x % 12 - 2, y = threadIdx.x / 12 - 1;
  surf2Dwrite(static_cast<int>(threadIdx.x), surface, 4 * x, y, cudaBoundaryModeZero);
  __syncthreads();
  out[threadIdx.x] = surf2Dread<int>(surface, 4 * (x + 1), y, cudaBoundaryModeClamp) +
                     1000 * surf2Dread<unsigned char>(surface, 4 * x, y + 1, cudaBoundaryModeZero);
}

std::uint32_t next_random() {
  static std::uint64_t state = 1;
  return (state = state * 6364136223846793005u + 1442695040888963407u) >> 32;
}

float between(float low, float high) { return low + (high - low) * (next_random() / 4294967296.0); }

struct Format {
  const char* name;
  cudaChannelFormatDesc channels;
  cudaTextureReadMode read;
};

std::vector<char> random_texels(const cudaChannelFormatDesc& format) {
  std::vector<char> texels(512 * kWidth * 6);
  for (std::size_t at = 0; at < texels.size(); at += format.x / 8) {
    const float real = between(-4, 4);
    const __half half = real;
    const std::uint32_t bits = next_random();
    const bool is_float = format.f == cudaChannelFormatKindFloat;
    memcpy(&texels[at],
           !is_float        ? static_cast<const void*>(&bits)
           : format.x == 32 ? static_cast<const void*>(&real)
                            : &half,
           format.x / 8);
  }
  return texels;
}

void upload(cudaArray_t array, std::vector<char>& texels) {
  cudaMemcpy3DParms copy{};
  cudaArrayGetInfo(nullptr, &copy.extent, nullptr, array);
  copy.extent.height += copy.extent.height == 0, copy.extent.depth += copy.extent.depth == 0;
  copy.srcPtr = {texels.data(), 512, kWidth, copy.extent.height}, copy.dstArray = array,
  copy.kind = cudaMemcpyHostToDevice;
  cudaMemcpy3D(&copy);
}

cudaResourceDesc make_resource(Shape shape, const cudaChannelFormatDesc& format, std::vector<char>& texels) {
  cudaResourceDesc resource{};
  if (shape == kPitched || shape == kLinear) {
    void* memory = nullptr;
    cudaMalloc(&memory, texels.size()), cudaMemcpy(memory, texels.data(), texels.size(), cudaMemcpyHostToDevice);
    resource.resType = shape == kLinear ? cudaResourceTypeLinear : cudaResourceTypePitch2D;
    if (shape == kLinear) resource.res.linear = {memory, format, 160};
    if (shape == kPitched) resource.res.pitch2D = {memory, format, kWidth - 1, kHeight, 512};
  } else if (shape == kMipmapped) {
    resource.resType = cudaResourceTypeMipmappedArray;
    cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, {kWidth, kHeight, 0}, 3);
    for (int level = 0; level < 3; ++level) {
      cudaArray_t array;
      cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, level), upload(array, texels);
    }
  } else {
    const bool layered = shape == k1DLayered || shape == k2DLayered;
    cudaExtent extent{kWidth, shape == k1D || shape == k1DLayered ? 0u : kHeight,
                      layered || shape == k3D ? kDepth : 0u};
    if (shape == kCube) extent = {kWidth, kWidth, 6};
    const unsigned flags = layered            ? cudaArrayLayered
                           : shape == kCube   ? cudaArrayCubemap
                           : shape == kGather ? cudaArrayTextureGather
                                              : 0;
    cudaMalloc3DArray(&resource.res.array.array, &format, extent, flags), upload(resource.res.array.array, texels);
  }
  return resource;
}

int main(int argc, char** argv) {
  const Format formats[] = {{"float4", {32, 32, 32, 32, cudaChannelFormatKindFloat}, cudaReadModeElementType},
                            {"half2", {16, 16, 0, 0, cudaChannelFormatKindFloat}, cudaReadModeElementType},
                            {"unorm8x4", {8, 8, 8, 8, cudaChannelFormatKindUnsigned}, cudaReadModeNormalizedFloat},
                            {"snorm8x2", {8, 8, 0, 0, cudaChannelFormatKindSigned}, cudaReadModeNormalizedFloat},
                            {"unorm16x2", {16, 16, 0, 0, cudaChannelFormatKindUnsigned}, cudaReadModeNormalizedFloat},
                            {"snorm16", {16, 0, 0, 0, cudaChannelFormatKindSigned}, cudaReadModeNormalizedFloat},
                            {"short2", {16, 16, 0, 0, cudaChannelFormatKindSigned}, cudaReadModeElementType}};
  std::FILE* dump = argc > 1 ? std::fopen(argv[1], "wb") : nullptr;
  float4 *points = nullptr, *results = nullptr;
  cudaMallocHost(&points, kSamples * sizeof(float4)), cudaMallocHost(&results, kSamples * sizeof(float4));
  for (const Format& format : formats) {
    std::vector<char> texels = random_texels(format.channels);
    if (dump) std::fwrite(texels.data(), 1, texels.size(), dump);
    for (int shape = 0; shape < kShapes; ++shape) {
      const cudaResourceDesc resource = make_resource(Shape(shape), format.channels, texels);
      for (int linear = 0; linear < 2; ++linear) {
        std::printf("%s, shape %d, filter %d:", format.name, shape, linear);
        for (int mode = 0; mode < 8; ++mode) {
          cudaTextureDesc sampling{};
          for (cudaTextureAddressMode& axis : sampling.addressMode) axis = cudaTextureAddressMode(mode % 4);
          sampling.filterMode = sampling.mipmapFilterMode = cudaTextureFilterMode(linear);
          sampling.readMode = format.read, sampling.normalizedCoords = mode / 4, sampling.maxMipmapLevelClamp = 2;
          const float x = mode / 4 ? 1 : kWidth, y = mode / 4 ? 1 : kHeight, z = mode / 4 ? 1 : kDepth;
          for (int index = 0; index < kSamples; ++index)
            points[index] = {between(-0.4f * x, 1.4f * x), between(-0.4f * y, 1.4f * y), between(-0.4f * z, 1.4f * z),
                             between(-0.5f, 2.5f)};
          cudaTextureObject_t texture = 0;
          const cudaError_t status = cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
          memset(results, 0, kSamples * sizeof(float4));
          if (status == cudaSuccess) sample<<<1, kSamples>>>(texture, Shape(shape), points, results);
          cudaDeviceSynchronize(), cudaDestroyTextureObject(texture);
          std::uint32_t digest = 0;
          for (int word = 0; word < 4 * kSamples; ++word)
            digest = digest * 16777619 ^ reinterpret_cast<std::uint32_t*>(results)[word];
          std::printf(status == cudaSuccess ? " %08x" : " error %u", status == cudaSuccess ? digest : status);
          if (dump)
            std::fwrite(points, sizeof(float4), kSamples, dump), std::fwrite(results, sizeof(float4), kSamples, dump);
        }
        std::printf("\n");
      }
    }
  }
  cudaResourceDesc resource{};
  const cudaChannelFormatDesc integers = cudaCreateChannelDesc<int>();
  cudaSurfaceObject_t surface;
  cudaGetLastError();
  SHOW(cudaMallocArray(&resource.res.array.array, &integers, 8, 3, cudaArraySurfaceLoadStore));
  SHOW(cudaCreateSurfaceObject(&surface, &resource));
  scribble<<<1, 60>>>(surface, reinterpret_cast<int*>(results));
  show_ints("surface", reinterpret_cast<int*>(results), 60);
  SHOW(cudaMemcpy2DFromArray(results, 16, resource.res.array.array, 8, 1, 16, 2, cudaMemcpyDeviceToHost));
  show_ints("corner", reinterpret_cast<int*>(results), 8);
  if (dump) std::fclose(dump);
}
