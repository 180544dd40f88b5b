#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/fields.hpp"
#include "results/diff/code_graph.hpp"

namespace lanewise::results {

enum class Edit : std::uint8_t { kSame, kChanged, kRemoved, kAdded };
LANEWISE_ENUM_NAMES(Edit, "same", "changed", "removed", "added")

// Two instructions side by side, by their indices in their listings.
struct AlignedRow {
  Edit edit = Edit::kSame;
  std::optional<std::uint32_t> old_, new_;
  LANEWISE_SPARSE_FIELDS(edit, old_, new_)
};

// Pairs instructions by what they compute, in the order of the new code. Renamed registers and labels, and reordered
// independent instructions, leave every row the same.
std::vector<AlignedRow> align(const CodeGraph& old_code, const CodeGraph& new_code);

}  // namespace lanewise::results
