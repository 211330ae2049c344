// The worst case for a recorder: launches of a kernel that does nothing much. usage: launches COUNT
#include "../common.cuh"

BUSY_KERNEL(tiny_step)

int main(int argc, char** argv) {
  long count = argc == 2 ? atol(argv[1]) : 0;
  if (count <= 0) return fprintf(stderr, "usage: %s COUNT\n", argv[0]), 2;
  Lane lane = make_lane(cudaStreamNonBlocking);
  timed([&] {
    for (long round = 0; round < count / 100; round++) {
      Range range("step");
      for (int i = 0; i < 100; i++) tiny_step<<<1, 32, 0, lane.stream>>>(lane.device, 10);
    }
  });
}
