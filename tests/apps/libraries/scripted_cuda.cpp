// The scripted libcuda.so.1.
#include "scripted_cuda.h"

#include <dlfcn.h>
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <string>
#include <vector>

#include "cupti_headers.h"

namespace {

using namespace scripted;
using Kind = CudaWork::Kind;

const bool has_two_numbers = number_in("CUDA_TWO_NUMBERS") != 0, is_short = number_in("CUDA_SHORT") != 0;
std::mutex gpu_mutex;
std::atomic<std::int64_t> busy_until{0};
std::atomic<std::uint32_t> last_correlation{0};

struct OpenCall {
  std::uint32_t correlation;
  bool is_told;
};
thread_local OpenCall open_calls[8];
thread_local int depth = 0;

extern CudaInside inside;

void enter(int domain, unsigned id, const char* name) {
  const std::uint32_t correlation = depth == 0 || has_two_numbers ? ++last_correlation : open_calls[0].correlation;
  open_calls[depth++] = {correlation, inside.tool != nullptr};
  if (inside.tool != nullptr) inside.tool->on_call(domain, id, name, false, correlation, nullptr);
}

int leave(int domain, unsigned id, const char* name, int result) {
  if (const OpenCall call = open_calls[--depth]; call.is_told)
    inside.tool->on_call(domain, id, name, true, call.correlation, &result);
  return result;
}

void run(CudaWork work, std::int64_t microseconds) {
  if (inside.is_capturing) return;
  const std::lock_guard lock(gpu_mutex);
  work.end = work.start = time_on(CLOCK_MONOTONIC);
  if (microseconds > 0) {
    work.start = std::max(work.start + 3000, busy_until.load());
    busy_until = work.start + microseconds * 1000;
    work.end = work.start + microseconds * (is_short ? 250 : 1000);
  }
  work.correlation = depth > 0 ? open_calls[depth - 1].correlation : 0;
  if (inside.tool != nullptr) inside.tool->on_work(work);
}

CudaInside inside{nullptr, enter, leave, run, false};

void wait_for_gpu() {
  static const bool sleeps = number_in("CUDA_SLEEPS") != 0;
  const std::int64_t end = busy_until;
  const timespec until{end / 1'000'000'000, end % 1'000'000'000};
  while (time_on(CLOCK_MONOTONIC) < end) {
    if (sleeps) clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr);
  }
}

CUresult serve(unsigned id, const char* name, auto body) {
  enter(CUPTI_CB_DOMAIN_DRIVER_API, id, name);
  body();
  return static_cast<CUresult>(leave(CUPTI_CB_DOMAIN_DRIVER_API, id, name, CUDA_SUCCESS));
}

}  // namespace

#define SERVE(name, ...) serve(CUPTI_DRIVER_TRACE_CBID_##name, #name, [&] { __VA_ARGS__; })

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuInit(unsigned /*flags*/) {
  static std::once_flag once;
  std::call_once(once, [] {
    const char* path = std::getenv("CUDA_INJECTION64_PATH");
    void* tool = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
    if (auto* start = reinterpret_cast<int (*)()>(tool != nullptr ? dlsym(tool, "InitializeInjection") : nullptr))
      start();
    if (inside.tool != nullptr) inside.tool->on_started();
  });
  return CUDA_SUCCESS;
}

CUresult cuGetExportTable(const void** table, const CUuuid* /*id*/) { return *table = &inside, CUDA_SUCCESS; }

/// It gives the newest form of each function, and asks nobody.
CUresult cuGetProcAddress_v2(const char* name, void** function, int /*version*/, cuuint64_t /*flags*/,
                             CUdriverProcAddressQueryResult* /*status*/) {
#define OFFER(plain) \
  if (std::string(name) == #plain) return *function = reinterpret_cast<void*>(plain), CUDA_SUCCESS
  OFFER(cuInit);
  OFFER(cuGetExportTable);
  OFFER(cuLaunchKernel);
  OFFER(cuMemcpyHtoDAsync);
  OFFER(cuMemcpyDtoH);
  OFFER(cuMemsetD8);
  OFFER(cuCtxSynchronize);
  OFFER(cuCtxSetCurrent);
  return *function = nullptr, CUDA_ERROR_NOT_FOUND;
}

CUresult cuDeviceGetCount(int* count) { return SERVE(cuDeviceGetCount, *count = 1); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return ordinal == 0 ? SERVE(cuDeviceGet, *device = 0) : CUDA_ERROR_INVALID_DEVICE;
}
CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  const char* chosen = std::getenv("CUDA_NAME");
  return SERVE(cuDeviceGetName, std::snprintf(name, size, "%s", chosen != nullptr ? chosen : "Scripted RTX"));
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* /*context*/, CUdevice /*device*/) {
  return SERVE(cuDevicePrimaryCtxRetain, );
}
CUresult cuCtxSetCurrent(CUcontext /*context*/) { return SERVE(cuCtxSetCurrent, ); }
CUresult cuModuleLoadData(CUmodule* /*module*/, const void* /*code*/) { return SERVE(cuModuleLoadData, ); }
CUresult cuMemAlloc(CUdeviceptr* address, size_t /*size*/) { return SERVE(cuMemAlloc_v2, *address = 4096); }

/// A kernel's handle is its name.
CUresult cuModuleGetFunction(CUfunction* kernel, CUmodule /*module*/, const char* name) {
  return SERVE(cuModuleGetFunction, *kernel = reinterpret_cast<CUfunction>(const_cast<char*>(name)));
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        CUstream, void** arguments, void**) {
  return SERVE(cuLaunchKernel,
               run({Kind::kernel, reinterpret_cast<const char*>(kernel)}, *static_cast<unsigned*>(arguments[0])));
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr, const void*, size_t size, CUstream) {
  return SERVE(cuMemcpyHtoDAsync_v2, run({Kind::to_device, nullptr, size}, static_cast<long>(size / 1000)));
}
CUresult cuMemcpyDtoH(void*, CUdeviceptr, size_t size) {
  return SERVE(cuMemcpyDtoH_v2, run({Kind::to_host, nullptr, size}, static_cast<long>(size / 1000)), wait_for_gpu());
}
CUresult cuMemsetD8(CUdeviceptr, unsigned char, size_t size) {
  return SERVE(cuMemsetD8_v2, run({Kind::fill, nullptr, size}, static_cast<long>(size / 1000)));
}
CUresult cuCtxSynchronize() { return SERVE(cuCtxSynchronize, wait_for_gpu()); }
CUresult cuStreamSynchronize(CUstream /*stream*/) { return SERVE(cuStreamSynchronize, wait_for_gpu()); }

/// An event's handle is the place of its time.
CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return SERVE(cuEventCreate, *event = reinterpret_cast<CUevent>(new std::int64_t));
}
CUresult cuEventRecord(CUevent event, CUstream /*stream*/) {
  return SERVE(cuEventRecord,
               *reinterpret_cast<std::int64_t*>(event) = std::max(busy_until.load(), time_on(CLOCK_MONOTONIC)));
}
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float* time, CUevent start, CUevent end) {
  const std::int64_t elapsed = *reinterpret_cast<std::int64_t*>(end) - *reinterpret_cast<std::int64_t*>(start);
  return SERVE(cuEventElapsedTime, *time = static_cast<float>(elapsed) / 1e6F);
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
