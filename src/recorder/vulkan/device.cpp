#include "recorder/vulkan/device.h"

#include <algorithm>

#include "recorder/core/frame_end.h"
#include "recorder/core/thread_stream.h"
#include "recorder/vulkan/command_buffers.h"
#include "recorder/vulkan/instance.h"
#include "recorder/vulkan/memory.h"
#include "recorder/vulkan/queues.h"
#include "recorder/vulkan/render_passes.h"
#include "recorder/vulkan/swapchains.h"
#include "wire/devices.h"

namespace frametap::recorder::vulkan {
namespace {

using wire::GpuTiming;

constinit std::atomic<wire::DeviceNumber> last_number{0};

struct Plan {
  Dispatch* dispatch;
  VkPhysicalDeviceProperties properties;
};

void describe_families(Device& device, const Instance& instance, VkPhysicalDevice gpu, const VkDeviceCreateInfo& info) {
  const auto get = FRAMETAP_NEXT(instance, vkGetPhysicalDeviceQueueFamilyProperties);
  std::uint32_t count = 0;
  get(gpu, &count, nullptr);
  List<VkQueueFamilyProperties> all;
  if (!all.resize(count) || !device.families.reserve(count)) return;
  get(gpu, &count, all.begin());
  for (const VkQueueFamilyProperties& family : all) {
    const bool only_transfers = (family.queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)) == 0;
    // Transfer, video decoding and encoding, and optical flow.
    constexpr VkQueueFlags others_with_timestamps = VK_QUEUE_TRANSFER_BIT | 0x20 | 0x40 | 0x100;
    const bool can_stamp = !only_transfers || (family.queueFlags & others_with_timestamps) != 0;
    device.families.push({Family::Route::none, only_transfers, can_stamp ? family.timestampValidBits : 0});
  }
  for (std::uint32_t i = 0; i < info.queueCreateInfoCount; ++i) {
    const VkDeviceQueueCreateInfo& queues = info.pQueueCreateInfos[i];
    if (queues.queueFamilyIndex < count) device.families[queues.queueFamilyIndex].queue_count += queues.queueCount;
  }
}

void choose_routes(Device& device, const VkDeviceCreateInfo& info) {
  const auto* group =
      find_in_chain<VkDeviceGroupDeviceCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
  for (Family& family : device.families) {
    if (group != nullptr && group->physicalDeviceCount > 1) {
      family.obstacle = "belongs to a group of several GPUs";
    } else if (family.timestamp_bits == 0 || !(device.timestamp_period > 0)) {
      family.obstacle = "has no timestamps";
    } else if (family.only_transfers && !device.can.reset_on_host) {
      family.obstacle = "cannot reset queries, and its driver lacks VK_EXT_host_query_reset";
    } else {
      family.route = family.only_transfers ? Family::Route::host : Family::Route::copy;
    }
  }
}

void plan_measuring(HookedCall& call, Device& device, VkPhysicalDeviceProperties& properties) {
  const Instance& instance = *call.dispatch->instance;
  const auto gpu = call.argument<VkPhysicalDevice>(0);
  const auto& info = *call.subject<const VkDeviceCreateInfo*>();
  FRAMETAP_NEXT(instance, vkGetPhysicalDeviceProperties)(gpu, &properties);
  FRAMETAP_NEXT(instance, vkGetPhysicalDeviceMemoryProperties)(gpu, &device.memory);
  device.gpu = gpu;
  const GpuTiming asked = recording.settings.vulkan_timing;
  const bool is_tiling = std::ranges::any_of(
      wire::tiling_gpus, [&](const char* name) { return find_text(properties.deviceName, name) != nullptr; });
  device.timing = asked == GpuTiming::automatic ? GpuTiming::ranges : asked;
  device.stamps_in_passes = asked != GpuTiming::automatic || !is_tiling;
  device.is_lavapipe = after_prefix(properties.deviceName, "llvmpipe") != nullptr;
  device.timestamp_period = properties.limits.timestampPeriod;
  describe_families(device, instance, gpu, info);

  const bool has_transfer_queue = std::ranges::any_of(device.families, [](const Family& family) {
    return family.only_transfers && family.queue_count > 0 && family.timestamp_bits > 0;
  });
  const bool is_timed = device.timing != GpuTiming::none;
  device.can = add_extensions(call, properties,
                              {is_timed, is_timed && has_transfer_queue, recording.settings.time_display != 0});
  if (!is_timed) return;
  choose_routes(device, info);
  device.results.choose_from(device.memory);
}

void write_number(char*& out, std::uint32_t number) {
  if (number >= 10) write_number(out, number / 10);
  *out++ = static_cast<char>('0' + number % 10);
}

void announce(const HookedCall& call, Device& device, const VkPhysicalDeviceProperties& properties) {
  wire::DeviceNote note{device.number, reinterpret_cast<Word>(device.gpu), {}};
  copy_text(note.name, properties.deviceName);
  store_note(now(), note);

  char version[24] = "Vulkan ";
  char* end = version + length_until(version);
  const std::uint32_t packed = properties.apiVersion;
  for (const std::uint32_t part :
       {VK_API_VERSION_MAJOR(packed), VK_API_VERSION_MINOR(packed), VK_API_VERSION_PATCH(packed)}) {
    write_number(end, part);
    *end++ = '.';
  }
  end[-1] = '\0';
  VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  if (device.can.name_driver) get_properties(*call.dispatch->instance, call.argument<VkPhysicalDevice>(0), &driver);
  device.is_mesa = after_prefix(driver.driverInfo, "Mesa") != nullptr;
  store_text(wire::Topic::vulkan_driver, {version, driver.driverInfo});
  look_for_compute_libraries(now());
}

}  // namespace

void before_create_device(HookedCall& call) {
  const void* chain = call.subject<const VkDeviceCreateInfo*>()->pNext;
  auto* link = find_link<VkLayerDeviceCreateInfo>(chain, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  auto* plan = link != nullptr ? call.scratch.make<Plan>() : nullptr;
  auto* device = plan != nullptr ? create<Device>() : nullptr;
  Dispatch* dispatch = device != nullptr ? reserve_dispatch(first_device) : nullptr;
  if (dispatch == nullptr) {
    call.target = nullptr;
    call.result = link != nullptr ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_ERROR_INITIALIZATION_FAILED;
    return destroy(device);
  }
  call.plan = plan;
  plan->dispatch = dispatch;
  dispatch->role = recording_is_on() ? call.role : Role::absent;
  dispatch->instance = call.dispatch->instance;
  dispatch->device = device;
  device->next = dispatch->next;
  device->find_next = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
  call.target = reinterpret_cast<void*>(
      link->u.pLayerInfo->pfnNextGetInstanceProcAddr(dispatch->instance->handle, "vkCreateDevice"));
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  if (dispatch->role == Role::full) plan_measuring(call, *device, plan->properties);
}

void after_create_device(HookedCall& call) {
  const Plan& plan = *static_cast<const Plan*>(call.plan);
  Device& device = *plan.dispatch->device;
  if (call.result != VK_SUCCESS) {
    destroy(&device);
    return release(*plan.dispatch);
  }
  device.handle = *call.argument<const VkDevice*>(3);
  for (std::uint32_t id = wire::opengl_function_count; id < wire::graphics_function_count; ++id) {
    const char* name = wire::name_of(wire::FunctionId{id});
    const std::uint32_t place = place_of(wire::FunctionId{id});
    // The validation layer warns of any other.
    if (!is_of_device(wire::FunctionId{id})) continue;
    void* next = reinterpret_cast<void*>(device.find_next(device.handle, name));
    device.next[place] = next == nullptr && is_offered_by_instance(name) ? call.dispatch->next[place] : next;
  }
  if (plan.dispatch->role == Role::full) {
    const auto find = [&](const char* name) {
      return name != nullptr ? device.find_next(device.handle, name) : nullptr;
    };
    device.read_clock = reinterpret_cast<PFN_vkGetCalibratedTimestampsEXT>(find(device.can.read_clock));
    device.reset_on_host = reinterpret_cast<PFN_vkResetQueryPool>(find(device.can.reset_on_host));
    device.number = ++last_number;
    announce(call, device, plan.properties);
  }
  publish(*plan.dispatch, reinterpret_cast<Word>(device.handle));
}

void before_destroy_device(HookedCall& call) {
  Device& device = call.device();
  if (call.role == Role::full) {
    forget_memory(device);
    forget_swapchains(device);
    const bool is_idle = close_queues(device);
    forget_command_buffers(device);
    forget_render_passes(device);
    if (is_idle) {
      device.queries.destroy_all();
      device.bracket_queries.destroy_all();
      device.results.destroy_all();
    }
  }
  destroy(&device);
  // Before the call, since another thread's device may get the same key as soon as it is over.
  release(*call.dispatch);
}

}  // namespace frametap::recorder::vulkan
