#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "measure/numerics/steps.hpp"
#include "results/listing.hpp"
#include "session/analyze/study.hpp"
#include "session/numerics/options.hpp"

namespace lanewise::session {

// What the code alone says of a kernel's floating-point arithmetic.
struct FloatKernel {
  FloatKernel(std::shared_ptr<const load::Module> module, const load::Kernel& kernel, exec::Program& lowered,
              const NumericsOptions& options);

  // "p[2*i + 1] * scale", for an instruction that multiplies.
  std::string product_text(std::uint32_t instruction) const;

  exec::Program& program;
  const Subject subject;
  const Study study;
  const DeepStudy deep;
  const results::Shared<results::Listing> listing;
  const std::shared_ptr<const sass::Code> unfused_build;  // may be null
  const std::vector<std::optional<results::Origin>> origins;
  const measure::Plan plan;
  std::string_view irreversible_step;  // what it does that cannot be undone for another run, if anything
  bool depends_on_order = false;       // of its blocks
};

}  // namespace lanewise::session
