// The functions that the recorder wraps. Graphics functions come first, sorted by name; OS functions follow.
#pragma once

#include <cstdint>

namespace frametap::wire {

enum class FunctionId : std::uint32_t {};

/// Bits of Function::traits. codegen/gl_classes.py assigns them.
namespace trait {
inline constexpr std::uint8_t present = 1, draw = 2, gpu_work = 4, flush_point = 8, blocking = 16, timed_wait = 32;
}

/// What the recorder does around a call, besides timing it. codegen/gl_classes.py assigns them.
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
  create_surface,
  destroy_surface,
  swap_interval,
  swap_interval_of,
  present,
  present_unless_false,
  present_unless_negative,
  // Contexts.
  create_context,
  destroy_context,
  make_current,
  release_thread,
  // Ranges.
  push_group,
  push_marker,
  pop_group,
  // Waits whose arguments say whether they can block.
  map,
  map_range,
  wait_with_timeout,
  finish,
  // Calls that matter only where there are timer queries.
  begin,
  end,
  new_list,
  end_list,
  call_list,
  upload,
  fence,
  use_query,
  read_query,
  delete_queries,
  get_state,
};

struct Function {
  std::uint32_t name_offset;  ///< An offset, since a pointer would cost every process a relocation.
  std::uint8_t traits;
  Hook hook;
  std::uint8_t hook_argument;
  std::uint8_t stub_pool;
};

#include "function_table.inc"

constexpr const Function& function(FunctionId id) { return function_table[static_cast<std::uint32_t>(id)]; }
constexpr const char* name_of(FunctionId id) { return function_names + function(id).name_offset; }
constexpr bool is_graphics(FunctionId id) { return static_cast<std::uint32_t>(id) < graphics_function_count; }

}  // namespace frametap::wire
