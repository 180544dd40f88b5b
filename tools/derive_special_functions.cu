// Prints src/exec/float/special_tables.hpp, from the results of the GPU that it runs on:
//
//   nvcc -arch=native -std=c++17 tools/derive_special_functions.cu -o derive && ./derive
//
// Each result is a truncated sum, and so confines it to an interval. A least-squares fit finds a segment's slope and
// curvature to within a few units, and the right pair is the one for which a single constant meets every interval.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kPositions = 1 << 17;

enum Function { kRcp, kRsq, kSqrt, kEx2, kLg2, kSin, kTanh };

__global__ void apply(Function function, float* values) {
  float& x = values[blockIdx.x * blockDim.x + threadIdx.x];
  if (function == kRcp) asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  if (function == kRsq) asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  if (function == kSqrt) asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  if (function == kEx2) asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  if (function == kLg2) asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
  if (function == kTanh) asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  // The operand is in turns, which sin.approx makes of radians by a truncating multiplication.
  if (function == kSin) x = __sinf(__fdiv_ru(x, 0.15915494f));
}

// low <= constant + slope * x + curvature * square < high, in units of 2^-40.
struct Bound {
  std::int64_t x, square, low, high;
};
using Bounds = std::vector<Bound>;

std::int64_t truncated_square(std::int64_t x) {
  std::int64_t square = (x >> 9) * (x >> 9) >> 1;
  for (int bit = 2; bit < 9; ++bit) square += (x >> bit & 1) * (x >> (18 - bit));
  return square;
}

// Over the operands from `start` to `start + width`. The sum is the result times `scale`, plus `offset`.
Bounds observe(Function function, double start, double width, double scale = 1, double offset = 0) {
  const int stride = function == kRcp ? 2 : 1;
  std::vector<float> values(kPositions / stride);
  for (std::size_t at = 0; at < values.size(); ++at) values[at] = start + width * at / values.size();
  static float* on_device = nullptr;
  if (on_device == nullptr) cudaMalloc(&on_device, kPositions * sizeof(float));
  cudaMemcpy(on_device, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice);
  apply<<<values.size() / 256, 256>>>(function, on_device);
  if (cudaMemcpy(values.data(), on_device, values.size() * sizeof(float), cudaMemcpyDeviceToHost) != cudaSuccess)
    std::exit(1);

  Bounds bounds;
  // At exactly 1, these three do not use their tables.
  const bool skips_first = start == 1 && (function == kRcp || function == kRsq || function == kLg2);
  for (std::size_t at = skips_first ? 1 : 0; at < values.size(); ++at) {
    const double result = values[at] * scale;
    const std::int64_t sum = std::ldexp(result + offset, 40), x = at * stride;
    const std::int64_t unit =
        std::max(result == 0 ? 0 : std::ldexp(1, std::ilogb(result) + 17), function == kLg2 ? 16.0 : 1.0);
    bounds.push_back({x, truncated_square(x), result < 0 ? sum - unit + 1 : sum, result < 0 ? sum + 1 : sum + unit});
  }
  return bounds;
}

std::array<std::int64_t, 2> least_squares(const Bounds& bounds) {
  long double mean_x = 0, mean_s = 0, xx = 0, xs = 0, ss = 0, xy = 0, sy = 0;
  for (const Bound& bound : bounds) mean_x += bound.x, mean_s += bound.square;
  for (const Bound& bound : bounds) {
    const long double x = bound.x - mean_x / bounds.size(), s = bound.square - mean_s / bounds.size();
    const long double y = (bound.low + bound.high) / 2.0L - bounds[0].low;
    xx += x * x, xs += x * s, ss += s * s, xy += x * y, sy += s * y;
  }
  const long double determinant = xx * ss - xs * xs;
  return {std::llround((xy * ss - sy * xs) / determinant), std::llround((sy * xx - xy * xs) / determinant)};
}

void print_segment(const Bounds& bounds, int number) {
  const auto [near_slope, near_curvature] = least_squares(bounds);
  for (const int reach : {0, 1, 3, 8}) {
    for (std::int64_t slope = near_slope - std::min(reach, 2); slope <= near_slope + std::min(reach, 2); ++slope) {
      for (std::int64_t curvature = near_curvature - reach; curvature <= near_curvature + reach; ++curvature) {
        std::int64_t low = INT64_MIN, high = INT64_MAX;
        for (const Bound& bound : bounds) {
          const std::int64_t rise = slope * bound.x + curvature * bound.square;
          low = std::max(low, bound.low - rise);
          high = std::min(high, bound.high - rise);
        }
        if (low < high)
          return void(std::printf("%s {%ld, %ld, %ld},", number % 3 == 0 ? "\n   " : "", low, slope, curvature));
      }
    }
  }
  std::fprintf(stderr, "no quadratic fits segment %d\n", number);
  std::exit(1);
}

template <class Observe>
void print_table(const char* name, int segments, Observe observe_segment) {
  std::printf("inline constexpr auto k%sTable = by_column({", name);
  for (int at = 0; at < segments; ++at) print_segment(observe_segment(at), at);
  std::printf("\n});\n");
}

Bounds observe_root(Function function, int at) {
  const double binade = at < 64 ? 1 : 2;
  return observe(function, binade * (1 + at % 64 / 64.0), binade / 64);
}

// Results are finest near an operand of 1, on either side.
Bounds observe_logarithm(int at) {
  Bounds bounds = observe(kLg2, 1 + at / 64.0, 1 / 64.0);
  for (const Bound& bound : observe(kLg2, 0.5 + at / 128.0, 1 / 128.0, 1, 1)) bounds.push_back(bound);
  return bounds;
}

Bounds observe_tanh(int at) {
  double binade = 0x1p-8;
  for (const int segments : {1, 1, 1, 2, 2, 4, 4, 4, 8, 16, 8}) {
    if (at < segments) return observe(kTanh, binade + binade * at / segments, binade / segments);
    at -= segments;
    binade *= 2;
  }
  return {};
}

int main() {
  std::printf(
      "// Written by tools/derive_special_functions.cu from an H100's results.\n#pragma once\n\n"
      "#include \"exec/float/segment.hpp\"\n\nnamespace lanewise::exec {\n\n// clang-format off\n");
  print_table("Reciprocal", 128, [](int at) { return observe(kRcp, 1 + at / 128.0, 1 / 128.0); });
  print_table("ReciprocalRoot", 128, [](int at) { return observe_root(kRsq, at); });
  print_table("Root", 128, [](int at) { return observe_root(kSqrt, at); });
  print_table("Exponential", 64, [](int at) { return observe(kEx2, 1 + at / 64.0, 1 / 64.0, 0.5); });
  print_table("Logarithm", 64, observe_logarithm);
  print_table("Sine", 64, [](int at) { return observe(kSin, at / 256.0, 1 / 256.0); });
  print_table("Tanh", 51, observe_tanh);
  std::printf("// clang-format on\n\n}  // namespace lanewise::exec\n");
}
