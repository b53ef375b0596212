// The Tracy clients in the app's processes. Only those that the recorder tells of are connected to.
#pragma once

#include <list>

#include "collect/sources/tracy/clock.h"
#include "collect/sources/tracy/feed.h"
#include "collect/sources/tracy/link.h"

namespace frametap::inline collect {

class TracyClients {
 public:
  TracyClients(Target& target, wire::TracyGates& gates, std::string marker)
      : target_(target), gates_(gates), marker_(std::move(marker)) {}

  void add(const Thread& thread, Nanoseconds time, const wire::TracyClient& note);

  void watch(std::vector<pollfd>& descriptors) const;
  /// Before a snapshot's calls are judged. If Tracy's frames decide the window, it waits for those up to `time`.
  void receive(Nanoseconds time);
  /// After that.
  void end_round();
  void flush();

  /// Whether the app can be ended with no loss, or has been given long enough. Ask until it can.
  bool is_ready_for_end();
  void finish();

  [[nodiscard]] bool is_reading(ProcessId process) const;
  void forget(ProcessId process);
  /// Of the zones so far, for suggestions.
  [[nodiscard]] std::vector<std::string> texts() const;

 private:
  struct Client {
    Thread process;
    std::uint32_t ticket;
    TracyClock clock;
    TracyFeed feed;
    std::optional<TracyLink> link;  ///< Until it is done with.
    bool is_ending = false;         ///< Its process is about to go, and waits for it to catch up.
    bool is_drained = false;
  };

  void connect(const Thread& thread, Nanoseconds time, const wire::TracyClient& note);
  void pump(Client& client);
  void conclude(Client& client, TracyLink& link);
  void catch_up(Nanoseconds time, bool is_end);
  [[nodiscard]] bool have_caught_up() const;
  void wait_to_catch_up(Nanoseconds patience);

  Target& target_;
  wire::TracyGates& gates_;
  std::string marker_;
  TracyNames names_;
  std::list<Client> clients_;
  std::map<ProcessId, std::pair<std::string, int>> not_listening_;  ///< With the program, and how many clients.
  std::optional<Nanoseconds> end_asked_at_;
};

}  // namespace frametap::inline collect
