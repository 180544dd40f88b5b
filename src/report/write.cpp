#include "report/write.hpp"

#include "report/formats.hpp"
#include "report/metric_selection.hpp"
#include "results/json.hpp"

namespace lanewise::report {

void write(const results::Report& whole, const Options& options, const Sink& sink) {
  const std::optional<results::Report> reduced =
      options.metrics.empty() ? std::nullopt : std::optional(with_metrics(whole, options.metrics));
  const results::Report& report = reduced ? *reduced : whole;
  switch (options.format) {
    case Format::kText: return write_text(report, options, sink);
    case Format::kJson: return results::write_json(report, sink);
    case Format::kCsv: return write_csv(report, sink);
    case Format::kSarif: return write_sarif(report, sink);
    case Format::kHtml: return write_html(report, sink);
  }
}

std::string render(const results::Report& report, const Options& options) {
  std::string text;
  write(report, options, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace lanewise::report
