#include "report/write.hpp"

#include "base/error.hpp"
#include "results/json.hpp"

namespace lanewise::report {

void write(const results::Report& report, const Options& options, const Sink& sink) {
  if (options.format != Format::kJson) throw unsupported("only --format json is written so far");
  results::write_json(report, sink);
}

std::string render(const results::Report& report, const Options& options) {
  std::string text;
  write(report, options, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace lanewise::report
