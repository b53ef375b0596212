// Launches kernels through CUDA's driver, and prints how long each took by CUDA's own events. It runs on any driver.
#include <cuda.h>
#include <dlfcn.h>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr char waiting_ptx[] = R"(
.version 6.3
.target sm_53
.address_size 64
.visible .entry wait_for(.param .u32 microseconds) {
  .reg .u32 given;
  .reg .u64 end, time;
  .reg .pred is_early;
  ld.param.u32 given, [microseconds];
  mov.u64 time, %globaltimer;
  mad.wide.u32 end, given, 1000, time;
again:
  mov.u64 time, %globaltimer;
  setp.lt.u64 is_early, time, end;
  @is_early bra again;
  ret;
})";

void* const driver = dlopen("libcuda.so.1", RTLD_NOW);

template <class... Arguments>
void call(const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<int (*)(Arguments...)>(driver != nullptr ? dlsym(driver, name) : nullptr);
  if (const int error = function != nullptr ? function(arguments...) : -1)
    std::fprintf(stderr, "%s gives %d\n", name, error), std::exit(3);
}

}  // namespace

int main() {
  CUdevice device{};
  CUcontext context{};
  CUmodule module{};
  CUfunction kernel{};
  CUdeviceptr memory{};
  CUevent events[21] = {};
  call("cuInit", 0), call("cuDeviceGet", &device, 0);
  call("cuDevicePrimaryCtxRetain", &context, device), call("cuCtxSetCurrent", context);
  call("cuModuleLoadData", &module, waiting_ptx), call("cuModuleGetFunction", &kernel, module, "wait_for");
  call("cuMemAlloc_v2", &memory, 1UL << 20);
  for (CUevent& event : events) call("cuEventCreate", &event, 0);
  // The first is long, so that the rest are queued by the time that it ends.
  for (unsigned at = 0; at < 21; ++at) {
    unsigned microseconds = at == 0 ? 200'000 : 500 * at;
    void* arguments[] = {&microseconds};
    call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, +arguments, nullptr);
    call("cuEventRecord", events[at], nullptr);
  }
  static char bytes[1 << 20];
  call("cuMemcpyDtoH_v2", +bytes, memory, sizeof bytes);
  for (int at = 1; at < 21; ++at) {
    float milliseconds = 0;
    call("cuEventElapsedTime", &milliseconds, events[at - 1], events[at]);
    std::printf("%f\n", milliseconds);
  }
}
