#include "system/local_socket.h"

#include <sys/socket.h>
#include <sys/un.h>

namespace frametap::inline system {

std::optional<LocalConnection> connect_locally(const std::string& path) {
  sockaddr_un address{AF_UNIX, {}};
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) +
                                           path.copy(address.sun_path, sizeof address.sun_path - 1));
  Descriptor link(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  ucred peer{};
  socklen_t peer_size = sizeof peer;
  if (connect(link.get(), reinterpret_cast<const sockaddr*>(&address), size) != 0 ||
      getsockopt(link.get(), SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) != 0)
    return std::nullopt;
  return LocalConnection{std::move(link), peer.uid};
}

}  // namespace frametap::inline system
