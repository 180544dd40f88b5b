// Cubins and fat binaries, as far as they are read without NVIDIA's tools.
#include <cstddef>
#include <cstdint>

#include "base/error.hpp"
#include "load/binary.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lanewise;
  try {
    for (const load::FatBinary& binary : load::find_device_code(std::as_bytes(std::span(data, size))))
      for (const load::Image& image : binary.images)
        if (image.kind == load::Image::Kind::kCubin) load::read_cubin(image.unpack());
  } catch (const Error&) {
    // Refusing is right.
  }
  return 0;
}
