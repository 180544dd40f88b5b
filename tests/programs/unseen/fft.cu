// A radix-2 FFT of 512 points in shared memory, in single and double precision.
#include "harness.cuh"

template <class Complex>
__global__ void fft_512(const Complex* in, Complex* out) {
  __shared__ Complex points[512];
  for (int i = threadIdx.x; i < 512; i += 256) points[__brev(i) >> 23] = in[blockIdx.x * 512 + i];
  for (int half = 1; half < 512; half *= 2) {
    __syncthreads();
    const int k = threadIdx.x % half, low = (threadIdx.x - k) * 2 + k;
    decltype(in->x) sine, cosine;
    sincospi(-static_cast<decltype(sine)>(k) / half, &sine, &cosine);
    const Complex a = points[low], b = points[low + half];
    const Complex turned{b.x * cosine - b.y * sine, b.x * sine + b.y * cosine};
    points[low] = {a.x + turned.x, a.y + turned.y};
    points[low + half] = {a.x - turned.x, a.y - turned.y};
  }
  __syncthreads();
  for (int i = threadIdx.x; i < 512; i += 256) out[blockIdx.x * 512 + i] = points[i];
}

template <class Real, class Complex>
void transform(const char* name, int batches) {
  Real *in = to_device(random_values<Real>(batches * 1024, -1, 1, 1)), *out = device_zeros<Real>(batches * 1024);
  fft_512<<<batches, 256>>>(reinterpret_cast<Complex*>(in), reinterpret_cast<Complex*>(out));
  print_exact(name, out, batches * 1024);
}

int main() {
  transform<float, float2>("single", 900);
  transform<double, double2>("double", 500);
}
