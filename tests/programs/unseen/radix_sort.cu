// CUB's device-wide radix sort of key-value pairs in one tile, and a block-wide sort and run-length count.
#include <cub/cub.cuh>

#include "harness.cuh"

__global__ void sort_tiles(const unsigned* in, unsigned* out, int* runs) {
  using Load = cub::BlockLoad<unsigned, 128, 8, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<unsigned, 128, 8>;
  using Heads = cub::BlockDiscontinuity<unsigned, 128>;
  __shared__ union {
    Load::TempStorage load;
    Sort::TempStorage sort;
    Heads::TempStorage heads;
  } scratch;
  unsigned keys[8];
  int heads[8], count = 0;
  Load(scratch.load).Load(in + blockIdx.x * 1024, keys);
  __syncthreads();
  Sort(scratch.sort).Sort(keys, 0, 12);
  __syncthreads();
  Heads(scratch.heads).FlagHeads(heads, keys, cuda::std::not_equal_to<>());
  for (int head : heads) count += head;
  atomicAdd(runs + blockIdx.x, count);
  cub::StoreDirectBlocked(threadIdx.x, out + blockIdx.x * 1024, keys);
}

int main() {
  const int n = 400 * 1024, few = 3000;
  unsigned *in = to_device(random_values<unsigned>(n, 0, 4096, 1)), *out = device_zeros<unsigned>(n);
  int* runs = device_zeros<int>(400);
  sort_tiles<<<400, 128>>>(in, out, runs);
  print_exact("sort_tiles", out, n);
  print_exact("runs", runs, 400);

  float *keys = to_device(random_values<float>(few, -9, 9, 2)), *sorted = device_zeros<float>(few);
  std::size_t bytes = 0;
  cub::DeviceRadixSort::SortPairs(nullptr, bytes, keys, sorted, in, out, few);
  cub::DeviceRadixSort::SortPairs(device_zeros<char>(bytes), bytes, keys, sorted, in, out, few);
  print_exact("sorted", sorted, few);
  print_exact("values", out, few);
}
