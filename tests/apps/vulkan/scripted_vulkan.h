// The scripted Vulkan driver. Its GPUs and its display are arithmetic on the clock, so that every time is known.
//
// A draw takes a microsecond for each three vertices that it skips, a dispatch for each group, and a copy for each
// byte. There are two GPUs. Each has two graphics queues, one for computing and one for transfers, and all run side by
// side. The driver prints "violation: ..." for whatever the specification forbids of queries, command buffers and
// presents.
//
// Variables set it up:
//
//   GPU_RENDERER                 the name of its GPUs
//   GPU_VENDOR                   their vendor's number
//   GPU_EXTENSIONS               those of its devices, beyond the swapchain
//   GPU_API                      the minor version of Vulkan (3)
//   GPU_BITS, GPU_COMPUTE_BITS, GPU_TRANSFER_BITS     of each family's timestamps (64)
//   GPU_PERIOD, GPU_OFFSET       the counter is OFFSET + nanoseconds / PERIOD
//   GPU_RATE                     how much faster than that it really runs (1)
//   GPU_VIEWS                    in a multiview pass: "first" gets a time (the default), all get the "same", or each
//                                view is drawn "in turn"
//   GPU_QUERY_POOLS, GPU_ALLOCATIONS     how many it makes before it runs out
//   GPU_LOST_AT                  the submission with command buffers at which the device is lost
//   GPU_MORE                     a library whose functions come before its own
//   GPU_SPIN, GPU_YIELD          waits keep the CPU busy, or call sched_yield in a loop
//   DISPLAY_HZ                   the refresh rate (60)
//   DISPLAY_GPU_WAITS            an image is acquired at once, and its semaphore comes when it is free
//   DISPLAY_LOG                  a file that gets, for each frame, when its present began and when it was shown
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vk_icd.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace scripted {

using Time = std::int64_t;
inline constexpr Time never = INT64_MAX;

Time now();
void sleep_until(Time time);
double setting(const char* name, double otherwise = 0);
std::string text_setting(const char* name, const char* otherwise = "");
void require(bool condition, const char* violation);

/// Guards all that the queues' threads share with the app's. Neither is destroyed, since those threads may outlive
/// main.
extern std::mutex& world;
extern std::condition_variable& world_changed;

template <class T>
const T* find_in_chain(const void* chain, int type) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<const T*>(link);
}

/// A fence or a binary semaphore.
struct Signal {
  Time time = never;
};

/// Returns false if it has not come by then.
bool wait_for(const Signal& signal, std::uint64_t timeout = UINT64_MAX);

using Functions = std::map<std::string, PFN_vkVoidFunction>;

/// Checks the lambda against the function's type.
#define SCRIPTED(name, ...) \
  { #name, reinterpret_cast < PFN_vkVoidFunction>(static_cast <PFN_##name>(__VA_ARGS__)) }

Functions command_functions();
Functions queue_functions();
Functions display_functions();

/// What a queue knows as it works through a batch.
struct Execution {
  VkQueue queue;
  Time time;
  std::uint32_t views = 0;  ///< 0 outside a render pass.
  Time pass_start = 0;
  bool is_suspended = false;
  bool takes_only_secondaries = false;
  std::vector<std::function<void(Time view_length)>> later_views;
};

}  // namespace scripted

struct VkPhysicalDevice_T {
  std::uintptr_t loader_data = ICD_LOADER_MAGIC;
  int number = 0;
};

struct VkQueue_T {
  std::uintptr_t loader_data = ICD_LOADER_MAGIC;
  VkDevice device = nullptr;
  std::uint32_t family = 0;
  VkFlags flags = 0;
  scripted::Time busy_until = 0;
  std::deque<std::function<void()>> jobs;
  std::thread worker;

  void start();
  void stop();
  [[nodiscard]] int timestamp_bits() const;
};

struct VkDevice_T {
  std::uintptr_t loader_data = ICD_LOADER_MAGIC;
  int number = 0;
  std::set<std::string> enabled;  ///< Extensions and features.
  std::map<std::pair<std::uint32_t, std::uint32_t>, VkQueue_T> queues;
  std::atomic<int> objects = 0;
  std::atomic<bool> is_lost = false;

  [[nodiscard]] std::uint64_t counter_at(scripted::Time time) const;
};

struct VkCommandBuffer_T {
  std::uintptr_t loader_data = ICD_LOADER_MAGIC;
  std::vector<std::function<void(scripted::Execution&)>> commands;
  bool is_simultaneous = false;
  std::atomic<int> pending = 0;
};

struct VkBuffer_T {
  VkDeviceSize size;
  char* bytes = nullptr;
};
