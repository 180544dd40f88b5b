#include "exec/worker.hpp"

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

#include "exec/float/environment.hpp"

namespace lanewise::exec {
namespace {

constexpr std::uint32_t kRoundsBeforeMakingRoom = 8;
constexpr std::uint32_t kRoundsBeforeDeadlock = 300;
constexpr std::uint64_t kInstructionsPerProgressReport = 1 << 21;

}  // namespace

void Worker::begin(Grid& grid) {
  grid_ = &grid;
  run_warp_ = warp_runner();
  const Program& program = grid.launch.program;
  counts_.assign(program.code->instructions.size(), {});
  weight_ = 1;
  uses.clear();
  if (std::exchange(program_id_, program.id) != program.id) {
    sites.resize(program.sites.size());
    for (std::size_t at = 0; at < sites.size(); ++at) sites[at].assign(program.sites[at]);
  }
  for (Site& site : sites) site.window_bytes = site.last_address = 0;
  clear_tallies();

  const std::size_t register_rows = kFirstRegister / sizeof(Lanes) + program.registers + kWidestOperand;
  const std::size_t stack_rows = grid.launch.stack_bytes / 4;
  if (register_rows > register_rows_ || stack_rows > stack_rows_ || storage_.size() > 256) {
    storage_.clear();
    spare_storage_.clear();
    register_rows_ = std::max(register_rows_, register_rows);
    stack_rows_ = stack_rows;
  }
  executed_ = waiting_rounds_ = stuck_rounds_ = 0;
  next_progress_report_ = kInstructionsPerProgressReport;
}

void Worker::note_use(const Allocation& allocation, AccessKind kind) {
  if (allocation.bytes == 0) return;
  MemoryUse& use = uses[allocation.address];
  use = {allocation.address, use.read || kind != AccessKind::kStore, use.written || kind != AccessKind::kLoad};
}

void Worker::lend_storage(WarpState& warp) {
  if (spare_storage_.empty()) {
    storage_.emplace_back(new Lanes[register_rows_ + stack_rows_]);
    spare_storage_.push_back(storage_.back().get());
    std::fill_n(spare_storage_.back() + register_rows_, stack_rows_, Lanes{});
  }
  Lanes* rows = spare_storage_.back();
  spare_storage_.pop_back();
  warp.registers = reinterpret_cast<std::byte*>(rows);
  warp.constants_end = grid_->constants_end();
  warp.stack = rows + register_rows_;
  warp.stack_rows = launch().stack_bytes / 4;
  warp.stack_words_written = 0;
  warp.predicates = {};
  warp.predicates[Predicate::kTrue] = kAllLanes;
  // Zeros, so that code which reads a register before writing it still gives the same result every time.
  for (const Slot slot : launch().program.read_before_written) warp.write(slot) = {};
}

void Worker::take_back_storage(WarpState& warp) {
  std::fill_n(warp.stack, warp.stack_words_written, Lanes{});
  spare_storage_.push_back(reinterpret_cast<Lanes*>(std::exchange(warp.registers, nullptr)));
}

bool Worker::admit() {
  if (batches_.empty() || batches_.back()->next == batches_.back()->end) {
    std::unique_ptr<Batch> claimed = grid_->claim();
    if (!claimed) return false;
    batches_.push_back(std::move(claimed));
  }
  if (spare_clusters_.empty()) spare_clusters_.push_back(std::make_unique<Cluster>());
  Cluster& cluster = *residents_.emplace_back(std::move(spare_clusters_.back()));
  spare_clusters_.pop_back();

  Batch& batch = *batches_.back();
  const std::uint64_t place = batch.next++, index = grid_->cluster_at(place);
  const std::uint32_t size = grid_->blocks_per_cluster;
  if (!launch().weights.empty() && launch().weights[place] != weight_) {
    bank_counts();
    clear_tallies();
    weight_ = launch().weights[place];
  }
  cluster.batch = &batch;
  cluster.barrier_phase = cluster.barrier_arrivals = cluster.stuck_rounds = 0;
  cluster.blocks.resize(size);
  Legacy* legacies = &batch.legacies[(place - batch.first) * size];
  if (size == 1) {
    cluster.blocks[0].start(*this, cluster, index, 0, legacies[0]);
  } else {
    const std::vector<std::uint64_t> blocks = blocks_of_cluster(launch().grid, launch().cluster, index);
    for (std::uint32_t rank = 0; rank < size; ++rank)
      cluster.blocks[rank].start(*this, cluster, blocks[rank], rank, legacies[rank]);
  }
  if (launch().program.talks_across_blocks) grid_->count_resident(1);
  return true;
}

void Worker::finish(std::size_t resident) {
  Cluster& cluster = *spare_clusters_.emplace_back(std::move(residents_[resident]));
  residents_.erase(residents_.begin() + static_cast<std::ptrdiff_t>(resident));
  for (Block& block : cluster.blocks) block.end();
  if (launch().program.talks_across_blocks) grid_->count_resident(-1);
  if (--cluster.batch->unfinished != 0 || grid_->stopped()) return;
  const auto owner =
      std::find_if(batches_.begin(), batches_.end(), [&](const auto& own) { return own.get() == cluster.batch; });
  std::unique_ptr<Batch> batch = std::move(*owner);
  batches_.erase(owner);
  grid_->commit(std::move(batch));
}

Headway Worker::run_cluster(Cluster& cluster) {
  try {
    Headway headway = Headway::kFinished;
    for (Block& block : cluster.blocks) headway = std::min(headway, block.run(false));
    if (headway != Headway::kMade && headway != Headway::kFinished)
      for (Block& block : cluster.blocks) headway = std::min(headway, block.run(true));
    const bool hopeless =
        headway == Headway::kStuck && (grid_->has_fatal_fault() || !launch().program.talks_across_blocks);
    cluster.stuck_rounds = hopeless ? cluster.stuck_rounds + 1 : 0;
    if (headway != Headway::kDeadlocked && cluster.stuck_rounds < kRoundsBeforeDeadlock) return headway;
    // What a block waits for may be another's fault, which is then the one to report.
    if (headway == Headway::kDeadlocked || !launch().program.talks_across_blocks) cluster.report_deadlock();
  } catch (const BlockAborted&) {
  }
  return Headway::kFinished;
}

Headway Worker::run_residents() {
  Headway best = Headway::kStuck;
  for (std::size_t at = 0; at < residents_.size() && !grid_->stopped();) {
    const Headway headway = run_cluster(*residents_[at]);
    best = std::min(best, headway == Headway::kFinished ? Headway::kMade : headway);
    if (headway == Headway::kFinished)
      finish(at);
    else
      ++at;
  }
  return best;
}

// Every block here waits on memory: for a block that has yet to start, for another worker's, or in vain.
void Worker::wait_on_others(Headway headway) {
  if (!launch().program.talks_across_blocks) return;
  const bool was_stuck = stuck_rounds_ >= kRoundsBeforeDeadlock;
  waiting_rounds_ = headway == Headway::kMade ? 0 : waiting_rounds_ + 1;
  bool moved = headway != Headway::kStuck;
  if (waiting_rounds_ >= kRoundsBeforeMakingRoom) {
    // Twice as many each time, or starting a cooperative grid would take time in proportion to its square.
    std::size_t wanted = residents_.size();
    while (wanted-- > 0 && grid_->has_room() && admit()) moved = true;
    if (grid_->threads() > 1) std::this_thread::yield();
  }
  if (moved) grid_->note_headway();
  const bool quiet = std::exchange(headway_seen_, grid_->headway()) == grid_->headway() && !moved;
  stuck_rounds_ = quiet ? stuck_rounds_ + 1 : 0;
  const bool is_stuck = stuck_rounds_ >= kRoundsBeforeDeadlock;
  if (!grid_->all_stuck(int{is_stuck} - int{was_stuck}) || stuck_rounds_ < 2 * kRoundsBeforeDeadlock) return;
  grid_->stop();
  try {
    residents_.front()->report_deadlock();
  } catch (const BlockAborted&) {
  }
}

bool Worker::work(std::uint64_t instructions) {
  const DefaultFloatModes modes;
  bool done = true;
  grid_->count_worker(1);
  try {
    while (!grid_->stopped()) {
      if (executed_ >= instructions) {
        done = false;
        break;
      }
      if (residents_.empty() && !admit()) {
        if (grid_->all_claimed()) break;
        std::this_thread::yield();
        continue;
      }
      wait_on_others(run_residents());
      if (executed_ < next_progress_report_) continue;
      next_progress_report_ = executed_ + kInstructionsPerProgressReport;
      grid_->report_progress();
    }
  } catch (...) {
    grid_->stop(std::current_exception());
  }
  grid_->count_worker(-1);
  return done;
}

std::vector<InstructionCounts> Worker::end() {
  while (!residents_.empty()) finish(0);
  batches_.clear();
  spare_clusters_.resize(std::min<std::size_t>(spare_clusters_.size(), 1));
  bank_counts();
  return std::move(counts_);
}

void Worker::clear_tallies() {
  runs.assign(launch().program.entries.size(), {});
  guards.assign(launch().program.ops.size(), {});
  for (Site& site : sites) site.traffic = {};
}

void Worker::bank_counts() {
  const Program& program = launch().program;
  std::uint64_t executed = 0, lanes = 0;
  for (std::size_t at = 0; at < counts_.size(); ++at) {
    executed += runs[at].entered;
    lanes += runs[at].lanes;
    const Program::Entry& entry = program.entries[at];
    const GuardTally off = entry.first_op < program.entries[at + 1].first_op ? guards[entry.first_op] : GuardTally{};
    counts_[at].executed += weight_ * executed;
    counts_[at].active_lanes += weight_ * lanes;
    counts_[at].enabled_lanes += weight_ * (lanes - off.lanes_off);
    counts_[at].enabled_warps += weight_ * (executed - off.warps_off);
    counts_[at].divergent += weight_ * runs[at].splits;
    if (entry.run_length == 1) executed = lanes = 0;
  }
  for (const Site& site : sites) site.add_to(counts_[site.instruction], weight_);
}

}  // namespace lanewise::exec
