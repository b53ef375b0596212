#include "collect/sources/tracy/clients.h"
#include "model/diagnostics.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/stat.h>

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds time_to_catch_up = 5s;
constexpr Nanoseconds time_for_late_frames = 100ms;

SocketAddress loopback_address(const wire::TracyClient& note) {
  const std::uint16_t port = htons(static_cast<std::uint16_t>(note.port));
  const sockaddr_in6 version_6{AF_INET6, port, 0, in6addr_loopback};
  const sockaddr_in version_4{AF_INET, port, {htonl(INADDR_LOOPBACK)}};
  SocketAddress address{{}, static_cast<socklen_t>(note.needs_ipv6 != 0 ? sizeof version_6 : sizeof version_4)};
  std::memcpy(&address.bytes, note.needs_ipv6 != 0 ? static_cast<const void*>(&version_6) : &version_4, address.size);
  return address;
}

bool is_other_network(std::uint64_t inode) {
  struct stat own {};
  return inode != 0 && stat("/proc/self/ns/net", &own) == 0 && own.st_ino != inode;
}

}  // namespace

void TracyClients::add(const Thread& thread, Nanoseconds time, const wire::TracyClient& note) {
  target_.run.has_tracy_client = true;
  if (note.event == wire::TracyClient::Event::ending) {
    for (Client& client : clients_) {
      if (client.process.process != thread.process || !client.link) continue;
      client.is_ending = true;
      client.link->catch_up(time);
    }
    return;
  }
  const bool is_listening = note.event == wire::TracyClient::Event::listening;
  auto& [program, count] = not_listening_[thread.process];
  program = thread.program;
  count += is_listening ? -1 : 1;
  if (is_listening) connect(thread, time, note);
}

void TracyClients::connect(const Thread& thread, Nanoseconds time, const wire::TracyClient& note) {
  if (is_other_network(note.net_namespace)) {
    target_.findings.add(diagnostics::tracy_not_reached,
                         thread.program + " is in another network namespace. Run frametap inside it");
    return gates_.reach(note.ticket, wire::TracyStage::over);
  }
  Client& client =
      clients_.emplace_back(Client{thread, note.ticket, TracyClock(target_), TracyFeed(target_, names_, thread)});
  client.link.emplace(loopback_address(note), target_.run.frame_marker, client.feed,
                      [this, &client, time](const tracy::Welcome& welcome) -> tracy::Clock {
                        // The process has gone, and another has taken its port.
                        if (welcome.pid != client.process.pid) throw tracy::Damaged{};
                        if (std::optional<tracy::Clock> clock = client.clock.identify(welcome, time)) return *clock;
                        target_.findings.add(diagnostics::tracy_s_clock, client.process.program);
                        return [line = tracy::ClockLine{welcome.started_tick, INT64_MAX, time, welcome.tick_length}](
                                   std::int64_t) { return line; };
                      });
}

void TracyClients::watch(std::vector<pollfd>& descriptors) const {
  for (const Client& client : clients_) {
    if (client.link) client.link->watch(descriptors);
  }
}

void TracyClients::pump(Client& client) {
  if (!client.link) return;
  TracyLink& link = *client.link;
  client.clock.update();
  link.pump();
  if (link.was_welcomed()) gates_.reach(client.ticket, wire::TracyStage::connected);
  if (!link.is_open()) return conclude(client, link);
  if (!client.is_ending || !link.has_caught_up()) return;
  client.is_drained = true;
  gates_.reach(client.ticket, wire::TracyStage::drained);
}

void TracyClients::conclude(Client& client, TracyLink& link) {
  using State = TracyLink::State;
  link.close();
  Findings& findings = target_.findings;
  const std::string& program = client.process.program;
  const bool has_missed_nothing = client.is_drained || link.last_time() > target_.window.end();
  if (!link.was_welcomed()) {
    findings.add(link.state() == State::other_version ? diagnostics::tracy_version : diagnostics::tracy_not_reached,
                 fmt::format("the Tracy client in {} {}", program, link.obstacle()));
  } else if (link.state() == State::damaged) {
    findings.add(diagnostics::tracy_stream_damaged, program);
  } else if (link.state() == State::cut && !has_missed_nothing) {
    findings.add(diagnostics::tracy_stream_cut, program);
  }
  if (client.feed.open_zones() > 0 && !end_asked_at_)
    findings.add(diagnostics::zones_left_open, "", client.feed.open_zones());
  gates_.reach(client.ticket, wire::TracyStage::over);
  client.link.reset();
}

void TracyClients::catch_up(Nanoseconds time, bool is_end) {
  for (Client& client : clients_) {
    if (!client.link || client.is_ending) continue;
    client.link->catch_up(time);
    client.is_ending = is_end;
  }
}

bool TracyClients::have_caught_up() const {
  return std::ranges::all_of(clients_,
                             [](const Client& client) { return !client.link || client.link->has_caught_up(); });
}

void TracyClients::wait_to_catch_up(Nanoseconds patience) {
  for (const Nanoseconds deadline = target_.now() + patience;;) {
    for (Client& client : clients_) pump(client);
    if (have_caught_up() || target_.now() > deadline) return;
    std::vector<pollfd> descriptors;
    watch(descriptors);
    ::poll(descriptors.data(), descriptors.size(), 10);
  }
}

void TracyClients::look_ahead(Nanoseconds time) {
  if (clients_.empty()) return;
  const bool waits = target_.window.awaits_late_frames();
  if (waits) catch_up(time, false);
  wait_to_catch_up(waits ? time_for_late_frames : -1s);
}

void TracyClients::poll(Nanoseconds /*now*/) {
  for (Client& client : clients_) client.feed.end_round();
}

void TracyClients::flush() {
  for (Client& client : clients_) {
    if (client.link) client.link->flush();
  }
}

bool TracyClients::is_ready_for_end() {
  const Nanoseconds now = target_.now();
  if (!end_asked_at_) catch_up(end_asked_at_.emplace(now), true);
  return have_caught_up() || now - end_asked_at_.value_or(now) > time_to_catch_up;
}

void TracyClients::finish() {
  catch_up(target_.now(), true);
  wait_to_catch_up(time_to_catch_up);
  for (Client& client : clients_) {
    if (client.link) conclude(client, *client.link);
    client.feed.finish();
  }
  clients_.clear();
  while (!not_listening_.empty()) forget(not_listening_.begin()->first);
}

bool TracyClients::is_reading(ProcessId process) const {
  return std::ranges::any_of(
      clients_, [process](const Client& client) { return client.link && client.process.process == process; });
}

void TracyClients::forget(ProcessId process) {
  if (const auto entry = not_listening_.extract(process); entry && entry.mapped().second > 0)
    target_.findings.add(diagnostics::tracy_not_listening, entry.mapped().first);
  clients_.remove_if([&](Client& client) {
    if (client.process.process != process) return false;
    client.feed.finish();
    client.feed.empty_pools(target_.now());
    return true;
  });
}

}  // namespace frametap::inline collect
