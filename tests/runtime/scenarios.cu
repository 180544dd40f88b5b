// Small programs in one, chosen by the first argument.
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <cassert>
#include <csignal>
#include <cstdio>
#include <cstring>

extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

__global__ void first(int* values) { values[threadIdx.x] += 1; }
__global__ void second(int* values) { values[threadIdx.x] += 10; }
__global__ void doubled(const int* from, int* to) { *to = 2 * *from; }
__global__ void speak(int limit) {
  printf("thread %d\n", threadIdx.x);
  assert(threadIdx.x < limit);
}
__global__ void endless(volatile int* values) {
  for (int turn = 0; values[0] != 0; ++turn) values[1] = turn;
}

struct LaunchAtExit {
  int* values = nullptr;
  ~LaunchAtExit() {
    if (values != nullptr) second<<<1, 2>>>(values), cudaFree(values);
  }
} at_exit;

// The graph's allocation is freed outside it, and must be there again at its next launch.
void allocate_in_a_graph(int* values) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  int* scratch = nullptr;
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&scratch, sizeof(int), cudaStreamPerThread);
  doubled<<<1, 1, 0, cudaStreamPerThread>>>(values, scratch);
  doubled<<<1, 1, 0, cudaStreamPerThread>>>(scratch, values);
  cudaStreamEndCapture(cudaStreamPerThread, &graph);
  cudaGraphInstantiate(&executable, graph);
  for (int turn = 0; turn < 2; ++turn) cudaGraphLaunch(executable, nullptr), cudaFree(scratch);
}

int main(int argc, char** argv) {
  const auto is = [&](const char* name) { return argc > 1 && std::strcmp(argv[1], name) == 0; };
  int* values = nullptr;
  cudaMalloc(&values, 128);
  first<<<1, 32>>>(values);
  if (is("crash")) std::raise(SIGSEGV);
  if (is("killed")) std::raise(SIGKILL);
  if (is("fail")) return 7;
  if (is("unmodelled")) cudaIpcGetMemHandle(nullptr, values);
  if (is("overrun")) first<<<1, 33>>>(values);
  if (is("refused")) first<<<1, 2048>>>(values);
  if (is("huge")) return cudaMalloc(&values, std::size_t{1} << 40);
  if (is("speak")) speak<<<1, 2>>>(2), std::puts("host"), cudaDeviceSynchronize();
  if (is("assert")) speak<<<1, 2>>>(1), std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
  if (is("endless")) std::puts("started"), std::fflush(stdout), endless<<<1, 1>>>(values);
  if (is("library")) reinterpret_cast<void (*)(int*)>(dlsym(dlopen(argv[2], RTLD_NOW), "run"))(values);
  if (is("echo"))
    for (int index = 2; index < argc; ++index) std::puts(argv[index]);
  if (is("exit")) at_exit.values = values;
  if (is("graph")) allocate_in_a_graph(values);
  if (is("repeat")) {
    constexpr std::size_t kCount = 3 << 20;  // enough to be copied and filled in parts
    int *from = nullptr, *spare = nullptr;
    cudaMalloc(&from, kCount * sizeof(int)), cudaMalloc(&spare, kCount * sizeof(int));
    cudaMemset(spare, 1, kCount * sizeof(int));
    for (int turn = 0; turn < 12; ++turn) {
      if (turn == 4) cudaMemcpy(from + 1, spare, (kCount - 1) * sizeof(int), cudaMemcpyDeviceToDevice);
      if (turn == 8) cudaMemset(from + 1, 0, (kCount - 1) * sizeof(int));
      doubled<<<1, 1>>>(from + kCount / 2, values);
      int seen = 0;
      cudaMemcpy(&seen, values, sizeof seen, cudaMemcpyDeviceToHost);
      std::printf("%x ", seen);
    }
  }
  if (is("sequence")) {
    second<<<1, 2>>>(values);
    if (argc > 2) cudaProfilerStart();
    first<<<1, 3>>>(values);
    if (argc > 2) cudaProfilerStop();
    second<<<1, 4>>>(values);
    first<<<1, 3>>>(values);
  }
  int result = 0;
  cudaMemcpy(&result, values, sizeof result, cudaMemcpyDeviceToHost);
  std::printf("result %d\n", result);
}
