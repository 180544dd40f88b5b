#include "runtime/preload/graph.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace lanewise::runtime {

cudaGraphNodeType node_type(const Work& work) {
  constexpr std::array<cudaGraphNodeType, std::variant_size_v<Work>> kTypes = {
      cudaGraphNodeTypeEmpty, cudaGraphNodeTypeKernel,      cudaGraphNodeTypeMemcpy, cudaGraphNodeTypeMemset,
      cudaGraphNodeTypeHost,  cudaGraphNodeTypeEventRecord, cudaGraphNodeTypeGraph};
  const auto* marker = std::get_if<Marker>(&work);
  return marker != nullptr ? marker->type : kTypes[work.index()];
}

Node* Graph::add(Work work, std::span<Node* const> dependencies) {
  return &nodes.emplace_back(Node{std::move(work), {dependencies.begin(), dependencies.end()}});
}

Graph Graph::clone() const {
  Graph copy;
  std::unordered_map<const Node*, Node*> copies;
  for (const Node& node : nodes) {
    Node* added = copies[&node] = copy.add(node.work, node.dependencies);
    added->original = const_cast<Node*>(&node);
    if (auto* child = std::get_if<ChildGraph>(&added->work))
      child->graph = std::make_shared<Graph>(child->graph->clone());
  }
  for (Node& node : copy.nodes) {
    for (Node*& dependency : node.dependencies) {
      dependency = copies[dependency];
      require(dependency != nullptr);
    }
  }
  return copy;
}

Node& Graph::clone_of(const Node* original) {
  const auto found = std::ranges::find(nodes, original, &Node::original);
  require(found != nodes.end());
  return *found;
}

std::vector<const Node*> Graph::in_order() const {
  std::vector<const Node*> order;
  std::unordered_map<const Node*, std::size_t> awaited;
  std::unordered_map<const Node*, std::vector<const Node*>> dependents;
  for (const Node& node : nodes) {
    awaited[&node] = node.dependencies.size();
    for (const Node* dependency : node.dependencies) dependents[dependency].push_back(&node);
    if (node.dependencies.empty()) order.push_back(&node);
  }
  for (std::size_t next = 0; next != order.size();)
    for (const Node* dependent : dependents[order[next++]])
      if (--awaited[dependent] == 0) order.push_back(dependent);
  require(order.size() == nodes.size());
  return order;
}

}  // namespace lanewise::runtime
