#pragma once

#include <vector>

#include "results/finding.hpp"
#include "results/listing.hpp"

namespace lanewise::results {

// Errors first, then by gain.
void rank(std::vector<Finding>& findings);

// Removes and returns those that a comment waives: `lanewise: ignore RULE`, on their line or alone on the line above.
std::vector<Finding> take_suppressed(std::vector<Finding>& findings, const Listing& listing);

}  // namespace lanewise::results
