// A ray tracer with bounces, shadows and materials, writing packed pixels.
#include "harness.cuh"

struct Vector {
  float x, y, z;
  __device__ Vector operator+(Vector o) const { return {x + o.x, y + o.y, z + o.z}; }
  __device__ Vector operator-(Vector o) const { return {x - o.x, y - o.y, z - o.z}; }
  __device__ Vector operator*(float s) const { return {x * s, y * s, z * s}; }
  __device__ float dot(Vector o) const { return x * o.x + y * o.y + z * o.z; }
  __device__ Vector unit() const { return *this * (1 / sqrtf(dot(*this))); }
};

__device__ int nearest(const float4* spheres, Vector origin, Vector direction, float& distance) {
  int hit = -1;
  distance = 1e9f;
  for (int s = 0; s < 20; ++s) {
    const Vector to = Vector{spheres[s].x * 4, spheres[s].y * 3, spheres[s].z + 6} - origin;
    const float along = to.dot(direction), gap = 0.3f + spheres[s].w * 0.2f - to.dot(to) + along * along;
    if (gap < 0) continue;
    const float t = along - sqrtf(gap);
    if (t > 1e-3f && t < distance) distance = t, hit = s;
  }
  return hit;
}

__global__ void render(const float4* spheres, uchar4* image, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  Vector origin{}, direction = Vector{(x - width * 0.5f) / height, (y - height * 0.5f) / height, 1}.unit(), colour{};
  float weight = 1, distance;
  for (int bounce = 0; bounce < 4; ++bounce) {
    const int hit = nearest(spheres, origin, direction, distance);
    if (hit < 0) break;
    origin = origin + direction * distance;
    const Vector normal = (origin - Vector{spheres[hit].x * 4, spheres[hit].y * 3, spheres[hit].z + 6}).unit(),
                 light{0.6f, -0.64f, -0.48f};
    if (nearest(spheres, origin, light, distance) < 0)
      colour = colour + Vector{1, hit / 20.0f, atan2f(normal.x, normal.y) / 7 + 0.5f} *
                            (weight * powf(fmaxf(normal.dot(light), 0), 1.5f));
    if (hit % 3 == 0) break;
    direction = direction - normal * (2 * normal.dot(direction));
    weight *= 0.5f;
  }
  image[y * width + x] =
      make_uchar4(__saturatef(colour.x) * 255, __saturatef(colour.y) * 255, __saturatef(colour.z) * 255, 255);
}

int main() {
  const int width = 500, height = 370;
  uchar4* image = device_zeros<uchar4>(width * height);
  render<<<dim3((width + 11) / 12, (height + 9) / 10), dim3(12, 10)>>>(
      reinterpret_cast<float4*>(to_device(random_values<float>(80, -1, 1, 1))), image, width, height);
  print_exact("image", image, width * height);
}
