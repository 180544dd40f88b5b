#include <algorithm>
#include <initializer_list>
#include <map>

#include "report/formats.hpp"
#include "results/json_writer.hpp"

// A page is the report as JSON, and the scripts of page/ that draw it.
namespace lanewise::report {
namespace {

struct PageFile {
  std::string_view stem, contents;
};

constexpr PageFile kPageFiles[] = {
#include "page_files.inc"
};

struct ReportPage {
  results::Report report;               // with each distinct launch once
  std::vector<std::uint32_t> sequence;  // of the launches, as indices into those
  LANEWISE_FIELDS(report, sequence)
};

struct PageMeasure {
  std::string name, label;
  results::Unit unit;
  bool more_is_better;
  LANEWISE_FIELDS(name, label, unit, more_is_better)
};

struct DiffPage {
  results::Comparison comparison;
  std::vector<PageMeasure> measures;
  LANEWISE_FIELDS(comparison, measures)
};

std::string_view page_file(std::string_view stem) {
  return std::ranges::find(kPageFiles, stem, &PageFile::stem)->contents;
}

template <class Page>
void write_page(const Page& page, std::initializer_list<std::string_view> scripts, const Sink& sink) {
  sink(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>lanewise</title>
<style>
)");
  sink(page_file("style"));
  sink(
      "</style>\n<body>\n<noscript>This report needs JavaScript.</noscript>\n<script id=\"data\" "
      "type=\"application/json\">\n");
  // JSON has `<` only within strings, where an escape keeps "</script>" in the user's source from ending the element.
  const Sink escaping = [&](std::string_view json) {
    for (std::size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<')) {
      sink(json.substr(0, at));
      sink("\\u003c");
      json.remove_prefix(at + 1);
    }
    sink(json);
  };
  results::JsonWriter(escaping).document(page);
  sink("</script>\n<script>\n");
  for (const std::string_view script : scripts) sink(page_file(script));
  sink("</script>\n</html>\n");
}

}  // namespace

void write_html(const results::Report& report, const Sink& sink) {
  ReportPage page{report};
  page.report.launches.clear();
  std::map<const results::Launch*, std::uint32_t> places;
  for (const results::Shared<results::Launch>& launch : report.launches) {
    const auto [place, is_new] = places.try_emplace(launch.get(), places.size());
    if (is_new) page.report.launches.push_back(launch);
    page.sequence.push_back(place->second);
  }
  write_page(page, {"common", "charts", "code", "report"}, sink);
}

void write_html(const results::Comparison& comparison, const Sink& sink) {
  DiffPage page{comparison};
  for (const results::Measure& measure : results::kMeasures)
    page.measures.push_back(
        {std::string(measure.name), std::string(measure.label), measure.unit, measure.more_is_better});
  write_page(page, {"common", "diff"}, sink);
}

}  // namespace lanewise::report
