#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/diff/code_changes.hpp"
#include "results/diff/subject.hpp"

namespace lanewise::results {

// A figure that differs, for each launch on average.
struct ValueChange {
  std::string name;  // of a measure or a metric
  double old_ = 0, new_ = 0;
  LANEWISE_FIELDS(name, old_, new_)
};

struct KernelComparison {
  std::string title;
  std::optional<Subject> old_, new_;  // none where that side lacks the kernel
  std::vector<ValueChange> values;    // those of kMeasures first
  std::vector<Finding> new_findings, mended_findings;
  Shared<CodeComparison> code;  // null where a side has no listing
  std::vector<std::string> notes;
  LANEWISE_FIELDS(title, old_, new_, values, new_findings, mended_findings, code, notes)

  bool is_unchanged() const;
};

struct Comparison {
  int format_version = kFormatVersion;
  std::string command = "diff";
  std::string old_name, new_name;
  Provenance old_provenance, new_provenance;
  std::vector<std::string> mismatches;  // of versions and cards
  std::vector<std::string> incomplete;  // runs that ended early
  std::vector<KernelComparison> kernels;
  std::vector<std::string> tripped_gates;
  LANEWISE_FIELDS(format_version, command, old_name, new_name, old_provenance, new_provenance, mismatches, incomplete,
                  kernels, tripped_gates)
};

// One side of a diff: a report, or a folder of them.
struct Side {
  std::string name;
  std::vector<Report> reports;
  bool is_folder = false;
};

// Matches kernels by stable name and launch shape. With `whatever_their_names`, by shape and order alone.
Comparison compare(const Side& old_side, const Side& new_side, bool whatever_their_names = false);

}  // namespace lanewise::results
