// The program that "streamgap-agent doctor" records: one kernel and one copy, through the driver alone.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static const char kernel_source[] =
    ".version 6.0\n.target sm_50\n.address_size 64\n"
    ".visible .entry streamgap_selftest() { ret; }\n";

static void *driver;

static void *find(const char *name) {
  void *function = dlsym(driver, name);
  if (!function) fprintf(stderr, "the driver lacks %s\n", name), exit(1);
  return function;
}

static void check(const char *name, int status) {
  if (!status) return;
  const char *text = "unknown error";
  ((int (*)(int, const char **))find("cuGetErrorString"))(status, &text);
  fprintf(stderr, "%s failed: %s\n", name, text);
  exit(1);
}

#define CALL(name, parameters, ...) check(#name, ((int(*) parameters)find(#name))(__VA_ARGS__))

int main(void) {
  driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!driver) return fprintf(stderr, "the NVIDIA driver did not load: %s\n", dlerror()), 1;
  int device;
  void *context, *module, *kernel, *memory;
  char bytes[256];
  CALL(cuInit, (unsigned), 0);
  CALL(cuDeviceGet, (int *, int), &device, 0);
  CALL(cuDevicePrimaryCtxRetain, (void **, int), &context, device);
  CALL(cuCtxSetCurrent, (void *), context);
  CALL(cuModuleLoadData, (void **, const void *), &module, kernel_source);
  CALL(cuModuleGetFunction, (void **, void *, const char *), &kernel, module, "streamgap_selftest");
  CALL(cuMemAlloc_v2, (void **, size_t), &memory, sizeof bytes);
  CALL(cuLaunchKernel, (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **, void **),
       kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
  CALL(cuMemcpyDtoH_v2, (void *, void *, size_t), bytes, memory, sizeof bytes);
  return 0;
}
