// Code that a program loads itself, and the driver API's launches.
#include <unistd.h>

#include <algorithm>
#include <array>

#include "load/binary.hpp"
#include "runtime/api/driver.hpp"
#include "runtime/preload/reporting.hpp"

namespace lanewise::runtime {
namespace {

// The image is read at once, as the program may then free it.
void* load_unit(const void* image) {
  require(image != nullptr);
  Unit unit{image};
  card().load(unit);
  return code().units.add(std::move(unit));
}

void* load_unit_from(const char* path) {
  require(access(&at(path), R_OK) == 0, cudaErrorFileNotFound);
  const std::string contents = read_file(path);
  load::find_device_code(std::as_bytes(std::span(contents)));  // refuses a file that is cut short
  return load_unit(contents.c_str());
}

CUlibrary library_of(CUmodule module) { return reinterpret_cast<CUlibrary>(module); }

}  // namespace

void answer_jit_options(unsigned count, const CUjit_option* options, void** values) {
  for (unsigned index = 0; index < count; ++index) {
    if (options[index] == CU_JIT_INFO_LOG_BUFFER || options[index] == CU_JIT_ERROR_LOG_BUFFER)
      set_if_wanted(static_cast<char*>(values[index]), '\0');
    if (options[index] == CU_JIT_MAX_REGISTERS) note("CU_JIT_MAX_REGISTERS is not applied when PTX is compiled.");
  }
}

extern "C" {

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, cudaJitOption*, void**, unsigned,
                                cudaLibraryOption*, void**, unsigned) {
  return call([&] { at(library) = static_cast<cudaLibrary_t>(load_unit(image)); });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption*, void**, unsigned,
                                    cudaLibraryOption*, void**, unsigned) {
  return call([&] { at(library) = static_cast<cudaLibrary_t>(load_unit_from(path)); });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return call([&] {
    card().unlink(code().units[library]);
    code().remove(library);
  });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return call([&] {
    at(kernel) =
        reinterpret_cast<cudaKernel_t>(&card().function(&code().add_function(code().units[library], &at(name))));
  });
}

cudaError_t cudaLibraryGetGlobal(void** address, size_t* bytes, cudaLibrary_t library, const char* name) {
  return call([&] {
    const std::span<std::byte> memory = card().variable({&code().units[library], &at(name)}, cudaErrorSymbolNotFound);
    set_if_wanted(address, memory.data());
    set_if_wanted(bytes, memory.size());
  });
}

// Modules and libraries are the same here, as are functions and kernels.

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return driver_call([&] { at(module) = static_cast<CUmodule>(load_unit(image)); });
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return driver_call([&] { at(module) = static_cast<CUmodule>(load_unit_from(path)); });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options, void** values) {
  answer_jit_options(count, options, values);
  return cuModuleLoadData(module, image);
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) { return cuModuleLoadData(module, image); }
CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option*, void**, unsigned, CUlibraryOption*,
                           void**, unsigned) {
  return cuModuleLoadData(reinterpret_cast<CUmodule*>(library), image);
}
CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option*, void**, unsigned, CUlibraryOption*,
                               void**, unsigned) {
  return cuModuleLoad(reinterpret_cast<CUmodule*>(library), path);
}
CUresult cuLibraryUnload(CUlibrary library) { return DriverCall()(cudaLibraryUnload(library)); }
CUresult cuModuleUnload(CUmodule module) { return cuLibraryUnload(library_of(module)); }
CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return DriverCall()(cudaLibraryGetKernel(kernel, library, name));
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return cuLibraryGetKernel(reinterpret_cast<CUkernel*>(function), library_of(module), name);
}
CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library, const char* name) {
  return DriverCall()(cudaLibraryGetGlobal(as<void*>(address), bytes, library, name));
}
CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  return cuLibraryGetGlobal(address, bytes, library_of(module), name);
}
CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return DriverCall()(cudaGetFuncBySymbol(function, kernel));
}
CUresult cuFuncGetName(const char** name, CUfunction function) { return DriverCall()(cudaFuncGetName(name, function)); }
CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache preference) {
  return DriverCall()(cudaFuncSetCacheConfig(function, static_cast<cudaFuncCache>(preference)));
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return DriverCall()(cudaFuncSetAttribute(function, static_cast<cudaFuncAttribute>(attribute), value));
}
CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice) {
  return cuFuncSetAttribute(reinterpret_cast<CUfunction>(kernel), attribute, value);
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return driver_call([&] {
    cudaFuncAttributes facts;
    check(cudaFuncGetAttributes(&facts, function));
    // In the order of CUfunction_attribute.
    const std::array values = {facts.maxThreadsPerBlock,
                               static_cast<int>(facts.sharedSizeBytes),
                               static_cast<int>(facts.constSizeBytes),
                               static_cast<int>(facts.localSizeBytes),
                               facts.numRegs,
                               facts.ptxVersion,
                               facts.binaryVersion,
                               facts.cacheModeCA,
                               facts.maxDynamicSharedSizeBytes,
                               facts.preferredShmemCarveout,
                               facts.clusterDimMustBeSet,
                               facts.requiredClusterWidth,
                               facts.requiredClusterHeight,
                               facts.requiredClusterDepth,
                               facts.nonPortableClusterSizeAllowed,
                               facts.clusterSchedulingPolicyPreference};
    require(static_cast<std::size_t>(attribute) < values.size());
    at(value) = values[attribute];
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     size_t shared_bytes) {
  return DriverCall()(cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes));
}

CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* block, CUfunction function, CUoccupancyB2DSize shared_for,
                                          size_t shared_bytes, int limit) {
  return driver_call([&] {
    int most = 0;
    cuFuncGetAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
    int best_blocks = 0;
    at(block) = 0;
    for (int threads = limit > 0 ? std::min(limit, most) : most; threads > 0; threads = (threads - 1) / 32 * 32) {
      int blocks = 0;
      check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads,
                                                          shared_for != nullptr ? shared_for(threads) : shared_bytes));
      if (blocks * threads > best_blocks * *block) best_blocks = blocks, *block = threads;
    }
    at(grid) = best_blocks * static_cast<int>(card().gpu().sm_count);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void** extra) {
  return driver_call([&] {
    KernelLaunch launch = make_launch(function, {at(config).gridDimX, config->gridDimY, config->gridDimZ},
                                      {config->blockDimX, config->blockDimY, config->blockDimZ}, config->sharedMemBytes,
                                      arguments, extra);
    for (const cudaLaunchAttribute& attribute : std::span(as<cudaLaunchAttribute>(config->attrs), config->numAttrs))
      apply_attribute(launch, attribute.id, attribute.val);
    streams().submit(config->hStream, std::move(launch));
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** arguments,
                        void** extra) {
  const CUlaunchConfig config{grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream};
  return cuLaunchKernelEx(&config, function, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                   CUstream stream, void** arguments) {
  return DriverCall()(cudaLaunchCooperativeKernel(function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
                                                  arguments, shared_bytes, stream));
}

}  // extern "C"
}  // namespace lanewise::runtime
