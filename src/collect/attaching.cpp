#include "collect/attaching.h"

#include <netdb.h>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "collect/output_file.h"
#include "collect/sources/tracy/feed.h"
#include "collect/sources/tracy/link.h"
#include "launch/signals.h"
#include "system/machine.h"

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds time_to_answer = 5s;
constexpr Nanoseconds between_flushes = 250ms;

std::vector<SocketAddress> resolve(const std::string& address) {
  std::string host = address;
  std::string port = "8086";
  if (const std::size_t colon = address.rfind(':');
      colon != std::string::npos && (address.find(':') == colon || address[colon - 1] == ']')) {
    host = address.substr(0, colon);
    port = address.substr(colon + 1);
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const std::int64_t number = parse_integer(port).value_or(0);
  if (host.empty() || parse_integer(host) || number < 1 || number > UINT16_MAX)
    fail("--tracy-connect '{}' is not HOST:PORT. Write it like localhost:8086.", address);
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), port.c_str(), &hints, &found))
    fail("cannot find the host '{}': {}.", host, gai_strerror(error));
  std::vector<SocketAddress> all;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    all.push_back({{}, entry->ai_addrlen});
    std::memcpy(&all.back().bytes, entry->ai_addr, entry->ai_addrlen);
  }
  freeaddrinfo(found);
  return all;
}

class Attachment {
 public:
  Attachment(const std::string& address, const RecordingOptions& options)
      : address_(address),
        options_(options),
        output_(options.output, options.overwrite, getpid(), options.exported_extensions) {}

  RecordingResult record() {
    TracyLink& link = connect();
    say(fmt::format("recording {} at {}. Ctrl-C ends the capture, and the app runs on.", printable(program_),
                    address_));
    const Nanoseconds began = monotonic();
    std::optional<Nanoseconds> deadline;
    Nanoseconds flushed = began;
    while (link.is_open() && !(deadline && (link.has_caught_up() || monotonic() > *deadline))) {
      const bool is_interrupted = wait_for(link);
      feed_->end_round();
      const Nanoseconds now = monotonic();
      if (now - flushed > between_flushes) flush(link), flushed = now;
      const bool is_over = target_->window.end() != Nanoseconds::max() ||
                           (options_.window.duration && now - began >= *options_.window.duration);
      if (deadline || !(is_interrupted || is_over)) continue;
      deadline = now + time_to_answer;
      link.catch_up(link.last_time());
    }
    link.close();
    feed_->finish();
    conclude(link, deadline.has_value());
    flush(link);
    target_->builder.writer().finish();
    return {.path = output_.path(),
            .frames = target_->builder.present_count(),
            .write_error = target_->builder.writer().error()};
  }

 private:
  static Nanoseconds monotonic() { return Nanoseconds(wire::read_monotonic()); }

  /// Returns whether the user wants it to end.
  bool wait_for(TracyLink& link) {
    std::vector<pollfd> descriptors = {{signals_.descriptor().get(), POLLIN, 0}};
    link.watch(descriptors);
    poll(descriptors.data(), descriptors.size(), 10);
    link.pump();
    const std::optional<Signals::Received> signal = signals_.next();
    return signal && signal->number != SIGCHLD;
  }

  TracyLink& connect() {
    const std::vector<SocketAddress> addresses = resolve(address_);
    WindowOptions window = options_.window;
    // The client's own timeline may begin long before the connection.
    window.duration.reset();
    const wire::Settings settings{wire::Clock::monotonic};
    target_ = std::make_unique<Target>(Target{settings,
                                              {},
                                              TickScale(sample_clocks(settings.clock), 1),
                                              Window(window),
                                              CaptureBuilder({}, options_.frame_marker, settings)});
    feed_ = std::make_unique<TracyFeed>(*target_, names_, Thread{});
    // An app that a script has just started may not be listening yet.
    const Nanoseconds deadline = monotonic() + time_to_answer;
    for (std::size_t attempt = 0;; ++attempt) {
      link_ = std::make_unique<TracyLink>(addresses[attempt % addresses.size()], options_.frame_marker, *feed_,
                                          std::bind_front(&Attachment::begin, this));
      do {
        if (wait_for(*link_) && !link_->was_welcomed()) fail("interrupted while connecting to {}.", address_);
      } while (link_->is_open() && !link_->was_welcomed() && monotonic() < deadline);
      if (link_->was_welcomed()) return *link_;
      if (link_->state() == TracyLink::State::unreachable && monotonic() < deadline) continue;
      fail("{} {}{}.", address_, link_->obstacle(),
           link_->state() == TracyLink::State::other_version
               ? ", and frametap reads protocols 63 to 82 (Tracy 0.9 to 0.14)"
           : link_->state() == TracyLink::State::unreachable ? ". Check that the app runs with Tracy on, and its port"
                                                             : "");
    }
  }

  tracy::Clock begin(const tracy::Welcome& welcome) {
    program_ = welcome.program;
    feed_->set_process({.pid = welcome.pid, .program = program_});
    target_->builder = CaptureBuilder(output_.use(), options_.frame_marker, target_->settings);
    RunInfo& run = target_->run = {.command = {program_}, .traced = {"tracy"}};
    run.facts = {{fact::version, "frametap " FRAMETAP_VERSION},
                 {fact::imported, "Tracy"},
                 {fact::started, timestamp_now()},
                 {fact::system, join(split(trim(welcome.host), '\n'), ", ")}};
    if (!options_.frame_marker.empty()) run.facts[fact::frame_marker] = options_.frame_marker;
    target_->builder.writer().catalog().run = run;
    return tracy::own_clock(welcome);
  }

  void flush(TracyLink& link) {
    link.flush();
    target_->builder.write_presents();
    target_->builder.write_tables();
    target_->write_progress(link.last_time(), {}, 0);
  }

  void conclude(const TracyLink& link, bool was_ended_by_us) {
    Findings& findings = target_->findings;
    if (link.state() == TracyLink::State::damaged) findings.add(Finding::tracy_damaged, program_);
    if (link.state() == TracyLink::State::cut && !was_ended_by_us) findings.add(Finding::tracy_cut, program_);
    if (feed_->open_zones() > 0 && !was_ended_by_us) findings.add(Finding::tracy_open_zones, "", feed_->open_zones());
    if (!options_.frame_marker.empty() && !target_->builder.has_seen_frame_marker())
      findings.add(Finding::marker_not_seen, fmt::format("'{}'.", options_.frame_marker));
    if (target_->window.awaits_frames())
      findings.add(target_->window.begin() == Nanoseconds::max() ? Finding::window_not_reached
                                                                 : Finding::frames_not_reached);
  }

  const std::string& address_;
  const RecordingOptions& options_;
  Signals signals_;
  OutputFile output_;
  std::string program_;
  TracyNames names_;
  std::unique_ptr<Target> target_;
  std::unique_ptr<TracyFeed> feed_;
  std::unique_ptr<TracyLink> link_;
};

}  // namespace

RecordingResult attach_to_tracy(const std::string& address, const RecordingOptions& options) {
  return Attachment(address, options).record();
}

}  // namespace frametap::inline collect
