// The bytes that a client sends once it has taken a protocol: its welcome, and then LZ4 blocks of events.
#pragma once

#include <optional>

#include "import/tracy/events.h"

namespace frametap::tracy {

/// What a receiver sends first.
std::string greeting(std::uint32_t protocol);
/// The client's one byte in reply.
enum class Reply : std::uint8_t { welcome = 1, other_protocol = 2, not_available = 3 };

/// Tracy's own timeline, which starts with the client.
Clock own_clock(const Welcome& welcome);

class Stream {
 public:
  /// Called with the welcome, before any event.
  using OnWelcome = std::function<Clock(const Welcome&)>;

  Stream(std::uint32_t protocol, std::string marker, CaptureSink& sink, OnWelcome on_welcome)
      : protocol_(protocol), marker_(std::move(marker)), sink_(sink), on_welcome_(std::move(on_welcome)) {}

  /// In pieces of any size. Throws Damaged.
  void take(Bytes bytes);

  /// Null until the welcome is whole.
  Events* events() { return events_ ? &*events_ : nullptr; }
  /// A client sends a block before it is full only when it has nothing left to send.
  [[nodiscard]] bool was_idle() const { return was_idle_; }

 private:
  /// Both return how many bytes they have used: 0 if they need more.
  std::size_t take_welcome(Bytes bytes);
  std::size_t take_block(Bytes bytes);

  Protocol protocol_;
  std::string marker_;
  CaptureSink& sink_;
  OnWelcome on_welcome_;
  Welcome welcome_{};
  std::optional<Events> events_;
  std::vector<std::uint8_t> received_;
  /// A block refers to the 64 KiB before it.
  std::vector<char> unpacked_;
  std::size_t history_ = 0;
  bool was_idle_ = false;
};

}  // namespace frametap::tracy
