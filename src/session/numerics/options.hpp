#pragma once

#include <memory>
#include <string>
#include <vector>

#include "load/module.hpp"

namespace lanewise::session {

struct Subject;

struct NumericsOptions {
  // The same kernels, as -fmad=false builds them. They settle who fused each multiply-add.
  std::vector<std::shared_ptr<const load::Module>> unfused_builds;
  const Subject* lone_kernel = nullptr;  // which says more of its parameters than a module does
};

// With every cubin in the folder as an unfused build.
NumericsOptions numerics_options_from(const std::string& folder);

}  // namespace lanewise::session
