#include "results/grouping.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "results/ranking.hpp"

namespace lanewise::results {
namespace {

// Without line information, a finding's first instruction stands for its line.
using FindingKey = std::tuple<std::string_view, std::string_view, int, std::uint32_t>;

FindingKey key_of(const Finding& finding) {
  const bool by_instruction = finding.line == 0 && !finding.instructions.empty();
  return {finding.rule, finding.file, finding.line, by_instruction ? finding.instructions.front() : 0};
}

}  // namespace

std::vector<Finding> merged_findings(const std::vector<Shared<Launch>>& launches) {
  std::vector<Finding> merged;
  std::set<FindingKey> found;
  for (const Shared<Launch>& launch : launches)
    for (const Finding& finding : launch->findings)
      if (found.insert(key_of(finding)).second) merged.push_back(finding);
  rank(merged);
  return merged;
}

std::vector<LaunchGroup> group_by_kernel(const std::vector<Shared<Launch>>& launches) {
  // Static kernels of different files can share a name, but not a listing.
  std::map<std::pair<std::string_view, const Listing*>, std::size_t> places;
  std::vector<std::vector<Shared<Launch>>> members;
  for (const Shared<Launch>& launch : launches) {
    const auto [place, is_new] = places.try_emplace({launch->kernel, launch->listing.get()}, members.size());
    if (is_new) members.emplace_back();
    members[place->second].push_back(launch);
  }

  std::vector<LaunchGroup> groups;
  for (std::vector<Shared<Launch>>& own : members) {
    std::ranges::stable_sort(own, std::greater{}, &Launch::nanoseconds);
    LaunchGroup group{own.front(), own.size()};
    std::set<std::pair<Dim3, Dim3>> shapes;
    for (const Shared<Launch>& launch : own) {
      shapes.emplace(launch->grid, launch->block);
      group.reused += launch->reused;
      group.nanoseconds += launch->nanoseconds();
    }
    group.shapes = shapes.size();
    group.findings = merged_findings(own);
    groups.push_back(std::move(group));
  }
  return groups;
}

std::vector<KernelFinding> all_findings(const Report& report) {
  std::vector<KernelFinding> all;
  std::set<std::pair<std::string_view, FindingKey>> found;
  const auto add = [&](const std::vector<Finding>& findings, const std::string& kernel, const Shared<Listing>& listing,
                       bool suppressed) {
    for (const Finding& finding : findings)
      if (found.emplace(kernel, key_of(finding)).second) all.push_back({finding, kernel, listing, suppressed});
  };
  std::vector<Shared<Launch>> launches = all_launches(report);
  std::ranges::stable_sort(launches, std::greater{}, &Launch::nanoseconds);
  for (const Shared<Launch>& launch : launches) {
    add(launch->findings, launch->kernel, launch->listing, false);
    add(launch->suppressed, launch->kernel, launch->listing, true);
  }
  for (const Kernel& kernel : report.kernels) add(kernel.findings, kernel.name, kernel.listing, false);
  return all;
}

std::vector<Shared<Launch>> all_launches(const Report& report) {
  std::vector<Shared<Launch>> launches = report.launches;
  for (const Kernel& kernel : report.kernels)
    if (kernel.launch) launches.push_back(kernel.launch);
  return launches;
}

}  // namespace lanewise::results
