#include "collect/sources/tracy/link.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <array>

#include "base/error.h"

namespace frametap::inline collect {
namespace {

/// A client does not say which it has, but takes any number of tries. The releases come first, Kit's before the rest.
/// The numbers out of range come last, so that a refusal can name the client's.
const std::vector<std::uint32_t>& protocols_to_try() {
  static const std::vector<std::uint32_t> all = [] {
    std::vector<std::uint32_t> numbers = {69, 63, 76, 74, 82, 64, 66};
    for (std::uint32_t number = tracy::oldest_protocol; number < tracy::newest_protocol + 64; ++number) {
      if (std::ranges::find(numbers, number) == numbers.end()) numbers.push_back(number);
    }
    for (std::uint32_t number = tracy::oldest_protocol; --number > 0;) numbers.push_back(number);
    return numbers;
  }();
  return all;
}

}  // namespace

TracyLink::TracyLink(const SocketAddress& address, std::string marker, CaptureSink& sink,
                     tracy::Stream::OnWelcome on_welcome)
    : address_(address), marker_(std::move(marker)), sink_(sink), on_welcome_(std::move(on_welcome)) {
  connect();
}

void TracyLink::connect() {
  state_ = State::connecting;
  socket_ = Descriptor(socket(address_.bytes.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const int on = 1;
  if (socket_.is_open() && setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
      (::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address_.bytes), address_.size) == 0 ||
       errno == EINPROGRESS)) {
    return greet();
  }
  error_ = errno;
  stop(State::unreachable);
}

void TracyLink::greet() {
  const std::string greeting = tracy::greeting(protocols_to_try()[attempt_]);
  if (send(socket_.get(), greeting.data(), greeting.size(), MSG_NOSIGNAL) > 0) {
    state_ = State::greeted;
  } else if (errno != EAGAIN) {
    error_ = errno;
    stop(State::unreachable);
  }
}

void TracyLink::read_reply() {
  tracy::Reply reply{};
  if (recv(socket_.get(), &reply, 1, 0) < 0 && errno == EAGAIN) return;
  const std::uint32_t protocol = protocols_to_try()[attempt_];
  if (reply == tracy::Reply::other_protocol)
    return ++attempt_ < protocols_to_try().size() ? connect() : stop(State::other_version);
  if (reply != tracy::Reply::welcome)
    return stop(reply == tracy::Reply::not_available ? State::taken : State::not_tracy);
  if (protocol < tracy::oldest_protocol || protocol > tracy::newest_protocol) return stop(State::other_version);
  stream_ = std::make_unique<tracy::Stream>(protocol, marker_, sink_, on_welcome_);
  state_ = State::streaming;
}

void TracyLink::read_events() {
  std::array<std::uint8_t, 128 << 10> bytes;
  const ssize_t count = recv(socket_.get(), bytes.data(), bytes.size(), 0);
  if (count < 0 && errno == EAGAIN) return;
  if (count <= 0) return stop(was_welcomed() && stream_->events()->has_said_goodbye() ? State::ended : State::cut);
  try {
    stream_->take({bytes.data(), static_cast<std::size_t>(count)});
  } catch (const tracy::Damaged&) {
    stop(State::damaged);
  }
}

void TracyLink::ask() {
  tracy::Events& events = *stream_->events();
  tracy::Questions& questions = events.questions();
  const bool is_done = events.has_said_goodbye() && questions.are_all_answered();
  if (is_done) {
    // Whether or not zones are open: they will never end.
    questions.send(tracy::Question::terminate, 0);
  } else if (catching_up_ && questions.are_all_answered()) {
    // A client that never rests is taken to have caught up once it is well past that time.
    const bool is_past = events.last_time() > catching_up_->time + std::chrono::milliseconds(50);
    std::exchange(catching_up_->has_pinged, true) && (stream_->was_idle() || is_past) ? catching_up_.reset()
                                                                                      : questions.ping();
  }
  std::string& unsent = questions.unsent();
  const ssize_t sent = unsent.empty() ? 0 : send(socket_.get(), unsent.data(), unsent.size(), MSG_NOSIGNAL);
  if (sent > 0) unsent.erase(0, static_cast<std::size_t>(sent));
  // What a client that has gone sent before is still to be read.
  if (sent < 0 && errno != EAGAIN) unsent.clear();
  if (is_done) stop(State::ended);
}

void TracyLink::pump() {
  if (state_ == State::connecting) greet();
  if (state_ == State::greeted) read_reply();
  if (state_ == State::streaming) read_events();
  if (state_ == State::streaming && was_welcomed()) ask();
}

void TracyLink::watch(std::vector<pollfd>& descriptors) const {
  const bool has_to_send =
      state_ == State::connecting || (was_welcomed() && !stream_->events()->questions().unsent().empty());
  if (is_open()) descriptors.push_back({socket_.get(), static_cast<short>(has_to_send ? POLLIN | POLLOUT : POLLIN), 0});
}

void TracyLink::flush() {
  if (is_open() && was_welcomed()) stream_->events()->flush();
}

void TracyLink::close() {
  if (is_open()) stop(State::cut);
}

void TracyLink::stop(State state) {
  state_ = state;
  socket_ = Descriptor();
  if (was_welcomed()) stream_->events()->finish();
}

std::string TracyLink::obstacle() const {
  switch (state_) {
    case State::unreachable:
      return fmt::format("cannot be connected to: {}", describe_errno(error_));
    case State::taken:
      return "has been captured from already. Unless it was built with TRACY_ON_DEMAND, a client allows that once";
    case State::other_version:
      return attempt_ < protocols_to_try().size() ? fmt::format("has Tracy protocol {}", protocols_to_try()[attempt_])
                                                  : "has an unknown Tracy protocol";
    case State::damaged:
    case State::not_tracy:
      return "ended the connection at once. It died, or is not Tracy";
    default:
      return "did not answer. Another profiler may be connected to it";
  }
}

}  // namespace frametap::inline collect
