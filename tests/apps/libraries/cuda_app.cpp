// A CUDA program that acts out a script on the scripted driver. As with nvcc, its runtime is linked in statically, and
// gets the driver's functions from cuGetProcAddress.
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <set>

#include "cupti_headers.h"
#include "frametap/frametap.h"
#include "script.h"
#include "scripted_cuda.h"

namespace {

using namespace scripted;
using Kind = CudaWork::Kind;

template <class Function>
Function* from_driver(const char* name) {
  static auto* const look_up =
      reinterpret_cast<decltype(&cuGetProcAddress_v2)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2"));
  void* function = nullptr;
  look_up(name, &function, 12090, 0, nullptr);
  return reinterpret_cast<Function*>(function);
}

#define DRIVER(name)                                                  \
  ([] {                                                               \
    static auto* const function = from_driver<decltype(name)>(#name); \
    return function;                                                  \
  }())

CudaInside& inside() {
  static const void* table = [] {
    const void* found = nullptr;
    DRIVER(cuInit)(0), DRIVER(cuGetExportTable)(&found, nullptr);
    return found;
  }();
  return *static_cast<CudaInside*>(const_cast<void*>(table));
}

void in_runtime(unsigned id, const char* name, auto body, int result = 0) {
  inside().enter(CUPTI_CB_DOMAIN_RUNTIME_API, id, name);
  body();
  inside().leave(CUPTI_CB_DOMAIN_RUNTIME_API, id, name, result);
}

#define RUNTIME(name, version, ...) \
  in_runtime(CUPTI_RUNTIME_TRACE_CBID_##name##_v##version, #name, [&] { __VA_ARGS__; })

thread_local const char* kernel = "_ZN3net4convILi3EEEvPf";

void launch(long microseconds) {
  auto time = static_cast<unsigned>(microseconds);
  void* arguments[] = {&time};
  RUNTIME(cudaLaunchKernel, 7000,
          DRIVER(cuLaunchKernel)(reinterpret_cast<CUfunction>(const_cast<char*>(kernel)), 4, 3, 2, 256, 1, 1, 0,
                                 nullptr, arguments, nullptr));
}

[[gnu::noinline]] void touch_managed(long address) {
  inside().run(
      {Kind::cpu_fault, nullptr, reinterpret_cast<std::uint64_t>(&touch_managed), static_cast<std::uint64_t>(address)},
      0);
  inside().run({Kind::migration_out, nullptr, 4096, static_cast<std::uint64_t>(address)}, 2);
}

void use_managed(long address) {
  inside().run({Kind::gpu_fault, nullptr, 3, static_cast<std::uint64_t>(address)}, 0);
  inside().run({Kind::migration_in, nullptr, 2'000'000, static_cast<std::uint64_t>(address)}, 200);
}

/// As torch.profiler does.
void subscribe() {
  auto* function =
      reinterpret_cast<decltype(&cuptiSubscribe)>(dlsym(dlopen("libcupti.so.12", RTLD_NOW), "cuptiSubscribe"));
  std::printf("subscribed: %d\n",
              function(
                  nullptr, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr));
}

}  // namespace

int main(int /*count*/, char** words) {
  std::set<std::string> kernels;
  const Steps steps{
      {{"sync", [] { RUNTIME(cudaDeviceSynchronize, 3020, DRIVER(cuCtxSynchronize)()); }},
       {"state",
        [] {
          DRIVER(cuCtxSetCurrent)
          (nullptr);
        }},
       {"fail",
        [] {
          in_runtime(
              CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, "cudaLaunchKernel", [] {}, 9);
        }},
       {"start", [] { inside(); }},
       {"capture", [] { inside().is_capturing = !inside().is_capturing; }},
       {"subscribe", subscribe},
       {"frame", [] { frametap_frame_mark(); }},
       {"pop", [] { nvtxRangePop(); }},
       {"kill", [] { std::raise(SIGKILL); }},
       {"_exit", [] { _exit(0); }}},
      {{"launch", launch},
       {"upload",
        [](long size) { RUNTIME(cudaMemcpyAsync, 3020, DRIVER(cuMemcpyHtoDAsync)(0, nullptr, size, nullptr)); }},
       {"download", [](long size) { RUNTIME(cudaMemcpy, 3020, DRIVER(cuMemcpyDtoH)(nullptr, 0, size)); }},
       {"fill", [](long size) { RUNTIME(cudaMemset, 3020, DRIVER(cuMemsetD8)(0, 0, size)); }},
       {"peer",
        [](long size) {
          RUNTIME(cudaMemcpyPeer, 4000, inside().run({Kind::peer_copy, nullptr, std::size_t(size)}, size / 1000));
        }},
       {"graph",
        [](long nodes) {
          RUNTIME(cudaGraphLaunch, 10000, while (nodes-- > 0) inside().run({Kind::kernel, "node"}, 1));
        }},
       {"use-managed", use_managed},
       {"touch-managed", touch_managed},
       {"sleep", [](long microseconds) { usleep(static_cast<useconds_t>(microseconds)); }},
       {"work",
        [](long microseconds) {
          for (const auto end = time_on(CLOCK_MONOTONIC) + microseconds * 1000; time_on(CLOCK_MONOTONIC) < end;) {
          }
        }}},
      {{"kernel", [&kernels](const std::string& name) { kernel = kernels.insert(name).first->c_str(); }},
       {"push", [](const std::string& name) { nvtxRangePushA(name.c_str()); }},
       {"set-clock",
        [](const std::string& offset) { std::ofstream(std::getenv("FAKETIME_TIMESTAMP_FILE")) << offset; }}}};
  act_out(words + 1, steps);
  // CUPTI hands out the names for as long as the process lives.
  std::exit(0);
}
