#pragma once

#include <optional>
#include <vector>

#include "isa/sass/dataflow.hpp"
#include "isa/sass/idioms.hpp"
#include "results/listing.hpp"
#include "results/numerics.hpp"

namespace lanewise::measure {

// For each instruction that is a fused multiply-add, who asked for it. `unfused_build` is the same kernel as
// -fmad=false compiles it; without one, the code and the source text are the only evidence.
std::vector<std::optional<results::Origin>> find_origins(const sass::Dataflow& flow,
                                                         const std::vector<sass::Idiom>& idioms,
                                                         const results::Listing& listing,
                                                         const sass::Code* unfused_build);

// Whether a sum rounds on purpose, as math routines do to split a number: in a set direction, or by adding a
// constant so large that the fraction drops off.
bool rounds_on_purpose(const sass::Dataflow& flow, std::uint32_t instruction);

}  // namespace lanewise::measure
