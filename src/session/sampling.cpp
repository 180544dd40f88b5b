#include "session/sampling.hpp"

#include <algorithm>
#include <array>

namespace lanewise::session {
namespace {

constexpr std::uint64_t kSampleSize = 96;

struct Stratum {
  std::uint64_t position, width;
};

std::vector<Stratum> sample_axis(std::uint64_t extent, std::uint64_t count) {
  std::vector<Stratum> strata{{0, 1}};
  for (std::uint64_t at = 0; at + 2 < count; ++at) {
    const std::uint64_t first = 1 + at * (extent - 2) / (count - 2), end = 1 + (at + 1) * (extent - 2) / (count - 2);
    // Near the middle, and one further each time, so that a pattern with a short period is seen in all its phases.
    const std::uint64_t reach = std::min<std::uint64_t>(end - first, 8), start = first + (end - first - reach) / 2;
    strata.push_back({start + (at + reach - start % reach) % reach, end - first});
  }
  if (extent > 1) strata.push_back({extent - 1, 1});
  return strata;
}

}  // namespace

GridSample sample_grid(Dim3 grid) {
  if (grid.volume() <= kSampleSize) return {};
  const std::array<std::uint64_t, 3> extents{grid.x, grid.y, grid.z};
  std::array<std::uint64_t, 3> counts{1, 1, 1};
  for (std::size_t axis = 0; counts[0] * counts[1] * counts[2] < kSampleSize; axis = (axis + 1) % 3)
    counts[axis] = std::min(std::max<std::uint64_t>(counts[axis] + 1, 3), extents[axis]);

  GridSample sample;
  for (const Stratum z : sample_axis(grid.z, counts[2]))
    for (const Stratum y : sample_axis(grid.y, counts[1]))
      for (const Stratum x : sample_axis(grid.x, counts[0])) {
        sample.indices.push_back((z.position * grid.y + y.position) * grid.x + x.position);
        sample.weights.push_back(x.width * y.width * z.width);
      }
  return sample.indices.size() == grid.volume() ? GridSample{} : sample;
}

GridSample sample_prefix(Dim3 grid) {
  GridSample sample;
  for (std::uint64_t at = 0; at < kSampleSize && grid.volume() > kSampleSize; ++at) {
    sample.indices.push_back(at);
    sample.weights.push_back(grid.volume() / kSampleSize + (at < grid.volume() % kSampleSize ? 1 : 0));
  }
  return sample;
}

}  // namespace lanewise::session
