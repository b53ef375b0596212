#include "model/capture.h"

#include <re2/re2.h>

#include "base/secrets.h"
#include "base/text.h"
#include "model/apis.h"

namespace frametap {

namespace {

constexpr std::string_view category_names[] = {"opengl",
                                               "opengl_range",
                                               "opengl_gpu",
                                               "opengl_gpu_range",
                                               "vulkan",
                                               "vulkan_range",
                                               "vulkan_gpu",
                                               "vulkan_gpu_range",
                                               "os",
                                               "wake_up",
                                               "zone",
                                               "zone_gpu",
                                               "nvtx_push_pop",
                                               "nvtx_start_end",
                                               "nvtx_mark",
                                               "counter",
                                               "memory",
                                               "memory_detail",
                                               "profiler",
                                               "cuda",
                                               "cuda_kernel",
                                               "cuda_memory",
                                               "syscall",
                                               "mpi",
                                               "openmp",
                                               "openacc",
                                               "nvvideo",
                                               "dx11_range",
                                               "dx12_range",
                                               "dx12_gpu_range",
                                               "other"};
static_assert(std::size(category_names) == static_cast<std::size_t>(Category::other) + 1);

}  // namespace

std::string_view name_of(Category category) { return category_names[static_cast<std::size_t>(category)]; }

Category category_named(std::string_view name) {
  return static_cast<Category>(std::find(std::begin(category_names), std::end(category_names) - 1, name) -
                               std::begin(category_names));
}

Nanoseconds Capture::origin() const { return Nanoseconds(parse_integer(fact(fact::origin)).value_or(0)); }

std::pair<std::string, std::uint32_t> file_and_line(const Name& name) {
  // What has no source file goes by its API.
  if (name.category != Category::zone && name.category != Category::zone_gpu) return {trace_value_of(name.category), 0};
  const std::size_t colon = name.source.rfind(':');
  const std::int64_t line = colon != std::string::npos ? parse_integer(name.source.substr(colon + 1)).value_or(-1) : -1;
  if (line < 0 || line > UINT32_MAX) return {name.source, 0};
  return {name.source.substr(0, colon), static_cast<std::uint32_t>(line)};
}

void hide_secrets(RunInfo& run) {
  run.command = without_secrets(std::move(run.command));
  for (auto& [name, value] : run.environment) value = without_secrets(value);
  for (const char* key : {fact::child_args, fact::parameters}) {
    if (run.facts.contains(key)) run.facts[key] = without_secrets(run.facts[key]);
  }
  static const RE2 user_and_host(R"(, User: [^,]*|^User: [^,]*(, )?)");
  if (run.facts.contains(fact::system)) RE2::GlobalReplace(&run.facts[fact::system], user_and_host, "");
}

}  // namespace frametap
