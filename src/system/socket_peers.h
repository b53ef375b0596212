// Asks the kernel what is at the other end of a socket.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace frametap::inline system {

struct SocketPeer {
  std::uint32_t inode = 0;  ///< 0 until the connection has been accepted.
  std::string address;      ///< Empty if it has none. An abstract one starts with @.
};

/// Nothing if it is no Unix socket of this network namespace, or if the kernel lacks CONFIG_UNIX_DIAG.
std::optional<SocketPeer> peer_of_socket(std::uint32_t inode);

/// By inode, the peers of the TCP sockets whose both ends are in a process's network namespace. Others have 0.
std::map<std::uint64_t, std::uint64_t> tcp_peers(std::int64_t pid);

}  // namespace frametap::inline system
