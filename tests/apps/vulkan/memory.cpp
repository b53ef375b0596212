// The renderer's steps for memory.
//
//   add-vertices N      a buffer of N bytes, in memory of its own of type 0 and twice the size
//   drop-vertices       frees the memory of the last, and leaves the buffer
//   name-image NAME
#include <deque>
#include <utility>

#include "renderer.h"

namespace {

std::deque<VkDeviceMemory> vertex_memory;

void add_vertices(long bytes) {
  Gpu& own = gpu();
  const auto size = static_cast<VkDeviceSize>(bytes);
  auto* buffer = own.make<VkBuffer>(
      vkCreateBuffer, vkDestroyBuffer,
      VkBufferCreateInfo{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, size, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT});
  const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, 2 * size, 0};
  VkDeviceMemory& memory = vertex_memory.emplace_back();
  if (!check(vkAllocateMemory(own.device, &info, nullptr, &memory))) return;
  own.clean_ups.emplace_back([&] { vkFreeMemory(own.device, memory, nullptr); });
  const VkBindBufferMemoryInfo binding{VK_STRUCTURE_TYPE_BIND_BUFFER_MEMORY_INFO, nullptr, buffer, memory};
  vkBindBufferMemory2(own.device, 1, &binding);
}

void name_object(VkObjectType type, const void* handle, const std::string& name) {
  const VkDebugUtilsObjectNameInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr, type,
                                           reinterpret_cast<std::uint64_t>(handle), name.c_str()};
  DEVICE_FUNCTION(vkSetDebugUtilsObjectNameEXT)(gpu().device, &info);
}

}  // namespace

void add_memory_steps(Steps& steps) {
  steps.plain["drop-vertices"] = [] {
    vkFreeMemory(gpu().device, std::exchange(vertex_memory.back(), nullptr), nullptr);
  };
  steps.with_number["add-vertices"] = add_vertices;
  steps.with_text["name-image"] = [](const std::string& name) { name_object(VK_OBJECT_TYPE_IMAGE, gpu().image, name); };
  steps.with_text["name-plain-pipeline"] = [](const std::string& name) {
    name_object(VK_OBJECT_TYPE_PIPELINE, gpu().targets[0][0].pipeline, name);
  };
}
