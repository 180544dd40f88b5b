// check: profile uncoalesced-access
// Reading one field of an array of structs fetches all the others too.
#include "example.cuh"

struct Particle {
  float x, y, z, vx, vy, vz, mass, charge;
};

__global__ void weigh_structs(const Particle* particles, float* weights) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  weights[i] = 9.81f * particles[i].mass;  // expect: uncoalesced-access
}

__global__ void weigh_arrays(const float* masses, float* weights) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  weights[i] = 9.81f * masses[i];
}

int main() {
  const int n = 1 << 21;
  float* weights = device_array<float>(n);
  weigh_structs<<<n / 256, 256>>>(device_array<Particle>(n), weights);
  weigh_arrays<<<n / 256, 256>>>(device_array<float>(n), weights);
  return print_status();
}
