// The workloads on CUDA, through its driver. The driver compiles the kernel from PTX, so no toolkit is needed.
#include "workloads/compute.h"

namespace frametap::inline workloads {
namespace {

constexpr char cuda_library[] = "libcuda.so.1";

constexpr char looping_ptx[] = R"(
.version 6.3
.target sm_53
.address_size 64
.visible .entry loop(.param .u32 units, .param .u64 out) {
  .reg .u32 left, value;
  .reg .u64 place;
  .reg .pred goes_on;
  ld.param.u32 left, [units];
  ld.param.u64 place, [out];
  shl.b32 left, left, 6;
  mov.u32 value, 3;
again:
  mad.lo.u32 value, value, value, left;
  sub.u32 left, left, 1;
  setp.ne.u32 goes_on, left, 0;
  @goes_on bra again;
  st.global.u32 [place], value;
  ret;
})";

class CudaRenderer final : public ComputeRenderer {
 public:
  explicit CudaRenderer(int place) : ComputeRenderer(cuda_library) {
    int device = 0;
    void* module = nullptr;
    require("cuInit", 0);
    require("cuDeviceGet", &device, place);
    require("cuDevicePrimaryCtxRetain", &context_, device);
    require("cuCtxSetCurrent", context_);
    require("cuModuleLoadData", &module, looping_ptx);
    require("cuModuleGetFunction", &kernel_, module, "loop");
    require("cuMemAlloc_v2", &out_, sizeof(int));
  }

  void work(std::int64_t units) override {
    auto count = static_cast<unsigned>(units);
    void* arguments[] = {&count, &out_};
    require("cuLaunchKernel", kernel_, 1, 1, 1, 1, 1, 1, 0, nullptr, +arguments, nullptr);
  }
  void set_state() override { require("cuCtxSetCurrent", context_); }
  void submit() override {}
  void wait() override { require("cuStreamSynchronize", nullptr); }

 private:
  void *context_ = nullptr, *kernel_ = nullptr;
  std::uint64_t out_ = 0;
};

}  // namespace

std::vector<ComputeDevice> cuda_devices() {
  SharedLibrary library(cuda_library);
  auto* start = library.find<int (*)(unsigned)>("cuInit");
  auto* get = library.find<int (*)(int*, int)>("cuDeviceGet");
  auto* get_name = library.find<int (*)(char*, int, int)>("cuDeviceGetName");
  std::vector<ComputeDevice> devices;
  if (!library.is_whole()) return devices;
  if (const int error = start(0)) fail("cuInit gives error {}", error);
  for (int device = 0; get(&device, static_cast<int>(devices.size())) == 0;) {
    char name[256] = "";
    get_name(name, sizeof name - 1, device);
    devices.push_back({name, false});
  }
  return devices;
}

std::unique_ptr<Renderer> open_cuda(const RendererChoice& choice) {
  return std::make_unique<CudaRenderer>(choice.place);
}

}  // namespace frametap::inline workloads
