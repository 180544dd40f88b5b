#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "results/report.hpp"

namespace lanewise::report {

enum class Format : std::uint8_t { kText, kJson, kCsv, kHtml, kSarif };

// How much of the code a text report breaks down.
enum class Detail : std::uint8_t { kSummary, kLines, kInstructions };

struct Options {
  Format format = Format::kText;
  bool colour = false;
  Detail detail = Detail::kSummary;
  std::vector<std::string> metrics;  // --metrics: names, stems or regex:PATTERN; none selects all
};

// Takes a report piece by piece, so that a long one is never whole in memory.
using Sink = std::function<void(std::string_view)>;

void write(const results::Report& report, const Options& options, const Sink& sink);
std::string render(const results::Report& report, const Options& options);

}  // namespace lanewise::report
