// What the Vulkan loader calls: the layer's greeting, and its look-up of functions.
#include "recorder/core/frame_end.h"
#include "recorder/loader/modules.h"
#include "recorder/vulkan/call.h"
#include "recorder/vulkan/device.h"
#include "recorder/vulkan/instance.h"

namespace frametap::recorder::vulkan {
namespace {

using wire::Hook;

Word create_instance(Word info, Word allocator, Word instance) {
  Word words[] = {info, allocator, instance};
  CarefulCall call(id_of("vkCreateInstance"), words, nullptr);
  auto* real = reinterpret_cast<Word (*)(Word, Word, Word)>(call.begin(FRAMETAP_THIS_FRAME));
  if (real != nullptr) call.end(real(words[0], words[1], words[2]));
  return call.result();
}

bool is_wrapped(wire::FunctionId function, Role role) {
  const Hook hook = wire::function(function).hook;
  if (hook >= Hook::create_instance && hook <= Hook::destroy_device) return true;
  if (role == Role::absent) return false;
  return is_timed(function) || is_frame_marker(function) || (role == Role::full && hook != Hook::none);
}

/// A function that is absent below stays absent, and one that is newer than the registry is the next layer's own.
PFN_vkVoidFunction wrap(const Dispatch& dispatch, const char* name, PFN_vkVoidFunction next) {
  const std::optional<wire::FunctionId> function = next != nullptr ? find_function(name) : std::nullopt;
  void* entry = function && is_wrapped(*function, dispatch.role) ? entry_point(*function) : nullptr;
  return entry != nullptr ? reinterpret_cast<PFN_vkVoidFunction>(entry) : next;
}

/// An overlay that is above this layer fetches its functions while it makes the device. The loader does so afterwards.
void look_for_layer_above(Device& device, const void* caller) {
  if (device.was_looked_into.exchange(true)) return;
  const Module module = module_with_code_at(caller);
  // A program may have the loader linked into it.
  if (module.exists() && module.definition("vkEnumerateInstanceVersion") == nullptr && *module.path != '\0')
    store_text(wire::Topic::layer_above, {base_name(module.path)});
}

PFN_vkVoidFunction find_for_device(VkDevice handle, const char* name) {
  if (compare(name, "vkGetDeviceProcAddr") == 0) return reinterpret_cast<PFN_vkVoidFunction>(find_for_device);
  const Dispatch* dispatch = find_dispatch(reinterpret_cast<Word>(handle));
  if (dispatch == nullptr || dispatch->device == nullptr || is_hidden(*dispatch->device, name)) return nullptr;
  if (dispatch->role == Role::full) look_for_layer_above(*dispatch->device, __builtin_return_address(0));
  const PFN_vkVoidFunction next = dispatch->device->find_next(handle, name);
  if (next != nullptr && dispatch->role != Role::absent && after_prefix(name, "vk") != nullptr &&
      !find_function(name) && after_prefix(name, "vkEnumerate") == nullptr && find_text(name, "ProcAddr") == nullptr) {
    store_text(wire::Topic::newer_vulkan_function, {name});
  }
  return wrap(*dispatch, name, next);
}

PFN_vkVoidFunction find_for_instance(VkInstance handle, const char* name) {
  if (compare(name, "vkGetInstanceProcAddr") == 0) return reinterpret_cast<PFN_vkVoidFunction>(find_for_instance);
  if (compare(name, "vkGetDeviceProcAddr") == 0) return reinterpret_cast<PFN_vkVoidFunction>(find_for_device);
  if (compare(name, "vkCreateInstance") == 0) return reinterpret_cast<PFN_vkVoidFunction>(create_instance);
  // A layer above may ask for this one with no instance.
  if (compare(name, "vkCreateDevice") == 0)
    return reinterpret_cast<PFN_vkVoidFunction>(entry_point(id_of("vkCreateDevice")));
  const Dispatch* dispatch = find_dispatch(reinterpret_cast<Word>(handle));
  return dispatch != nullptr ? wrap(*dispatch, name, dispatch->instance->find_next(handle, name)) : nullptr;
}

}  // namespace

/// The manifest names it. Under the usual name it would stand in for that of every other layer, being preloaded.
FRAMETAP_EXPORT VkResult frametapNegotiateLayer(VkNegotiateLayerInterface* interface) {
  if (interface->loaderLayerInterfaceVersion < 2) return VK_ERROR_INITIALIZATION_FAILED;
  interface->loaderLayerInterfaceVersion = 2;
  interface->pfnGetInstanceProcAddr = find_for_instance;
  interface->pfnGetDeviceProcAddr = find_for_device;
  // The loader then takes the functions that it does not know past this layer.
  interface->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}

}  // namespace frametap::recorder::vulkan
