// Four cameras decoded by the real NVDEC. Its closed library launches a conversion kernel of its own,
// on the legacy default stream unless CUVIDPROCPARAMS.output_stream is set (variant "fixed").
// usage: nvdec bad|fixed CLIP.h264, with a clip of 640 by 368 pixels. docs/walkthroughs.md makes one.
#include <cuda.h>
#include <dlfcn.h>
#include <ffnvcodec/dynlink_nvcuvid.h>

#include <fstream>
#include <iterator>

#include "../common.cuh"

BUSY_KERNEL(detect)

static void* library = dlopen("libnvcuvid.so.1", RTLD_NOW);
#define CUVID(name, ...)                                                       \
  do {                                                                         \
    static auto function = (t##name*)dlsym(library, #name);                    \
    if (CUresult status = function(__VA_ARGS__)) {                             \
      fprintf(stderr, #name ": error %d\n", status);                           \
      exit(1);                                                                 \
    }                                                                          \
  } while (0)

struct Camera {
  Lane lane;
  CUvideodecoder decoder;
  bool own_stream;
};

static int on_sequence(void*, CUVIDEOFORMAT*) { return 8; }

static int on_decode(void* user, CUVIDPICPARAMS* picture) {
  CUVID(cuvidDecodePicture, ((Camera*)user)->decoder, picture);
  return 1;
}

static int on_display(void* user, CUVIDPARSERDISPINFO* info) {
  if (!info) return 1;
  Camera& camera = *(Camera*)user;
  Range range("frame");
  CUVIDPROCPARAMS params = {};
  params.progressive_frame = 1;
  params.output_stream = camera.own_stream ? camera.lane.stream : nullptr;
  unsigned long long frame;
  unsigned pitch;
  CUVID(cuvidMapVideoFrame64, camera.decoder, info->picture_index, &frame, &pitch, &params);
  CHECK(cudaMemcpyAsync(camera.lane.device, (void*)frame, 640 * 368, cudaMemcpyDeviceToDevice, camera.lane.stream));
  for (int layer = 0; layer < 4; layer++) detect<<<16, 256, 0, camera.lane.stream>>>(camera.lane.device, 200000);
  CHECK(cudaStreamSynchronize(camera.lane.stream));
  CUVID(cuvidUnmapVideoFrame64, camera.decoder, frame);
  return 1;
}

int main(int argc, char** argv) {
  bool fixed = variant(argc, argv, {"bad", "fixed"}) == "fixed";
  std::ifstream file(argc > 2 ? argv[2] : "", std::ios::binary);
  if (!file || !library) return fprintf(stderr, "nvdec needs a clip as its second argument, and the driver's libnvcuvid\n"), 2;
  std::vector<unsigned char> clip{std::istreambuf_iterator<char>(file), {}};
  std::vector<Camera> cameras;
  for (int i = 0; i < 4; i++) {
    Camera camera{make_lane(), nullptr, fixed};
    CUVIDDECODECREATEINFO info = {};
    info.CodecType = cudaVideoCodec_H264;
    info.ChromaFormat = cudaVideoChromaFormat_420;
    info.OutputFormat = cudaVideoSurfaceFormat_NV12;
    info.ulWidth = info.ulTargetWidth = 640;
    info.ulHeight = info.ulTargetHeight = 368;
    info.ulNumDecodeSurfaces = 8;
    info.ulNumOutputSurfaces = 2;
    CUVID(cuvidCreateDecoder, &camera.decoder, &info);
    cameras.push_back(camera);
  }
  timed([&] {
    in_threads(4, [&](int index) {
      CHECK(cudaSetDevice(0));
      CUVIDPARSERPARAMS params = {};
      params.CodecType = cudaVideoCodec_H264;
      params.ulMaxNumDecodeSurfaces = 8;
      params.ulMaxDisplayDelay = 2;
      params.pUserData = &cameras[index];
      params.pfnSequenceCallback = on_sequence;
      params.pfnDecodePicture = on_decode;
      params.pfnDisplayPicture = on_display;
      CUvideoparser parser;
      CUVID(cuvidCreateVideoParser, &parser, &params);
      CUVIDSOURCEDATAPACKET packet = {CUVID_PKT_ENDOFSTREAM, clip.size(), clip.data(), 0};
      CUVID(cuvidParseVideoData, parser, &packet);
    });
  });
}
