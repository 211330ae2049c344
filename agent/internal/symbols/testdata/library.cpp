extern "C" void cudaLaunchKernel(const char* label);

namespace {
__attribute__((noinline)) void convert(const char* label) { cudaLaunchKernel(label); }
}

extern "C" void encode_picture(const char* label) { convert(label); }
