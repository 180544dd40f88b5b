#include "cli/report_options.hpp"

#include <algorithm>

#include "base/scan.hpp"

namespace lanewise::cli {
namespace {

// Each in the order of its enum.
const std::vector<std::string> kDetailNames = {"summary", "lines", "instructions"};
const std::vector<std::string> kFormatNames = {"text", "json", "csv", "html", "sarif"};

template <class Enum>
Enum named(const std::vector<std::string>& names, const std::string& name) {
  return static_cast<Enum>(std::find(names.begin(), names.end(), name) - names.begin());
}

}  // namespace

void ReportOptions::declare(Options& options) {
  options.choice("--detail", &detail_, {"summary", "lines", "instructions"},
                 "How far the text report breaks the code down");
  options.add("--metrics", &metrics_, "NAME,...", "Nsight Compute metrics to show, by name, stem or regex:PATTERN");
}

report::Options ReportOptions::settled(const Output& output) const {
  report::Options options{.format = named<report::Format>(kFormatNames, output.format()),
                          .colour = output.colour(),
                          .detail = named<report::Detail>(kDetailNames, detail_)};
  for (std::string_view list : metrics_)
    while (!list.empty()) options.metrics.emplace_back(scan::trimmed(scan::take_until(list, ',')));
  return options;
}

}  // namespace lanewise::cli
