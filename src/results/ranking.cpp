#include "results/ranking.hpp"

#include <algorithm>
#include <utility>

namespace lanewise::results {
namespace {

bool waives(std::string_view text, std::string_view rule) {
  constexpr std::string_view kMarker = "lanewise: ignore ";
  const std::size_t marker = text.find(kMarker);
  if (marker == std::string_view::npos) return false;
  for (text.remove_prefix(marker + kMarker.size()); !text.empty();) {
    const std::string_view word = text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz-"));
    if (word == rule) return true;
    text.remove_prefix(std::min(word.size() + 1, text.size()));
  }
  return false;
}

bool is_suppressed(const Finding& finding, const Listing& listing) {
  const std::string_view above = listing.source_text({finding.file, finding.line - 1});
  const bool above_is_comment = above.starts_with("//") || above.starts_with("/*") || above.starts_with("# ");
  return waives(listing.source_text({finding.file, finding.line}), finding.rule) ||
         (above_is_comment && waives(above, finding.rule));
}

}  // namespace

void rank(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    const double gain = finding.severity == Severity::kWarning ? finding.speedup.value_or(1) : 1;
    return std::pair(finding.severity, -gain);
  });
}

std::vector<Finding> take_suppressed(std::vector<Finding>& findings, const Listing& listing) {
  std::vector<Finding> suppressed;
  std::erase_if(findings, [&](const Finding& finding) {
    if (!is_suppressed(finding, listing)) return false;
    suppressed.push_back(finding);
    return true;
  });
  return suppressed;
}

}  // namespace lanewise::results
