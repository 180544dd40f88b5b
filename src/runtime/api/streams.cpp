// Streams, events and stream capture.
#include <algorithm>

#include "runtime/api/arguments.hpp"
#include "runtime/preload/redirect.hpp"
#include "runtime/preload/reporting.hpp"

namespace lanewise::runtime {
namespace {

constexpr int kLeastPriority = 0, kGreatestPriority = -5;
// The least that two events are apart on the card, with nothing between them.
constexpr double kEventGapNanoseconds = 1300;

cudaStreamCaptureStatus capture_status(const CapturePoint& point) {
  if (!point.is_open()) return cudaStreamCaptureStatusNone;
  return point.capture->invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

}  // namespace

extern "C" {

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  set_if_wanted(least, kLeastPriority);
  set_if_wanted(greatest, kGreatestPriority);
  return accept();
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return call([&] {
    require(flags <= cudaStreamNonBlocking);
    at(stream) =
        streams().created.add({flags, std::clamp(priority, kGreatestPriority, kLeastPriority), ++streams().last_id});
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithPriority(stream, 0, 0); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&] { streams().created.remove(stream); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&] { streams().synchronise(stream); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return call([&] { at(flags) = streams().stream(stream).flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return call([&] { at(priority) = streams().stream(stream).priority; });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return call([&] { at(id) = streams().stream(stream).id; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t /*stream*/, int* device) { return cudaGetDevice(device); }

cudaError_t cudaStreamSetAttribute(cudaStream_t /*stream*/, cudaStreamAttrID id, const cudaStreamAttrValue* value) {
  return call([&] {
    if (id == cudaStreamAttributeAccessPolicyWindow) note_access_policy(at(value).accessPolicyWindow);
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return call([&] { streams().wait_for(event, stream); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return submit(stream, [&] { return HostCall{[=] { function(data); }}; });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data, unsigned /*flags*/) {
  return submit(stream, [&] { return HostCall{[=] { function(stream, cudaSuccess, data); }}; });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([&] { at(event) = streams().events.add({flags}); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call([&] { streams().events.remove(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call([&] { streams().record(event, stream); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return flags == cudaEventRecordExternal ? submit(stream, [&] { return EventRecord{event}; })
                                          : cudaEventRecord(event, stream);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call([&] {
    require(!streams().events[event].point.is_open(), cudaErrorCapturedEvent);
    card().synchronise();
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call([&] {
    const auto time_of = [](cudaEvent_t handle) {
      const Event& event = streams().events[handle];
      require(event.nanoseconds && (event.flags & cudaEventDisableTiming) == 0, cudaErrorInvalidResourceHandle);
      return *event.nanoseconds;
    };
    const double gap = start != end ? kEventGapNanoseconds : 0;
    at(milliseconds) = static_cast<float>((time_of(end) - time_of(start) + gap) / 1e6);
    if (card().has_untimed_launches()) note("The times of CUDA events leave out launches that were not profiled.");
  });
}

cudaError_t cudaEventElapsedTime_v2(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return cudaEventElapsedTime(milliseconds, start, end);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return call([&] { streams().begin_capture(stream, nullptr, {}); });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t* after,
                                          const cudaGraphEdgeData*, size_t count, cudaStreamCaptureMode) {
  return call([&] { streams().begin_capture(stream, graph, {after, after + count}); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  set_if_wanted(graph, nullptr);
  return call([&] { set_if_wanted(graph, streams().end_capture(stream)); });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return call([&] { at(status) = capture_status(streams().stream(stream).point); });
}

cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                        cudaGraph_t* graph, const cudaGraphNode_t** frontier, size_t* count) {
  return call([&] {
    const CapturePoint& point = streams().stream(stream).point;
    at(status) = capture_status(point);
    if (!point.is_open()) return;
    set_if_wanted(id, point.capture->id);
    set_if_wanted(graph, point.capture->graph);
    set_if_wanted(frontier, point.frontier.data());
    set_if_wanted(count, point.frontier.size());
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** frontier,
                                     const cudaGraphEdgeData** edges, size_t* count) {
  require_cuda_13("cudaStreamGetCaptureInfo");
  set_if_wanted(edges, nullptr);
  return cudaStreamGetCaptureInfo_v2(stream, status, id, graph, frontier, count);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* nodes, const cudaGraphEdgeData*,
                                                size_t count, unsigned flags) {
  require_cuda_13("cudaStreamUpdateCaptureDependencies");
  return call([&] {
    CapturePoint& point = streams().stream(stream).point;
    require(point.is_open(), cudaErrorIllegalState);
    if (flags == cudaStreamSetCaptureDependencies) point.frontier.clear();
    point.frontier.insert(point.frontier.end(), nodes, nodes + count);
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  thread_local cudaStreamCaptureMode own = cudaStreamCaptureModeGlobal;
  return call([&] { std::swap(at(mode), own); });
}

}  // extern "C"
}  // namespace lanewise::runtime
