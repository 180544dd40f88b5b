#pragma once

#include <span>

#include "isa/sass/listing.hpp"
#include "isa/sass/passages.hpp"

namespace lanewise::sass {

// The last step in reading a listing: settles a function's architecture, offsets, branch targets and control codes.
ListedFunction place_function(Passage function, std::span<const InlineStack> locations, int preferred_sm);

}  // namespace lanewise::sass
