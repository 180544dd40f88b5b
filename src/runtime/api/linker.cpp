// The driver's linker, for the common case of one input.
#include <unistd.h>

#include "load/binary.hpp"
#include "runtime/api/driver.hpp"
#include "runtime/preload/reporting.hpp"

namespace lanewise::runtime {
namespace {

using LinkedCubins = Handles<std::vector<std::byte>, CUlinkState>;

void set_link_input(CUlinkState state, std::span<const std::byte> input) {
  std::vector<std::byte>& cubin = lasting<LinkedCubins>()[state];
  const std::vector<load::FatBinary> binaries = load::find_device_code(input);
  require(!binaries.empty(), cudaErrorInvalidKernelImage);
  if (!cubin.empty() || binaries.size() > 1) stop_unmodelled("cuLinkAddData or cuLinkAddFile for a second input");
  const gpu::Gpu& gpu = card().gpu();
  cubin = load::cubin_of(binaries.front().required_image(gpu.sm_version, gpu.name), gpu.sm_version);
}

}  // namespace

extern "C" {

CUresult cuLinkCreate(unsigned count, CUjit_option* options, void** values, CUlinkState* state) {
  return driver_call([&] {
    answer_jit_options(count, options, values);
    at(state) = lasting<LinkedCubins>().add({});
  });
}

CUresult cuLinkAddData(CUlinkState state, CUjitInputType, void* data, size_t bytes, const char*, unsigned,
                       CUjit_option*, void**) {
  return driver_call([&] { set_link_input(state, {static_cast<const std::byte*>(data), bytes}); });
}

CUresult cuLinkAddFile(CUlinkState state, CUjitInputType, const char* path, unsigned, CUjit_option*, void**) {
  return driver_call([&] {
    require(access(&at(path), R_OK) == 0, cudaErrorFileNotFound);
    set_link_input(state, FileContents(path).bytes());
  });
}

CUresult cuLinkComplete(CUlinkState state, void** cubin, size_t* bytes) {
  return driver_call([&] {
    at(cubin) = lasting<LinkedCubins>()[state].data();
    set_if_wanted(bytes, lasting<LinkedCubins>()[state].size());
  });
}

CUresult cuLinkDestroy(CUlinkState state) {
  return driver_call([&] { lasting<LinkedCubins>().remove(state); });
}

}  // extern "C"
}  // namespace lanewise::runtime
