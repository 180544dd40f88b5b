// The driver API, on a kernel given as PTX.
#include <cuda.h>

#include "transcript.cuh"

const char* const kPtx = R"(
.version 8.0
.target sm_75
.address_size 64
.global .u32 bias = 100;
.visible .entry fill(.param .u32 amount, .param .u64 out) {
  .reg .b32 %r<3>;
  .reg .b64 %rd;
  mov.u32 %r0, %tid.x;
  ld.param.u32 %r1, [amount];
  ld.global.u32 %r2, [bias];
  mad.lo.u32 %r1, %r0, %r1, %r2;
  ld.param.u64 %rd, [out];
  mad.wide.u32 %rd, %r0, 4, %rd;
  st.u32 [%rd], %r1;
  ret;
})";

void show_status(const char* call, CUresult status) {
  const char* name = nullptr;
  cuGetErrorName(status, &name);
  std::printf("%s -> %s\n", call, name);
}

void tensor_maps(CUdeviceptr memory) {
  CUtensorMap map;
  const auto encode = [&](CUdeviceptr start, cuuint64_t stride, cuuint32_t box_width, CUtensorMapSwizzle swizzle) {
    const cuuint64_t size[] = {64, 4};
    const cuuint32_t box[] = {box_width, 2}, steps[] = {1, 1};
    return cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, reinterpret_cast<void*>(start), size,
                                  &stride, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
                                  CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  };
  SHOW(encode(memory, 256, 32, CU_TENSOR_MAP_SWIZZLE_128B));
  SHOW(encode(memory + 4, 256, 32, CU_TENSOR_MAP_SWIZZLE_NONE));
  SHOW(encode(memory, 260, 32, CU_TENSOR_MAP_SWIZZLE_NONE));
  SHOW(encode(memory, 128, 32, CU_TENSOR_MAP_SWIZZLE_NONE));
  SHOW(encode(memory, 256, 3, CU_TENSOR_MAP_SWIZZLE_NONE));
  SHOW(encode(memory, 256, 260, CU_TENSOR_MAP_SWIZZLE_NONE));
  SHOW(encode(memory, 256, 32, CU_TENSOR_MAP_SWIZZLE_64B));
}

int main() {
  CUdevice device;
  CUcontext context;
  CUmodule module;
  CUfunction function;
  CUdeviceptr values, bias;
  std::size_t bytes = 0;
  char name[64];
  int value = 0;
  SHOW(cuInit(0));
  SHOW(cuDeviceGet(&device, 1));
  SHOW(cuDeviceGet(&device, 0));
  cuDeviceGetName(name, sizeof name, device);
  cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
  std::printf("%s, %d SMs\n", name, value);
  SHOW(cuCtxCreate(&context, nullptr, 0, device));
  SHOW(cuModuleLoad(&module, "no such file"));
  SHOW(cuModuleLoadData(&module, "no code"));
  SHOW(cuModuleLoadData(&module, kPtx));
  SHOW(cuModuleGetFunction(&function, module, "other"));
  SHOW(cuModuleGetFunction(&function, module, "fill"));
  SHOW(cuModuleGetGlobal(&bias, &bytes, module, "other"));
  SHOW(cuModuleGetGlobal(&bias, &bytes, module, "bias"));
  SHOW_VALUE(bytes);
  cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
  SHOW_VALUE(value);
  SHOW(cuMemAlloc(&values, 0));
  SHOW(cuMemAlloc(&values, 1024));
  SHOW(cuMemsetD32(values, 9, 8));

  int amount = 2;
  void* arguments[] = {&amount, &values};
  SHOW(cuLaunchKernel(function, 1, 1, 1, 2000, 1, 1, 0, nullptr, arguments, nullptr));
  SHOW(cuLaunchKernel(function, 1, 1, 1, 6, 1, 1, 0, nullptr, arguments, nullptr));
  show_ints("by pointers", reinterpret_cast<int*>(values), 8);

  struct {
    int amount;
    CUdeviceptr out;
  } packed{3, values};
  bytes = sizeof packed;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  SHOW(cuMemcpyHtoD(bias, &amount, 4));
  SHOW(cuLaunchKernel(function, 1, 1, 1, 4, 1, 1, 0, nullptr, nullptr, extra));
  SHOW(cuCtxSynchronize());
  show_ints("packed", reinterpret_cast<int*>(values), 8);

  decltype(&cuMemcpyDtoH) copy = nullptr;
  SHOW(cudaGetDriverEntryPointByVersion("cuMemcpyDtoH", reinterpret_cast<void**>(&copy), 12000, cudaEnableDefault));
  SHOW(copy(&value, values + 4, 4));
  SHOW_VALUE(value);
  tensor_maps(values);
  SHOW(cuMemFree(values));
  SHOW(cuModuleUnload(module));
  SHOW(cuCtxDestroy(context));
}
