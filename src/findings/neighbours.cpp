#include "findings/neighbours.hpp"

#include <algorithm>
#include <cstdlib>

#include "exec/memory/footprint.hpp"

namespace lanewise::findings {

Instructions wasteful_global_accesses(const Observation& seen) {
  return seen.select([&](std::uint32_t index) {
    const exec::Traffic& traffic = seen.counts(index).in(exec::Space::kGlobal);
    const std::uint64_t needed = std::max(traffic.ideal, traffic.bytes / exec::kSectorBytes);
    return traffic.requests != 0 && 5 * traffic.transactions >= 6 * needed;
  });
}

Neighbourhood::Neighbourhood(const Observation& seen) {
  for (const auto& [key, sampled] : seen.samples)
    for (const measure::Request& request : sampled.requests)
      if (request.space == exec::Space::kGlobal) entries_.push_back({request.first_address(), key.first, &request});
  std::ranges::stable_sort(entries_, {}, &Entry::address);
}

std::vector<Neighbour> Neighbourhood::around(const measure::Request& request, std::uint64_t reach) const {
  const std::uint64_t address = request.first_address();
  std::vector<Neighbour> neighbours;
  auto entry = std::ranges::upper_bound(entries_, address - std::min(address, reach), {}, &Entry::address);
  for (; entry != entries_.end() && entry->address < address + reach; ++entry) {
    const measure::Request& other = *entry->request;
    const exec::LaneMask common = other.lanes & request.lanes;
    if (other.block != request.block || other.warp != request.warp || other.kind != request.kind || common == 0)
      continue;
    const auto distance_in = [&](std::uint32_t lane) {
      return static_cast<std::int64_t>(other.addresses[lane] - request.addresses[lane]);
    };
    Neighbour neighbour{entry->instruction, &other, distance_in(__builtin_ctz(common)), other.lanes == request.lanes};
    exec::for_each_lane(common,
                        [&](std::uint32_t lane) { neighbour.parallel &= distance_in(lane) == neighbour.distance; });
    neighbours.push_back(neighbour);
  }
  return neighbours;
}

}  // namespace lanewise::findings
