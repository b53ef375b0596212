// A Vulkan renderer that acts out a script, on the scripted driver or on lavapipe. It is valid Vulkan throughout.
#pragma once

#include <vulkan/vulkan.h>

#include <array>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "script.h"

inline constexpr std::uint32_t side = 128;
inline constexpr VkFormat format = VK_FORMAT_B8G8R8A8_UNORM;

/// What the script has asked for with `with NAME`.
extern std::set<std::string> options;

/// A way to draw into the image.
struct Target {
  VkRenderPass pass = VK_NULL_HANDLE;  ///< Null for dynamic rendering.
  VkFramebuffer framebuffer = VK_NULL_HANDLE;
  VkImageView view = VK_NULL_HANDLE;
  std::uint32_t view_mask = 0;
  VkPipeline pipeline = VK_NULL_HANDLE;
};

struct Queue {
  VkQueue handle = VK_NULL_HANDLE;
  std::uint32_t family = 0;
  std::mutex mutex;
};

struct Gpu {
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  /// Two for graphics, one for computing and one for transfers, as far as the GPU has them.
  std::array<Queue, 4> queues;
  VkImage image = VK_NULL_HANDLE;
  VkBuffer buffer = VK_NULL_HANDLE;
  const unsigned* mapped = nullptr;
  VkPipeline compute = VK_NULL_HANDLE;
  /// By whether it is dynamic, and whether it has two views.
  Target targets[2][2];
  std::vector<std::function<void()>> clean_ups;  ///< Run in reverse.
  static inline std::mutex making;

  /// Makes an object that lasts as long as the device.
  template <class Handle, class Info, class Create, class Destroy>
  Handle make(Create create, Destroy destroy, const Info& info) {
    const std::lock_guard lock(making);
    Handle handle = VK_NULL_HANDLE;
    create(device, &info, nullptr, &handle);
    clean_ups.emplace_back([=, this] { destroy(device, handle, nullptr); });
    return handle;
  }
};

VkInstance instance();
/// The current one, which is made if need be.
Gpu& gpu();
/// Prints what is not a success.
bool check(VkResult result);

#define DEVICE_FUNCTION(name) reinterpret_cast<PFN_##name>(vkGetDeviceProcAddr(gpu().device, #name))

void build_scene(Gpu& gpu);

/// The command buffer that this thread is recording, which is begun if need be.
VkCommandBuffer commands();
void add_barrier(VkImage image = VK_NULL_HANDLE, VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL);
/// The last submission that is put together takes the semaphores.
void submit(const std::vector<VkSemaphore>& awaited = {}, const std::vector<VkSemaphore>& signalled = {});
/// Waits until this thread has at most so many submissions in flight.
void throttle(long most);
Queue& current_queue();
void forget_recordings(const Gpu& gpu);
void close_windows();

void add_submission_steps(Steps& steps);
void add_command_steps(Steps& steps);
void add_memory_steps(Steps& steps);
void add_window_steps(Steps& steps);
