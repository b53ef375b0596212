#include "live/server.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/output_files.h"
#include "live/file_message.h"
#include "wire/channel.h"

namespace frametap::live {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_clients = 64;
constexpr std::size_t longest_request = 4096;
/// Clients get at most one part in so many of the time, beyond a burst.
constexpr int parts = 4;
constexpr auto burst = 20ms;

bool may_ask(uid_t user) { return user == geteuid() || user == 0 || user == sudo_caller(); }

/// False if the client has gone.
bool send_some(const Descriptor& socket, std::string& text) {
  const ssize_t sent = text.empty() ? 0 : send(socket.get(), text.data(), text.size(), MSG_NOSIGNAL);
  if (sent > 0) text.erase(0, static_cast<std::size_t>(sent));
  return sent >= 0 || errno == EAGAIN;
}

bool receive_some(const Descriptor& socket, std::string& text, Descriptor& file) {
  std::array<char, longest_request> buffer;
  FileMessage message(buffer.data(), longest_request - text.size());
  const ssize_t count = recvmsg(socket.get(), &message.header, MSG_CMSG_CLOEXEC);
  if (Descriptor sent = count > 0 ? message.take_file() : Descriptor(); sent.is_open()) file = std::move(sent);
  if (count > 0) text.append(buffer.data(), static_cast<std::size_t>(count));
  return count > 0 ? text.size() < longest_request || text.find('\n') != std::string::npos
                   : count < 0 && errno == EAGAIN;
}

}  // namespace

Server::Server(const std::string& name) : listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  const wire::AbstractAddress own(name.data(), name.size());
  if (!listener_.is_open() || bind(listener_.get(), reinterpret_cast<const sockaddr*>(&own.address), own.size) != 0 ||
      listen(listener_.get(), SOMAXCONN) != 0) {
    fail("cannot open the Unix socket for live statistics: {}.", describe_errno(errno));
  }
}

void Server::watch(std::vector<pollfd>& descriptors) const {
  if (Clock::now() < rests_until_) return;
  descriptors.push_back({listener_.get(), POLLIN, 0});
  // One that does not read its answer gets no other.
  for (const Client& client : clients_)
    descriptors.push_back({client.socket.get(), static_cast<short>(client.unsent.empty() ? POLLIN : POLLOUT), 0});
}

void Server::charge(Clock::time_point since) {
  rests_until_ = std::max(rests_until_, since - burst) + parts * (Clock::now() - since);
}

void Server::accept_some() {
  for (int count = 0; count < 8; ++count) {
    Descriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    ucred peer{};
    socklen_t size = sizeof peer;
    if (!socket.is_open() || getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return;
    if (!may_ask(peer.uid)) continue;
    if (clients_.size() == most_clients) clients_.erase(std::ranges::min_element(clients_, {}, &Client::last_served));
    clients_.push_back({std::move(socket), peer.pid, Clock::now()});
  }
}

void Server::receive() {
  const Clock::time_point start = Clock::now();
  std::vector<pollfd> descriptors;
  watch(descriptors);
  if (descriptors.empty() || poll(descriptors.data(), descriptors.size(), 0) <= 0) return;
  for (std::size_t i = 0; i < clients_.size(); ++i) {
    Client& client = clients_[i];
    if (descriptors[i + 1].revents == 0) continue;
    const bool is_there = !client.unsent.empty() ? send_some(client.socket, client.unsent)
                                                 : client.received.find('\n') != std::string::npos ||
                                                       receive_some(client.socket, client.received, client.file);
    if (!is_there) client.socket = {};
  }
  std::erase_if(clients_, [](const Client& client) { return !client.socket.is_open(); });
  if (descriptors.front().revents != 0) accept_some();
  charge(start);
}

bool Server::owes_answer() const {
  return std::ranges::any_of(clients_, [](const Client& client) { return client.saving.valid(); });
}

void Server::answer(const Answer& answer, const Save& save) {
  for (Client& client : clients_) {
    if (!client.saving.valid() || client.saving.wait_for(0s) != std::future_status::ready) continue;
    client.unsent = std::exchange(client.saving, {}).get() + '\n';
    send_some(client.socket, client.unsent);
  }
  // So that none is passed over when the time runs out.
  std::ranges::sort(clients_, {}, &Client::last_served);
  for (Client& client : clients_) {
    const std::size_t end =
        client.unsent.empty() && !client.saving.valid() ? client.received.find('\n') : std::string::npos;
    if (end == std::string::npos) continue;
    const Clock::time_point start = Clock::now();
    if (start < rests_until_) return;
    client.last_served = start;
    if (const auto request = std::string_view(client.received).substr(0, end); save && request == save_request) {
      client.saving = save(std::exchange(client.file, {}));
    } else {
      client.unsent = answer(request, client.pid) + '\n';
    }
    client.received.erase(0, end + 1);
    send_some(client.socket, client.unsent);
    charge(start);
  }
}

}  // namespace frametap::live
