// A stand-in for an NPP older than CUDA 13, as it behaves on a Jetson: setting the stream queries the
// device, tries to read the memory clock's rates from a missing file, and allocates scratch memory.
#include "../common.cuh"

BUSY_KERNEL(warp_affine_kernel)

// Like NPP's _Ctx functions, this takes from the caller all that it needs.
extern "C" void warp_affine_ctx(float* scratch, cudaStream_t stream) {
  warp_affine_kernel<<<64, 256, 0, stream>>>(scratch, 150000);
  CHECK(cudaGetLastError());
}

extern "C" void warp_affine(cudaStream_t stream) {
  cudaDeviceProp properties;
  CHECK(cudaGetDeviceProperties(&properties, 0));
  if (FILE* rates = fopen("/sys/kernel/debug/clock/emc/possible_rates", "r")) fclose(rates);
  float* scratch;
  CHECK(cudaMalloc(&scratch, kBytes));
  warp_affine_ctx(scratch, stream);
  CHECK(cudaFree(scratch));
}
