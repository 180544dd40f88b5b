#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "runtime/preload/card.hpp"
#include "runtime/preload/graph.hpp"
#include "runtime/preload/handles.hpp"

namespace lanewise::runtime {

// The graph that one or more streams are recording into.
struct Capture {
  cudaGraph_t graph = nullptr;
  cudaStream_t origin = nullptr;
  unsigned long long id = 0;
  bool ended = false, invalidated = false;
};

// A place in a capture: the nodes that further work comes after.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  std::vector<Node*> frontier;

  bool is_open() const { return capture && !capture->ended; }
};

struct Stream {
  unsigned flags = 0;
  int priority = 0;
  unsigned long long id = 0;
  CapturePoint point;
};

struct Event {
  unsigned flags = 0;
  std::optional<double> nanoseconds;
  CapturePoint point;
};

// Runs work as it is submitted, which is always one of the orders that CUDA allows, and keeps a clock of the time
// that the card would take to do the same.
class Streams {
 public:
  explicit Streams(Card& card) : card_(card) {}

  // Takes the default streams too.
  Stream& stream(cudaStream_t handle);

  // Runs the work, or adds it to the graph that the stream is capturing.
  void submit(cudaStream_t handle, Work work);
  void synchronise(cudaStream_t handle);

  void record(cudaEvent_t event, cudaStream_t handle);
  void wait_for(cudaEvent_t event, cudaStream_t handle);

  void begin_capture(cudaStream_t handle, cudaGraph_t graph, std::vector<Node*> frontier);
  cudaGraph_t end_capture(cudaStream_t handle);

  Handles<Stream, cudaStream_t> created;
  Handles<Event, cudaEvent_t> events;
  Handles<Graph, cudaGraph_t, cudaErrorInvalidValue> graphs;
  Handles<std::shared_ptr<Graph>, cudaGraphExec_t, cudaErrorInvalidValue> executables;
  // Allocated once for a graph, it serves every launch of that graph and so is never freed.
  std::set<const void*> graph_memory;
  unsigned long long last_id = 0;

 private:
  void run(const Work& work);
  double perform(const Marker& marker);
  double perform(const KernelLaunch& launch);
  double perform(const Copy& copy);
  double perform(const Fill& fill);
  double perform(const HostCall& call);
  double perform(const EventRecord& record);
  double perform(const ChildGraph& child);

  Card& card_;
  Stream legacy_;
  double nanoseconds_ = 0;
};

}  // namespace lanewise::runtime
