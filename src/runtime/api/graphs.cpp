// Graphs: building, launching and changing them.
#include <algorithm>

#include "runtime/api/arguments.hpp"
#include "runtime/preload/redirect.hpp"
#include "runtime/preload/reporting.hpp"

namespace lanewise::runtime {
namespace {

Work work_of(const cudaKernelNodeParams& kernel) {
  return make_launch(kernel.func, kernel.gridDim, kernel.blockDim, kernel.sharedMemBytes, kernel.kernelParams,
                     kernel.extra);
}

Work work_of(const cudaMemcpy3DParms& copy) { return make_copy(copy); }

Work work_of(const cudaMemsetParams& fill) {
  return make_fill(Region(fill.dst, fill.height > 1 ? fill.pitch : 0), {fill.width * fill.elementSize, fill.height, 1},
                   fill.value, fill.elementSize);
}

Work work_of(const cudaHostNodeParams& host) {
  return HostCall{[host] { host.fn(host.userData); }};
}

Work child_of(cudaGraph_t graph) { return ChildGraph{std::make_shared<Graph>(streams().graphs[graph].clone())}; }

Work allocation_of(std::size_t bytes, void*& pointer) {
  pointer = allocate(bytes, exec::MemoryKind::kDevice);
  streams().graph_memory.insert(pointer);
  return Marker{cudaGraphNodeTypeMemAlloc};
}

Work work_of(cudaGraphNodeParams& any) {
  switch (any.type) {
    case cudaGraphNodeTypeKernel: return work_of(reinterpret_cast<const cudaKernelNodeParams&>(any.kernel));
    case cudaGraphNodeTypeMemcpy: return work_of(any.memcpy.copyParams);
    case cudaGraphNodeTypeMemset: return work_of(reinterpret_cast<const cudaMemsetParams&>(any.memset));
    case cudaGraphNodeTypeHost: return work_of(cudaHostNodeParams{any.host.fn, any.host.userData});
    case cudaGraphNodeTypeGraph: return child_of(any.graph.graph);
    case cudaGraphNodeTypeEventRecord: return EventRecord{any.eventRecord.event};
    case cudaGraphNodeTypeMemAlloc: return allocation_of(any.alloc.bytesize, any.alloc.dptr);
    case cudaGraphNodeTypeEmpty:
    case cudaGraphNodeTypeWaitEvent:
    case cudaGraphNodeTypeMemFree: return Marker{any.type};
    default: stop_unmodelled(fmt::format("cudaGraphAddNode for cudaGraphNodeType {}", static_cast<int>(any.type)));
  }
}

// The arguments that every cudaGraphAdd...Node starts with.
struct NodePlace {
  cudaGraphNode_t* made;
  cudaGraph_t graph;
  const cudaGraphNode_t* after;
  std::size_t count;
};

template <class Make>
cudaError_t add_node(const NodePlace& place, const Make& make) {
  return call([&] { at(place.made) = streams().graphs[place.graph].add(make(), {place.after, place.count}); });
}

// With a null `executable`, the node of the graph itself.
Node& node_in(cudaGraphExec_t executable, cudaGraphNode_t node) {
  return executable != nullptr ? streams().executables[executable]->clone_of(node) : at(node);
}

template <class Make>
cudaError_t change_node(cudaGraphExec_t executable, cudaGraphNode_t node, const Make& make) {
  return call([&] {
    Work changed = make();
    Work& work = node_in(executable, node).work;
    require(node_type(changed) == node_type(work));
    if (auto* launch = std::get_if<KernelLaunch>(&changed)) {
      launch->cooperative = std::get<KernelLaunch>(work).cooperative;
      launch->cluster = std::get<KernelLaunch>(work).cluster;
    }
    work = std::move(changed);
  });
}

KernelLaunch& launch_in(cudaGraphNode_t node) { return at(std::get_if<KernelLaunch>(&at(node).work)); }

// Gives the count alone where there is no list to fill.
void give_nodes(std::vector<Node*> found, cudaGraphNode_t* list, std::size_t& count) {
  const std::size_t total = found.size();
  if (list != nullptr) {
    found.resize(count);
    std::ranges::copy(found, list);
  }
  count = list != nullptr ? std::min(count, total) : total;
}

cudaError_t list_nodes(cudaGraph_t graph, cudaGraphNode_t* list, std::size_t* count, bool roots_only) {
  return call([&] {
    std::vector<Node*> found;
    for (Node& node : streams().graphs[graph].nodes)
      if (!roots_only || node.dependencies.empty()) found.push_back(&node);
    give_nodes(std::move(found), list, at(count));
  });
}

cudaGraphExecUpdateResult update_result(const Graph& old, const Graph& changed) {
  const auto edge_count = [](const Node& node) { return node.dependencies.size(); };
  const auto type = [](const Node& node) { return node_type(node.work); };
  if (!std::ranges::equal(old.nodes, changed.nodes, {}, edge_count, edge_count))
    return cudaGraphExecUpdateErrorTopologyChanged;
  return std::ranges::equal(old.nodes, changed.nodes, {}, type, type) ? cudaGraphExecUpdateSuccess
                                                                      : cudaGraphExecUpdateErrorNodeTypeChanged;
}

}  // namespace

// The three entry points that add, change, and change in an executable graph, a node with these parameters.
#define LANEWISE_NODE_KIND(Kind, Parameters)                                                                   \
  cudaError_t cudaGraphAdd##Kind##Node(cudaGraphNode_t* made, cudaGraph_t graph, const cudaGraphNode_t* after, \
                                       size_t count, const Parameters* parameters) {                           \
    return add_node({made, graph, after, count}, [&] { return work_of(at(parameters)); });                     \
  }                                                                                                            \
  cudaError_t cudaGraphExec##Kind##NodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,             \
                                                 const Parameters* parameters) {                               \
    return change_node(executable, node, [&] { return work_of(at(parameters)); });                             \
  }                                                                                                            \
  cudaError_t cudaGraph##Kind##NodeSetParams(cudaGraphNode_t node, const Parameters* parameters) {             \
    return cudaGraphExec##Kind##NodeSetParams(nullptr, node, parameters);                                      \
  }

extern "C" {

LANEWISE_NODE_KIND(Kernel, cudaKernelNodeParams)
LANEWISE_NODE_KIND(Memcpy, cudaMemcpy3DParms)
LANEWISE_NODE_KIND(Memset, cudaMemsetParams)
LANEWISE_NODE_KIND(Host, cudaHostNodeParams)

cudaError_t cudaGraphAddNode(cudaGraphNode_t* made, cudaGraph_t graph, const cudaGraphNode_t* after,
                             const cudaGraphEdgeData*, size_t count, cudaGraphNodeParams* parameters) {
  require_cuda_13("cudaGraphAddNode");
  return add_node({made, graph, after, count}, [&] { return work_of(at(parameters)); });
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                       cudaGraphNodeParams* parameters) {
  return change_node(executable, node, [&] { return work_of(at(parameters)); });
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* parameters) {
  return cudaGraphExecNodeSetParams(nullptr, node, parameters);
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* made, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return add_node({made, graph, after, count}, [&] { return make_copy(to, from, bytes, kind); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node, void* to,
                                               const void* from, size_t bytes, cudaMemcpyKind kind) {
  return change_node(executable, node, [&] { return make_copy(to, from, bytes, kind); });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* made, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  size_t count) {
  return add_node({made, graph, after, count}, [] { return Marker{}; });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* made, cudaGraph_t graph, const cudaGraphNode_t* after,
                                       size_t count, cudaGraph_t child) {
  return add_node({made, graph, after, count}, [&] { return child_of(child); });
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* made, cudaGraph_t graph, const cudaGraphNode_t* after,
                                        size_t count, cudaEvent_t event) {
  return add_node({made, graph, after, count}, [&] { return EventRecord{event}; });
}

cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* made, cudaGraph_t graph, const cudaGraphNode_t* after,
                                      size_t count, cudaEvent_t) {
  return add_node({made, graph, after, count}, [] { return Marker{cudaGraphNodeTypeWaitEvent}; });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* made, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, cudaMemAllocNodeParams* parameters) {
  return add_node({made, graph, after, count},
                  [&] { return allocation_of(at(parameters).bytesize, parameters->dptr); });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* made, cudaGraph_t graph, const cudaGraphNode_t* after,
                                    size_t count, void*) {
  return add_node({made, graph, after, count}, [] { return Marker{cudaGraphNodeTypeMemFree}; });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            const cudaKernelNodeAttrValue* value) {
  return call([&] { apply_attribute(launch_in(node), id, at(value)); });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* parameters) {
  return call([&] {
    KernelLaunch& launch = launch_in(node);
    node->arguments.clear();
    for (const load::Parameter& parameter : card().function(launch.function).kernel->parameters)
      node->arguments.push_back(launch.parameters.data() + parameter.offset);
    at(parameters) = {const_cast<void*>(launch.function),
                      {launch.grid.x, launch.grid.y, launch.grid.z},
                      {launch.block.x, launch.block.y, launch.block.z},
                      launch.shared_bytes,
                      node->arguments.data()};
  });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t /*graph*/, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     const cudaGraphEdgeData* edges, size_t count) {
  if (built_with_cuda_12()) count = reinterpret_cast<std::size_t>(edges);  // it had no parameter for edges
  return call([&] {
    for (std::size_t index = 0; index < count; ++index) at(to[index]).dependencies.push_back(from[index]);
  });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* list, cudaGraphEdgeData* edges,
                                         size_t* count) {
  require_cuda_13("cudaGraphNodeGetDependencies");
  return call([&] {
    give_nodes(at(node).dependencies, list, at(count));
    if (edges != nullptr) std::fill_n(edges, *count, cudaGraphEdgeData{});
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* list, size_t* count) {
  return list_nodes(graph, list, count, false);
}
cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* list, size_t* count) {
  return list_nodes(graph, list, count, true);
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return call([&] { at(type) = node_type(at(node).work); });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned enabled) {
  return call([&] { node_in(executable, node).enabled = enabled != 0; });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* found, cudaGraphNode_t original, cudaGraph_t clone) {
  return call([&] { at(found) = &streams().graphs[clone].clone_of(original); });
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned /*flags*/) {
  return call([&] { at(graph) = streams().graphs.add({}); });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return call([&] { at(clone) = streams().graphs.add(streams().graphs[graph].clone()); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call([&] { streams().graphs.remove(graph); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return call([&] {
    if ((flags & cudaGraphInstantiateFlagDeviceLaunch) != 0)
      stop_unmodelled("cudaGraphInstantiate for launch from the device");
    const auto copy = std::make_shared<Graph>(streams().graphs[graph].clone());
    copy->in_order();
    at(executable) = streams().executables.add(copy);
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* outcome) {
  return call([&] {
    Graph& old = *streams().executables[executable];
    Graph changed = streams().graphs[graph].clone();
    at(outcome) = {update_result(old, changed)};
    require(outcome->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
    auto source = changed.nodes.begin();
    for (Node& node : old.nodes) node.work = std::move(source++->work);
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return submit(stream, [&] { return ChildGraph{streams().executables[executable]}; });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return call([&] { streams().executables.remove(executable); });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t, cudaStream_t) { return accept(); }
cudaError_t cudaDeviceGraphMemTrim(int) { return accept(); }

}  // extern "C"
}  // namespace lanewise::runtime
