// cp.async under guards that are false in some lanes, with tiles that are padded, swizzled or plain.
#include "harness.cuh"

template <int kBytes, bool kBypass, int kPitch, bool kSwizzled>
__global__ void copy_tile(const char* in, unsigned* out, int rows, int stride) {
  __shared__ alignas(128) char tile[4][32 * kPitch];
  constexpr int kPerRow = 64 / kBytes;
  const int row = threadIdx.x / kPerRow,
            column = (threadIdx.x % kPerRow ^ (kSwizzled ? row / 2 % kPerRow : 0)) * kBytes;
  for (int stage = 0; stage < 4; ++stage) *reinterpret_cast<unsigned*>(&tile[stage][row * kPitch + column]) = 0;
#pragma unroll
  for (int stage = 0; stage < 4; ++stage) {
    const unsigned to = __cvta_generic_to_shared(&tile[stage][row * kPitch + column]);
    const char* from = in + (stage * 32 + row) * stride + threadIdx.x % kPerRow * kBytes;
    const int wanted = row * (stage + 1) < rows;
    if (kBypass)
      asm volatile("{.reg .pred p; setp.ne.s32 p, %2, 0; @p cp.async.cg.shared.global [%0], [%1], 16;}" ::"r"(to),
                   "l"(from), "r"(wanted)
                   : "memory");
    else
      asm volatile("{.reg .pred p; setp.ne.s32 p, %2, 0; @p cp.async.ca.shared.global [%0], [%1], %3;}" ::"r"(to),
                   "l"(from), "r"(wanted), "n"(kBytes)
                   : "memory");
  }
  asm volatile("cp.async.wait_all;" ::: "memory");
  for (int stage = 0; stage < 4; ++stage)
    out[stage * 128 + threadIdx.x] = *reinterpret_cast<unsigned*>(&tile[stage][row * kPitch + column]);
}

int main() {
  const char* in = to_device(random_values<char>(128 * 528, 0, 100, 1));
  unsigned* out = device_zeros<unsigned>(512);
  for (auto kernel : {copy_tile<16, true, 64, false>, copy_tile<16, true, 64, true>, copy_tile<16, true, 80, false>,
                      copy_tile<16, true, 144, false>, copy_tile<16, false, 80, false>, copy_tile<8, false, 72, false>,
                      copy_tile<4, false, 68, false>, copy_tile<4, false, 64, true>})
    for (const auto [rows, stride] : {std::pair{200, 512}, {200, 528}, {13, 512}}) {
      kernel<<<1, 128>>>(in, out, rows, stride);
      print_exact("tile", out, 512);
    }
}
