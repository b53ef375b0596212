// Finds a program as a shell would, and tells from its file whether a library can be preloaded into it.
#pragma once

#include <optional>
#include <string>

namespace frametap::inline system {

/// The file that `name` stands for. A name without a slash is sought in `search_path`.
/// A file that cannot be run is returned only if there is no other.
std::optional<std::string> find_program(const std::string& name, const std::string& search_path);

enum class Linkage {
  dynamic,  ///< Or unknown.
  is_static,
  is_32_bit,
  foreign,     ///< For another processor, or another C library than glibc.
  privileged,  ///< Running it would change the user, the group or the capabilities, so preloads are ignored.
};

/// For a script, that of its interpreter.
Linkage inspect_program(const std::string& path);

}  // namespace frametap::inline system
