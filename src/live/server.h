// Serves lines of text on an abstract Unix socket, to this user alone. It never blocks, and keeps to a share of the
// time.
#pragma once

#include <poll.h>
#include <sys/types.h>

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "base/file.h"

namespace frametap::live {

/// It follows the name of the socket in FRAMETAP_CHANNEL.
inline constexpr char socket_suffix[] = "-live";

class Server {
 public:
  /// Gets a request and the pid that sent it. Neither the request nor the answer has a newline.
  using Answer = std::function<std::string(std::string_view, pid_t)>;

  explicit Server(const std::string& name);

  /// Adds the descriptors on which receive() may have work.
  void watch(std::vector<pollfd>& descriptors) const;
  /// Takes in the requests that have come. What happened before them can then be looked at, before answer().
  void receive();
  void answer(const Answer& answer);

 private:
  using Clock = std::chrono::steady_clock;
  struct Client {
    Descriptor socket;
    pid_t pid;
    Clock::time_point last_served;
    std::string received;
    std::string unsent;
  };

  void accept_some();
  void charge(Clock::time_point since);

  Descriptor listener_;
  std::vector<Client> clients_;
  Clock::time_point rests_until_;
};

}  // namespace frametap::live
