#include "isa/amd/quotations.hpp"

#include <algorithm>
#include <set>
#include <string_view>

namespace lanewise::amd {
namespace {

// Instructions with no prose between them.
struct Run {
  std::span<const Sighting> sightings;
  bool protected_from_doubt = false;
};

std::vector<Run> runs_of(std::span<const Sighting> sightings) {
  std::vector<Run> runs;
  for (std::size_t first = 0, end = 1; first < sightings.size(); first = end++) {
    while (end < sightings.size() && !sightings[end].after_prose && !sightings[end].after_heading) ++end;
    runs.push_back({sightings.subspan(first, end - first), sightings[first].after_heading});
  }
  // From a heading to the end of its program, all is code, whatever notes come between.
  std::optional<std::size_t> heading;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const std::span<const Sighting> own = runs[index].sightings;
    if (own.front().after_heading) heading = index;
    if (!heading || std::none_of(own.begin(), own.end(), [](const Sighting& one) { return one.ends_program; }))
      continue;
    for (std::size_t inside = *heading; inside <= index; ++inside) runs[inside].protected_from_doubt = true;
    heading.reset();
  }
  return runs;
}

}  // namespace

std::vector<bool> find_quotations(std::span<const Sighting> sightings) {
  std::vector<bool> quoted(sightings.size());
  for (std::size_t at = 0; at < sightings.size(); ++at)
    quoted[at] =
        sightings[at].in_sentence && std::any_of(sightings.begin(), sightings.end(), [&](const Sighting& other) {
          return !other.in_sentence && other.text == sightings[at].text;
        });
  std::vector<Run> runs = runs_of(sightings);
  if (std::all_of(runs.begin(), runs.end(), [](const Run& run) { return run.protected_from_doubt; })) return quoted;
  std::stable_sort(runs.begin(), runs.end(), [](const Run& a, const Run& b) {
    return std::pair(a.protected_from_doubt, a.sightings.size()) >
           std::pair(b.protected_from_doubt, b.sightings.size());
  });

  // A run that holds nothing but what longer runs hold is a quotation of them.
  std::set<std::pair<std::string_view, std::optional<std::uint64_t>>> listed;
  const auto is_listed = [&](const Sighting& one) { return listed.contains({one.text, one.position}); };
  for (const Run& run : runs) {
    if (!run.protected_from_doubt && std::all_of(run.sightings.begin(), run.sightings.end(), is_listed)) {
      std::fill_n(quoted.begin() + (run.sightings.data() - sightings.data()), run.sightings.size(), true);
      continue;
    }
    for (const Sighting& one : run.sightings) listed.insert({{one.text, one.position}, {one.text, std::nullopt}});
  }
  return quoted;
}

}  // namespace lanewise::amd
