// The notes from which the collector works out what memory an app holds.
#pragma once

#include "wire/notes.h"

namespace frametap::wire {

enum class ObjectKind : std::uint8_t {
  texture,
  buffer,
  renderbuffer,
  vulkan_memory,
  vulkan_image,
  vulkan_buffer,
  // The rest hold no memory that is counted.
  vulkan_module,
  vulkan_pipeline,
  vulkan_view,
  vulkan_framebuffer,
  vulkan_swapchain,
  program,  ///< Or a shader, since GL numbers the two together.
  program_pipeline,
  framebuffer,
  none,
};

constexpr bool is_vulkan(ObjectKind kind) {
  return kind >= ObjectKind::vulkan_memory && kind <= ObjectKind::vulkan_swapchain;
}

enum class GlChange : std::uint8_t {
  image,    ///< One level of a texture.
  storage,  ///< All of an object.
  mipmaps,
  created,
  deleted,
  labelled,
};

/// The places of a GL function's arguments, or -1.
struct MemoryCall {
  ObjectKind kind;
  GlChange change;
  std::int8_t name, target, level, format, type, width, height, depth, samples;
  std::int8_t size;  ///< Bytes, or the length of a list of names or of a label.
};

/// Of a GL context, whose objects are those of all that it shares with.
struct ContextChange {
  static constexpr NoteType type = NoteType::context;
  enum class Kind : std::uint64_t {
    created,
    destroyed,
    display_terminated,
    kept,  ///< It is about to be destroyed, but is current, and so lasts until it is released.
    released,
  } kind;
  std::uint64_t context;
  std::uint64_t display;
  std::uint64_t shares_with;
};

/// What a call lacks is 1 for the dimensions and the samples, and otherwise 0.
struct GlObject {
  static constexpr NoteType type = NoteType::gl_object;
  std::uint64_t context;
  std::int64_t bytes;
  std::uint32_t name;
  std::uint32_t target;
  std::uint32_t format;
  std::uint32_t pixel_type;  ///< Only on GLES, where it decides the size of a format that has none.
  std::int32_t level;        ///< For storage, the number of levels.
  std::int32_t width, height, depth, samples;
  ObjectKind kind;
  GlChange change;
  std::uint16_t unused;
};

struct VulkanObject {
  static constexpr NoteType type = NoteType::vulkan_object;
  enum class Change : std::uint8_t { made, bound, destroyed, device_destroyed };

  DeviceNumber device;
  std::uint64_t handle;
  ObjectKind kind;
  Change change;
  std::uint16_t is_device_local;  ///< Of memory.
  std::uint32_t detail;           ///< The heap of memory, or the usage flags of an image or a buffer.
  std::uint64_t bytes;            ///< Of memory that is made, or of what is bound.
  std::uint64_t memory;           ///< That it is bound to.
};

struct ObjectLabel {
  static constexpr NoteType type = NoteType::object_label;
  std::uint64_t owner;  ///< A GL context, or a Vulkan device's number.
  std::uint64_t handle;
  ObjectKind kind;
  char text[127];
};

/// What VK_EXT_memory_budget says that the process uses.
struct DriverMemory {
  static constexpr NoteType type = NoteType::driver_memory;
  DeviceNumber device;
  std::uint64_t instance;
  std::uint64_t gpu;  ///< Its handle, which is another in each instance.
  std::uint64_t heap;
  std::uint64_t bytes;
};

/// The most that a process has had resident, as it exits. The collector's last reading may have been too early for it.
struct ResidentPeak {
  static constexpr NoteType type = NoteType::resident_peak;
  std::uint64_t kilobytes;
};

}  // namespace frametap::wire
