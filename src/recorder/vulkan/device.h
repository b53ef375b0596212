// The app's devices, and what the layer can measure on each.
#pragma once

#include <atomic>

#include "recorder/vulkan/extensions.h"
#include "recorder/vulkan/hooked_call.h"
#include "recorder/vulkan/query_allocator.h"
#include "wire/shared_memory.h"

namespace frametap::recorder::vulkan {

class Queue;

struct Family {
  /// How a timestamp gets from the GPU to the layer.
  enum class Route : std::uint8_t {
    none,
    copy,  ///< The queue resets the query, and copies its result into mapped memory.
    host,  ///< The queue can do neither, so the layer does both.
  };

  Route route;
  bool only_transfers;  ///< It neither draws nor computes.
  std::uint32_t timestamp_bits;
  std::uint32_t queue_count;  ///< That the app has made.
  const char* obstacle;       ///< Why there is no route.
};

struct Device {
  VkDevice handle;
  VkPhysicalDevice gpu;
  VkPhysicalDeviceMemoryProperties memory;
  void** next;
  PFN_vkGetDeviceProcAddr find_next;
  Abilities can;
  PFN_vkGetCalibratedTimestampsEXT read_clock;  ///< Either may be null.
  PFN_vkResetQueryPool reset_on_host;
  wire::DeviceNumber number;

  wire::GpuTiming timing;  ///< Never `automatic`.
  bool stamps_in_passes;
  bool is_lavapipe;
  bool is_mesa;
  float timestamp_period;
  List<Family> families;
  QueryAllocator queries{*this, block_size};
  /// They are kept apart, so that no number of labels can leave a submission without its own.
  QueryAllocator bracket_queries{*this, 4};
  ResultStock results{*this};

  Mutex new_queues;
  std::atomic<Queue*> queues;
  std::atomic<std::uint32_t> unread_batches;
  std::atomic<bool> is_lost;
  std::atomic<bool> was_looked_into;  ///< For one of its functions.

  [[nodiscard]] bool times_shaders() const { return timing == wire::GpuTiming::shaders; }
  [[nodiscard]] bool times_ranges() const { return timing >= wire::GpuTiming::ranges; }
};

void before_create_device(HookedCall& call);
void after_create_device(HookedCall& call);
void before_destroy_device(HookedCall& call);

}  // namespace frametap::recorder::vulkan
