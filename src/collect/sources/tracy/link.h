// A connection to one Tracy client. It never blocks.
#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <memory>

#include "collect/findings.h"
#include "import/tracy/stream.h"

namespace frametap::inline collect {

struct SocketAddress {
  sockaddr_storage bytes;
  socklen_t size;
};

class TracyLink {
 public:
  enum class State {
    connecting,
    greeted,
    streaming,
    ended,
    cut,
    damaged,
    unreachable,
    taken,
    other_version,
    not_tracy
  };

  /// `on_welcome` may throw tracy::Damaged to turn the client down.
  TracyLink(const SocketAddress& address, std::string marker, CaptureSink& sink, tracy::Stream::OnWelcome on_welcome);

  void watch(std::vector<pollfd>& descriptors) const;
  /// Does what can be done now, and takes a bounded amount of data.
  void pump();
  void flush();
  /// Hands the rest to the sink.
  void close();

  /// Begins to find out when all that the client had queued by `time` has arrived, with its names.
  void catch_up(Nanoseconds time) { catching_up_ = {time, false}; }
  [[nodiscard]] bool has_caught_up() const { return !catching_up_ || !is_open(); }

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] bool is_open() const { return state_ <= State::streaming; }
  [[nodiscard]] bool was_welcomed() const { return stream_ && stream_->events() != nullptr; }
  [[nodiscard]] Nanoseconds last_time() const {
    return was_welcomed() ? stream_->events()->last_time() : Nanoseconds{};
  }
  /// For one that was never welcomed: why, as words to follow its name.
  [[nodiscard]] std::string obstacle() const;

 private:
  struct CatchingUp {
    Nanoseconds time;
    bool has_pinged;
  };

  void connect();
  void greet();
  void read_reply();
  void read_events();
  void ask();
  void stop(State state);

  SocketAddress address_;
  std::string marker_;
  CaptureSink& sink_;
  tracy::Stream::OnWelcome on_welcome_;
  State state_ = State::connecting;
  Descriptor socket_;
  std::size_t attempt_ = 0;
  int error_ = 0;
  std::unique_ptr<tracy::Stream> stream_;
  std::optional<CatchingUp> catching_up_;
};

}  // namespace frametap::inline collect
