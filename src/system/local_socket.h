// Connects to a Unix socket, and learns who is behind it.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/file.h"

namespace frametap::inline system {

struct LocalConnection {
  Descriptor socket;
  uid_t peer;
};

/// A path that begins with a NUL is an abstract name.
std::optional<LocalConnection> connect_locally(const std::string& path);

}  // namespace frametap::inline system
