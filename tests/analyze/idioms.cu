// Each kernel holds the one idiom that it is named after, and an add.
#define IDIOM(name, T, expression)                 \
  __global__ void name(const T* in, T* out) {      \
    const T a = in[threadIdx.x], b = in[threadIdx.x + 32], c = in[threadIdx.x + 64]; \
    out[threadIdx.x] = (expression) + c;           \
    out[threadIdx.x + 32] = b;                     \
  }

IDIOM(integer_division, int, a / b)
IDIOM(integer_division, unsigned, a / b)
IDIOM(integer_division, long long, a / b)
IDIOM(integer_modulo, int, a % b)
IDIOM(integer_modulo, unsigned long long, a % b)
IDIOM(fp32_division, float, a / b)
IDIOM(fp32_reciprocal, float, 1 / a)
IDIOM(fp32_square_root, float, sqrtf(a))
IDIOM(fp64_division, double, a / b)
IDIOM(fp64_reciprocal, double, 1 / a)
IDIOM(fp64_square_root, double, sqrt(a))
