// Finds the graphics calls in which the driver spun while it waited for the GPU or the display.
//
// A driver that yields as it waits is seen by the recorder. One that only spins looks like a driver at work, and is
// known by these signs: the call has next to nothing to do, it ends when the GPU finishes, or it ends at a refresh.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/frames/frame_map.h"
#include "model/spans.h"

namespace frametap::inline analysis {

class Spins {
 public:
  explicit Spins(const Capture& capture);

  /// Takes each stretch of the threads that present, with the frame in which it began.
  void add(const StateSpan& span, FrameRef frame) {
    const bool is_a_wait = span.inside != no_name && kinds_[span.inside] >= Kind::trivial;
    const Nanoseconds before = slack_[span.thread];
    slack_[span.thread] += is_a_wait ? span.duration : span.blocked() + span.spinning;
    if (may_be_spin(span)) suspects_.push_back({span, frame, before, slack_[span.thread]});
  }

  /// After the last stretch.
  void judge(const CaptureReader& reader);

  struct Found {
    Nanoseconds time;  ///< Beyond what the recorder saw.
    FrameRef frame;
    NameId call;
  };
  /// By thread, and by the start of the stretch.
  [[nodiscard]] const std::map<std::pair<ThreadId, Nanoseconds>, Found>& found() const { return found_; }

  /// A stretch in a call that may have waited for a stream's producer, with `for_producer` kept only if it did.
  static StateSpan with_producer_judged(StateSpan span);

  /// The stretch, with what was found added to its `spinning`.
  [[nodiscard]] StateSpan applied_to(StateSpan span) const;

 private:
  /// What a call does when it does not wait.
  enum class Kind : std::uint8_t { never_waits, may_work, trivial, blocking, only_waits };

  struct Suspect {
    StateSpan span;
    FrameRef frame;
    /// The thread's running total of the time in which it may have waited, at the stretch's two edges.
    Nanoseconds slack_before;
    Nanoseconds slack_after;
  };

  static Kind kind_of(const Name& name);
  [[nodiscard]] bool may_be_spin(const StateSpan& span) const {
    if (span.inside == no_name || span.for_producer || span.running - span.spinning < shortest) return false;
    // Where a driver is seen to sleep or yield, the rest of a call that has work to do is that work.
    return kinds_[span.inside] == Kind::may_work ? !shows_a_wait(span) : kinds_[span.inside] != Kind::never_waits;
  }
  static bool shows_a_wait(const StateSpan& span) { return span.blocked() + span.spinning >= shortest; }
  /// For each suspect, the period of the display that it keeps the beat of, or 0.
  [[nodiscard]] std::vector<Nanoseconds> find_beats(const Capture& capture) const;

  static constexpr Nanoseconds shortest = std::chrono::microseconds(500);

  ById<NameId, Kind> kinds_;
  ById<ThreadId, Nanoseconds> slack_;
  std::vector<Suspect> suspects_;
  std::map<std::pair<ThreadId, Nanoseconds>, Found> found_;
};

}  // namespace frametap::inline analysis
