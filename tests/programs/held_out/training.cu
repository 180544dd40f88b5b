// Steps of training a neural network: an optimiser, an activation, a loss, a normalisation and a rotary embedding.
#include <cuda_fp16.h>

#include "harness.cuh"

__global__ void adam(float* weights, const float* gradients, float* means, float* variances, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float gradient = gradients[i];
  float mean = means[i] = 0.9f * means[i] + 0.1f * gradient;
  float variance = variances[i] = 0.999f * variances[i] + 0.001f * gradient * gradient;
  weights[i] -= 1e-3f * mean / (sqrtf(variance) + 1e-8f);
}

__global__ void bias_gelu(const float* in, const float* bias, __half* out, int n, int width) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    float x = in[i] + bias[i % width];
    out[i] = __float2half(0.5f * x * (1 + erff(x * 0.70710678f)));
  }
}

// One warp a row.
__global__ void cross_entropy(const float* logits, const int* labels, float* losses, int classes) {
  int row = blockIdx.x * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int c = threadIdx.x; c < classes; c += 32) sum += expf(logits[row * classes + c]);
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  if (threadIdx.x == 0) losses[row] = logf(sum) - logits[row * classes + labels[row]];
}

// One block a channel, over a batch of images.
__global__ void channel_moments(const float* images, float2* moments, int batch, int pixels) {
  __shared__ float2 partial[256];
  float2 own = {0, 0};
  for (int image = 0; image < batch; ++image)
    for (int p = threadIdx.x; p < pixels; p += blockDim.x) {
      float value = images[(image * gridDim.x + blockIdx.x) * pixels + p];
      own.x += value;
      own.y += value * value;
    }
  partial[threadIdx.x] = own;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      partial[threadIdx.x].x += partial[threadIdx.x + half].x;
      partial[threadIdx.x].y += partial[threadIdx.x + half].y;
    }
  }
  if (threadIdx.x == 0) moments[blockIdx.x] = partial[0];
}

// One block a token.
__global__ void rotary(float2* pairs) {
  float2& pair = pairs[blockIdx.x * blockDim.x + threadIdx.x];
  float sine, cosine;
  sincosf(blockIdx.x * exp2f(-13.f * threadIdx.x / blockDim.x), &sine, &cosine);
  pair = {pair.x * cosine - pair.y * sine, pair.x * sine + pair.y * cosine};
}

__global__ void embedding_gradient(const float* gradients, const int* tokens, float* table) {
  atomicAdd(&table[tokens[blockIdx.x] * blockDim.x + threadIdx.x], gradients[blockIdx.x * blockDim.x + threadIdx.x]);
}

int main() {
  const int n = 3 << 20;
  float* weights = to_device(random_values<float>(n, -1, 1, 1));
  float* values = to_device(random_values<float>(n, -1, 1, 2));
  adam<<<n / 256, 256>>>(weights, values, device_zeros<float>(n), device_zeros<float>(n), n);
  print_close("adam", weights, n);

  __half* activations = device_zeros<__half>(n);
  bias_gelu<<<1024, 256>>>(values, weights, activations, n, 768);
  print_close("bias_gelu", activations, n);

  const int rows = 3000, classes = 1000;
  int* labels = to_device(random_values<int>(n / 256, 0, classes, 3));
  float* losses = device_zeros<float>(rows);
  cross_entropy<<<rows / 4, dim3(32, 4)>>>(values, labels, losses, classes);
  print_close("cross_entropy", losses, rows);

  float* moments = device_zeros<float>(2 * 96);
  channel_moments<<<96, 256>>>(values, reinterpret_cast<float2*>(moments), 32, 1024);
  print_close("channel_moments", moments, 2 * 96);

  rotary<<<n / 2 / 192, 192>>>(reinterpret_cast<float2*>(values));
  print_close("rotary", values, n);

  float* table = device_zeros<float>(classes * 256);
  embedding_gradient<<<n / 256, 256>>>(values, labels, table);
  print_close("embedding_gradient", table, classes * 256);
}
