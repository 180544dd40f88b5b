#include "session/analyze/block_shapes.hpp"

#include <algorithm>

#include "gpu/occupancy.hpp"

namespace lanewise::session {
namespace {

// Halves the outermost axis that is longer than one, so that rows stay whole.
Dim3 halved(Dim3 block) {
  (block.z > 1 ? block.z : block.y > 1 ? block.y : block.x) /= 2;
  return block;
}

BlockShape likeliest_shape(const Subject& subject, const IndexUse& use) {
  const load::Kernel& kernel = *subject.kernel;
  const auto [across, down, deep] = use.reads_thread;
  if (!across && !down && !deep) return {{1, 1, 1}, true, "the code never reads threadIdx"};
  BlockShape shape{deep ? Dim3{16, 4, 4} : down ? Dim3{32, 8, 1} : Dim3{256, 1, 1}, true, "a common shape"};
  if (kernel.max_block && !down && !deep) {
    shape = {{static_cast<std::uint32_t>(kernel.max_block->volume()), 1, 1}, true, "from __launch_bounds__"};
  } else if (use.block_extent != std::array<std::uint32_t, 3>{}) {
    shape.reason = "from the way that the code indexes";
    if (use.block_extent[0] != 0) shape.block.x = use.block_extent[0];
    if (use.block_extent[1] != 0) shape.block.y = use.block_extent[1];
    if (use.block_extent[2] != 0) shape.block.z = std::min(use.block_extent[2], 64U);
  }
  std::uint64_t most = gpu::max_threads_per_block(*subject.gpu, kernel.registers);
  if (kernel.max_block) most = std::min(most, kernel.max_block->volume());
  while (shape.block.volume() > std::max<std::uint64_t>(most, 1)) shape.block = halved(shape.block);
  return shape;
}

}  // namespace

std::vector<BlockShape> block_shapes(const Subject& subject, const IndexUse& use, const LaunchSettings& given) {
  std::vector<BlockShape> shapes;
  if (given.block) {
    shapes.push_back({*given.block, false});
  } else if (subject.kernel->required_block) {
    shapes.push_back({*subject.kernel->required_block, false, "the kernel requires it"});
  } else {
    shapes.push_back(likeliest_shape(subject, use));
    const std::string reason = "the largest that runs without a fault";
    if (shapes.front().block == Dim3{32, 8, 1}) shapes.push_back({{16, 16, 1}, true, reason});
    for (Dim3 block = shapes.front().block; block.volume() > 32;)
      shapes.push_back({block = halved(block), true, reason});
  }
  if (use.may_sync_grid) {
    shapes.insert(shapes.begin() + 1, shapes.front())->cooperative = true;
  }
  BlockShape modest = shapes.front();
  modest.small_numbers = true;
  shapes.push_back(modest);
  if (given.dynamic_shared_bytes || (use.shared_accesses.empty() && !use.hides_shared_addresses)) return shapes;
  // A kernel with no shared array of its own is more likely to lack room than to have too many threads.
  BlockShape roomy = shapes.front();
  roomy.roomy_shared = true;
  shapes.insert(subject.kernel->static_shared_bytes == 0 ? shapes.begin() + 1 : shapes.end(), roomy);
  return shapes;
}

}  // namespace lanewise::session
