// A stand-in for NVENC, which data-centre GPUs lack: a shared library that launches a kernel of its
// own, on the legacy default stream unless the caller hands it a stream.
#include "../common.cuh"

BUSY_KERNEL(Convert_PL2BL)

extern "C" void encode_picture(float* frame, cudaStream_t io_stream) {
  Convert_PL2BL<<<8, 256, 0, io_stream>>>(frame, 25000);
  CHECK(cudaGetLastError());
}
