#include "runtime/preload/streams.hpp"

#include <algorithm>

#include "runtime/preload/context.hpp"
#include "runtime/preload/transfers.hpp"
#include "session/device.hpp"

namespace lanewise::runtime {
namespace {

// What events show on an H100 on PCIe 5, for copies of 4 bytes and of 64 MiB.
constexpr double kCommandNanoseconds = 6000;
constexpr double kPinnedBytesPerSecond = 48e9, kPageableBytesPerSecond = 12e9;

double transfer_nanoseconds(const cudaExtent& extent, double bytes_per_second) {
  return kCommandNanoseconds +
         1e9 * static_cast<double>(extent.width * extent.height * extent.depth) / bytes_per_second;
}

}  // namespace

Stream& Streams::stream(cudaStream_t handle) {
  thread_local Stream per_thread;
  // Built with --default-stream per-thread, a program means that one by null; otherwise null is an error in a capture.
  if (handle == cudaStreamPerThread || (handle == nullptr && per_thread.point.is_open())) return per_thread;
  return handle == nullptr || handle == cudaStreamLegacy ? legacy_ : created[handle];
}

void Streams::submit(cudaStream_t handle, Work work) {
  CapturePoint& point = stream(handle).point;
  if (!point.is_open()) return run(work);
  require(!point.capture->invalidated, cudaErrorStreamCaptureInvalidated);
  point.frontier = {graphs[point.capture->graph].add(std::move(work), point.frontier)};
}

void Streams::synchronise(cudaStream_t handle) {
  if (const CapturePoint& point = stream(handle).point; point.is_open()) {
    point.capture->invalidated = true;
    throw Refusal{cudaErrorStreamCaptureUnsupported};
  }
  card_.synchronise();
}

void Streams::record(cudaEvent_t event, cudaStream_t handle) {
  const CapturePoint& point = events[event].point = stream(handle).point;
  if (!point.is_open()) run(EventRecord{event});
}

void Streams::wait_for(cudaEvent_t event, cudaStream_t handle) {
  const CapturePoint& awaited = events[event].point;
  CapturePoint& own = stream(handle).point;
  if (!awaited.is_open()) return;
  if (!own.is_open()) own = {awaited.capture};
  require(own.capture == awaited.capture, cudaErrorStreamCaptureMerge);
  for (Node* node : awaited.frontier)
    if (std::ranges::count(own.frontier, node) == 0) own.frontier.push_back(node);
}

void Streams::begin_capture(cudaStream_t handle, cudaGraph_t graph, std::vector<Node*> frontier) {
  Stream& origin = stream(handle);
  require(&origin != &legacy_, cudaErrorStreamCaptureUnsupported);
  require(!origin.point.is_open(), cudaErrorIllegalState);
  origin.point = {std::make_shared<Capture>(Capture{graph != nullptr ? graph : graphs.add({}), handle, ++last_id}),
                  std::move(frontier)};
}

cudaGraph_t Streams::end_capture(cudaStream_t handle) {
  const CapturePoint& point = stream(handle).point;
  require(point.is_open(), cudaErrorIllegalState);
  require(point.capture->origin == handle, cudaErrorStreamCaptureUnmatched);
  point.capture->ended = true;
  require(!point.capture->invalidated, cudaErrorStreamCaptureInvalidated);
  return point.capture->graph;
}

void Streams::run(const Work& work) {
  if (card_.has_failed()) return;
  const double taken = std::visit([this](const auto& kind) { return perform(kind); }, work);
  nanoseconds_ += taken;
}

double Streams::perform(const Marker& /*marker*/) { return 0; }

double Streams::perform(const KernelLaunch& launch) { return card_.run(launch); }

double Streams::perform(const Copy& copy) {
  copy_memory(copy);
  card_.device().note_write(copy.to.start);
  double rate = card_.gpu().memory_bytes_per_second / 2;  // each byte is both read and written
  for (const Region& side : {copy.to, copy.from}) {
    const auto allocation = allocation_at(side.start);
    if (!allocation || is_host_memory(*allocation))
      rate = std::min(rate, allocation ? kPinnedBytesPerSecond : kPageableBytesPerSecond);
  }
  return transfer_nanoseconds(copy.extent, rate);
}

double Streams::perform(const Fill& fill) {
  const auto allocation = allocation_at(fill.to.start);
  fill_memory(fill, allocation && allocation->kind == exec::MemoryKind::kDevice);
  card_.device().note_write(fill.to.start);
  return transfer_nanoseconds(fill.extent, card_.gpu().memory_bytes_per_second);
}

double Streams::perform(const HostCall& call) {
  card_.show_output();
  call.function();
  return 0;
}

double Streams::perform(const EventRecord& record) {
  events[record.event].nanoseconds = nanoseconds_;
  return 0;
}

double Streams::perform(const ChildGraph& child) {
  for (const Node* node : child.graph->in_order())
    if (node->enabled) run(node->work);
  return 0;
}

}  // namespace lanewise::runtime
