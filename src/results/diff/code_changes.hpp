#pragma once

#include <string>
#include <vector>

#include "results/diff/alignment.hpp"
#include "results/diff/subject.hpp"

namespace lanewise::results {

struct CodeChange {
  std::string kind;  // "narrower-access", "wider-access", "contraction", "constant", or "code" for any edit at all
  std::string words;
  LANEWISE_FIELDS(kind, words)
};

struct CodeComparison {
  static constexpr std::string_view kTable = "code";

  std::vector<CodeChange> changes;
  std::vector<std::string> notes;
  std::vector<AlignedRow> rows;  // none where nothing changed
  LANEWISE_FIELDS(changes, notes, rows)
};

// Both must have a listing.
CodeComparison compare_code(const Subject& old_subject, const Subject& new_subject);

}  // namespace lanewise::results
