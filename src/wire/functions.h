// The functions that the recorder wraps. Graphics functions come first, sorted by name; OS functions follow.
#pragma once

#include <cstdint>

namespace frametap::wire {

enum class FunctionId : std::uint32_t {};

/// Bits of Function::traits. codegen/gl_classes.py assigns them.
namespace trait {
inline constexpr std::uint8_t present = 1, draw = 2, gpu_work = 4, flush_point = 8, blocking = 16;
}

/// What the recorder does after a call, besides timing it.
enum class Hook : std::uint8_t {
  none,
  lookup,
  make_current,
  create_surface,
  present,
  present_unless_false,
  present_unless_negative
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
