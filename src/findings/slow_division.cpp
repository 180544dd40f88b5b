#include <fmt/core.h>

#include <algorithm>

#include "base/wording.hpp"
#include "findings/rules.hpp"

namespace lanewise::findings {
namespace {

using sass::IdiomKind;

// A division that is a smaller part of the launch's instructions is a flaw only where it takes time.
constexpr double kTellingShare = 0.05;
constexpr double kTellingSpeedup = 1.05;

std::string_view fix_for(const sass::Idiom& idiom) {
  switch (idiom.kind) {
    case IdiomKind::kIntegerDivision:
    case IdiomKind::kIntegerModulo:
    case IdiomKind::kIntegerDivisionAndModulo:
      return idiom.bits == 64
                 ? "Use 32-bit integers where the values fit, or make the divisor a compile-time constant."
                 : "Make the divisor a compile-time constant or a power of two, or precompute a multiplier "
                   "for it. A 2D grid gives row and column with no division.";
    case IdiomKind::kFloatDivision:
      return "Multiply by a reciprocal that is computed once, or use __fdividef. Either can change the last bits.";
    case IdiomKind::kDoubleDivision:
      return "Multiply by a reciprocal that is computed once, which can change the last bit.";
    default: return {};
  }
}

// The multiply that replaces the division is then free.
bool fuses_into_add(const Observation& seen, const sass::Idiom& idiom) {
  const std::span<const sass::Dataflow::Link> uses = seen.dataflow.outputs(idiom.result);
  return !uses.empty() && std::ranges::all_of(uses, [&](const sass::Dataflow::Link& use) {
    return seen.dataflow.row(use.instruction).arithmetic == sass::Arithmetic::kAdd ||
           seen.counts(use.instruction).executed == 0;
  });
}

}  // namespace

Flaws slow_division(const Observation& seen) {
  std::map<std::uint32_t, const sass::Idiom*> divisions;
  Instructions anchors;
  for (const sass::Idiom& idiom : seen.idioms) {
    if (fix_for(idiom).empty() || seen.counts(idiom.anchor).executed == 0) continue;
    divisions[idiom.anchor] = &idiom;
    anchors.push_back(idiom.anchor);
  }

  Flaws flaws;
  for (const Instructions& line : seen.by_line(anchors)) {
    measure::WhatIf remedy;
    double operations = 0, executed = 0;
    for (const std::uint32_t anchor : line) {
      const sass::Idiom& idiom = *divisions[anchor];
      operations += seen.counts(anchor).executed;
      (fuses_into_add(seen, idiom) ? remedy.removed : remedy.cheap).push_back(idiom.result);
      for (const Instructions* part : {&idiom.instructions, &idiom.subroutine})
        std::ranges::remove_copy(*part, std::back_inserter(remedy.removed), idiom.result);
    }
    std::ranges::sort(remedy.removed);
    remedy.removed.erase(std::unique(remedy.removed.begin(), remedy.removed.end()), remedy.removed.end());
    for (const Instructions* part : {&remedy.removed, &remedy.cheap})
      for (const std::uint32_t index : *part) executed += seen.counts(index).executed;

    const sass::Idiom& first = *divisions[line.front()];
    const double share = executed / seen.total_executed();
    flaws.push_back({line,
                     fmt::format("Each {} takes {:.0f} instructions, {} of all that the launch runs.",
                                 sass::name(first.kind), executed / operations, percent_text(share)),
                     std::string(fix_for(first)), std::move(remedy), executed,
                     share < kTellingShare ? kTellingSpeedup : 0});
  }
  return flaws;
}

}  // namespace lanewise::findings
