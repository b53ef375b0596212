#include "recorder/vulkan/memory.h"

#include "recorder/core/recording.h"
#include "recorder/core/thread_stream.h"
#include "recorder/vulkan/device.h"
#include "recorder/vulkan/instance.h"
#include "recorder/vulkan/objects.h"
#include "wire/memory_notes.h"

namespace frametap::recorder::vulkan {
namespace {

using wire::Hook;
using wire::ObjectKind;
using Change = wire::VulkanObject::Change;

void ask_driver(const HookedCall& call) {
  const Device& device = call.device();
  const Instance& instance = *call.dispatch->instance;
  const auto get = instance.api_version >= VK_API_VERSION_1_1
                       ? FRAMETAP_NEXT(instance, vkGetPhysicalDeviceMemoryProperties2)
                       : FRAMETAP_NEXT(instance, vkGetPhysicalDeviceMemoryProperties2KHR);
  // Lavapipe answers with what the whole machine uses.
  if (!device.can.tell_memory_use || device.is_lavapipe || get == nullptr) return;
  VkPhysicalDeviceMemoryBudgetPropertiesEXT budget{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
  VkPhysicalDeviceMemoryProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, &budget};
  get(device.gpu, &all);
  for (std::uint32_t heap = 0; heap < device.memory.memoryHeapCount; ++heap)
    store_note(now(), wire::DriverMemory{device.number, reinterpret_cast<Word>(&instance),
                                         reinterpret_cast<Word>(device.gpu), heap, budget.heapUsage[heap]});
}

void tell_of_allocation(const HookedCall& call) {
  const Device& device = call.device();
  const auto& info = *call.subject<const VkMemoryAllocateInfo*>();
  if (info.memoryTypeIndex >= device.memory.memoryTypeCount) return;
  const std::uint32_t heap = device.memory.memoryTypes[info.memoryTypeIndex].heapIndex;
  const auto is_local =
      static_cast<std::uint16_t>(device.memory.memoryHeaps[heap].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT);
  store_note(now(), wire::VulkanObject{device.number, call.created(), ObjectKind::vulkan_memory, Change::made, is_local,
                                       heap, info.allocationSize});
}

template <class Handle>
void tell_of_binding(const Device& device, Handle handle, VkDeviceMemory memory) {
  constexpr bool is_image = std::is_same_v<Handle, VkImage>;
  // An image of a swapchain is bound to none.
  if (memory == VK_NULL_HANDLE) return;
  VkMemoryRequirements needs{};
  if constexpr (is_image) {
    FRAMETAP_NEXT(device, vkGetImageMemoryRequirements)(device.handle, handle, &needs);
  } else {
    FRAMETAP_NEXT(device, vkGetBufferMemoryRequirements)(device.handle, handle, &needs);
  }
  store_note(now(), wire::VulkanObject{device.number, reinterpret_cast<Word>(handle),
                                       is_image ? ObjectKind::vulkan_image : ObjectKind::vulkan_buffer, Change::bound,
                                       0, 0, needs.size, reinterpret_cast<Word>(memory)});
}

void tell_of_bindings(const HookedCall& call) {
  for (std::uint32_t i = 0; i < call.argument<std::uint32_t>(1); ++i) {
    if (call.hook() == Hook::bind_buffers) {
      const VkBindBufferMemoryInfo& info = call.subject<const VkBindBufferMemoryInfo*>()[i];
      tell_of_binding(call.device(), info.buffer, info.memory);
    } else if (const VkBindImageMemoryInfo& info = call.subject<const VkBindImageMemoryInfo*>()[i];
               // An image whose planes are bound one by one may not be asked as a whole.
               find_in_chain<void>(info.pNext, VK_STRUCTURE_TYPE_BIND_IMAGE_PLANE_MEMORY_INFO) == nullptr) {
      tell_of_binding(call.device(), info.image, info.memory);
    }
  }
}

void tell_of_name(const HookedCall& call) {
  // VkDebugMarkerObjectNameInfoEXT is laid out the same, and has the same numbers for these types.
  const auto& info = *call.subject<const VkDebugUtilsObjectNameInfoEXT*>();
  const VkObjectType type = info.objectType;
  const ObjectKind kind = type == VK_OBJECT_TYPE_IMAGE         ? ObjectKind::vulkan_image
                          : type == VK_OBJECT_TYPE_BUFFER      ? ObjectKind::vulkan_buffer
                          : type == VK_OBJECT_TYPE_PIPELINE    ? ObjectKind::vulkan_pipeline
                          : type == VK_OBJECT_TYPE_IMAGE_VIEW  ? ObjectKind::vulkan_view
                          : type == VK_OBJECT_TYPE_FRAMEBUFFER ? ObjectKind::vulkan_framebuffer
                                                               : ObjectKind::none;
  if (kind == ObjectKind::none) return;
  wire::ObjectLabel note{call.device().number, info.objectHandle, kind};
  copy_text(note.text, info.pObjectName != nullptr ? info.pObjectName : "");
  store_note(now(), note);
}

void tell(const HookedCall& call, Word handle, ObjectKind kind, Change change, VkFlags usage = 0) {
  if (handle != 0) store_note(now(), wire::VulkanObject{call.device().number, handle, kind, change, 0, usage});
}

}  // namespace

void before_memory_call(const HookedCall& call) {
  if (call.hook() == Hook::free_memory) tell(call, call.subject<Word>(), ObjectKind::vulkan_memory, Change::destroyed);
  if (call.hook() == Hook::destroy_image) tell(call, call.subject<Word>(), ObjectKind::vulkan_image, Change::destroyed);
  if (call.hook() == Hook::destroy_buffer)
    tell(call, call.subject<Word>(), ObjectKind::vulkan_buffer, Change::destroyed);
}

void after_memory_call(const HookedCall& call) {
  const Hook hook = call.hook();
  if (hook == Hook::free_memory) ask_driver(call);
  if (hook >= Hook::free_memory || call.result != VK_SUCCESS) return;
  if (hook == Hook::allocate_memory) tell_of_allocation(call), ask_driver(call);
  if (hook == Hook::create_image) {
    const auto& info = *call.subject<const VkImageCreateInfo*>();
    tell(call, call.created(), ObjectKind::vulkan_image, Change::made, info.usage);
    tell_of_image(call.device(), call.created(), info);
  }
  if (hook == Hook::create_buffer)
    tell(call, call.created(), ObjectKind::vulkan_buffer, Change::made,
         call.subject<const VkBufferCreateInfo*>()->usage);
  if (hook == Hook::bind_image)
    tell_of_binding(call.device(), call.subject<VkImage>(), call.argument<VkDeviceMemory>(2));
  if (hook == Hook::bind_buffer)
    tell_of_binding(call.device(), call.subject<VkBuffer>(), call.argument<VkDeviceMemory>(2));
  if (hook == Hook::bind_images || hook == Hook::bind_buffers) tell_of_bindings(call);
  if (hook == Hook::name_object) tell_of_name(call);
}

void forget_memory(const Device& device) {
  store_note(now(), wire::VulkanObject{device.number, 0, ObjectKind::vulkan_memory, Change::device_destroyed});
}

}  // namespace frametap::recorder::vulkan
