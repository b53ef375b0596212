// Serves lines of text on an abstract Unix socket, to this user and root alone. It never blocks, and keeps to a share
// of the time.
#pragma once

#include <poll.h>
#include <sys/types.h>

#include <chrono>
#include <functional>
#include <future>
#include <string>
#include <vector>

#include "base/file.h"

namespace frametap::live {

/// It follows the name of the socket in FRAMETAP_CHANNEL.
inline constexpr char socket_suffix[] = "-live";
inline constexpr char save_request[] = R"({"ask":"save"})";

class Server {
 public:
  /// Gets a request and the pid that sent it. Neither the request nor the answer has a newline.
  using Answer = std::function<std::string(std::string_view, pid_t)>;

  /// Starts to save a flight recording, to the file if one is open. The result is the answer, which may take a while.
  using Save = std::function<std::shared_future<std::string>(Descriptor)>;

  explicit Server(const std::string& name);

  /// Adds the descriptors on which receive() may have work.
  void watch(std::vector<pollfd>& descriptors) const;
  /// Takes in the requests that have come. What happened before them can then be looked at, before answer().
  void receive();
  /// `save` is empty unless it is a flight recording.
  void answer(const Answer& answer, const Save& save);
  /// Whether a client waits for a save.
  [[nodiscard]] bool owes_answer() const;

 private:
  using Clock = std::chrono::steady_clock;
  struct Client {
    Descriptor socket;
    pid_t pid;
    Clock::time_point last_served;
    std::string received;
    std::string unsent;
    Descriptor file;  ///< The last that it has sent.
    std::shared_future<std::string> saving;
  };

  void accept_some();
  void charge(Clock::time_point since);

  Descriptor listener_;
  std::vector<Client> clients_;
  Clock::time_point rests_until_;
};

}  // namespace frametap::live
