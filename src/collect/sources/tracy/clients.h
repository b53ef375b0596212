// The Tracy clients in the app's processes. Only those that the recorder tells of are connected to.
#pragma once

#include <list>

#include "collect/source.h"
#include "collect/sources/tracy/clock.h"
#include "collect/sources/tracy/feed.h"
#include "collect/sources/tracy/link.h"

namespace frametap::inline collect {

class TracyClients final : public Source {
 public:
  TracyClients(Target& target, wire::TracyGates& gates) : target_(target), gates_(gates) {}

  void take(const Note& note) override {
    if (const auto client = note.as<wire::TracyClient>()) add(note.track.thread, note.time, *client);
  }
  void watch(std::vector<pollfd>& descriptors) const override;
  /// If Tracy's frames decide the window, it waits for those up to `time`.
  void look_ahead(Nanoseconds time) override;
  void poll(Nanoseconds now) override;
  void flush() override;
  void finish() override;
  [[nodiscard]] bool is_reading(ProcessId process) const override;
  void forget(ProcessId process) override;
  void list_markers(std::vector<std::string>& names) const override { list_zones(names_, names); }

  /// Whether the app can be ended with no loss, or has been given long enough. Ask until it can.
  bool is_ready_for_end();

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

  void add(const Thread& thread, Nanoseconds time, const wire::TracyClient& note);
  void connect(const Thread& thread, Nanoseconds time, const wire::TracyClient& note);
  void pump(Client& client);
  void conclude(Client& client, TracyLink& link);
  void catch_up(Nanoseconds time, bool is_end);
  [[nodiscard]] bool have_caught_up() const;
  void wait_to_catch_up(Nanoseconds patience);

  Target& target_;
  wire::TracyGates& gates_;
  TracyNames names_;
  std::list<Client> clients_;
  std::map<ProcessId, std::pair<std::string, int>> not_listening_;  ///< With the program, and how many clients.
  std::optional<Nanoseconds> end_asked_at_;
};

}  // namespace frametap::inline collect
