// What the renderers of CUDA and OpenCL share. Their work is one thread that loops, and they draw nothing.
#pragma once

#include "system/shared_library.h"
#include "workloads/renderer.h"

namespace frametap::inline workloads {

class ComputeRenderer : public Renderer {
 public:
  explicit ComputeRenderer(const char* file) : library_(file) {}

  void push_range(const char* /*name*/) final {}
  void pop_range() final {}
  [[nodiscard]] bool has_ranges() const final { return false; }
  Tally allocate() final { throw Unable("its memory is not followed"); }
  void release() final {}
  void present() final {}

 protected:
  /// Calls a function of the API, and counts that. Its handles are plain pointers here, so no header is needed.
  template <class Result = int, class... Arguments>
  Result call(const char* name, Arguments... arguments) {
    auto* function = library_.find<void (*)()>(name);
    if (function == nullptr) throw Unable(fmt::format("the driver lacks {}", name));
    return count_calls<Result (*)(Arguments...)>(name, function)(arguments...);
  }

  void require(const char* name, auto... arguments) {
    if (const int error = call(name, arguments...)) fail("{} gives error {}", name, error);
  }

 private:
  SharedLibrary library_;
};

}  // namespace frametap::inline workloads
