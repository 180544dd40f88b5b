#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "results/kernel.hpp"
#include "session/analyze/study.hpp"

namespace lanewise::session {

// What is known of a kernel before it is decoded.
results::Kernel identity_of(const Subject& subject);

// All that follows from the code alone.
results::Kernel static_facts(const Study& study);

// Of one warp that runs each of these instructions once.
std::optional<results::Cost> cost_of(const Study& study, std::span<const std::uint32_t> instructions);

std::vector<results::LineOperations> operations_as_written(const Study& study);

}  // namespace lanewise::session
