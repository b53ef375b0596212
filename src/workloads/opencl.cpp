// The workloads on OpenCL. The queue has no profiling and the launches have no events, as in most apps.
#include <algorithm>
#include "workloads/compute.h"

namespace frametap::inline workloads {
namespace {

constexpr char opencl_library[] = "libOpenCL.so.1";

constexpr char looping_kernel[] = R"(
kernel void loop(uint units, global uint* out) {
  uint value = 3;
  for (uint left = units * 64; left != 0; --left) value = value * value + left;
  *out = value;
})";

/// Of all platforms.
std::vector<void*> opencl_handles(SharedLibrary& library) {
  constexpr unsigned most = 16;
  constexpr std::uint64_t any_type = 0xFFFFFFFF;
  auto* get_platforms = library.find<int (*)(unsigned, void**, unsigned*)>("clGetPlatformIDs");
  auto* get_devices = library.find<int (*)(void*, std::uint64_t, unsigned, void**, unsigned*)>("clGetDeviceIDs");
  std::vector<void*> all;
  void* platforms[most] = {};
  if (!library.is_whole() || get_platforms(most, platforms, nullptr) != 0) return all;
  for (void* platform : platforms) {
    void* devices[most] = {};
    if (platform != nullptr && get_devices(platform, any_type, most, devices, nullptr) == 0)
      all.insert(all.end(), devices, std::ranges::find(devices, nullptr));
  }
  return all;
}

class OpenClRenderer final : public ComputeRenderer {
 public:
  explicit OpenClRenderer(void* device) : ComputeRenderer(opencl_library) {
    constexpr std::uint64_t no_properties = 0, read_and_write = 1;
    const char* source = looping_kernel;
    void* context = create("clCreateContext", nullptr, 1, &device, nullptr, nullptr);
    queue_ = create("clCreateCommandQueue", context, device, no_properties);
    void* program = create("clCreateProgramWithSource", context, 1, &source, nullptr);
    require("clBuildProgram", program, 1, &device, "", nullptr, nullptr);
    kernel_ = create("clCreateKernel", program, "loop");
    void* out = create("clCreateBuffer", context, read_and_write, sizeof(int), nullptr);
    require("clSetKernelArg", kernel_, 1, sizeof out, &out);
  }

  void work(std::int64_t units) override {
    const std::size_t one = 1;
    units_ = static_cast<unsigned>(units);
    set_state();
    require("clEnqueueNDRangeKernel", queue_, kernel_, 1, nullptr, &one, &one, 0, nullptr, nullptr);
  }
  void set_state() override { require("clSetKernelArg", kernel_, 0, sizeof units_, &units_); }
  void submit() override { require("clFlush", queue_); }
  void wait() override { require("clFinish", queue_); }

 private:
  void* create(const char* name, auto... arguments) {
    int error = 0;
    void* object = call<void*>(name, arguments..., &error);
    if (object == nullptr) fail("{} gives error {}", name, error);
    return object;
  }

  void *queue_ = nullptr, *kernel_ = nullptr;
  unsigned units_ = 1;
};

}  // namespace

std::vector<ComputeDevice> opencl_devices() {
  constexpr unsigned type_of_device = 0x1000, name_of_device = 0x102B, is_cpu = 2;
  SharedLibrary library(opencl_library);
  auto* describe = library.find<int (*)(void*, unsigned, std::size_t, void*, void*)>("clGetDeviceInfo");
  std::vector<ComputeDevice> devices;
  for (void* device : opencl_handles(library)) {
    char name[256] = "";
    std::uint64_t type = 0;
    describe(device, name_of_device, sizeof name - 1, name, nullptr);
    describe(device, type_of_device, sizeof type, &type, nullptr);
    devices.push_back({name, (type & is_cpu) != 0});
  }
  return devices;
}

std::unique_ptr<Renderer> open_opencl(const RendererChoice& choice) {
  SharedLibrary library(opencl_library);
  return std::make_unique<OpenClRenderer>(opencl_handles(library).at(static_cast<std::size_t>(choice.place)));
}

}  // namespace frametap::inline workloads
