// Whose code a function is. A slow frame is blamed on code that the user can edit, wherever there is some.
#pragma once

#include <string_view>

#include <span>
#include "model/stacks.h"

namespace frametap::inline analysis {

enum class Owner : std::uint8_t {
  glue,    ///< An interpreter, or what binds it to native code. It is shown only where the time is its own.
  system,  ///< The C and C++ runtimes, and the graphics drivers.
  library,
  app,
};

/// `has_lines` says that the module has debug data, as the user's own builds mostly do. `homes` are those of
/// the programs.
Owner owner_of_module(const CodeModule& module, bool has_lines, std::span<const std::string> homes);

bool is_graphics_driver(const CodeModule& module);
/// Nearly all of the time in an OpenMP runtime itself goes on waiting for the other threads.
bool is_spin_loop(const CodeModule& module, std::string_view function);

/// The folder that a program has to itself, such as /usr/lib/game/. Empty if the module is no program or has none.
std::string home_of(const CodeModule& module);

/// A function in the app's module may come from a library's headers. `file` is empty if it is not known.
Owner owner_of_function(Owner of_module, const CodeModule& module, std::string_view function, std::string_view file);

}  // namespace frametap::inline analysis
