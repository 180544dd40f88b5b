#pragma once

#include <list>
#include <span>
#include <vector>

#include "runtime/preload/work.hpp"

struct CUgraphNode_st {
  lanewise::runtime::Work work;
  std::vector<cudaGraphNode_t> dependencies;
  cudaGraphNode_t original = nullptr;  // that it was cloned from
  bool enabled = true;
  std::vector<void*> arguments;  // what cudaGraphKernelNodeGetParams points to
};

namespace lanewise::runtime {

using Node = CUgraphNode_st;

cudaGraphNodeType node_type(const Work& work);

struct Graph {
  std::list<Node> nodes;  // in order of creation

  Node* add(Work work, std::span<Node* const> dependencies);
  Graph clone() const;
  Node& clone_of(const Node* original);

  // Each node after those that it depends on. Refuses a cycle.
  std::vector<const Node*> in_order() const;
};

}  // namespace lanewise::runtime
