// Faulty programs and their fixes, for checking predicted savings against measured ones.
// usage: patterns NAME bad|fixed. Each prints the time of its NVTX range "loop".
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

#include <chrono>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

using Clock = std::chrono::steady_clock;
constexpr int kFloats = 1 << 21;

// About 2 ns a step while the GPU has room.
__global__ void compute(float* data, int steps) {
  int i = (blockIdx.x * blockDim.x + threadIdx.x) % kFloats;
  float x = data[i];
  for (int s = 0; s < steps; s++) x = fmaf(x, 0.5f, 1.f);
  data[i] = x;
}

__global__ void tally(float* data) { data[threadIdx.x] += 1; }

struct Halve {
  __device__ float operator()(float x) const { return x / 2; }
};

struct Worker {
  cudaStream_t stream;
  float *device, *pinned;
};

static std::vector<Worker> workers(int count, unsigned flags = cudaStreamDefault) {
  std::vector<Worker> all(count);
  for (Worker& w : all) {
    cudaStreamCreateWithFlags(&w.stream, flags);
    cudaMalloc(&w.device, kFloats * sizeof(float));
    cudaMallocHost(&w.pinned, kFloats * sizeof(float));
  }
  return all;
}

static void host_work(int microseconds) {
  for (auto until = Clock::now() + std::chrono::microseconds(microseconds); Clock::now() < until;) {}
}

// Warms up, then runs step(thread, iteration) in a loop on each thread.
static void loop(int threads, int iterations, const std::function<void(int, int)>& step) {
  for (int t = 0; t < threads; t++) step(t, 0);
  cudaDeviceSynchronize();
  auto start = Clock::now();
  nvtxRangePushA("loop");
  std::vector<std::thread> running;
  for (int t = 0; t < threads; t++) {
    running.emplace_back([&, t] {
      for (int i = 0; i < iterations; i++) {
        nvtxRangePushA("step");
        step(t, i);
        nvtxRangePop();
      }
    });
  }
  for (std::thread& thread : running) thread.join();
  cudaDeviceSynchronize();
  nvtxRangePop();
  printf("loop_ms=%.3f\n", std::chrono::duration<double, std::milli>(Clock::now() - start).count());
}

// One thread feeds six streams, and clears each one's buffer with a plain cudaMemset.
static void fanout(bool fixed) {
  auto all = workers(6);
  loop(1, 60, [&](int, int) {
    for (Worker& w : all) {
      fixed ? cudaMemsetAsync(w.device, 0, 4096, w.stream) : cudaMemset(w.device, 0, 4096);
      for (int stage = 1; stage <= 2; stage++) compute<<<12, 128, 0, w.stream>>>(w.device, 70000 * stage);
    }
    for (Worker& w : all) cudaStreamSynchronize(w.stream);
  });
}

// Three threads call cuBLAS through handles that were never given a stream.
static void cublas(bool fixed) {
  auto all = workers(3);
  cublasHandle_t handles[3];
  for (int t = 0; t < 3; t++) {
    cublasCreate(&handles[t]);
    if (fixed) cublasSetStream(handles[t], all[t].stream);
  }
  loop(3, 100, [&](int t, int) {
    Worker& w = all[t];
    const float one = 1, zero = 0;
    const int n = 256;
    compute<<<24, 256, 0, w.stream>>>(w.device, 200000);
    cublasSgemm(handles[t], CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, w.device, n, w.device + n * n, n, &zero, w.device + 2 * n * n, n);
    compute<<<24, 256, 0, w.stream>>>(w.device, 100000);
    cudaStreamSynchronize(w.stream);
  });
}

// Thrust's default policy runs on the default stream, and waits for it.
static void thrust_default(bool fixed) {
  auto all = workers(4);
  loop(4, 80, [&](int t, int) {
    Worker& w = all[t];
    compute<<<16, 256, 0, w.stream>>>(w.device, 100000 * (t + 1));
    if (fixed) thrust::transform(thrust::cuda::par_nosync.on(w.stream), w.device, w.device + 65536, w.device, Halve());
    else thrust::transform(thrust::device, w.device, w.device + 65536, w.device, Halve());
    compute<<<16, 256, 0, w.stream>>>(w.device, 150000);
    cudaStreamSynchronize(w.stream);
    host_work(100);
  });
}

// Each kernel takes half of the multiprocessors, so only two of the four streams can overlap.
static void half_full(bool fixed) {
  auto all = workers(4);
  int multiprocessors;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  loop(4, 80, [&](int t, int) {
    Worker& w = all[t];
    compute<<<multiprocessors / 2, 1024, 0, w.stream>>>(w.device, 100000);
    tally<<<1, 32, 0, fixed ? w.stream : nullptr>>>(w.device);
    cudaStreamSynchronize(w.stream);
  });
}

// The host reads each result before it prepares the next step. The fix reads it a step later.
static void readback(bool fixed) {
  Worker w = workers(1)[0];
  cudaEvent_t copied[2];
  for (cudaEvent_t& event : copied) cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  loop(1, 200, [&](int, int i) {
    host_work(300);
    for (int layer = 0; layer < 3; layer++) compute<<<64, 256, 0, w.stream>>>(w.device, 80000);
    cudaMemcpyAsync(w.pinned + i % 2, w.device, sizeof(float), cudaMemcpyDeviceToHost, w.stream);
    cudaEventRecord(copied[i % 2], w.stream);
    cudaEventSynchronize(copied[(i + fixed) % 2]);
  });
}

// Two threads allocate scratch memory in every step, and each cudaFree waits for the other's kernel.
static void scratch(bool fixed) {
  auto all = workers(2, cudaStreamNonBlocking);
  loop(2, 120, [&](int t, int) {
    float* buffer = all[t].device;
    if (!fixed) cudaMalloc(&buffer, kFloats * sizeof(float));
    compute<<<32, 256, 0, all[t].stream>>>(buffer, t ? 350000 : 150000);
    cudaStreamSynchronize(all[t].stream);
    if (!fixed) cudaFree(buffer);
  });
}

// The default stream is used, but only once the other streams are idle: there is nothing to mend.
static void harmless(bool fixed) {
  auto all = workers(3);
  loop(1, 100, [&](int, int) {
    for (Worker& w : all) compute<<<16, 256, 0, w.stream>>>(w.device, 300000);
    for (Worker& w : all) cudaStreamSynchronize(w.stream);
    cudaStream_t stream = fixed ? all[0].stream : nullptr;
    compute<<<16, 256, 0, stream>>>(all[0].device, 100000);
    cudaStreamSynchronize(stream);
  });
}

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(bool)> programs = {
      {"fanout", fanout},     {"cublas", cublas},   {"thrust", thrust_default}, {"half-full", half_full},
      {"readback", readback}, {"scratch", scratch}, {"harmless", harmless}};
  if (argc != 3 || !programs.count(argv[1])) return fprintf(stderr, "usage: patterns NAME bad|fixed\n"), 2;
  programs.at(argv[1])(std::string(argv[2]) == "fixed");
  cudaError_t status = cudaGetLastError();
  if (status != cudaSuccess) return fprintf(stderr, "%s\n", cudaGetErrorString(status)), 1;
}
