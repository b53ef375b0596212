// Vulkan's types, and the functions of the layer below ours.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>
#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <optional>

#include "wire/functions.h"

namespace frametap::recorder::vulkan {

constexpr std::optional<wire::FunctionId> find_function(const char* name) {
  return wire::find_function(name, wire::opengl_function_count, wire::graphics_function_count);
}

/// A name that is not in the table does not compile.
consteval wire::FunctionId id_of(const char* name) { return *find_function(name); }

constexpr std::uint32_t place_of(wire::FunctionId function) {
  return static_cast<std::uint32_t>(function) - wire::opengl_function_count;
}

constexpr bool is_of_device(wire::FunctionId function) {
  return (wire::function(function).traits & wire::trait::of_device) != 0;
}

/// The next layer's function, or null. `table` is an Instance or a Device.
#define FRAMETAP_NEXT(table, name) \
  reinterpret_cast<PFN_##name>((table).next[place_of(std::integral_constant<wire::FunctionId, id_of(#name)>{})])

}  // namespace frametap::recorder::vulkan
