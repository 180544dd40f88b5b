// run_opencl SOURCE LAUNCHES: runs a 256 x 256 sgemm, and prints the seconds that its last launch took.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int main(int argc, char** argv) {
  static float zeros[256 * 256];
  const int order = 256;
  const size_t all[] = {256, 256}, group[] = {16, 16};
  cl_platform_id platform;
  cl_device_id device;
  if (argc != 3 || clGetPlatformIDs(1, &platform, NULL) ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
    return 1;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, (const char**)&argv[1], NULL, NULL);
  if (clBuildProgram(program, 1, &device, "", NULL, NULL)) return 1;
  cl_kernel kernel = clCreateKernel(program, "sgemm", NULL);
  for (cl_uint at = 0; at < 3; ++at) {
    cl_mem matrix = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
    clSetKernelArg(kernel, at, sizeof(cl_mem), &matrix);
  }
  clSetKernelArg(kernel, 3, sizeof order, &order);
  double start = 0;
  for (int left = atoi(argv[2]); left > 0; --left) {
    start = now();
    if (clEnqueueNDRangeKernel(queue, kernel, 2, NULL, all, group, 0, NULL, NULL) || clFinish(queue)) return 1;
  }
  printf("%f\n", now() - start);
}
