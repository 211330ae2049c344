// An inference loop that leaves all the work to the GPU. In "bad" it waits by spinning, as CUDA does by default.
#include "../common.cuh"

BUSY_KERNEL(letterbox)
BUSY_KERNEL(detect)

static void preprocess(const Lane& lane) {
  Range range("preprocess");
  CHECK(cudaMemcpyAsync(lane.device, lane.pinned, kBytes / 2, cudaMemcpyHostToDevice, lane.stream));
  letterbox<<<100, 1024, 0, lane.stream>>>(lane.device, 20000);
}

static void infer(const Lane& lane) {
  Range range("inference");
  for (int layer = 0; layer < 20; layer++) detect<<<64, 256, 0, lane.stream>>>(lane.device, 200000);
  CHECK(cudaMemcpyAsync(lane.pinned, lane.device, kBytes / 64, cudaMemcpyDeviceToHost, lane.stream));
  CHECK(cudaStreamSynchronize(lane.stream));
}

int main(int argc, char** argv) {
  if (variant(argc, argv, {"bad", "fixed"}) == "fixed") CHECK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  Lane lane = make_lane();
  timed([&] {
    for (int frame = 0; frame < 60; frame++) {
      Range range("frame");
      preprocess(lane);
      infer(lane);
    }
  });
}
