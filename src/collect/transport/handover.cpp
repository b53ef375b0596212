#include "collect/transport/handover.h"

#include <array>

#include <sys/stat.h>
#include <unistd.h>
#include "base/error.h"
#include "wire/channel.h"

namespace frametap::inline collect {
namespace {

/// Beyond this many silent clients, the oldest is dropped.
constexpr std::size_t most_clients = 128;

}  // namespace

Handover::Handover(const SharedMemory& memory)
    : memory_(memory),
      socket_name_("frametap-" + random_hex(16)),
      listener_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  const wire::AbstractAddress own(socket_name_.data(), socket_name_.size());
  if (!listener_.is_open() || bind(listener_.get(), reinterpret_cast<const sockaddr*>(&own.address), own.size) != 0 ||
      listen(listener_.get(), SOMAXCONN) != 0) {
    fail("cannot open the Unix socket on which the app reaches frametap: {}.", describe_errno(errno));
  }
}

std::string Handover::channel() const {
  struct stat file {};
  fstat(memory_.descriptor().get(), &file);
  return fmt::format("{},{},{},{},{}", memory_.token(), socket_name_, geteuid(), file.st_ino, memory_.fallback());
}

void Handover::watch(std::vector<pollfd>& descriptors) const {
  descriptors.push_back({listener_.get(), POLLIN, 0});
  for (const Descriptor& client : clients_) descriptors.push_back({client.get(), POLLIN, 0});
}

bool Handover::answer(const Descriptor& client) const {
  std::array<char, wire::token_length> token{};
  const ssize_t length = recv(client.get(), token.data(), token.size(), 0);
  if (length < 0 && errno == EAGAIN) return false;
  if (std::string_view(token.data(), token.size()) == memory_.token()) {
    wire::DescriptorMessage message;
    message.attach(memory_.descriptor().get());
    sendmsg(client.get(), &message.header, MSG_NOSIGNAL);
  }
  return true;
}

void Handover::serve() {
  std::erase_if(clients_, [this](const Descriptor& client) { return answer(client); });
  for (std::size_t accepted = 0; accepted < most_clients; ++accepted) {
    Descriptor client(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!client.is_open()) return;
    if (answer(client)) continue;
    if (clients_.size() == most_clients) clients_.pop_front();
    clients_.push_back(std::move(client));
  }
}

}  // namespace frametap::inline collect
