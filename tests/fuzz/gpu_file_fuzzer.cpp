#include <cstdlib>

#include "base/error.hpp"
#include "base/file.hpp"
#include "gpu/occupancy.hpp"
#include "gpu/peaks.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lanewise;
  static const TemporaryFolder folder;
  write_file(folder / "card.toml", {reinterpret_cast<const char*>(data), size});
  try {
    const gpu::Gpu card = gpu::find(folder / "card.toml");
    if (gpu::peaks(card).empty()) std::abort();
    if (card.performance && gpu::occupancy(card, {.threads = 64, .registers_per_thread = 40}).percent > 100)
      std::abort();
  } catch (const Error&) {
    // A refusal is a right answer.
  }
  return 0;
}
