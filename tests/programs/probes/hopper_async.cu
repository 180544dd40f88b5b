// Hopper's asynchronous copies and barriers: mbarrier, bulk and tensor copies, clusters and distributed shared memory.
#include <cooperative_groups.h>
#include <cuda.h>

#include <cuda/barrier>
#include <cuda/pipeline>

#include "harness.cuh"

namespace cg = cooperative_groups;
using u32 = unsigned;
using u64 = unsigned long long;

__device__ u32 address_of(const void* pointer) { return __cvta_generic_to_shared(pointer); }
__device__ void init(u64* barrier, u32 count) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async;" ::"r"(address_of(barrier)), "r"(count)
               : "memory");
}
__device__ void expect(u64* barrier, u32 bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(address_of(barrier)), "r"(bytes) : "memory");
}
__device__ void wait(u64* barrier, u32 parity) {
  asm volatile("{.reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again;}" ::"r"(
                   address_of(barrier)),
               "r"(parity)
               : "memory");
}
__device__ u32 in_block(const void* pointer, u32 rank) {
  u32 mapped;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(address_of(pointer)), "r"(rank));
  return mapped;
}

// One thread takes a barrier through each operation, and records what is given back.
__global__ void barrier_states(u64* out) {
  __shared__ u64 barrier;
  const u32 at = address_of(&barrier);
  u64 token = 0;
  u32 answer = 0;
#define STEP(text)                                                                            \
  asm volatile("{.reg .pred p; " text ";}" : "+l"(token), "+r"(answer) : "r"(at) : "memory"); \
  *out++ = *static_cast<volatile u64*>(&barrier), *out++ = token, *out++ = answer
  STEP("mbarrier.init.shared.b64 [%2], 5");
  STEP("mbarrier.arrive.shared.b64 %0, [%2]");
  STEP("mbarrier.test_wait.shared.b64 p, [%2], %0; selp.u32 %1, 1, 0, p");
  STEP("mbarrier.arrive.noComplete.shared.b64 %0, [%2], 2; mbarrier.pending_count.b64 %1, %0");
  STEP("mbarrier.expect_tx.shared.b64 [%2], 48");
  STEP("mbarrier.arrive_drop.shared.b64 %0, [%2]");
  STEP("mbarrier.arrive.expect_tx.shared.b64 %0, [%2], 16");
  STEP("mbarrier.complete_tx.shared.b64 [%2], 64");
  STEP("mbarrier.try_wait.shared.b64 p, [%2], %0; selp.u32 %1, 1, 0, p");
  STEP("mbarrier.test_wait.parity.shared.b64 p, [%2], 1; selp.u32 %1, 1, 0, p");
  STEP("mbarrier.arrive_drop.expect_tx.shared.b64 %0, [%2], 0");
  STEP("mbarrier.arrive_drop.noComplete.shared.b64 %0, [%2], 1");
  STEP("mbarrier.arrive.shared.b64 %0, [%2], 2");
  STEP("mbarrier.test_wait.parity.shared.b64 p, [%2], 1; selp.u32 %1, 1, 0, p");
}

__global__ void barrier_pipeline(const int* in, int* out, int chunks) {
  __shared__ alignas(16) int stages[2][256];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  auto block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  int sum = 0;
  for (int fetched = 0, used = 0; used < chunks; ++used) {
    for (; fetched < chunks && fetched < used + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], in + 256 * (fetched + blockIdx.x), sizeof stages[0], pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    sum = sum * 3 + stages[used % 2][255 - threadIdx.x];
    pipeline.consumer_release();
  }
  out[blockIdx.x * 256 + threadIdx.x] = sum;
}

__global__ void bulk_copies(const int* in, int* out) {
  __shared__ alignas(128) int tile[512];
  __shared__ u64 barrier;
  if (threadIdx.x == 0) {
    init(&barrier, 1);
    expect(&barrier, sizeof tile);
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 2048, [%2];" ::"r"(
                     address_of(tile)),
                 "l"(in + 512 * blockIdx.x), "r"(address_of(&barrier))
                 : "memory");
  }
  __syncthreads();
  wait(&barrier, 0);
  tile[threadIdx.x] ^= threadIdx.x;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x != 0) return;
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 2048;" ::"l"(out + 1024 + 512 * blockIdx.x),
               "r"(address_of(tile))
               : "memory");
  asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 [%0], [%1], 2048;" ::"l"(out),
               "r"(address_of(tile))
               : "memory");
  asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.max.s64 [%0], [%1], 1024;" ::"l"(out + 512),
               "r"(address_of(tile))
               : "memory");
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

// Loads a box, writes shared memory out as it lies, then stores the box and adds it elsewhere in the tensor.
__global__ void tensor_copies(const __grid_constant__ CUtensorMap map, u32* out, u32 bytes, int x, int y, int z) {
  __shared__ alignas(1024) u32 tile[2048];
  __shared__ u64 barrier;
  for (u32 at = threadIdx.x; at < 2048; at += blockDim.x) tile[at] = 0;
  if (threadIdx.x == 0) init(&barrier, 1);
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x == 0) {
    expect(&barrier, bytes);
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], [%5];" ::
            "r"(address_of(tile)),
        "l"(&map), "r"(x), "r"(y), "r"(z), "r"(address_of(&barrier))
        : "memory");
  }
  wait(&barrier, 0);
  for (u32 at = threadIdx.x; at < 2048; at += blockDim.x) out[at] = tile[at];
  if (threadIdx.x != 0) return;
  asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {16, 20, 0}], [%1];" ::"l"(&map),
               "r"(address_of(tile))
               : "memory");
  asm volatile("cp.reduce.async.bulk.tensor.3d.global.shared::cta.add.bulk_group [%0, {0, 2, 3}], [%1];" ::"l"(&map),
               "r"(address_of(tile))
               : "memory");
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

__global__ void __cluster_dims__(2, 2, 1)
    cluster_exchange(const __grid_constant__ CUtensorMap map, const int* in, int* out) {
  __shared__ alignas(128) int tile[256], box[256], mail[64], passed[64], bins[32];
  __shared__ u64 barrier;
  cg::cluster_group cluster = cg::this_cluster();
  const u32 rank = cluster.block_rank(), t = threadIdx.x, next = (rank + 1) % 4;
  if (t < 32) bins[t] = 0;
  mail[t] = 1;
  if (t == 0) init(&barrier, 2);
  cluster.sync();
  if (t == 0) expect(&barrier, sizeof tile + sizeof box + sizeof mail + sizeof passed);
  if (t == 0 && rank == 1) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], 1024, [%2], "
        "%3;" ::"r"(address_of(tile)),
        "l"(in + 256 * blockIdx.x), "r"(address_of(&barrier)), "h"(static_cast<unsigned short>(15))
        : "memory");
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1, {4, "
        "%2}], [%3], %4;" ::"r"(address_of(box)),
        "l"(&map), "r"(blockIdx.y), "r"(address_of(&barrier)), "h"(static_cast<unsigned short>(15))
        : "memory");
  }
  if (t < 32)
    asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];" ::"r"(
                     in_block(mail + t, next)),
                 "r"(t + rank), "r"(in_block(&barrier, next))
                 : "memory");
  else
    asm volatile("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%0], %1, [%2];" ::"r"(
                     in_block(mail + t, next)),
                 "r"(t * rank), "r"(in_block(&barrier, next))
                 : "memory");
  if (t == 1)
    asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(in_block(&barrier, next))
                 : "memory");
  __shared__ alignas(16) int own[64];
  own[t] = t * 7 + rank;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (t == 0)
    asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];" ::"r"(
                     in_block(passed, next)),
                 "r"(address_of(own)), "r"(in_block(&barrier, next))
                 : "memory");
  wait(&barrier, 0);
  atomicAdd(cluster.map_shared_rank(bins, t % 4) + tile[t] % 32, t);
  cluster.sync();
  const int far = *cluster.map_shared_rank(bins + t % 32, (rank + t) % 4);
  out[(blockIdx.y * gridDim.x + blockIdx.x) * 64 + t] =
      tile[4 * t] + 3 * box[4 * t + 1] + 5 * mail[t] + 7 * passed[t] + far + cluster.block_index().y;
  cluster.sync();
}

CUtensorMap encode(CUtensorMapDataType type, u32 element_bytes, void* data, std::vector<cuuint32_t> box,
                   CUtensorMapSwizzle swizzle, u32 step = 1) {
  void* entry = nullptr;
  CHECK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &entry, 12000, cudaEnableDefault));
  const cuuint64_t extents[] = {40, 24, 6}, strides[] = {48 * element_bytes, 48 * 25 * element_bytes};
  const cuuint32_t steps[] = {1, step, 1};
  CUtensorMap map;
  const CUresult status = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(entry)(
      &map, type, box.size(), data, extents, strides, box.data(), steps, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
      CU_TENSOR_MAP_L2_PROMOTION_NONE,
      step == 1 ? CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE : CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA);
  if (status != CUDA_SUCCESS) std::exit(1);
  return map;
}

int main() {
  u64* states = device_zeros<u64>(42);
  barrier_states<<<1, 1>>>(states);
  const std::vector<u64> steps = to_host(states, 42);
  for (int at = 0; at < 42; at += 3) std::printf("token %08llx answer %llu\n", steps[at + 1] >> 32, steps[at + 2]);

  const int count = 8192;
  int *in = to_device(random_values<int>(count, 0, 1e6, 1)), *out = device_zeros<int>(count);
  bulk_copies<<<8, 128>>>(in, out);
  print_exact("bulk_copies", out, count);
  barrier_pipeline<<<4, 256>>>(in, out, 9);
  print_exact("barrier_pipeline", out, count);

  struct Case {
    CUtensorMapDataType type;
    u32 element_bytes, width;
    CUtensorMapSwizzle swizzle;
    u32 step;
    int x, y, z;
  };
  for (const Case one : {Case{CU_TENSOR_MAP_DATA_TYPE_UINT32, 4, 12, CU_TENSOR_MAP_SWIZZLE_NONE, 1, 4, 3, 1},
                         Case{CU_TENSOR_MAP_DATA_TYPE_INT32, 4, 32, CU_TENSOR_MAP_SWIZZLE_128B, 1, 16, 19, 5},
                         Case{CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, 32, CU_TENSOR_MAP_SWIZZLE_64B, 1, -8, -2, 0},
                         Case{CU_TENSOR_MAP_DATA_TYPE_UINT64, 8, 4, CU_TENSOR_MAP_SWIZZLE_32B, 1, 38, 0, 2},
                         Case{CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 4, 8, CU_TENSOR_MAP_SWIZZLE_NONE, 2, 36, 19, -1},
                         Case{CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 2, 16, CU_TENSOR_MAP_SWIZZLE_NONE, 2, 32, 1, 1},
                         Case{CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, 4, 16, CU_TENSOR_MAP_SWIZZLE_64B, 1, 0, 0, 0}}) {
    float* tensor = to_device(random_values<float>(2 * count, 1, 2, 2));
    const CUtensorMap map = encode(one.type, one.element_bytes, tensor, {one.width, 8, 2}, one.swizzle, one.step);
    tensor_copies<<<1, 64>>>(map, reinterpret_cast<u32*>(out), one.width * 16 / one.step * one.element_bytes, one.x,
                             one.y, one.z);
    print_exact("box", out, 2048);
    print_exact("tensor", tensor, 2 * count);
  }

  cluster_exchange<<<dim3(4, 2), 64>>>(
      encode(CU_TENSOR_MAP_DATA_TYPE_INT32, 4, in, {32, 8}, CU_TENSOR_MAP_SWIZZLE_NONE), in, out);
  print_exact("cluster_exchange", out, 512);
}
