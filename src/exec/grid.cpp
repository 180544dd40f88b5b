#include "exec/grid.hpp"

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

namespace lanewise::exec {
namespace {

constexpr std::uint64_t kMostWaitingBytes = 48 << 20;
constexpr std::uint64_t kLargestBatch = 64;

std::uint64_t bytes_held(const Batch& batch) {
  constexpr std::uint64_t kAllowanceForObservers = 1024;
  return batch.legacies.size() * kAllowanceForObservers + batch.reductions.bytes();
}

}  // namespace

Grid::Grid(const Launch& launch, std::size_t threads)
    : launch(launch),
      warps_per_block(static_cast<std::uint32_t>((launch.block.volume() + kWarpSize - 1) / kWarpSize)),
      blocks_per_cluster(static_cast<std::uint32_t>(launch.cluster.volume())),
      clusters_(launch.chosen_clusters.empty() ? launch.grid.volume() / blocks_per_cluster
                                               : launch.chosen_clusters.size()),
      threads_(std::min<std::uint64_t>(threads, clusters_)) {
  const Program& program = launch.program;
  // Blocks that may read each other's sums cannot defer them; only one thread then keeps float sums in order.
  if (program.talks_across_blocks && program.has_float_reductions) threads_ = 1;
  defers_reductions_ = !program.talks_across_blocks && threads_ > 1;
  // A block that waits on the one before it would hold up a whole batch.
  if (!program.talks_across_blocks)
    batch_size_ = std::clamp<std::uint64_t>(clusters_ / (threads_ * 64), 1, kLargestBatch);
  fill_constants();
  fill_thread_indices();
}

void Grid::fill_constants() {
  const std::vector<Program::Constant>& wanted = launch.program.constants;
  constants_.resize(wanted.size());
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    std::uint32_t value = wanted[at].value;
    if (wanted[at].bank >= 0) {
      const std::span<const std::byte> bank = launch.banks[wanted[at].section][wanted[at].bank];
      const std::size_t offset = std::min<std::size_t>(std::exchange(value, 0), bank.size());
      if (offset < bank.size()) std::memcpy(&value, bank.data() + offset, std::min(sizeof value, bank.size() - offset));
    }
    constants_[wanted.size() - 1 - at].fill(value);
  }
}

void Grid::fill_thread_indices() {
  thread_indices_.resize(std::size_t{warps_per_block} * 3);
  std::uint32_t thread = 0;
  for (std::uint32_t z = 0; z < launch.block.z; ++z)
    for (std::uint32_t y = 0; y < launch.block.y; ++y)
      for (std::uint32_t x = 0; x < launch.block.x; ++x, ++thread) {
        Lanes* axes = &thread_indices_[thread / kWarpSize * 3];
        axes[0][thread % kWarpSize] = x;
        axes[1][thread % kWarpSize] = y;
        axes[2][thread % kWarpSize] = z;
      }
}

std::unique_ptr<Batch> Grid::claim() {
  if (all_claimed() || waiting_bytes_ > kMostWaitingBytes) return nullptr;
  const std::uint64_t first = claimed_.fetch_add(batch_size_);
  if (first >= clusters_) return nullptr;
  const std::uint64_t count = std::min(batch_size_, clusters_ - first);
  return std::make_unique<Batch>(
      Batch{first, first, first + count, count, std::vector<Legacy>(count * blocks_per_cluster)});
}

std::uint64_t Grid::cluster_at(std::uint64_t place) const {
  return launch.chosen_clusters.empty() ? place : launch.chosen_clusters[place];
}

void Grid::commit(std::unique_ptr<Batch> batch) {
  const std::lock_guard lock(mutex_);
  if (batch->first != committed_) {
    waiting_bytes_ += bytes_held(*batch);
    const std::uint64_t first = batch->first;
    waiting_.emplace(first, std::move(batch));
    return;
  }
  for (;;) {
    batch->reductions.apply();
    for (Legacy& legacy : batch->legacies) {
      output_ += legacy.output;
      errors_ += legacy.errors;
      for (const auto& observer : legacy.observers) observer->finish(legacy.summary);
    }
    committed_ = batch->end;
    if (waiting_.empty() || waiting_.begin()->first != batch->end) return;
    batch = std::move(waiting_.extract(waiting_.begin()).mapped());
    waiting_bytes_ -= bytes_held(*batch);
  }
}

void Grid::settle(Batch& batch, bool at_once) {
  while (!at_once && committed_ != batch.first && !stopped()) std::this_thread::yield();
  const std::lock_guard lock(mutex_);
  batch.reductions.apply();
}

void Grid::record(Fault fault, std::uint64_t block_index) {
  const std::lock_guard lock(mutex_);
  if (fault.kind != FaultKind::kOutOfBounds) has_fatal_fault_ = true;
  const auto [known, is_new] = faults_.try_emplace({fault.instruction, fault.kind}, block_index, fault);
  if (is_new) return;
  auto& [earliest, kept] = known->second;
  fault.occurrences = kept.occurrences += fault.occurrences;
  if (block_index < earliest) known->second = {block_index, std::move(fault)};
}

void Grid::report_progress() {
  if (launch.progress == nullptr || !*launch.progress) return;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || (*launch.progress)(static_cast<double>(committed_) / static_cast<double>(clusters_))) return;
  abandoned_ = stopped_ = true;
}

void Grid::stop(std::exception_ptr error) {
  const std::lock_guard lock(mutex_);
  if (!error_) error_ = std::move(error);
  stopped_ = true;
}

void Grid::finish(Result& result) {
  if (error_) std::rethrow_exception(error_);
  std::vector<std::pair<std::uint64_t, Fault>> faults;
  faults.reserve(faults_.size());
  for (auto& [place, fault] : faults_) faults.push_back(std::move(fault));
  std::stable_sort(faults.begin(), faults.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  for (auto& [block, fault] : faults) result.faults.push_back(std::move(fault));
  result.output = std::move(output_);
  result.errors = std::move(errors_);
  result.abandoned = abandoned_;
}

}  // namespace lanewise::exec
