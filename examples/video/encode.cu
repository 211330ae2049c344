// Four cameras, each with a thread and a stream. In "bad" the encoder is given no stream.
#include "../common.cuh"

extern "C" void encode_picture(float* frame, cudaStream_t io_stream);

BUSY_KERNEL(resize_frame)
BUSY_KERNEL(denoise)
BUSY_KERNEL(detect)

static void process_frame(const Lane& camera, bool fixed) {
  Range range("frame");
  CHECK(cudaMemcpyAsync(camera.device, camera.pinned, kBytes / 4, cudaMemcpyHostToDevice, camera.stream));
  resize_frame<<<16, 256, 0, camera.stream>>>(camera.device, 50000);
  denoise<<<16, 256, 0, camera.stream>>>(camera.device, 100000);
  detect<<<16, 256, 0, camera.stream>>>(camera.device, 200000);
  encode_picture(camera.device, fixed ? camera.stream : nullptr);
  CHECK(cudaMemcpyAsync(camera.pinned, camera.device, kBytes / 64, cudaMemcpyDeviceToHost, camera.stream));
  CHECK(cudaStreamSynchronize(camera.stream));
}

int main(int argc, char** argv) {
  bool fixed = variant(argc, argv, {"bad", "fixed"}) == "fixed";
  Lane cameras[] = {make_lane(), make_lane(), make_lane(), make_lane()};
  timed([&] {
    in_threads(4, [&](int camera) {
      for (int frame = 0; frame < 100; frame++) process_frame(cameras[camera], fixed);
    });
  });
}
