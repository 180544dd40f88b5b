// Each kind of memory instruction under 128 address patterns: strides, shared addresses, scatter and idle lanes.
#include <algorithm>

#include "harness.cuh"

constexpr int kPatterns = 128;
constexpr int kElements = 2048;

// An element index for each lane, or -1 where the lane sits out.
std::vector<int> make_patterns(std::uint64_t seed) {
  Random random(seed);
  std::vector<int> patterns;
  for (int p = 0; p < kPatterns; ++p) {
    const int kind = p % 16;
    const int strides[] = {1, 2, 3, 4, 8, 16, 32, 33};
    const int stride = p < 16 ? 1 : strides[random.next() % 8];
    const int start = p < 32 || random.next() % 2 ? 0 : random.next() % 9;
    const unsigned masks[] = {0xffff, 0xffff0000, 0x55555555, 0x33333333, 0x00ff00ff, 0xff, 1u << random.next() % 32,
                              0x1ffff, 0x00010001, 0x01010101, random.next(), random.next() & random.next()};
    const unsigned mask = p < 64 ? ~0u : masks[random.next() % 12];
    int drawn[32];
    for (int& value : drawn) value = random.next() % 60;
    for (int lane = 0; lane < 32; ++lane) {
      const int elements[] = {lane,        0,           lane / 2,  lane / 4,        lane / 8,          lane / 16,
                              lane % 2,    lane % 4,    lane % 8,  lane % 16,       31 - lane,         lane & ~2,
                              drawn[lane], drawn[lane] % 6, drawn[lane / 2], lane < 16 ? lane / 2 : lane & ~2};
      patterns.push_back(mask >> lane & 1 ? start + stride * elements[kind] : -1);
    }
  }
  return patterns;
}

#define GUARDED(text) "{.reg .pred p; .reg .b32 a, b, c, d; .reg .b64 w; mov.b32 a, %0; mov.b32 b, %0; mov.b32 c, %0; " \
  "mov.b32 d, %0; mov.b64 w, {a, b}; setp.ge.s32 p, %3, 0; " text "; xor.b32 a, a, b; xor.b32 c, c, d; xor.b32 %0, a, c; " \
  "mov.b64 {a, b}, w; add.u32 %0, %0, a; add.u32 %0, %0, b;}"

// %1 is a global address and %2 a shared one, each by its own pattern.
#define PROBE(name, bytes, text)                                                                                  \
  __global__ void name(const int* patterns, const int* others, char* data, unsigned* out, int first, int last) {  \
    __shared__ uint4 tile[kElements];                                                                             \
    unsigned value = threadIdx.x + 1;                                                                             \
    _Pragma("unroll") for (int p = 0; p < kPatterns; ++p) {                                                       \
      if (p < first || p >= last) continue;                                                                       \
      const int element = patterns[p * 32 + threadIdx.x], other = max(others[p * 32 + threadIdx.x], 0);           \
      const unsigned shared = __cvta_generic_to_shared(tile) + max(element, 0) * bytes;                           \
      asm volatile(GUARDED(text) : "+r"(value) : "l"(data + other * bytes), "r"(shared), "r"(element) : "memory"); \
    }                                                                                                             \
    if (value == 0x12345) out[0] = value;                                                                         \
  }

#define PROBES(X)                                                                                      \
  X(global_load_1, 1, "@p ld.global.u8 a, [%1]")                                                       \
  X(global_load_4, 4, "@p ld.global.u32 a, [%1]")                                                      \
  X(global_load_8, 8, "@p ld.global.u64 w, [%1]")                                                      \
  X(global_load_16, 16, "@p ld.global.v4.u32 {a, b, c, d}, [%1]")                                      \
  X(global_store_2, 2, "@p st.global.u16 [%1], a")                                                     \
  X(global_store_4, 4, "@p st.global.u32 [%1], a")                                                     \
  X(global_store_8, 8, "@p st.global.u64 [%1], w")                                                     \
  X(global_store_16, 16, "@p st.global.v4.u32 [%1], {a, b, c, d}")                                     \
  X(global_atomic_4, 4, "@p atom.global.add.u32 a, [%1], b")                                           \
  X(global_atomic_8, 8, "@p atom.global.add.u64 w, [%1], w")                                           \
  X(global_swap_4, 4, "@p atom.global.cas.b32 a, [%1], b, c")                                          \
  X(global_reduce_4, 4, "@p red.global.add.u32 [%1], a")                                               \
  X(global_reduce_8, 8, "@p red.global.add.f64 [%1], w")                                               \
  X(global_reduce_float, 4, "@p red.global.add.f32 [%1], a")                                           \
  X(copy_4, 4, "@p cp.async.ca.shared.global [%2], [%1], 4")                                           \
  X(copy_8, 8, "@p cp.async.ca.shared.global [%2], [%1], 8")                                           \
  X(copy_16, 16, "@p cp.async.ca.shared.global [%2], [%1], 16")                                        \
  X(copy_bypass, 16, "@p cp.async.cg.shared.global [%2], [%1], 16")                                    \
  X(copy_zero_fill, 16, "selp.b32 a, 16, 0, p; cp.async.cg.shared.global [%2], [%1], 16, a")           \
  X(shared_load_1, 1, "@p ld.volatile.shared.u8 a, [%2]")                                              \
  X(shared_load_4, 4, "@p ld.volatile.shared.u32 a, [%2]")                                             \
  X(shared_load_8, 8, "@p ld.volatile.shared.u64 w, [%2]")                                             \
  X(shared_load_16, 16, "@p ld.volatile.shared.v4.u32 {a, b, c, d}, [%2]")                             \
  X(shared_store_2, 2, "@p st.volatile.shared.u16 [%2], a")                                            \
  X(shared_store_4, 4, "@p st.volatile.shared.u32 [%2], a")                                            \
  X(shared_store_8, 8, "@p st.volatile.shared.u64 [%2], w")                                            \
  X(shared_store_16, 16, "@p st.volatile.shared.v4.u32 [%2], {a, b, c, d}")                            \
  X(shared_atomic_4, 4, "@p atom.shared.add.u32 a, [%2], b")                                           \
  X(shared_reduce_4, 4, "@p red.shared.max.u32 [%2], b")                                               \
  X(shared_count, 4, "@p red.shared.add.u32 [%2], 1")                                                  \
  X(shared_swap_4, 4, "@p atom.shared.cas.b32 a, [%2], b, c")                                          \
  X(shared_swap_8, 8, "@p atom.shared.cas.b64 w, [%2], w, 5")                                          \
  X(shared_exchange_8, 8, "@p atom.shared.exch.b64 w, [%2], w")                                        \
  X(shared_float_add, 4, "@p atom.shared.add.f32 a, [%2], 0f3f800000")                                 \
  X(shared_double_add, 8, "@p atom.shared.add.f64 w, [%2], 0d3ff0000000000000")                        \
  X(matrix_load_1, 16, "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {a}, [%2]")                           \
  X(matrix_load_2, 16, "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {a, b}, [%2]")                  \
  X(matrix_load_4, 16, "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {a, b, c, d}, [%2]")                  \
  X(matrix_store_4, 16, "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%2], {a, b, c, d}")                 \
  X(generic_load_8, 8, "cvt.u64.u32 w, %2; cvta.shared.u64 w, w; selp.b64 w, w, %1, p; ld.u64 w, [w]")

PROBES(PROBE)

template <class T>
__global__ void local_accesses(const int* patterns, const int*, char* data, unsigned* out, int first, int last) {
  T own[64];
  for (int at = 0; at < 64; ++at) own[at] = T{};
#pragma unroll 1
  for (int p = first; p < last; ++p) {
    const int element = patterns[p * 32 + threadIdx.x];
    if (element >= 0) own[element % 64] = own[(element + last) % 64];
  }
  reinterpret_cast<T*>(data)[threadIdx.x] = own[out[0] % 64];
}

// With no argument, one launch for each instruction. With "each", one for each pattern too.
int main(int argc, char**) {
  using Probe = void (*)(const int*, const int*, char*, unsigned*, int, int);
#define LIST(name, bytes, text) name,
  const Probe probes[] = {PROBES(LIST) local_accesses<char>, local_accesses<int>, local_accesses<int2>, local_accesses<int4>};
  const std::vector<int> patterns = make_patterns(1);
  std::vector<int> shuffled = make_patterns(2);
  std::rotate(shuffled.begin(), shuffled.begin() + 32 * 5, shuffled.end());
  const int *same = to_device(patterns), *other = to_device(shuffled);
  char* data = device_zeros<char>(kElements * 16);
  unsigned* out = device_zeros<unsigned>(1);
  const int step = argc > 1 ? 1 : kPatterns;
  for (const Probe probe : probes)
    for (int first = 0; first < kPatterns; first += step) probe<<<1, 32>>>(same, same, data, out, first, first + step);
  for (const Probe probe : {copy_4, copy_8, copy_16, copy_bypass})
    for (int first = 0; first < kPatterns; first += step) probe<<<1, 32>>>(same, other, data, out, first, first + step);
  CHECK(cudaDeviceSynchronize());
  std::printf("done\n");
}
