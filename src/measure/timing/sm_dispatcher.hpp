#pragma once

#include "gpu/performance.hpp"
#include "measure/timing/sm_state.hpp"
#include "measure/timing/workload.hpp"

namespace lanewise::measure::sm {

// Hands a Workload's blocks to the SM as places fall vacant. One dispatcher feeds every SM in turn.
class Dispatcher {
 public:
  Dispatcher(const gpu::Performance& card, const Workload& work)
      : work_(work),
        latency_(card.launch.block_latency),
        interval_(card.launch.block_cycles * work.sms_alike),
        places_(std::min<std::size_t>(work.blocks_per_sm, work.blocks.size())) {
    for (std::uint32_t place = 0; place < places_.size(); ++place) places_[place].place = place;
    plan();
  }

  double next_start() const { return next_start_; }  // kNever while there is no block, or no place for one
  bool has_started_all() const { return started_ == work_.blocks.size(); }
  bool is_idle() const { return resident_ == 0; }

  // Its warps are left for the caller to set going.
  Block& start_block() {
    Block& block = *next_place_;
    const double now = next_start_;
    const std::size_t ordinal = started_++;
    block.trace = work_.blocks[ordinal];
    block.line_base = std::uint64_t{ordinal >= work_.distinct_blocks ? ordinal : 0} << 44;
    block.started = block.vacant = now;
    block.gates.clear();
    for (const std::uint32_t signals : block.trace->gate_signals) block.gates.push_back({signals});
    block.warps.assign(block.trace->warps.size(), {});
    block.warps_left = block.warps.size();
    if (resident_++ == 0) active_since_ = std::max(active_since_, now);
    next_turn_ = (ordinal == 0 ? now : std::max(next_turn_, now - kTurnsToCatchUp * interval_)) + interval_;
    plan();
    return block;
  }

  void end_warp(Block& block, double now) {
    warp_cycles_ += now - block.started;
    block.vacant = std::max(block.vacant, now);
    if (--block.warps_left != 0) return;
    if (--resident_ == 0) {
      active_cycles_ += std::max(block.vacant - active_since_, 0.0);
      active_since_ = std::max(active_since_, block.vacant);
    }
    plan();
  }

  // Those with at least one block, up to `now`.
  double active_cycles(double now) const { return active_cycles_ + (is_idle() ? 0 : now - active_since_); }

  // Summed over the lives of the warps, up to `now`.
  double warp_cycles(double now) const {
    double cycles = warp_cycles_;
    for (const Block& block : places_) cycles += block.warps_left * (now - block.started);
    return cycles;
  }

 private:
  // An SM that had no place at its turn is served sooner afterwards.
  static constexpr double kTurnsToCatchUp = 4;

  void plan() {
    next_place_ = nullptr;
    for (Block& place : places_)
      if (place.warps_left == 0 && (next_place_ == nullptr || place.vacant < next_place_->vacant)) next_place_ = &place;
    next_start_ =
        next_place_ == nullptr || has_started_all() ? kNever : std::max(next_place_->vacant + latency_, next_turn_);
  }

  const Workload& work_;
  double latency_, interval_;
  std::vector<Block> places_;
  Block* next_place_ = nullptr;
  double next_start_ = kNever, next_turn_ = 0;
  std::size_t started_ = 0, resident_ = 0;
  double active_since_ = 0, active_cycles_ = 0, warp_cycles_ = 0;
};

}  // namespace lanewise::measure::sm
