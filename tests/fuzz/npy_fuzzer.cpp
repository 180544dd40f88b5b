#include <cstdlib>

#include "base/error.hpp"
#include "load/npy.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const lanewise::load::NumpyArray array = lanewise::load::read_npy({reinterpret_cast<const char*>(data), size});
    if (array.data.data() + array.data.size() > reinterpret_cast<const std::byte*>(data + size)) std::abort();
  } catch (const lanewise::Error&) {
    // A refusal is a right answer.
  }
  return 0;
}
