// The notes from which the collector names shaders, render targets, and the objects of slow calls.
//
// An `owner` is a GL context, or a Vulkan device's number.
#pragma once

#include "wire/memory_notes.h"

namespace frametap::wire {

struct ObjectChange {
  static constexpr NoteType type = NoteType::object_change;
  enum class Change : std::uint8_t {
    deleted,
    code,      ///< `other` is the hash of its source or binary.
    attached,  ///< `other` is now in this slot of it. 0 empties the slot.
    linked,    ///< Its code is now that of the objects in its slots. `other` is the hash of any code besides.
  };
  /// The slots of a framebuffer. Those of its colour attachments come before them.
  static constexpr std::uint32_t depth_slot = 100, stencil_slot = 101;

  std::uint64_t owner;
  ObjectKind kind;
  Change change;
  ObjectKind other_kind;
  std::uint8_t level;  ///< Of an image that is attached.
  std::uint32_t slot;
  std::uint64_t handle;
  std::uint64_t other;
};

/// An image or a swapchain has been made.
struct VulkanImage {
  static constexpr NoteType type = NoteType::vulkan_image;
  DeviceNumber device;
  std::uint64_t handle;
  std::uint32_t width, height, format;
  std::uint16_t samples;
  std::uint16_t is_swapchain;
};

/// A call has compiled or linked a shader, or was slow in working on an object.
struct ObjectUse {
  static constexpr NoteType type = NoteType::object_use;
  std::uint64_t owner;
  std::uint64_t handle;
  Ticks start;
  Ticks end;
  FunctionId function;
  ObjectKind kind;
  std::uint8_t is_unnamed = 0;  ///< The recorder could not tell which object was bound.
  std::uint16_t unused = 0;
  std::int64_t bytes = -1;  ///< If the call says how many. Otherwise they follow from the rest.
  std::int32_t width = 0, height = 0, depth = 0;
  std::uint16_t format = 0, pixel_type = 0;
};

/// The app has handed data to a GL buffer or texture.
struct Upload {
  static constexpr NoteType type = NoteType::upload;
  std::int64_t amount;  ///< In pixels if there is a format, and else in bytes.
  std::uint32_t format, pixel_type;
};

/// What GPU work is drawn with and into.
struct Drawing {
  std::uint64_t shader = 0;
  /// A framebuffer; or in Vulkan, a colour view and a depth view, either of which may be 0.
  std::uint64_t target = 0, second_target = 0;
  ObjectKind shader_kind = ObjectKind::none;
  ObjectKind target_kind = ObjectKind::none;
  std::uint16_t is_of_list = 0;  ///< It is a display list, which may choose programs unseen.
  std::uint32_t unused = 0;

  bool operator==(const Drawing&) const = default;
};

/// With --gpu shaders, a batch has a part for each stretch of work with one Drawing. This note comes when the part is
/// issued, since its objects may have changed by the time that it is timed.
struct DrawsBegun {
  static constexpr NoteType type = NoteType::draws_begun;
  std::uint64_t context;  ///< This and `batch` are the `context` and the head's time of the batch's own notes.
  Ticks batch;
  std::uint64_t owner;
  Drawing drawing;
};

/// One for each DrawsBegun of a measured batch, in the same order, and before the batch's own result.
struct DrawsTimed {
  static constexpr NoteType type = NoteType::draws_timed;
  std::uint64_t context;
  Ticks batch;
  Ticks start;  ///< 0 if no timestamp separates it from the part before.
  Ticks end;
  std::uint64_t draws;
  /// Not 0 where the timestamps are those of the last tile. It is then the time at which the driver could start on it.
  Ticks ready = 0;
  std::uint64_t is_alone = 0;  ///< The driver has drawn all of its tiles before any of the next part.
};

}  // namespace frametap::wire
