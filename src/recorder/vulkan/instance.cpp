#include "recorder/vulkan/instance.h"

#include "recorder/core/frame_end.h"
#include "recorder/loader/modules.h"
#include "recorder/vulkan/call.h"
#include "recorder/vulkan/swapchains.h"

namespace frametap::recorder::vulkan {
namespace {

constexpr const char* properties_extension = VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME;

/// Zink and ANGLE draw with Vulkan, partly on threads of their own.
bool serves_opengl(const VkInstanceCreateInfo& info) {
  const std::uint32_t inside = stream.active_call.around(FRAMETAP_THIS_FRAME);
  const char* engine = info.pApplicationInfo != nullptr ? info.pApplicationInfo->pEngineName : nullptr;
  return (inside != 0 && !wire::is_vulkan(wire::FunctionId{inside - 1})) ||
         (engine != nullptr && compare(engine, "mesa zink") == 0);
}

Role role_for(const VkInstanceCreateInfo& info) {
  if (!recording_is_on()) return Role::absent;
  const bool is_under_opengl = serves_opengl(info);
  store_text(wire::Topic::vulkan_seen, {is_under_opengl ? wire::vulkan_use::under_opengl : wire::vulkan_use::instance});
  if (!is_under_opengl) return Role::full;
  return recording.settings.trace_vulkan != 0 && recording.settings.trace_opengl == 0 ? Role::timing : Role::absent;
}

void choose_hot_functions() {
  for (std::uint32_t id = wire::opengl_function_count; id < wire::graphics_function_count; ++id) {
    const wire::FunctionId function{id};
    may_be_hot[place_of(function)].store(
        recording.settings.clock == wire::Clock::counter && is_timed(function) && !is_frame_marker(function),
        std::memory_order_relaxed);
  }
}

/// The extensions that the layer may add to a device need this one, which Vulkan 1.1 includes. The loader has it
/// whatever the drivers do.
void add_properties_extension(HookedCall& call, const VkInstanceCreateInfo& info) {
  VkInstanceCreateInfo* copy = call.scratch.copy(&info);
  const char** names = call.scratch.copy(info.ppEnabledExtensionNames, info.enabledExtensionCount, 1);
  if (copy == nullptr || names == nullptr) return;
  names[copy->enabledExtensionCount++] = properties_extension;
  copy->ppEnabledExtensionNames = names;
  call.replace_subject(copy);
}

}  // namespace

void before_create_instance(HookedCall& call) {
  const auto& info = *call.subject<const VkInstanceCreateInfo*>();
  auto* link = find_link<VkLayerInstanceCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
  auto* instance = link != nullptr ? create<Instance>() : nullptr;
  call.dispatch = instance != nullptr ? reserve_dispatch(first_instance) : nullptr;
  if (call.dispatch == nullptr) {
    call.target = nullptr;
    call.result = link != nullptr ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_ERROR_INITIALIZATION_FAILED;
    return destroy(instance);
  }
  const std::uint32_t version = info.pApplicationInfo != nullptr ? info.pApplicationInfo->apiVersion : 0;
  *instance = {VK_NULL_HANDLE, link->u.pLayerInfo->pfnNextGetInstanceProcAddr, call.dispatch->next, version};
  instance->has_extended_properties =
      version >= VK_API_VERSION_1_1 ||
      is_listed(info.ppEnabledExtensionNames, info.enabledExtensionCount, properties_extension);
  for (const VkLayerInstanceLink* below = link->u.pLayerInfo; below != nullptr; below = below->pNext) {
    const Module layer = module_with_code_at(reinterpret_cast<void*>(below->pfnNextGetInstanceProcAddr));
    instance->is_validated = instance->is_validated || find_text(layer.path, "khronos_validation") != nullptr;
  }
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  call.target = reinterpret_cast<void*>(instance->find_next(VK_NULL_HANDLE, "vkCreateInstance"));
  call.dispatch->instance = instance;
  call.dispatch->role = call.role = role_for(info);
  if (call.role != Role::absent) choose_hot_functions();
  const bool may_add =
      recording.settings.vulkan_timing != wire::GpuTiming::none || recording.settings.time_display != 0;
  if (call.role == Role::full && may_add && !instance->has_extended_properties) add_properties_extension(call, info);
}

void after_create_instance(HookedCall& call) {
  Instance& instance = *call.dispatch->instance;
  if (call.result != VK_SUCCESS) {
    destroy(&instance);
    return release(*call.dispatch);
  }
  instance.handle = *call.argument<const VkInstance*>(2);
  const auto find = [&]<class Pointer>(Pointer& function, const char* name) {
    function = reinterpret_cast<Pointer>(instance.find_next(instance.handle, name));
  };
  for (std::uint32_t id = wire::opengl_function_count; id < wire::graphics_function_count; ++id) {
    const char* name = wire::name_of(wire::FunctionId{id});
    // Each function of a device's that is asked for here takes one of the loader's few places for unknown ones.
    if (!is_of_device(wire::FunctionId{id}) || is_offered_by_instance(name))
      find(instance.next[place_of(wire::FunctionId{id})], name);
  }
  find(instance.list_extensions, "vkEnumerateDeviceExtensionProperties");
  find(instance.list_time_domains[0], "vkGetPhysicalDeviceCalibrateableTimeDomainsEXT");
  find(instance.list_time_domains[1], "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR");
  publish(*call.dispatch, reinterpret_cast<Word>(instance.handle));
}

void before_destroy_instance(HookedCall& call) {
  forget_surfaces(*call.dispatch->instance);
  destroy(call.dispatch->instance);
  // Before the call, since another thread's instance may get the same key as soon as it is over.
  release(*call.dispatch);
}

}  // namespace frametap::recorder::vulkan
