// Notices that the app has stopped making frames, and looks at what its thread is stuck in. A frame is recorded only
// when it ends, so one that never does would leave no trace.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collect/source.h"
#include "collect/sources/calls/call_log.h"
#include "collect/sources/waits/wait_log.h"

namespace frametap::inline collect {

class HangWatch final : public Source {
 public:
  HangWatch(Target& target, CallLog& calls, WaitLog& waits) : target_(target), calls_(calls), waits_(waits) {}

  /// Looks at the threads whose process has made no frame for long.
  void poll(Nanoseconds now) override;
  /// Adds the unfinished frame to the capture, unless the app was only shutting down.
  void finish() override;
  /// From now until it has made frames for a while, the app is shutting down.
  void see_interrupt(Nanoseconds now) { interrupted_at_ = interrupted_at_.value_or(now); }

  struct Hang {
    UnfinishedFrame frame;
    Nanoseconds since;  ///< The end of the last frame.
    std::vector<Wait> waits;
    std::string subject;  ///< For the diagnostic.
  };
  /// The longest that goes on now, as far as can be told before the app ends.
  [[nodiscard]] std::optional<Hang> current() const;

 private:
  struct Sighting {
    CaptureBuilder::FramesSoFar frames;
    Nanoseconds time{};
    std::uint64_t calls = 0;
    Nanoseconds still_since{};                      ///< It has ended no call since then.
    std::optional<wire::FunctionId> graphics_call;  ///< The latest.
    bool is_in_graphics_call = false;
    std::optional<wire::FunctionId> os_call;
    std::string library_call;
    std::string zone;
    std::vector<Wait> waits;  ///< The presenting thread's, and those of the holders of the locks that it needs.
    bool was_read = false;
    bool was_stopped = false;
    bool has_torn_down = false;  ///< Since. The rest is then as it was before.

    [[nodiscard]] Nanoseconds without_frames() const { return time - frames.present.end; }
    [[nodiscard]] bool had_begun_frame() const;
  };

  /// For a thread that has made `calls` so far. `slot` is null if its memory cannot be read from here.
  void look(Nanoseconds now, const Thread& thread, std::uint64_t calls, const wire::ThreadSlot* slot);
  std::vector<Wait> follow_locks(ThreadId thread, Nanoseconds now);
  [[nodiscard]] bool has_hung(const Sighting& seen) const;
  [[nodiscard]] bool may_be_splash_screen(const Sighting& seen) const;
  static Hang hang_of(const Sighting& seen);
  static UnfinishedFrame describe(const Sighting& seen);

  Target& target_;
  CallLog& calls_;
  WaitLog& waits_;
  std::map<ProcessId, Sighting> latest_;
  std::optional<Nanoseconds> interrupted_at_;
  Nanoseconds next_look_{};
  Nanoseconds latest_frame_{};  ///< Of any process.
};

}  // namespace frametap::inline collect
