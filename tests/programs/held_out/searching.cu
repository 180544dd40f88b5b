// Graphs, text and tables: shortest paths, forests, decision trees, substring search, alignment and a Bloom filter.
#include "harness.cuh"

__global__ void shortest_paths_step(int* distances, int n, int via) {
  int to = blockIdx.x * blockDim.x + threadIdx.x, from = blockIdx.y * blockDim.y + threadIdx.y;
  int through = distances[from * n + via] + distances[via * n + to];
  if (through < distances[from * n + to]) distances[from * n + to] = through;
}

// A node's parent is a random earlier node.
__global__ void find_roots(const unsigned* draws, int* depths, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int depth = 0;
  for (unsigned node = i; node > 0; node = __umulhi(draws[node], node)) ++depth;
  depths[i] = depth;
}

__global__ void decision_forest(const unsigned* splits, const unsigned char* samples, int* votes, int trees) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, total = 0;
  for (int tree = 0; tree < trees; ++tree) {
    int node = 1;
    while (node < 256) {
      unsigned split = splits[tree * 256 + node];
      node = 2 * node + (samples[i * 16 + split % 16] > (split >> 8 & 255));
    }
    total += node & 1;
  }
  votes[i] = total;
}

__global__ void count_matches(const unsigned char* text, const unsigned char* word, int length, int* count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, matched = 0;
  while (matched < length && text[i + matched] % 4 == word[matched] % 4) ++matched;
  if (matched == length) atomicAdd(count, 1);
}

constexpr int kLetters = 64;

// One pair of sequences a block, an anti-diagonal at a time.
__global__ void align(const unsigned char* sequences, int* scores) {
  __shared__ int table[kLetters + 1][kLetters + 1];
  const unsigned char* pair = sequences + blockIdx.x * 2 * kLetters;
  int row = threadIdx.x + 1, letter = pair[threadIdx.x] % 4;
  table[row][0] = table[0][row] = -row;
  table[0][0] = 0;
  for (int diagonal = 2; diagonal <= 2 * kLetters; ++diagonal) {
    __syncthreads();
    int column = diagonal - row;
    if (column < 1 || column > kLetters) continue;
    int match = table[row - 1][column - 1] + (letter == pair[kLetters + column - 1] % 4 ? 2 : -1);
    table[row][column] = max(match, max(table[row - 1][column], table[row][column - 1]) - 1);
  }
  if (row == kLetters) scores[blockIdx.x] = table[kLetters][kLetters];
}

__global__ void bloom_insert(const unsigned* keys, unsigned* filter, int words) {
  unsigned hash = keys[blockIdx.x * blockDim.x + threadIdx.x];
  for (int probe = 0; probe < 3; ++probe) {
    hash = (hash ^ hash >> 16) * 0x45d9f3bu;
    atomicOr(&filter[hash / 32 % words], 1u << hash % 32);
  }
}

int main() {
  const int nodes = 2048;
  int* distances = to_device(random_values<int>(nodes * nodes, 1, 1000, 1));
  shortest_paths_step<<<dim3(nodes / 64, nodes / 8), dim3(64, 8)>>>(distances, nodes, 7);
  print_exact("shortest_paths_step", distances, nodes * nodes);

  const int n = 1 << 20;
  unsigned* draws = to_device(random_values<unsigned>(n + 8, 0, 4294967295.0, 2));
  const unsigned char* bytes = reinterpret_cast<unsigned char*>(draws);
  int* out = device_zeros<int>(n);
  find_roots<<<n / 2 / 256, 256>>>(draws, out, n / 2);
  print_exact("find_roots", out, n);

  decision_forest<<<n / 16 / 128, 128>>>(draws, bytes, out, 20);
  print_exact("decision_forest", out, n);

  count_matches<<<4 * n / 512, 512>>>(bytes, bytes + 100, 6, out);
  print_exact("count_matches", out, 1);

  align<<<2000, kLetters>>>(bytes, out);
  print_exact("align", out, 2000);

  unsigned* filter = device_zeros<unsigned>(n / 2);
  bloom_insert<<<n / 2 / 256, 256>>>(draws, filter, n / 2);
  print_exact("bloom_insert", filter, n / 2);
}
