// Breadth-first search by levels, and triangle counting by merging sorted neighbour lists.
#include <algorithm>

#include "harness.cuh"

__global__ void pull_level(const int* starts, const int* edges, const short* before, short* after, int nodes,
                           int level) {
  const int node = blockIdx.x * blockDim.x + threadIdx.x;
  if (node >= nodes) return;
  after[node] = before[node];
  if (before[node] != 0) return;
  for (int e = starts[node]; e < starts[node + 1]; ++e)
    if (before[edges[e]] == level) {
      after[node] = level + 1;
      return;
    }
}

__global__ void count_triangles(const int* starts, const int* edges, unsigned long long* total, int nodes) {
  const int node = (blockIdx.x * blockDim.x + threadIdx.x) / 8;
  if (node >= nodes) return;
  unsigned found = 0;
  for (int e = starts[node] + threadIdx.x % 8; e < starts[node + 1]; e += 8)
    for (int a = starts[node], b = starts[edges[e]]; a < starts[node + 1] && b < starts[edges[e] + 1];) {
      if (edges[a] == edges[b])
        ++found, ++a, ++b;
      else if (edges[a] < edges[b])
        ++a;
      else
        ++b;
    }
  if (found != 0) atomicAdd(total, found);
}

int main() {
  const int nodes = 60000;
  Random random(1);
  std::vector<int> starts{0}, edges;
  std::vector<short> levels(nodes);
  for (int node = 0; node < nodes; ++node) {
    for (int left = 1 + random.next() % 14; left > 0; --left) edges.push_back((node + random.next() % 90) % nodes);
    std::sort(edges.begin() + starts.back(), edges.end());
    starts.push_back(static_cast<int>(edges.size()));
    levels[node] = random.next() % 50 == 0;
  }
  const int *device_starts = to_device(starts), *device_edges = to_device(edges);
  short *even = to_device(levels), *odd = device_zeros<short>(nodes);
  pull_level<<<(nodes + 255) / 256, 256>>>(device_starts, device_edges, even, odd, nodes, 1);
  pull_level<<<(nodes + 255) / 256, 256>>>(device_starts, device_edges, odd, even, nodes, 2);
  print_exact("levels", even, nodes);
  auto* total = device_zeros<unsigned long long>(1);
  count_triangles<<<nodes / 16, 128>>>(device_starts, device_edges, total, nodes);
  print_exact("triangles", total, 1);
}
