// Simulation: a lattice gas, forces from neighbour lists, tridiagonal systems, a red-black sweep and orbits.
#include "harness.cuh"

__global__ void lattice_boltzmann(const float* in, float* out, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  float f[9], density = 0, u = 0, v = 0;
  for (int d = 0; d < 9; ++d) {
    int dx = d % 3 - 1, dy = d / 3 - 1;
    f[d] = in[(d * height + (y - dy + height) % height) * width + (x - dx + width) % width];
    density += f[d];
    u += dx * f[d];
    v += dy * f[d];
  }
  u /= density;
  v /= density;
  for (int d = 0; d < 9; ++d) {
    float along = 3 * ((d % 3 - 1) * u + (d / 3 - 1) * v);
    float settled = density / 9 * (1 + along + 0.5f * along * along - 1.5f * (u * u + v * v));
    out[(d * height + y) * width + x] = f[d] + 1.2f * (settled - f[d]);
  }
}

// Neighbours are given as small offsets from each atom's own index.
__global__ void lennard_jones(const float4* atoms, const int* offsets, float* energies, int n, int neighbours) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float4 self = atoms[i];
  float energy = 0;
  for (int k = 0; k < neighbours; ++k) {
    float4 other = atoms[(i + offsets[k * n + i]) % n];
    float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
    float squared = dx * dx + dy * dy + dz * dz + 0.5f;
    if (squared < 1.2f) {
      float sixth = 1 / (squared * squared * squared);
      energy += sixth * (sixth - 1);
    }
  }
  energies[i] = energy;
}

constexpr int kUnknowns = 48;

// One system a thread, by Thomas's algorithm.
__global__ void tridiagonal(const double* diagonal, double* values, int systems, int unknowns) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  double factors[kUnknowns], factor = 0, value = 0;
  for (int k = 0; k < unknowns; ++k) {
    factors[k] = factor = 1 / (diagonal[k * systems + i] - factor);
    values[k * systems + i] = value = (values[k * systems + i] + value) * factor;
  }
  for (int k = unknowns - 2; k >= 0; --k)
    values[k * systems + i] = value = values[k * systems + i] + factors[k] * value;
}

__global__ void red_sweep(double* grid, int width) {
  int y = blockIdx.y * blockDim.y + threadIdx.y + 1, x = 2 * (blockIdx.x * blockDim.x + threadIdx.x) + 1 + y % 2;
  double* cell = grid + y * width + x;
  *cell += 1.5 * (0.25 * (cell[-1] + cell[1] + cell[-width] + cell[width]) - *cell);
}

// Solves Kepler's equation by Newton's method, until each orbit has converged.
__global__ void kepler(const double* eccentricities, double* anomalies, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  double mean = 3.0 * i / n, e = eccentricities[i], anomaly = 3, step;
  do {
    step = (anomaly - e * sin(anomaly) - mean) / (1 - e * cos(anomaly));
    anomaly -= step;
  } while (fabs(step) > 1e-10);
  anomalies[i] = anomaly;
}

int main() {
  const int width = 1024, height = 640, cells = 9 * width * height;
  float* populations = to_device(random_values<float>(cells, 0.5, 1, 1));
  float* out = device_zeros<float>(cells);
  lattice_boltzmann<<<dim3(width / 128, height), 128>>>(populations, out, width, height);
  print_close("lattice_boltzmann", out, cells);

  const int atoms = 100000, neighbours = 32;
  lennard_jones<<<(atoms + 127) / 128, 128>>>(
      reinterpret_cast<float4*>(to_device(random_values<float>(4 * atoms, 0, 1, 2))),
      to_device(random_values<int>(atoms * neighbours, 1, 400, 3)), out, atoms, neighbours);
  print_close("lennard_jones", out, atoms);

  const int systems = 16384, side = 1540;
  double* values = to_device(random_values<double>(side * side, 0, 0.9, 4));
  tridiagonal<<<systems / 64, 64>>>(to_device(random_values<double>(systems * kUnknowns, 3, 4, 5)), values, systems,
                                    kUnknowns);
  print_close("tridiagonal", values, systems * kUnknowns);

  red_sweep<<<dim3(24, 192), dim3(32, 8)>>>(values, side);
  print_close("red_sweep", values, side * side);

  const int orbits = 250000;
  kepler<<<(orbits + 255) / 256, 256>>>(to_device(random_values<double>(orbits, 0, 0.9, 6)), values, orbits);
  print_close("kepler", values, orbits);
}
