// The slow frames with their causes, for the report, the page and the end of `profile`.
#pragma once

#include <map>
#include "analysis/analysis.h"
#include "analysis/frames/causes.h"
#include "analysis/stacks/blame.h"

namespace frametap::inline reports {

inline constexpr char throttled_cause[] = "throttled";

struct SlowFrame {
  FrameRef frame;  ///< For a frame that never ended, the index is one past the stream's last.
  Nanoseconds time{};
  std::string cause;  ///< Empty if it is not known.
  std::optional<Nanoseconds> cause_time;
  std::string detail;
  std::optional<Blame> blame;
  ThreadId thread{};   ///< The one that held the frame up.
  std::string object;  ///< The file, shader, texture or lock. Empty if there is none.
  bool is_loading = false;
  std::string of_thread;    ///< The start of `detail` if another thread held the frame up, and otherwise empty.
  std::string of_function;  ///< The end of `detail`, which is about the blamed function.

  [[nodiscard]] Nanoseconds begin(const Capture& capture) const;
};

/// Gives the unfinished frame, if there is one, and then the slow frames of all streams, slowest first. Those in
/// which the app was loading come last. It needs the causes.
class SlowFrames {
 public:
  explicit SlowFrames(const Analysis& analysis);

  std::optional<SlowFrame> next();

 private:
  void explain(SlowFrame& slow);
  SlowFrame explain_hang(const UnfinishedFrame& last);
  std::optional<Blame> blame(const FrameProfile& normal, const std::vector<StackSample>& samples, NameId call,
                             Nanoseconds growth);
  void describe_function(SlowFrame& slow, NameId call);

  const Analysis& analysis_;
  std::optional<UnfinishedFrame> unfinished_;
  std::size_t next_ = 0;
  std::map<const FrameProfile*, Blamer> blamers_;
};

/// The profiles that a slow frame's cause comes from: those of the presenting thread, or of the thread that it waited
/// for.
struct Suspect {
  const FrameProfile& slow;
  const FrameProfile& normal;
  Cause cause;
  const Holdup* holdup = nullptr;  ///< Null for the presenting thread.
};
/// The frame must have a profile.
Suspect suspect_in(const Analysis& analysis, FrameRef frame);

/// A sentence on the main stream's slow frames of the start-up. Empty if it has none.
std::string describe_loading(const Analysis& analysis);

/// Such as "the function calls qsort (libc.so.6)". Empty if there is nothing to add to its name.
std::string about_function(const CallStacks& stacks, const Blame& blame, const std::string& known_call);

}  // namespace frametap::inline reports
