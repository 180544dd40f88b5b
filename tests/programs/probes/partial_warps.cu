// What a GPU does where CUDA promises nothing, but real programs rely on it: shuffles from lanes that are not there,
// and stores of several lanes to one address.
#include "harness.cuh"

__global__ void shuffle_from_absent(unsigned* out, unsigned stay) {
  const unsigned value = out[threadIdx.x] + 100 + threadIdx.x;
  out[64 + threadIdx.x] = value;
  if (threadIdx.x >= stay) return;
  out[threadIdx.x] = __shfl_down_sync(0xffffffff, value, 4);
}

__global__ void shuffle_from_idle(unsigned* out, unsigned stay) {
  unsigned value = out[threadIdx.x] + 100 + threadIdx.x;
  if (threadIdx.x < stay) value = __shfl_down_sync((1u << stay) - 1, value, 4);
  out[threadIdx.x] = value;
}

template <class T>
__global__ void colliding_stores(unsigned* out, unsigned group) {
  __shared__ T places[32];
  T* const global = reinterpret_cast<T*>(out + 64);
  T own{};
  own.x = threadIdx.x;
  places[threadIdx.x / group] = global[threadIdx.x / group] = own;
  __syncthreads();
  if (threadIdx.x < 32 / group)
    out[2 * threadIdx.x] = places[threadIdx.x].x, out[2 * threadIdx.x + 1] = global[threadIdx.x].x;
}

__global__ void atomic_order(unsigned* out, unsigned group) {
  __shared__ unsigned places[32];
  places[threadIdx.x] = 0;
  __syncthreads();
  out[threadIdx.x] =
      atomicAdd(places + threadIdx.x % group, 1) + 100 * atomicExch(out + 64 + threadIdx.x % group, threadIdx.x);
}

void show(const char* name, void (*kernel)(unsigned*, unsigned), unsigned threads, unsigned argument) {
  unsigned* out = device_zeros<unsigned>(256);
  kernel<<<1, threads>>>(out, argument);
  std::printf("%s", name);
  for (unsigned value : to_host(out, 12)) std::printf(" %u", value);
  std::printf("\n");
}

int main() {
  show("exited", shuffle_from_absent, 32, 10);
  show("never_started", shuffle_from_absent, 10, 10);
  show("idle", shuffle_from_idle, 32, 10);
  for (unsigned group : {4, 32}) {
    show("bytes", colliding_stores<uchar1>, 32, group);
    show("words", colliding_stores<uint1>, 32, group);
    show("pairs", colliding_stores<uint2>, 32, group);
    show("quads", colliding_stores<uint4>, 32, group);
  }
  show("atomics", atomic_order, 32, 3);
}
