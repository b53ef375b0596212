#include "memory/vulkan_objects.h"

#include <fmt/format.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace frametap::inline memory {
namespace {

using wire::ObjectKind;
using Change = wire::VulkanObject::Change;

/// Only damage gives more.
std::int64_t bounded(std::uint64_t bytes) { return static_cast<std::int64_t>(std::min(bytes, std::uint64_t{1} << 44)); }

const char* image_kind(VkFlags usage) {
  if ((usage & VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT) != 0) return "depth and stencil";
  if ((usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) != 0) return "colour attachment";
  if ((usage & VK_IMAGE_USAGE_STORAGE_BIT) != 0) return "storage";
  return (usage & VK_IMAGE_USAGE_SAMPLED_BIT) != 0 ? "sampled" : "other";
}

const char* buffer_use(VkFlags usage) {
  if ((usage & VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR) != 0) return "acceleration structure";
  if ((usage & VK_BUFFER_USAGE_VERTEX_BUFFER_BIT) != 0) return "vertex";
  if ((usage & VK_BUFFER_USAGE_INDEX_BUFFER_BIT) != 0) return "index";
  if ((usage & VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT) != 0) return "uniform";
  if ((usage & VK_BUFFER_USAGE_STORAGE_BUFFER_BIT) != 0) return "storage";
  constexpr VkFlags transfer = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  return usage != 0 && (usage & ~transfer) == 0 ? "transfer" : "other";
}

}  // namespace

void VulkanObjects::name_gpu(wire::DeviceNumber device, const std::string& name) {
  if (first_gpu_.empty()) first_gpu_ = name;
  if (name != first_gpu_) gpus_[device] = " of " + name;
  for (const char* category : {"Vulkan images", "Vulkan buffers"}) ledger_.open(category, memory_source::exact);
}

std::string VulkanObjects::heap_name(wire::DeviceNumber device, std::uint64_t heap) const {
  const auto gpu = gpus_.find(device);
  return fmt::format("Vulkan heap {}{}", heap % VK_MAX_MEMORY_HEAPS, gpu != gpus_.end() ? gpu->second : "");
}

void VulkanObjects::set_counted(Object& object, bool is_counted) {
  if (std::exchange(object.is_counted, is_counted) == is_counted) return;
  is_counted ? ledger_.add(object.holding) : ledger_.remove(object.holding);
}

void VulkanObjects::destroy(const Key& key) {
  const auto doomed = objects_.extract(key);
  if (!doomed) return;
  set_counted(doomed.mapped(), false);
  // What is bound to memory that is freed holds none.
  for (const Key& bound : doomed.mapped().bound) {
    if (const auto object = objects_.find(bound); object != objects_.end()) set_counted(object->second, false);
  }
  const auto memory = objects_.find({std::get<0>(key), ObjectKind::vulkan_memory, doomed.mapped().memory});
  if (memory != objects_.end()) memory->second.bound.erase(key);
}

void VulkanObjects::destroy_device(wire::DeviceNumber device) {
  const Key first{device, {}, 0};
  for (auto object = objects_.lower_bound(first); object != objects_.end() && std::get<0>(object->first) == device;
       object = objects_.erase(object))
    set_counted(object->second, false);
  gpus_.erase(device);
  for (auto& [category, figures] : driver_figures_) {
    if (figures.erase(device) != 0) set_driver_figure(category, figures.empty() ? 0 : figures.begin()->second.instance);
  }
}

void VulkanObjects::apply(const wire::VulkanObject& note) {
  const Key key{note.device, note.kind, note.handle};
  if (note.change == Change::device_destroyed) return destroy_device(note.device);
  if (note.change == Change::bound) {
    const auto object = objects_.find(key);
    const auto memory = objects_.find({note.device, ObjectKind::vulkan_memory, note.memory});
    if (object == objects_.end() || memory == objects_.end() || object->second.is_counted) return;
    memory->second.bound.insert(key);
    object->second.memory = note.memory;
    object->second.holding.bytes = bounded(note.bytes);
    return set_counted(object->second, true);
  }
  destroy(key);
  if (note.change != Change::made) return;
  Object& object = objects_[key];
  if (note.kind == ObjectKind::vulkan_image)
    object.holding = {"Vulkan images", memory_source::exact, 0, false, image_kind(note.detail)};
  if (note.kind == ObjectKind::vulkan_buffer)
    object.holding = {"Vulkan buffers", memory_source::exact, 0, false, buffer_use(note.detail)};
  if (note.kind != ObjectKind::vulkan_memory) return;
  object.holding = {heap_name(note.device, note.detail), memory_source::exact, bounded(note.bytes),
                    note.is_device_local != 0};
  set_counted(object, true);
}

void VulkanObjects::apply(const wire::ObjectLabel& note) {
  const auto object = objects_.find({note.owner, note.kind, note.handle});
  if (object == objects_.end()) return;
  const bool was_counted = object->second.is_counted;
  set_counted(object->second, false);
  object->second.holding.label = text_of(note.text);
  set_counted(object->second, was_counted);
}

void VulkanObjects::apply(const wire::DriverMemory& note) {
  const std::string category = heap_name(note.device, note.heap) + " (driver)";
  auto& figures = driver_figures_[category];
  figures[note.device] = note;
  for (auto& [device, figure] : figures) {
    if (figure.gpu == note.gpu) figure.bytes = note.bytes;
  }
  set_driver_figure(category, note.instance);
}

/// The sum over one instance's GPUs of that model. Another instance would count the same ones again.
void VulkanObjects::set_driver_figure(const std::string& category, std::uint64_t instance) {
  std::set<std::uint64_t> counted;
  std::int64_t bytes = 0;
  for (const auto& [device, figure] : driver_figures_[category]) {
    if (figure.instance == instance && counted.insert(figure.gpu).second) bytes += bounded(figure.bytes);
  }
  ledger_.set(category, memory_source::driver, bytes);
}

}  // namespace frametap::inline memory
