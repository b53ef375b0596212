// Begins, ends and stores the app's own ranges, whatever they come from.
#pragma once

#include <optional>

#include "recorder/annotations/recent_names.h"
#include "recorder/core/thread_stream.h"

namespace frametap::recorder {

[[gnu::always_inline]] inline wire::Ticks begin_range(Token name, wire::Ticks start = now()) {
  if ((name & token::is_capture_range) != 0) [[unlikely]] {
    store_note(start, wire::CaptureEdge{0});
  }
  return start;
}

void store_unusual_range(Token name, wire::Ticks start, wire::Ticks end);

[[gnu::always_inline]] inline void store_range(Token name, wire::Ticks start, wire::Ticks end) {
  if (name <= token::place && end - start <= UINT32_MAX) [[likely]] {
    store<1>({start, wire::tag(wire::Kind::range, name) | (end - start)});
  } else {
    store_unusual_range(name, start, end);
  }
}

/// Ends a frame of the app's own marks.
void end_annotated_frame(wire::Ticks time);

/// Ranges that one thread has begun and will end, innermost last. Those of each domain nest by themselves.
class RangeStack {
 public:
  /// Both return the range's level in its domain, from 0, or -1.
  [[gnu::always_inline]] int push(Token name, Token domain, wire::Ticks start) {
    if (depth_ == capacity) [[unlikely]] {
      return overflow();
    }
    const Open* outer = innermost(domain);
    const std::uint32_t level = outer != nullptr ? outer->level + 1 : 0;
    open_[depth_++] = {begin_range(name, start), name, domain, level};
    whereabouts.enter_zone(name & token::place);
    return static_cast<int>(level);
  }

  /// `function` is for messages.
  [[gnu::always_inline]] int pop(Token domain, const char* function) {
    const wire::Ticks end = now();
    if (excess_ != 0 || depth_ == 0 || open_[depth_ - 1].domain != domain) [[unlikely]] {
      return pop_below_top(domain, end, function);
    }
    const Open open = open_[--depth_];
    whereabouts.leave_zone();
    store_range(open.name, open.start, end);
    return static_cast<int>(open.level);
  }

  [[nodiscard]] bool has_room() const { return depth_ != capacity; }
  void clear() { depth_ = excess_ = 0; }

 private:
  static constexpr std::uint32_t capacity = 1024;

  struct Open {
    wire::Ticks start;
    Token name;
    Token domain;
    std::uint32_t level;
  };

  [[gnu::always_inline]] Open* innermost(Token domain) {
    for (std::uint32_t depth = depth_; depth > 0; --depth) {
      if (open_[depth - 1].domain == domain) return &open_[depth - 1];
    }
    return nullptr;
  }
  int overflow();
  int pop_below_top(Token domain, wire::Ticks end, const char* function);

  std::uint32_t depth_ = 0;
  std::uint32_t excess_ = 0;
  Open open_[capacity];
};

/// A thread's open ranges, in pages that pass to the next thread with its slot.
struct OpenRanges {
  static constexpr std::uint32_t most_started = 16384;

  /// One that any thread may end. Only its own thread fills a place.
  struct Started {
    std::atomic<std::uint64_t> id;  ///< 0 if the place is free.
    Token name;
    wire::Ticks start;
  };

  std::uint32_t number;
  std::uint32_t last_serial;
  std::uint32_t last_index;
  RecentNames names;
  RangeStack zones;
  RangeStack nvtx;
  Started started[most_started];
};

[[gnu::visibility("hidden")]] extern constinit thread_local OpenRanges* thread_ranges;
OpenRanges* make_thread_ranges();

/// Null if the thread cannot record.
[[gnu::always_inline]] inline OpenRanges* own_ranges() {
  return thread_ranges != nullptr ? thread_ranges : make_thread_ranges();
}

struct Begun {
  Token name;
  wire::Ticks start;
};

/// The hot path, which calls nothing: a plain name that this thread has used before, timed by the counter.
[[gnu::always_inline]] inline std::optional<Begun> begin_known(const char* text, std::uint64_t key) {
  if (thread_ranges == nullptr || recording.settings.clock != wire::Clock::counter) return std::nullopt;
  // First, since the processor then does both at once.
  const wire::Ticks start = wire::read_counter();
  const Token name = thread_ranges->names.find(text, key);
  return name <= token::place ? std::optional(Begun{name, start}) : std::nullopt;
}

/// Returns what end_started_range takes, or 0.
std::uint64_t start_range(OpenRanges& ranges, Token name, wire::Ticks start);
void end_started_range(std::uint64_t id);

}  // namespace frametap::recorder
