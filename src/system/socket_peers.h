// Asks the kernel what is at the other end of a Unix socket.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace frametap::inline system {

struct SocketPeer {
  std::uint32_t inode = 0;  ///< 0 until the connection has been accepted.
  std::string address;      ///< Empty if it has none. An abstract one starts with @.
};

/// Nothing if it is no Unix socket of this network namespace, or if the kernel lacks CONFIG_UNIX_DIAG.
std::optional<SocketPeer> peer_of_socket(std::uint32_t inode);

}  // namespace frametap::inline system
