#include "measure/timing/trace.hpp"

#include <algorithm>
#include <bit>

namespace lanewise::measure {
namespace {

std::uint64_t bytes_of(const WarpTrace& warp) {
  return warp.runs.size() * sizeof(Run) + warp.events.size() * sizeof(Event) + warp.lines.size() * sizeof(TracedLine);
}

bool jumps_indirectly(const sass::Instruction& instruction) {
  const std::string_view mnemonic = instruction.mnemonic;
  return (mnemonic == "BRX" || mnemonic == "CALL") && instruction.operands.front().kind == sass::OperandKind::kRegister;
}

std::uint16_t saturated(std::uint64_t value) { return std::min<std::uint64_t>(value, 0xffff); }

}  // namespace

TraceRecorder::TraceRecorder(const sass::Code& code, std::uint32_t warps, std::uint64_t most_bytes)
    : code_(code), most_bytes_per_warp_(most_bytes / warps), jumping_lanes_(warps) {
  trace_.warps.resize(warps);
}

Event* TraceRecorder::add_event(std::uint32_t warp, std::uint32_t instruction, Event::Kind kind,
                                std::uint32_t subject) {
  WarpTrace& trace = trace_.warps[warp];
  if (trace_.warps[warp].is_cut_short || trace.runs.empty()) return nullptr;
  const auto run = static_cast<std::uint32_t>(trace.runs.size() - 1);
  return &trace.events.emplace_back(Event{.run = run, .instruction = instruction, .subject = subject, .kind = kind});
}

std::uint32_t TraceRecorder::new_gate() {
  trace_.gate_signals.push_back(0);
  return trace_.gate_signals.size() - 1;
}

void TraceRecorder::running(std::uint32_t warp, std::uint32_t first, std::uint32_t count, exec::LaneMask lanes) {
  WarpTrace& trace = trace_.warps[warp];
  trace.is_cut_short = bytes_of(trace) > most_bytes_per_warp_;
  if (trace.is_cut_short) return;
  exec::LaneMask& jumping = jumping_lanes_[warp];
  // A jump that splits the warp is issued again for each further target.
  const bool jumps = jumps_indirectly(code_.instructions[first + count - 1]);
  trace.runs.push_back({first, count, (jumping & lanes) != 0 && !(jumps && count == 1)});
  jumping = jumps ? jumping | lanes : jumping & ~lanes;
}

void TraceRecorder::accessed(const exec::Access& access) {
  Event* const event = add_event(access.warp, access.instruction, Event::kShared, 0);
  if (event == nullptr) return;
  event->wavefronts = saturated(access.wavefronts);
  event->bytes = saturated(std::uint64_t{access.bytes} * std::popcount(access.lanes));
  if (access.space == exec::Space::kShared) return;
  if (access.space == exec::Space::kConstant) {
    event->kind = Event::kConstant;
    event->subject = access.base + (*access.offsets)[std::countr_zero(access.lanes)];
    return;
  }
  std::vector<TracedLine>& lines = trace_.warps[access.warp].lines;
  event->kind = static_cast<Event::Kind>(access.kind);
  event->is_local = access.space == exec::Space::kLocal;
  event->subject = lines.size();
  event->lines = saturated(access.lines.size());
  for (const exec::LineUse& use : access.lines) lines.push_back({access.first_line + use.line, use.sectors});
}

// Each warp's part is added now, behind its last barrier instruction. One that only arrived may have run on since.
void TraceRecorder::barrier_released(std::uint32_t warps) {
  std::uint32_t gate = kNoGate;
  exec::for_each_lane(warps, [&](std::uint32_t warp) {
    const std::vector<Run>& runs = trace_.warps[warp].runs;
    if (trace_.warps[warp].is_cut_short || runs.empty()) return;
    if (gate == kNoGate) gate = new_gate();
    const std::uint32_t last = runs.back().first + runs.back().count - 1;
    ++trace_.gate_signals[gate];
    add_event(warp, last, Event::kSignal, gate);
    const sass::Instruction& instruction = code_.instructions[last];
    if (instruction.mnemonic == "BAR" && !instruction.has("ARV")) add_event(warp, last, Event::kAwait, gate);
  });
}

void TraceRecorder::mbarrier_signalled(std::uint32_t warp, std::uint32_t instruction, std::uint32_t address,
                                       bool completes_phase) {
  Phases& phases = mbarriers_[address];
  if (!trace_.warps[warp].is_cut_short) {
    if (phases.open == kNoGate) phases.open = new_gate();
    if (add_event(warp, instruction, Event::kSignal, phases.open) != nullptr) ++trace_.gate_signals[phases.open];
  }
  if (completes_phase) phases = {kNoGate, phases.open};
}

void TraceRecorder::mbarrier_passed(std::uint32_t warp, std::uint32_t instruction, std::uint32_t address) {
  const std::uint32_t gate = mbarriers_[address].completed;
  if (gate != kNoGate) add_event(warp, instruction, Event::kAwait, gate);
}

BlockTrace TraceRecorder::finish(const exec::BlockSummary& summary) {
  trace_.summary = summary;
  for (const WarpTrace& warp : trace_.warps) trace_.bytes += bytes_of(warp);
  return std::move(trace_);
}

}  // namespace lanewise::measure
