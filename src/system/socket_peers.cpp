#include "system/socket_peers.h"

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <sys/socket.h>

#include <cstring>

#include <fmt/format.h>
#include <re2/re2.h>
#include <fstream>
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

std::map<std::uint64_t, std::uint64_t> tcp_peers(std::int64_t pid) {
  // The local and the remote address, and the inode. An IPv4 address ends an IPv6 one that stands for it.
  static const RE2 entry(R"(: \w*(\w{8}:\w+) \w*(\w{8}:\w+) (?:\S+ +){6}(\d+))");
  std::map<std::pair<std::string, std::string>, std::uint64_t> inodes;
  for (const char* table : {"tcp", "tcp6"}) {
    std::ifstream file(fmt::format("/proc/{}/net/{}", pid, table));
    std::string local, remote;
    std::uint64_t inode = 0;
    for (std::string line; std::getline(file, line);) {
      if (RE2::PartialMatch(line, entry, &local, &remote, &inode)) inodes[{local, remote}] = inode;
    }
  }
  std::map<std::uint64_t, std::uint64_t> peers;
  for (const auto& [ends, inode] : inodes) {
    const auto other = inodes.find({ends.second, ends.first});
    peers[inode] = other != inodes.end() ? other->second : 0;
  }
  return peers;
}

}  // namespace frametap::inline system
