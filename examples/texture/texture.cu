// Turns a white BGRA texture into an RGB tensor, with a probe at each stage.
//   bad    asks for 2048 threads a block and never checks the launch: the tensor stays zero
//   twice  launches, but divides by 255 twice
//   bars   is "fixed" with colour bars as its input
#include "../../probes/streamgap_probe.h"
#include "../common.cuh"

constexpr int kSide = 512, kPixels = kSide * kSide;

BUSY_KERNEL(detect)

__global__ void bgra_to_tensor(const uchar4* pixels, float* tensor, float scale) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  tensor[i] = pixels[i].z * scale;
  tensor[kPixels + i] = pixels[i].y * scale;
  tensor[2 * kPixels + i] = pixels[i].x * scale;
}

static void to_tensor(cudaArray_t texture, uchar4* linear, float* tensor, cudaStream_t stream, const std::string& name) {
  streamgap_probe("texture", streamgap_array(texture, "BGRA"), stream);

  CHECK(cudaMemcpy2DFromArrayAsync(linear, kSide * 4, texture, 0, 0, kSide * 4, kSide, cudaMemcpyDeviceToDevice, stream));
  streamgap_probe("linear", streamgap_image(linear, STREAMGAP_U8, kSide, kSide, STREAMGAP_HWC, "BGRA"), stream);

  int threads = name == "bad" ? 2048 : 256;
  bgra_to_tensor<<<kPixels / threads, threads, 0, stream>>>(linear, tensor, name == "twice" ? 1.f / 255 / 255 : 1.f / 255);
  streamgap_buffer planes = streamgap_image(tensor, STREAMGAP_F32, kSide, kSide, STREAMGAP_CHW, "RGB");
  streamgap_probe("tensor", streamgap_expect(planes, 0, 1), stream);
}

int main(int argc, char** argv) {
  std::string name = variant(argc, argv, {"bad", "twice", "fixed", "bars"});
  CHECK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  Lane lane = make_lane();
  cudaChannelFormatDesc format = cudaCreateChannelDesc<uchar4>();
  cudaArray_t texture;
  uchar4* linear;
  float* tensor;
  std::vector<uchar4> white(kPixels, uchar4{255, 255, 255, 255});
  CHECK(cudaMallocArray(&texture, &format, kSide, kSide));
  CHECK(cudaMemcpy2DToArray(texture, 0, 0, white.data(), kSide * 4, kSide * 4, kSide, cudaMemcpyHostToDevice));
  CHECK(cudaMalloc(&linear, kPixels * sizeof *linear));
  CHECK(cudaMalloc(&tensor, 3 * kPixels * sizeof *tensor));
  CHECK(cudaMemset(tensor, 0, 3 * kPixels * sizeof *tensor));
  if (name == "bars") streamgap_color_bars(streamgap_array(texture, "BGRA"), lane.stream);
  timed([&] {
    for (int frame = 0; frame < 30; frame++) {
      Range range("frame");
      to_tensor(texture, linear, tensor, lane.stream, name);
      detect<<<16, 256, 0, lane.stream>>>(lane.device, 100000);
    }
  });
}
