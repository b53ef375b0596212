// The functions that the recorder wraps: those of OpenGL, then Vulkan, then the OS, each sorted by name.
#pragma once

#include <cstdint>
#include <optional>

namespace frametap::wire {

enum class FunctionId : std::uint32_t {};

/// Bits of Function::traits. The *_classes.py of codegen/ assign them, and the hooks.
namespace trait {
inline constexpr std::uint8_t present = 1, draw = 2, gpu_work = 4, flush_point = 8, blocking = 16, display_wait = 64,
                              of_device = 128;
}

/// What the recorder does around a call, besides timing it.
enum class Hook : std::uint8_t {
  none,
  lookup,
  // Displays and surfaces.
  get_display,
  get_platform_display,
  initialize,
  terminate,
  create_window,
  create_platform_window,
  create_glx_window,
  create_offscreen,
  create_producer_surface,
  create_surface,
  destroy_surface,
  swap_interval,
  swap_interval_of,
  present,
  present_unless_false,
  present_unless_negative,
  // EGLStreams, and the displays that consume them.
  get_output_layers,
  set_output_layer,
  connect_output,
  destroy_stream,
  create_stream_sync,
  destroy_sync,
  acquire,
  acquire_with_attributes,
  query_stream,
  // Contexts.
  create_context,
  destroy_context,
  make_current,
  release_thread,
  // Ranges.
  push_group,
  push_marker,
  pop_group,
  insert_marker,
  // Waits whose arguments say whether they can block.
  map,
  map_range,
  wait_with_timeout,
  finish,
  // Calls that matter only where the driver is too slow to be asked what is bound.
  bind_object,
  bind_indexed,
  bind_vertex_array,
  select_texture_unit,
  bind_many,
  // Calls that matter only where there are timer queries.
  begin,
  end,
  new_list,
  end_list,
  call_list,
  upload,
  clear,
  blit,
  bind_framebuffer,
  fence,
  use_query,
  read_query,
  delete_queries,
  get_state,

  // Vulkan: instances, devices and queues.
  create_instance,
  destroy_instance,
  create_device,
  destroy_device,
  get_queue,
  get_queue_2,
  submit,
  submit_2,
  begin_queue_label,
  end_queue_label,
  insert_queue_label,
  await,
  await_with_timeout,
  await_queries,
  poll,
  // Memory.
  allocate_memory,
  create_image,
  create_buffer,
  bind_image,
  bind_buffer,
  bind_images,
  bind_buffers,
  name_object,
  free_memory,
  destroy_image,
  destroy_buffer,
  // Shaders.
  create_module,
  create_graphics_pipelines,
  create_compute_pipelines,
  create_ray_pipelines,
  destroy_module,
  destroy_pipeline,
  // Render targets.
  create_view,
  create_framebuffer,
  get_swapchain_images,
  destroy_view,
  destroy_framebuffer,
  // Surfaces and swapchains.
  create_xlib_surface,
  create_xcb_surface,
  create_wayland_surface,
  create_headless_surface,
  create_display_surface,
  list_display_modes,
  list_display_modes_2,
  create_display_mode,
  destroy_vulkan_surface,
  create_swapchain,
  create_swapchains,
  destroy_swapchain,
  queue_present,
  get_past_presents,
  // Render passes, command pools and their buffers.
  create_render_pass,
  create_render_pass_2,
  destroy_render_pass,
  create_pool,
  reset_pool,
  destroy_pool,
  allocate_buffers,
  free_buffers,
  reset_buffer,
  // Recording a command buffer.
  begin_buffer,
  begin_label,
  end_label,
  insert_label,
  begin_pass,
  begin_pass_2,
  next_subpass,
  next_subpass_2,
  begin_rendering,
  end_pass,
  bind_pipeline,
  execute,
  action,
};

struct Function {
  std::uint32_t name_offset : 20;  ///< An offset, since a pointer would cost every process a relocation.
  std::uint32_t hook_argument : 4;
  std::uint32_t memory_call : 8;  ///< From 1, for a GL function that changes what memory an object takes.
  std::uint8_t object_call;       ///< From 1, for a GL function that tells which shader or other object is in use.
  std::uint8_t traits;
  Hook hook;
  std::uint8_t stub_pool;
};

#include "function_table.inc"

inline constexpr std::uint32_t graphics_function_count = opengl_function_count + vulkan_function_count;

constexpr const Function& function(FunctionId id) { return function_table[static_cast<std::uint32_t>(id)]; }
constexpr const char* name_of(FunctionId id) { return function_names + function(id).name_offset; }
constexpr bool is_graphics(FunctionId id) { return static_cast<std::uint32_t>(id) < graphics_function_count; }
constexpr bool is_vulkan(FunctionId id) {
  return static_cast<std::uint32_t>(id) - opengl_function_count < vulkan_function_count;
}

/// Looks among the functions of one API, which are those from `low` up to `high`.
constexpr std::optional<FunctionId> find_function(const char* name, std::uint32_t low, std::uint32_t high) {
  while (low < high) {
    const std::uint32_t middle = (low + high) / 2;
    const char* wanted = name;
    const char* found = name_of(FunctionId{middle});
    while (*wanted != '\0' && *wanted == *found) ++wanted, ++found;
    if (*wanted == *found) return FunctionId{middle};
    if (static_cast<unsigned char>(*wanted) < static_cast<unsigned char>(*found)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return std::nullopt;
}

consteval FunctionId os_function(const char* name) {
  return find_function(name, graphics_function_count, function_count).value_or(FunctionId{function_count});
}
inline constexpr FunctionId sched_yield_id = os_function("sched_yield");

}  // namespace frametap::wire
