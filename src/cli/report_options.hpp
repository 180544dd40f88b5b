#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "report/write.hpp"

namespace lanewise::cli {

// --detail and --metrics, which shape a report in whatever format `Output` has settled on.
class ReportOptions {
 public:
  void declare(Options& options);
  report::Options settled(const Output& output) const;

 private:
  std::string detail_ = "summary";
  std::vector<std::string> metrics_;
};

}  // namespace lanewise::cli
