// Shared by the examples: busy kernels, lanes (a stream and its buffers) and the timed loop.
#pragma once
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#define CHECK(call)                                                   \
  do {                                                                \
    cudaError_t status = (call);                                      \
    if (status != cudaSuccess) {                                      \
      fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(status)); \
      exit(1);                                                        \
    }                                                                 \
  } while (0)

constexpr int kFloats = 1 << 20;
constexpr int kBytes = kFloats * sizeof(float);

// A chain of dependent multiply-adds: about 2 ns a step while the GPU has room.
#define BUSY_KERNEL(name)                                        \
  __global__ void name(float* data, int steps) {                 \
    int i = (blockIdx.x * blockDim.x + threadIdx.x) % kFloats;   \
    float x = data[i];                                           \
    for (int s = 0; s < steps; s++) x = fmaf(x, 0.999f, 0.001f); \
    data[i] = x;                                                 \
  }

struct Range {
  explicit Range(const char* name) { nvtxRangePushA(name); }
  ~Range() { nvtxRangePop(); }
};

struct Lane {
  cudaStream_t stream;
  float* device;
  float* pinned;
};

inline Lane make_lane(unsigned flags = cudaStreamDefault) {
  Lane lane;
  CHECK(cudaStreamCreateWithFlags(&lane.stream, flags));
  CHECK(cudaMalloc(&lane.device, kBytes));
  CHECK(cudaMallocHost(&lane.pinned, kBytes));
  return lane;
}

inline void in_threads(int count, const std::function<void(int)>& body) {
  std::vector<std::thread> threads;
  for (int i = 0; i < count; i++) threads.emplace_back(body, i);
  for (std::thread& thread : threads) thread.join();
}

// Runs the loop inside the NVTX range "loop", and prints its wall and CPU time.
inline void timed(const std::function<void()>& loop) {
  CHECK(cudaDeviceSynchronize());
  std::clock_t cpu = std::clock();
  auto start = std::chrono::steady_clock::now();
  {
    Range range("loop");
    loop();
    CHECK(cudaDeviceSynchronize());
  }
  std::chrono::duration<double, std::milli> wall = std::chrono::steady_clock::now() - start;
  printf("wall_ms=%.1f cpu_ms=%.1f\n", wall.count(), 1e3 * (std::clock() - cpu) / CLOCKS_PER_SEC);
}

// Returns the program's first argument, which must be one of the names.
inline std::string variant(int argc, char** argv, const std::vector<std::string>& names) {
  std::string usage;
  for (const std::string& name : names) {
    if (argc > 1 && name == argv[1]) return name;
    usage += (usage.empty() ? "" : "|") + name;
  }
  fprintf(stderr, "usage: %s %s\n", argv[0], usage.c_str());
  exit(2);
}
