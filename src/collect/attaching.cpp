#include "collect/attaching.h"

#include <netdb.h>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "collect/collector.h"
#include "collect/output_file.h"
#include "collect/sources/tracy/feed.h"
#include "collect/sources/tracy/link.h"
#include "launch/signals.h"
#include "model/diagnostics.h"
#include "system/machine.h"

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds time_to_answer = 5s;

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

/// The only source of such a recording.
class Attachment final : public Source {
 public:
  Attachment(Target& target, const std::string& address, OutputFile& output)
      : target_(target), address_(address), addresses_(resolve(address)), output_(output), feed_(target, names_, {}) {
    connect();
  }

  void watch(std::vector<pollfd>& descriptors) const override { link_->watch(descriptors); }
  void look_ahead(Nanoseconds /*now*/) override { link_->pump(); }
  void poll(Nanoseconds /*now*/) override {
    feed_.end_round();
    target_.reached = link_->last_time();
  }
  void flush() override { link_->flush(); }
  void list_markers(std::vector<std::string>& names) const override { list_zones(names_, names); }

  void finish() override {
    link_->close();
    feed_.finish();
    target_.reached = link_->last_time();
    Findings& findings = target_.findings;
    if (link_->state() == TracyLink::State::damaged) findings.add(diagnostics::tracy_stream_damaged, program_);
    if (deadline_) return;
    if (link_->state() == TracyLink::State::cut) findings.add(diagnostics::tracy_stream_cut, program_);
    if (feed_.open_zones() > 0) findings.add(diagnostics::zones_left_open, "", feed_.open_zones());
  }

  /// After each round. `duration` counts from the connection, since the client's own timeline may begin long before.
  bool goes_on(bool is_interrupted, std::optional<Nanoseconds> duration) {
    const Nanoseconds now = target_.now();
    if (!link_->was_welcomed()) return keep_connecting(is_interrupted, now), true;
    const bool is_over = target_.window.end() != Nanoseconds::max() || (duration && now - began_ >= *duration);
    if (!deadline_ && link_->is_open() && (is_interrupted || is_over)) {
      deadline_ = now + time_to_answer;
      link_->catch_up(link_->last_time());
    }
    return link_->is_open() && !(deadline_ && (link_->has_caught_up() || now > *deadline_));
  }

 private:
  void connect() {
    link_ = std::make_unique<TracyLink>(addresses_[attempts_++ % addresses_.size()], target_.run.frame_marker, feed_,
                                        std::bind_front(&Attachment::begin, this));
  }

  void keep_connecting(bool is_interrupted, Nanoseconds now) {
    if (is_interrupted) fail("interrupted while connecting to {}.", address_);
    if (now < time_to_answer && link_->is_open()) return;
    // An app that a script has just started may not be listening yet.
    if (now < time_to_answer && link_->state() == TracyLink::State::unreachable) return connect();
    fail("{} {}{}.", address_, link_->obstacle(),
         link_->state() == TracyLink::State::other_version
             ? ", and frametap reads protocols 63 to 82 (Tracy 0.9 to 0.14)"
         : link_->state() == TracyLink::State::unreachable ? ". Check that the app runs with Tracy on, and its port"
                                                           : "");
  }

  /// The file is touched only now that there is something to record.
  tracy::Clock begin(const tracy::Welcome& welcome) {
    program_ = welcome.program;
    began_ = target_.now();
    feed_.set_process({.pid = welcome.pid, .program = program_});
    RunInfo& run = target_.run;
    target_.builder = CaptureBuilder(store::file_sink(output_.use()), run.frame_marker, target_.settings);
    run.command = {program_};
    run.started = timestamp_now();
    run.system = join(split(trim(welcome.host), '\n'), ", ");
    hide_secrets(run);
    target_.write_run();
    say(fmt::format("recording {} at {}. Ctrl-C ends the capture, and the app runs on.", printable(program_),
                    address_));
    return tracy::own_clock(welcome);
  }

  Target& target_;
  const std::string& address_;
  std::vector<SocketAddress> addresses_;
  OutputFile& output_;
  TracyNames names_;
  TracyFeed feed_;
  std::unique_ptr<TracyLink> link_;
  std::size_t attempts_ = 0;
  std::string program_;
  Nanoseconds began_{};
  std::optional<Nanoseconds> deadline_;  ///< Once frametap has asked the client for the rest.
};

}  // namespace

RecordingResult attach_to_tracy(const std::string& address, const RecordingOptions& options) {
  Signals signals;
  OutputFile output(options.output, options.overwrite, getpid(), options.exported_extensions);
  WindowOptions window = options.window;
  window.duration.reset();
  const RunInfo run{.traced = {"tracy"},
                    .tags = options.tags,
                    .provenance = {"Tracy"},
                    .version = "frametap " FRAMETAP_VERSION,
                    .frame_marker = options.frame_marker,
                    .frame_marker_every = options.frame_marker_every};
  Collector collector({}, {run, {wire::Clock::monotonic}, window, TickScale(sample_clocks(wire::Clock::monotonic), 1)});
  Attachment& client = collector.add(std::make_unique<Attachment>(collector.target(), address, output));
  collector.run(
      [&](std::vector<pollfd>& descriptors) {
        descriptors.push_back({signals.descriptor().get(), POLLIN, 0});
      },
      [&] {
        const std::optional<Signals::Received> signal = signals.next();
        return client.goes_on(signal && signal->number != SIGCHLD, options.window.duration);
      });
  collector.finish({});
  CaptureBuilder& builder = collector.target().builder;
  return {.path = output.path(), .frames = builder.present_count(), .write_error = builder.writer().error()};
}

}  // namespace frametap::inline collect
