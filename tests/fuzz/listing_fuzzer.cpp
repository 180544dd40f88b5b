// Any text, through the scanner and all that is worked out from a listing short of running it.
#include <cstdlib>

#include "isa/paste.hpp"
#include "isa/sass/listing.hpp"
#include "load/listing_module.hpp"
#include "session/analyze/explain.hpp"
#include "session/analyze/launch_plan.hpp"
#include "session/analyze/statics.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lanewise;
  static const auto card = std::make_shared<const gpu::Gpu>(gpu::find("h100"));
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  isa::clean_lines(text);
  for (sass::ListedFunction& function : sass::read_listing(text).functions) {
    function.code.locations.clear();  // they name files to read
    for (sass::Instruction& instruction : function.code.instructions) instruction.location = -1;
    const auto module = load::listing_module(std::move(function));
    const session::Subject subject{.module = module,
                                   .kernel = &module->kernels.front(),
                                   .gpu = card,
                                   .from_listing = true,
                                   .surroundings = std::make_shared<const std::string>(text)};
    const session::Study study(subject);
    const session::DeepStudy deep(study);
    if (session::static_facts(study).static_.instructions != session::explain(deep, true).size()) std::abort();
    session::plan_launches(deep, {});
  }
  return 0;
}
