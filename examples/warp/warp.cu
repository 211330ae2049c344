// Warps 300 frames. In "bad" the library sets itself up again for each.
#include "../common.cuh"

extern "C" void warp_affine(cudaStream_t stream);
extern "C" void warp_affine_ctx(float* scratch, cudaStream_t stream);

static void stabilize(const Lane& lane, bool fixed) {
  Range range("warpAffine");
  if (fixed) warp_affine_ctx(lane.device, lane.stream);
  else warp_affine(lane.stream);
}

int main(int argc, char** argv) {
  bool fixed = variant(argc, argv, {"bad", "fixed"}) == "fixed";
  Lane lane = make_lane(cudaStreamNonBlocking);
  timed([&] {
    for (int frame = 0; frame < 300; frame++) stabilize(lane, fixed);
  });
}
