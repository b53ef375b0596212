// Whose code a function is. A slow frame is blamed on code that the user can edit, wherever there is some.
#pragma once

#include <string_view>

#include "model/stacks.h"

namespace frametap::inline analysis {

enum class Owner : std::uint8_t {
  glue,    ///< An interpreter, or what binds it to native code. It is shown only where the time is its own.
  system,  ///< The C and C++ runtimes, and the graphics drivers.
  library,
  app,
};

/// `has_lines` says that the module has debug data, as the user's own builds mostly do.
Owner owner_of_module(const CodeModule& module, bool has_lines);

/// A function in the app's module may come from a library's headers. `file` is empty if it is not known.
Owner owner_of_function(Owner of_module, CodeModule::Kind kind, std::string_view function, std::string_view file);

}  // namespace frametap::inline analysis
