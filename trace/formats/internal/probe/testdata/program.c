/* Probes buffers on the host, and prints the marks. It is both C and C++. program.py does the same. */
#include <math.h>
#include <nvtx3/nvToolsExt.h>
#define nvtxMarkA puts
#include "streamgap_probe.h"

static cudaError_t last_error;
static uint8_t texels[8][16][4];

cudaError_t cudaPeekAtLastError(void) { return last_error; }
cudaError_t cudaGetLastError(void) { return last_error = cudaSuccess; }
const char *cudaGetErrorString(cudaError_t error) { return "invalid argument"; }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return cudaSuccess; }

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status) {
  *status = stream ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaArrayGetInfo(struct cudaChannelFormatDesc *format, struct cudaExtent *extent, unsigned *flags, cudaArray_t array) {
  struct cudaChannelFormatDesc bytes = {8, 8, 8, 8, cudaChannelFormatKindUnsigned};
  struct cudaExtent size = {16, 8, 0};
  *format = bytes, *extent = size;
  return array == (cudaArray_t)texels ? cudaSuccess : (last_error = cudaErrorInvalidValue);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row, size_t rows, enum cudaMemcpyKind kind, cudaStream_t stream) {
  for (size_t y = 0; y < rows; y++) memcpy((char *)to + y * to_pitch, (const char *)from + y * from_pitch, row);
  return cudaSuccess;
}

cudaError_t cudaMemcpy2DFromArrayAsync(void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t row, size_t rows, enum cudaMemcpyKind kind, cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, pitch, from, row, row, rows, kind, stream);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t row, size_t rows, enum cudaMemcpyKind kind, cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, row, from, pitch, row, rows, kind, stream);
}

static void shared_with_python(void) {
  static const uint8_t padded[2][8] = {{0, 10, 255, 0, 20, 255, 99, 99}, {0, 30, 255, 0, 40, 255, 99, 99}};
  static const float planes[2][1][3] = {{{0, 0.5f, 4}}, {{NAN, INFINITY, -1}}};
  static const uint16_t halves[] = {0x3c00, 0xc000, 0x0001, 0x7c00};
  for (int frame = 0; frame < 3; frame++) {
    streamgap_probe("a \"camera\"\n\\", streamgap_pitched(streamgap_image(padded, STREAMGAP_U8, 2, 2, STREAMGAP_HWC, "BGR"), 8), 0);
    streamgap_probe("tensor", streamgap_expect(streamgap_image(planes, STREAMGAP_F32, 3, 1, STREAMGAP_CHW, "RG"), 0, 1), 0);
    streamgap_probe("half", streamgap_image(halves, STREAMGAP_F16, 4, 1, STREAMGAP_HWC, "Y"), 0);
  }
}

static void bars(void) {
  static double memory[3 * 8 * 20];
  streamgap_color_bars(streamgap_array((cudaArray_t)texels, "BGRA"), 0);
  streamgap_probe("array", streamgap_array((cudaArray_t)texels, "BGRA"), 0);
  for (int type = STREAMGAP_U8; type <= STREAMGAP_F64; type++) {
    char name[16];
    snprintf(name, sizeof name, "type %d", type);
    streamgap_buffer buffer = streamgap_pitched(streamgap_image(memory, (streamgap_type)type, 16, 8, STREAMGAP_CHW, "RGB"), 160);
    streamgap_color_bars(buffer, 0);
    streamgap_probe(name, buffer, 0);
  }
}

static void largest(void) {
  static double values[64 * 64 * 16];
  char name[200] = {0};
  for (size_t i = 0; i < 64 * 64 * 16; i++) values[i] = -1.23456789012345e300;
  memset(name, '\n', sizeof name - 1);
  streamgap_probe(name, streamgap_expect(streamgap_image(values, STREAMGAP_F64, 64, 64, STREAMGAP_HWC, "\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1"), -1.1e308, 1.1e308), 0);
}

static void mistakes(void) {
  streamgap_buffer good = streamgap_image(texels, STREAMGAP_U8, 16, 8, STREAMGAP_HWC, "BGRA");
  streamgap_probe("null", streamgap_image(NULL, STREAMGAP_U8, 1, 1, STREAMGAP_HWC, "Y"), 0);
  streamgap_probe("pitch", streamgap_pitched(good, 16), 0);
  streamgap_probe("channels", streamgap_array((cudaArray_t)texels, "RGB"), 0);
  streamgap_probe("captured", good, cudaStreamPerThread);
  streamgap_probe("handle", streamgap_array((cudaArray_t)&good, "Y"), 0);
  if (last_error) exit(1);
}

static void announce(const char *slice) {
  FILE *file = fopen(getenv("STREAMGAP_PROBE_SLICE"), "w");
  fputs(slice, file);
  fclose(file);
}

static void slices(void) {
  streamgap_buffer buffer = streamgap_image(texels, STREAMGAP_U8, 1, 1, STREAMGAP_HWC, "Y");
  for (int frame = 0; frame < 8; frame++) {
    streamgap_probe("in", buffer, 0);
    if (frame == 1 || frame == 6) announce(frame == 1 ? "1" : "2");
    streamgap_probe("out", buffer, 0);
  }
}

int main(int argc, char **argv) {
  if (!strcmp(argv[1], "values")) shared_with_python();
  if (!strcmp(argv[1], "bars")) bars();
  if (!strcmp(argv[1], "largest")) largest();
  if (!strcmp(argv[1], "mistakes")) mistakes();
  if (!strcmp(argv[1], "slices")) slices();
  return 0;
}
