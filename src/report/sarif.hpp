#pragma once

#include <string>
#include <vector>

#include "report/write.hpp"
#include "results/grouping.hpp"

namespace lanewise::report {

struct SarifRun {
  std::vector<results::KernelFinding> findings;
  std::string version;
  std::string input;       // the file that stands for findings with no line
  std::string incomplete;  // why; empty where the run ended well
};

void write_sarif(const SarifRun& run, const Sink& sink);

}  // namespace lanewise::report
