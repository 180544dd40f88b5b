#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/kernel_name.hpp"
#include "report/formats.hpp"
#include "report/sarif.hpp"
#include "report/text_style.hpp"
#include "results/rules.hpp"

namespace lanewise::report {
namespace {

using Json = nlohmann::ordered_json;

std::string percent_encoded(std::string_view path) {
  std::string uri;
  for (const unsigned char c : path) {
    if (std::isalnum(c) != 0 || std::string_view("/-._~").find(static_cast<char>(c)) != std::string_view::npos)
      uri += static_cast<char>(c);
    else
      uri += fmt::format("%{:02X}", c);
  }
  return uri;
}

// Code review needs paths relative to the checkout, which is where CI runs.
Json artifact(const std::string& file) {
  const std::filesystem::path path = std::filesystem::absolute(file).lexically_normal();
  const std::filesystem::path relative = path.lexically_relative(std::filesystem::current_path());
  if (relative.empty() || *relative.begin() == "..") return {{"uri", "file://" + percent_encoded(path.string())}};
  return {{"uri", percent_encoded(relative.string())}, {"uriBaseId", "%SRCROOT%"}};
}

Json result_of(const results::KernelFinding& found, const std::string& fallback_file) {
  const results::Finding& finding = found.finding;
  std::string message = fmt::format("{}: {}", function_name(found.kernel), finding.evidence);
  if (!finding.fix.empty()) message += fmt::format(" Fix: {}", finding.fix);
  if (finding.speedup) message += fmt::format(" Predicted gain: {:.2f}x.", *finding.speedup);

  Json location{{"logicalLocations", {{{"fullyQualifiedName", demangled(found.kernel)}, {"kind", "function"}}}}};
  if (finding.line > 0) {
    location["physicalLocation"] = {{"artifactLocation", artifact(finding.file)},
                                    {"region", {{"startLine", finding.line}}}};
  } else if (!fallback_file.empty()) {
    location["physicalLocation"] = {{"artifactLocation", artifact(fallback_file)}};
    if (!finding.instructions.empty())
      message += fmt::format(" At {}.", report::place_of(finding, found.listing.get()));
  }
  Json result{{"ruleId", finding.rule},
              {"level", name_of(finding.severity)},
              {"message", {{"text", message}}},
              {"locations", {location}}};
  if (found.suppressed) result["suppressions"] = {{{"kind", "inSource"}}};
  if (finding.speedup) result["properties"] = {{"speedup", *finding.speedup}};
  return result;
}

}  // namespace

void write_sarif(const SarifRun& run, const Sink& sink) {
  Json rules = Json::array(), found = Json::array(), notifications = Json::array();
  for (const results::Rule& rule : results::kRules)
    rules.push_back({{"id", rule.name}, {"shortDescription", {{"text", rule.summary}}}});
  for (const results::KernelFinding& finding : run.findings) found.push_back(result_of(finding, run.input));
  if (!run.incomplete.empty()) notifications.push_back({{"level", "error"}, {"message", {{"text", run.incomplete}}}});

  const Json invocation{{"executionSuccessful", run.incomplete.empty()}, {"toolExecutionNotifications", notifications}};
  const Json driver{{"name", "lanewise"}, {"version", run.version}, {"rules", rules}};
  const Json log{
      {"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
      {"version", "2.1.0"},
      {"runs", {{{"tool", {{"driver", driver}}}, {"invocations", {invocation}}, {"results", found}}}}};
  sink(log.dump(1, ' ', false, Json::error_handler_t::replace) + '\n');
}

void write_sarif(const results::Report& report, const Sink& sink) {
  write_sarif(SarifRun{all_findings(report), report.provenance.lanewise_version,
                       report.inputs.empty() ? "" : report.inputs.front(), report.incomplete},
              sink);
}

}  // namespace lanewise::report
