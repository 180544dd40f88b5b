#pragma once

#include "report/write.hpp"
#include "results/diff/comparison.hpp"

// One function for each format, in the file of its name.
namespace lanewise::report {

void write_text(const results::Report& report, const Options& options, const Sink& sink);
void write_csv(const results::Report& report, const Sink& sink);
void write_sarif(const results::Report& report, const Sink& sink);
void write_html(const results::Report& report, const Sink& sink);
void write_html(const results::Comparison& comparison, const Sink& sink);

// A row of quoted cells. A spreadsheet takes none of them for a formula.
std::string csv_row(const std::vector<std::string>& cells);

}  // namespace lanewise::report
