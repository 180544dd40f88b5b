#include "measure/timing/recording.hpp"

#include <algorithm>

namespace lanewise::measure {
namespace {

constexpr std::uint64_t kMostTracedWaves = 16, kFewestCandidates = 3;
constexpr std::uint64_t kMostTraceBytes = 32 << 20;
constexpr std::uint64_t kMostSizes = 1 << 17;

// One from each stretch of the grid, at a place in it that does not beat with the grid's own shape.
std::vector<std::uint64_t> blocks_to_trace(const LaunchFacts& launch) {
  const std::vector<std::uint64_t>& sampled = launch.sampled_blocks;
  const std::uint64_t running = sampled.empty() ? launch.grid.volume() : sampled.size();
  const std::uint64_t on_one_sm = blocks_on_one_sm(launch);
  const std::uint64_t most = kMostTracedWaves * std::max(launch.occupancy.blocks_per_sm, 1U);
  const std::uint64_t count = std::min(on_one_sm == 1 ? kFewestCandidates : std::min(on_one_sm, most), running);
  std::vector<std::uint64_t> blocks;
  for (std::uint64_t stretch = 0; stretch < count; ++stretch) {
    const std::uint64_t length = running / count, first = length * stretch + running % count * stretch / count;
    const std::uint64_t position = first + scrambled(stretch) % length;
    blocks.push_back(sampled.empty() ? position : sampled[position]);
  }
  return blocks;
}

}  // namespace

class Recorder::Logger : public exec::BlockObserver {
 public:
  Logger(Recorder& recorder, std::uint64_t index, unsigned more_events = 0)
      : BlockObserver(kGlobalAccesses | kLocalAccesses | more_events),
        recorder_(recorder),
        log_(recorder.l2_.start_block(index)) {}

  void accessed(const exec::Access& access) override { log_.add(access); }

  void finish(const exec::BlockSummary& summary) override {
    recorder_.l2_.finish_block(log_);
    if (recorder_.keeps_sizes_)
      recorder_.recording_.sizes.push_back(
          {static_cast<float>(summary.instructions), static_cast<float>(summary.longest_warp_instructions)});
  }

 protected:
  Recorder& recorder_;

 private:
  BlockLog log_;
};

class Recorder::Tracer final : public Logger {
 public:
  Tracer(Recorder& recorder, std::uint64_t index)
      : Logger(recorder, index, kRuns | kSharedAccesses | kConstantAccesses | kBarriers),
        trace_(recorder.launch_.code, (recorder.launch_.block.volume() + exec::kWarpSize - 1) / exec::kWarpSize,
               recorder.most_bytes_per_trace_) {}

  void running(std::uint32_t warp, std::uint32_t first, std::uint32_t count, exec::LaneMask lanes) override {
    trace_.running(warp, first, count, lanes);
  }

  void accessed(const exec::Access& access) override {
    if (access.space == exec::Space::kGlobal || access.space == exec::Space::kLocal) Logger::accessed(access);
    trace_.accessed(access);
  }

  void barrier_released(std::uint32_t /*barrier*/, std::uint32_t warps) override { trace_.barrier_released(warps); }

  void mbarrier_signalled(std::uint32_t warp, std::uint32_t instruction, std::uint32_t address,
                          bool completes_phase) override {
    trace_.mbarrier_signalled(warp, instruction, address, completes_phase);
  }

  void mbarrier_passed(std::uint32_t warp, std::uint32_t instruction, std::uint32_t address) override {
    trace_.mbarrier_passed(warp, instruction, address);
  }

  void finish(const exec::BlockSummary& summary) override {
    Logger::finish(summary);
    if (recorder_.bytes_traced_ > kMostTraceBytes) return;
    recorder_.bytes_traced_ += recorder_.recording_.traces.emplace_back(trace_.finish(summary)).bytes;
  }

 private:
  TraceRecorder trace_;
};

Recorder::Recorder(const LaunchFacts& launch, KeptCaches* kept)
    : launch_(launch),
      l2_(launch, kept),
      traced_(blocks_to_trace(launch)),
      most_bytes_per_trace_(kMostTraceBytes / 2 /
                            std::clamp<std::uint64_t>(traced_.size(), 1, launch.occupancy.blocks_per_sm + 2)),
      keeps_sizes_(launch.sampled_blocks.empty() && launch.grid.volume() <= kMostSizes) {}

std::unique_ptr<exec::BlockObserver> Recorder::watch(std::uint64_t block_index) {
  if (std::binary_search(traced_.begin(), traced_.end(), block_index))
    return std::make_unique<Tracer>(*this, block_index);
  return std::make_unique<Logger>(*this, block_index);
}

Recording Recorder::finish() {
  std::vector<BlockTrace>& traces = recording_.traces;
  // Where each SM has one block, the longest sets the time.
  if (blocks_on_one_sm(launch_) == 1 && !traces.empty()) {
    std::iter_swap(traces.begin(), std::max_element(traces.begin(), traces.end(), [](const auto& a, const auto& b) {
                     return a.summary.instructions < b.summary.instructions;
                   }));
    traces.resize(1);
  }
  recording_.l2 = l2_.finish();
  return std::move(recording_);
}

}  // namespace lanewise::measure
