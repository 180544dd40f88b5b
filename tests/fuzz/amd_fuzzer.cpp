// Any text, through both of AMD's scanners and all that is worked out from what they find.
#include <cstdlib>

#include "base/error.hpp"
#include "isa/gcn/cost.hpp"
#include "isa/paste.hpp"
#include "isa/vliw/cost.hpp"

namespace {

void check(const lanewise::amd::Code& code, std::size_t instructions) {
  if (code.steps.size() != instructions) std::abort();
  for (const lanewise::amd::Loop& loop : code.loops)
    if (loop.first > loop.last || loop.last >= instructions) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lanewise;
  static const gpu::Gpu evergreen = gpu::find("hd5870"), cdna = gpu::find("mi300x");
  const std::vector<std::string> lines = isa::clean_lines({reinterpret_cast<const char*>(data), size});
  for (const vliw::Program& program : vliw::scan_programs(lines))
    check(vliw::cost(program, evergreen, true), program.instructions.size());
  for (gcn::Function& function : gcn::scan_functions(lines)) {
    function.architecture_stated = false;
    try {
      check(gcn::cost(function, cdna, {}, true), function.instructions.size());
    } catch (const Error&) {  // a matrix instruction that the card lacks
    }
  }
  return 0;
}
