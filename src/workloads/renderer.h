// The little that a workload asks of a GPU, through any API. The API's library is loaded at run time.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"

namespace frametap::inline workloads {

/// The machine lacks something that a workload needs. Any other Error from a renderer is the driver's fault.
class Unable : public Error {
 public:
  using Error::Error;
};

/// Numbers by name: of calls by function, or of bytes by category of memory.
using Tally = std::map<std::string, std::int64_t>;

class Renderer {
 public:
  virtual ~Renderer() = default;

  /// Queues GPU work that takes longer the more `units` it has. One unit is about the least that a GPU can be given.
  virtual void work(std::int64_t units) = 0;
  /// Makes one call that gives the GPU no work.
  virtual void set_state() = 0;
  /// A debug group or a label. Both ends must come before the next submit(). They do nothing without has_ranges().
  virtual void push_range(const char* name) = 0;
  virtual void pop_range() = 0;
  [[nodiscard]] virtual bool has_ranges() const = 0;
  /// Sends the queued work to the GPU.
  virtual void submit() = 0;
  /// Waits on a fence for all that was submitted.
  virtual void wait() = 0;
  /// The same by the surest means that the API has.
  virtual void drain() { wait(); }

  /// Makes some objects, and returns what they should add to each category of `mem_sum`.
  virtual Tally allocate() = 0;
  virtual void release() = 0;

  /// Shows a frame, with vsync. It is only for a renderer that has a window.
  virtual void present() = 0;

  /// Throws if the driver has noted an error that no call returned.
  virtual void check_errors() {}

  /// The calls that it has made of each function.
  [[nodiscard]] const Tally& calls() const { return calls_; }

 protected:
  /// A function of the API that counts its own calls.
  template <class Pointer>
  struct Counted;
  template <class Result, class... Arguments>
  struct Counted<Result (*)(Arguments...)> {
    Result (*function)(Arguments...);
    std::int64_t* count;

    Result operator()(Arguments... arguments) const { return ++*count, function(arguments...); }
  };

  template <class Pointer>
  Counted<Pointer> count_calls(const char* name, void (*function)()) {
    return {reinterpret_cast<Pointer>(function), &calls_[name]};
  }

 private:
  Tally calls_;
};

struct RendererChoice {
  int place = 0;  ///< Of the GPU in the API's list.
  bool has_window = false;
  std::string window_gpu;  ///< EGL chooses a window's GPU itself, and must choose the one of this name.
};

std::unique_ptr<Renderer> open_opengl(const RendererChoice& choice);
std::unique_ptr<Renderer> open_vulkan(const RendererChoice& choice);

std::unique_ptr<Renderer> open_opencl(const RendererChoice& choice);
std::unique_ptr<Renderer> open_cuda(const RendererChoice& choice);

struct ComputeDevice {
  std::string name;
  bool is_software;
};

/// In the order of RendererChoice::place. There are none if the API is not installed.
std::vector<ComputeDevice> opencl_devices();
std::vector<ComputeDevice> cuda_devices();

}  // namespace frametap::inline workloads
