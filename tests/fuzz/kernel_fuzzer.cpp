// Any listing, run by the executor. It may fault or be refused, but must stay within its own memory.
#include "base/error.hpp"
#include "exec/bench.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lanewise;
  for (sass::ListedFunction& function :
       sass::read_listing({reinterpret_cast<const char*>(data), size}, "sm_90").functions) {
    exec::Bench bench;
    bench.grid.x = 2;
    bench.block.x = 136;
    bench.instruction_limit = 5000;
    try {
      bench.run(std::move(function.code));
    } catch (const Error&) {
    }
  }
  return 0;
}
