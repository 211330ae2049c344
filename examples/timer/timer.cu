// Times a long launch with an NVTX range and with events. In "bad" the range ends before the work does.
#include "../common.cuh"

BUSY_KERNEL(trace_rays)

static float render(const Lane& lane, cudaEvent_t start, cudaEvent_t stop, bool fixed) {
  {
    Range range("render");
    CHECK(cudaEventRecord(start, lane.stream));
    trace_rays<<<16, 256, 0, lane.stream>>>(lane.device, 39000000);
    CHECK(cudaEventRecord(stop, lane.stream));
    if (fixed) CHECK(cudaEventSynchronize(stop));
  }
  float elapsed;
  CHECK(cudaEventSynchronize(stop));
  CHECK(cudaEventElapsedTime(&elapsed, start, stop));
  return elapsed;
}

int main(int argc, char** argv) {
  bool fixed = variant(argc, argv, {"bad", "fixed"}) == "fixed";
  Lane lane = make_lane();
  cudaEvent_t start, stop;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreateWithFlags(&stop, cudaEventBlockingSync));
  timed([&] {
    for (int frame = 0; frame < 5; frame++) printf("event_timer_ms=%.3f\n", render(lane, start, stop, fixed));
  });
}
