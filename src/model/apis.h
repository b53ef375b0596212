// The graphics APIs: what each is called, and where a capture keeps what it knows of one.
#pragma once

#include "model/capture.h"

namespace frametap::inline model {

struct Api {
  const char* name;
  const char* trace_value;
  Category calls;
  Category ranges;
  Category gpu_calls;
  Category gpu_ranges;
  // The keys of facts.
  const char* gpu_timing;    ///< The value of --gpu.
  const char* gpu_caveat;    ///< Why this device's GPU times are rough.
  const char* gpu_obstacle;  ///< Why some context or queue was not timed.

  [[nodiscard]] constexpr bool has(Category category) const {
    return category == calls || category == ranges || category == gpu_calls || category == gpu_ranges;
  }
};

inline constexpr Api opengl_api{"OpenGL",
                                "opengl",
                                Category::opengl,
                                Category::opengl_range,
                                Category::opengl_gpu,
                                Category::opengl_gpu_range,
                                "gpu_timing",
                                "gpu_caveat",
                                "gpu_obstacle"};
inline constexpr Api vulkan_api{"Vulkan",
                                "vulkan",
                                Category::vulkan,
                                Category::vulkan_range,
                                Category::vulkan_gpu,
                                Category::vulkan_gpu_range,
                                "vulkan_gpu_timing",
                                "vulkan_gpu_caveat",
                                "vulkan_gpu_obstacle"};

/// For a category of either.
constexpr const Api& api_of(Category category) { return vulkan_api.has(category) ? vulkan_api : opengl_api; }

constexpr const char* trace_value_of(Category category) {
  constexpr const char* from_cuda_on[] = {"cuda",
                                          "cuda",
                                          "cuda",
                                          "syscall",
                                          "mpi",
                                          "openmp",
                                          "openacc",
                                          "nvvideo",
                                          "dx11-annotations",
                                          "dx12-annotations",
                                          "dx12-annotations"};
  if (category >= Category::cuda && category < Category::other)
    return from_cuda_on[static_cast<int>(category) - static_cast<int>(Category::cuda)];
  return category == Category::os ? "osrt" : is_nvtx(category) ? "nvtx" : api_of(category).trace_value;
}

/// Whether calls of this category were asked for when the capture was made.
inline bool was_traced(const Capture& capture, Category category) {
  return capture.has_traced(trace_value_of(category));
}

inline bool has_any(const Capture& capture, Category category) {
  return std::ranges::any_of(capture.names, [&](const Name& name) { return name.category == category; });
}

/// Whether the app itself used Vulkan, traced or not.
inline bool uses_vulkan(const Capture& capture) { return capture.fact(fact::vulkan) == vulkan_use::by_app; }

/// The one that the app draws with. Many look at both before they choose.
inline const Api& main_api(const Capture& capture) {
  const auto rank = [&](const Api& api) {
    int best = &api == &vulkan_api && uses_vulkan(capture) ? 1 : 0;
    for (const Name& name : capture.names) {
      if (name.category == api.calls) best = std::max(best, name.traits.present ? 3 : name.traits.gpu_work ? 2 : 0);
    }
    return best;
  };
  return rank(vulkan_api) > rank(opengl_api) ? vulkan_api : opengl_api;
}

}  // namespace frametap::inline model
