// Thirty kernels that between them use most kinds of GCN, CDNA and RDNA instruction. They need no device library.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define LANE __builtin_amdgcn_workitem_id_x()
#define ID (__builtin_amdgcn_workgroup_id_x() * 256 + LANE)
#define GROUP(size) __attribute__((reqd_work_group_size(size, 1, 1)))
#define SYNC()                                           \
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); \
  __builtin_amdgcn_s_barrier();                          \
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")

kernel void saxpy(global float* y, global const float* x, float a) { y[ID] += a * x[ID]; }
kernel void daxpy(global double* y, global const double* x, double a) { y[ID] += a * x[ID]; }
kernel void wide_axpy(global float4* y, global const float4* x, float a) { y[ID] += a * x[ID]; }
kernel void half_axpy(global half8* y, global const half8* x) { y[ID] = x[ID] * x[ID + 1] + y[ID]; }
kernel void divide(global float* y, global const float* x) { y[ID] /= x[ID]; }
kernel void divide_doubles(global double* y, global const double* x) { y[ID] /= __builtin_sqrt(x[ID]); }
kernel void divide_integers(global int* y, global const int* x) { y[ID] = y[ID] / x[ID] + y[ID] % 7; }
kernel void divide_longs(global ulong* y, global const ulong* x) { y[ID] /= x[ID]; }

kernel void special(global float* y) {
  float x = y[ID];
  y[ID] = __builtin_amdgcn_sinf(x) * __builtin_expf(x) + __builtin_log2f(x) * __builtin_amdgcn_rsqf(x);
}

kernel void convert(global double* d, global float* f, global int* i, global half* h) {
  d[ID] = f[ID] + (float)i[ID];
  h[ID] = (float)d[ID + 1];
  i[ID] = __builtin_floorf(h[ID + 1]);
}

kernel void hash(global uint* y) {
  uint x = y[ID];
  x = (x ^ x >> 16) * 0x7feb352d;
  y[ID] = __builtin_popcount(x) + __builtin_clz(x | 1) + __builtin_bitreverse32(x) + __builtin_rotateleft32(x, 7);
}

kernel void clamp_bytes(global uchar* y, global const short* x) { y[ID] = x[ID] < 0 ? 0 : x[ID] > 255 ? 255 : x[ID]; }

kernel void horner(global float* y) {
  float x = y[ID], sum = 1;
#pragma unroll
  for (int i = 2; i < 20; ++i) sum = sum * x + 1.0f / i;
  y[ID] = sum;
}

kernel void hundred_trips(global float* y, global const float* x) {
  float sum = 0;
#pragma nounroll
  for (int i = 0; i < 100; ++i) sum += x[ID + 4096 * i];
  y[ID] = sum;
}

kernel void nested_trips(global float* y, global const float* x) {
  float sum = 0;
#pragma nounroll
  for (int i = 0; i < 12; ++i) {
#pragma nounroll
    for (int j = 40; j > 0; j -= 2) sum = sum * x[i] + x[j];
    y[ID + i] = sum;
  }
}

kernel void unknown_trips(global float* y, global const float* x, int n) {
#pragma nounroll
  for (int i = 0; i < n; ++i) y[ID] = y[ID] * x[i] + 1;
}

kernel void mandelbrot(global int* y, global const float2* c) {
  float2 z = 0;
  int i = 0;
  for (; i < 999 && z.x * z.x + z.y * z.y < 4; ++i) z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c[ID];
  y[ID] = i;
}

kernel void histogram(global int* bins, global const uchar* x, global float* sum) {
  __atomic_fetch_add(bins + x[ID], 1, __ATOMIC_RELAXED);
  __atomic_fetch_add(sum + ID, 1.5f, __ATOMIC_RELAXED);
}

GROUP(256) kernel void reduce(global float* y) {
  local float part[256];
  part[LANE] = y[ID];
  for (int half_width = 128; half_width > 0; half_width /= 2) {
    SYNC();
    if (LANE < half_width) part[LANE] += part[LANE + half_width];
  }
  y[ID] = part[0];
}

kernel void shuffle_sum(global int* y) {
  int x = y[ID];
  x += __builtin_amdgcn_ds_bpermute(4 * (LANE ^ 16), x);
  x += __builtin_amdgcn_mov_dpp(x, 0xb1, 0xf, 0xf, true);
  y[ID] = x + __builtin_amdgcn_readfirstlane(x) + __builtin_amdgcn_ds_swizzle(x, 0x101f);
}

#define THROUGH_LDS(name, threads, floats)               \
  GROUP(threads) kernel void name(global float* y) {     \
    local float tile[floats];                            \
    tile[LANE * 33 % floats] = y[ID];                    \
    SYNC();                                              \
    y[ID] = tile[LANE] + tile[LANE + 1];                 \
  }
THROUGH_LDS(lds_heavy, 256, 12000)
THROUGH_LDS(lds_one_wave, 64, 1500)
THROUGH_LDS(lds_odd_group, 704, 2000)

#define ACCUMULATE(name, count, attributes)                                                 \
  attributes kernel void name(global float* y, global const float* x, int n) {              \
    float sums[count] = {0};                                                                \
    for (int i = 0; i < n; ++i) {                                                           \
      _Pragma("unroll") for (int k = 0; k < count; ++k) sums[k] += x[ID + i] * x[k + i];    \
    }                                                                                       \
    _Pragma("unroll") for (int k = 0; k < count; ++k) y[ID + k * n] = sums[k];              \
  }
ACCUMULATE(many_registers, 90, )
ACCUMULATE(most_registers, 200, )
ACCUMULATE(spills, 100, __attribute__((amdgpu_num_vgpr(32))))

kernel void private_array(global float* y, global const int* at) {
  float table[100];
  for (int i = 0; i < 100; ++i) table[at[i]] = y[i];
  y[ID] = table[at[ID]];
}

kernel void one_by_one(global float* y, global const float* x) {
  y += 4 * (ulong)ID;
  x += 4 * (ulong)ID;
  for (int i = 0; i < 4; ++i) y[i] = 2 * x[i];
}

kernel void dot_halves(global float* y, global const half2* x) {
  y[ID] = __builtin_amdgcn_fdot2(x[ID], x[ID + 1], y[ID], false);
}

#ifdef __gfx1100__
kernel void matrix(global float8* c, global const half16* a) {
  c[ID] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a[ID], a[ID + 1], c[ID]);
}
#else
kernel void matrix(global float16* c, global const half4* a) {
  c[ID] = __builtin_amdgcn_mfma_f32_32x32x8f16(a[ID], a[ID + 1], c[ID], 0, 0, 0);
}
#endif
