#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "isa/sass/dataflow.hpp"
#include "isa/sass/idioms.hpp"
#include "measure/execution.hpp"
#include "measure/patterns/access_sampler.hpp"
#include "measure/races/race_checker.hpp"
#include "measure/timing/what_if.hpp"
#include "results/listing.hpp"

namespace lanewise::findings {

// Indices into the kernel's code.
using Instructions = std::vector<std::uint32_t>;

// All that the rules know of a launch.
struct Observation {
  const measure::LaunchFacts& launch;
  const measure::Execution& execution;
  const results::Listing& listing;
  const sass::Dataflow& dataflow;
  const std::vector<sass::Idiom>& idioms;
  const measure::AccessSamples& samples;
  const measure::Races& races;

  const sass::Instruction& instruction(std::uint32_t index) const { return launch.code.instructions[index]; }
  const exec::InstructionCounts& counts(std::uint32_t index) const { return execution.counts[index]; }
  const measure::SampledRequests* sampled(std::uint32_t index, exec::Space space) const;
  std::uint64_t total_executed() const;
  // A source line without its comment; empty where the source is not at hand.
  std::string_view code_at(const SourceLine& where) const;

  // Those that ran with some lane enabled, and pass the test.
  Instructions select(const std::function<bool(std::uint32_t)>& test) const;
  // One group for each source line; without line information, for each kind of instruction.
  std::vector<Instructions> by_line(const Instructions& instructions) const;
  exec::Traffic traffic(const Instructions& instructions, exec::Space space) const;
  // Moves the one that wastes most transactions to the front.
  void lead_with_most_wasteful(Instructions& instructions, exec::Space space) const;
};

// A smaller gain is within the spread of a GPU's own timings.
inline constexpr double kNoticeableSpeedup = 1.03;

// A flaw that a rule has seen, before its gain is known.
struct Flaw {
  Instructions instructions;  // the first gives its line; none stands for the kernel's own line
  std::string evidence;       // its first sentence must stand alone
  std::string fix;
  std::optional<measure::WhatIf> remedy;  // none for an error
  double weight = 1;                      // its cost, against the rule's other flaws
  double needed_speedup = 0;              // with a smaller gain it is no flaw at all
  double needed_nanoseconds = 0;          // nor with less time saved
  bool mended_together = false;           // one change mends all of the rule's flaws
};

using Flaws = std::vector<Flaw>;

std::string_view access_noun(exec::AccessKind kind);  // "load"
bool is_atomic(exec::AccessKind kind);
bool has_word(std::string_view code, std::string_view words);  // any of a list separated by spaces

}  // namespace lanewise::findings
