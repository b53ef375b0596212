#include "system/socket_peers.h"

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <sys/socket.h>

#include <cstring>

#include "base/file.h"

namespace frametap::inline system {
namespace {

/// The bytes of one attribute of a socket. They are empty if it lacks that.
std::optional<std::string> socket_attribute(std::uint32_t inode, std::uint32_t shown, std::uint16_t type) {
  const Descriptor kernel(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  const struct {
    nlmsghdr head;
    unix_diag_req body;
  } request{{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST}, {AF_UNIX, 0, 0, ~0U, inode, shown, {~0U, ~0U}}};
  struct {
    nlmsghdr head;
    unix_diag_msg body;
    rtattr first;
    char rest[256];
  } answer{};
  if (send(kernel.get(), &request, sizeof request, 0) < 0 ||
      recv(kernel.get(), &answer, sizeof answer, MSG_DONTWAIT) < 0 || answer.head.nlmsg_type != SOCK_DIAG_BY_FAMILY)
    return std::nullopt;
  const std::size_t length = answer.first.rta_len - sizeof answer.first;
  return answer.first.rta_type == type && length <= sizeof answer.rest ? std::string(answer.rest, length) : "";
}

}  // namespace

std::optional<SocketPeer> peer_of_socket(std::uint32_t inode) {
  const std::optional<std::string> bytes = socket_attribute(inode, UDIAG_SHOW_PEER, UNIX_DIAG_PEER);
  SocketPeer peer;
  if (!bytes || bytes->size() != sizeof peer.inode) return std::nullopt;
  std::memcpy(&peer.inode, bytes->data(), sizeof peer.inode);
  peer.address = socket_attribute(peer.inode, UDIAG_SHOW_NAME, UNIX_DIAG_NAME).value_or("");
  if (peer.address.starts_with('\0')) peer.address[0] = '@';
  peer.address.resize(std::strlen(peer.address.c_str()));
  return peer;
}

}  // namespace frametap::inline system
