// The APIs that frametap knows, and the roles that their names can have. Analyses go by a name's role and by its API's
// layer, so a new API needs only its row here.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace frametap::inline model {

enum class Api : std::uint8_t {
  frametap,
  opengl,
  vulkan,
  cuda,
  opencl,
  nvvideo,
  v4l2,
  os,
  syscall,
  mpi,
  openmp,
  openacc,
  dx11,
  dx12,
  nvtx,
  zones
};

enum class Role : std::uint8_t {
  none,
  call,
  range,       ///< It nests with the thread's other ranges.
  free_range,  ///< It may overlap others, and may end on another thread.
  mark,
  gpu_work,
  gpu_transfer,
  gpu_range,
  counter,
  memory,
  memory_detail,
  wake_up,  ///< In files with no waits, it covers an OS call that another thread or a timer's descriptor ended.
  text,     ///< The value of an argument.
};

/// From the bottom up: a call of one layer may be made inside a call of a higher one.
enum class Layer : std::uint8_t { kernel, os, compute, graphics, library, app };

struct ApiInfo {
  struct Spelling {
    Role role = Role::none;
    std::string_view category;  ///< In files, traces and SQL.
    std::string_view plural;    ///< In messages.
  };

  Api api;
  const char* name;
  const char* trace_value;  ///< The value of --trace.
  Layer layer;
  std::array<Spelling, 5> roles;
};

// clang-format off
inline constexpr ApiInfo apis[] = {
    {Api::frametap, "frametap", "", Layer::app,
     {{{Role::call, "profiler"}, {Role::counter, "counter"}, {Role::memory, "memory"},
       {Role::memory_detail, "memory_detail"}, {Role::text, "text"}}}},
    {Api::opengl, "OpenGL", "opengl", Layer::graphics,
     {{{Role::call, "opengl", "OpenGL calls"}, {Role::range, "opengl_range", "debug groups"},
       {Role::gpu_work, "opengl_gpu"}, {Role::gpu_range, "opengl_gpu_range"}}}},
    {Api::vulkan, "Vulkan", "vulkan", Layer::graphics,
     {{{Role::call, "vulkan", "Vulkan calls"}, {Role::range, "vulkan_range", "labels"},
       {Role::gpu_work, "vulkan_gpu"}, {Role::gpu_range, "vulkan_gpu_range"}}}},
    {Api::cuda, "CUDA", "cuda", Layer::compute,
     {{{Role::call, "cuda", "CUDA calls"}, {Role::gpu_work, "cuda_kernel", "CUDA kernels"},
       {Role::gpu_transfer, "cuda_memory", "CUDA copies or fills"}}}},
    {Api::opencl, "OpenCL", "opencl", Layer::compute,
     {{{Role::call, "opencl", "OpenCL calls"}, {Role::gpu_work, "opencl_kernel", "OpenCL kernels or copies"},
       {Role::gpu_transfer, "opencl_memory"}}}},
    {Api::nvvideo, "NvVideo", "nvvideo", Layer::compute, {{{Role::call, "nvvideo", "NvVideo calls"}}}},
    // A request is a range around its ioctl, which is the call.
    {Api::v4l2, "V4L2", "v4l2", Layer::library, {{{Role::range, "v4l2", "V4L2 requests"}}}},
    {Api::os, "OS", "osrt", Layer::os, {{{Role::call, "os", "OS calls"}, {Role::wake_up, "wake_up"}}}},
    {Api::syscall, "System", "syscall", Layer::kernel, {{{Role::call, "syscall", "system calls"}}}},
    {Api::mpi, "MPI", "mpi", Layer::library, {{{Role::call, "mpi", "MPI calls"}}}},
    // A region holds the app's own code, so it is a range. Only the waits are calls.
    {Api::openmp, "OpenMP", "openmp", Layer::library,
     {{{Role::range, "openmp", "OpenMP events"}, {Role::call, "openmp", "OpenMP events"}}}},
    {Api::openacc, "OpenACC", "openacc", Layer::library, {{{Role::range, "openacc", "OpenACC events"}}}},
    {Api::dx11, "DX11", "dx11-annotations", Layer::graphics, {{{Role::range, "dx11_range", "PIX ranges of DX11"}}}},
    {Api::dx12, "DX12", "dx12-annotations", Layer::graphics,
     {{{Role::range, "dx12_range", "PIX ranges of DX12"}, {Role::gpu_range, "dx12_gpu_range", "PIX ranges on the GPU"}}}},
    {Api::nvtx, "NVTX", "nvtx", Layer::app,
     {{{Role::range, "nvtx_push_pop"}, {Role::free_range, "nvtx_start_end"}, {Role::mark, "nvtx_mark"}}}},
    {Api::zones, "Tracy", "tracy", Layer::app, {{{Role::range, "zone"}, {Role::gpu_range, "zone_gpu"}}}},
};
// clang-format on

constexpr const ApiInfo& info(Api api) { return apis[static_cast<std::size_t>(api)]; }

/// What kind of thing a name stands for.
struct Category {
  Api api = Api::frametap;
  Role role = Role::none;

  auto operator<=>(const Category&) const = default;
};

constexpr Category calls_of(Api api) { return {api, Role::call}; }
constexpr Category ranges_of(Api api) { return {api, Role::range}; }
constexpr Category gpu_work_of(Api api) { return {api, Role::gpu_work}; }
constexpr Category gpu_ranges_of(Api api) { return {api, Role::gpu_range}; }

namespace category {
inline constexpr Category other{}, profiler{Api::frametap, Role::call}, counter{Api::frametap, Role::counter},
    memory{Api::frametap, Role::memory}, memory_detail{Api::frametap, Role::memory_detail},
    text{Api::frametap, Role::text}, os = calls_of(Api::os), wake_up{Api::os, Role::wake_up},
                                     zone = ranges_of(Api::zones), zone_gpu = gpu_ranges_of(Api::zones),
                                     nvtx_push_pop = ranges_of(Api::nvtx), nvtx_start_end{Api::nvtx, Role::free_range},
                                     nvtx_mark{Api::nvtx, Role::mark}, cuda = calls_of(Api::cuda),
                                     cuda_kernel = gpu_work_of(Api::cuda), cuda_memory{Api::cuda, Role::gpu_transfer};
}

constexpr ApiInfo::Spelling spelling_of(Category category) {
  for (const ApiInfo::Spelling& spelling : info(category.api).roles) {
    if (spelling.role == category.role && spelling.role != Role::none) return spelling;
  }
  return {Role::none, "other"};
}

constexpr std::string_view name_of(Category category) { return spelling_of(category).category; }

/// A name that a later version adds is `category::other`.
constexpr Category category_named(std::string_view name) {
  for (const ApiInfo& each : apis) {
    for (const ApiInfo::Spelling& spelling : each.roles) {
      if (spelling.category == name && spelling.role != Role::none) return {each.api, spelling.role};
    }
  }
  return category::other;
}

constexpr Layer layer_of(Category category) { return info(category.api).layer; }
constexpr bool is_call(Category category) { return category.role == Role::call; }
constexpr bool is_os_call(Category category) { return is_call(category) && layer_of(category) <= Layer::os; }
constexpr bool is_graphics_call(Category category) {
  return is_call(category) && layer_of(category) == Layer::graphics;
}
/// Whether it is a call into a GPU's driver, which may wait for the GPU.
constexpr bool is_driver_call(Category category) {
  return is_graphics_call(category) || (is_call(category) && layer_of(category) == Layer::compute);
}
constexpr bool is_compute(Category category) { return layer_of(category) == Layer::compute; }
constexpr bool is_cpu_range(Category category) {
  return category.role == Role::range || category.role == Role::free_range || category.role == Role::mark;
}
constexpr bool is_gpu_call(Category category) {
  return category.role == Role::gpu_work || category.role == Role::gpu_transfer;
}
constexpr bool is_gpu_range(Category category) { return category.role == Role::gpu_range; }
constexpr bool is_on_gpu(Category category) { return is_gpu_call(category) || is_gpu_range(category); }
constexpr bool is_nvtx(Category category) { return category.api == Api::nvtx; }
/// Whether its spans are something that the app did, and not frametap's notes on that.
constexpr bool is_named_span(Category category) {
  return category != category::wake_up && category != category::profiler;
}

static_assert([] {
  for (const ApiInfo& each : apis) {
    if (&info(each.api) != &each) return false;
  }
  return true;
}());

}  // namespace frametap::inline model
