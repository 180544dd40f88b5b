// Kernels for a shared library. With -DSEPARATE, `amount` comes from another file.
#ifdef SEPARATE
__device__ int amount();
#else
__device__ int amount() { return 100; }
#endif

__global__ void in_library(int* values) { values[0] += amount(); }

extern "C" void run(int* values) { in_library<<<1, 1>>>(values); }
