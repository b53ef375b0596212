// Gathers, for each surface, what its display is and when its frames were shown, from whichever source has it.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "collect/source.h"
#include "collect/sources/display/display_listener.h"
#include "collect/sources/display/vblank_matcher.h"

namespace frametap::inline collect {

class DisplayLog final : public Source {
 public:
  DisplayLog(Target& target, wire::Header& header) : target_(target), header_(header) {}

  /// For every present, in the window or not.
  void add_present(Surface surface, Nanoseconds start) override;

  void take(const Note& note) override;
  void poll(Nanoseconds now) override { update(now, false); }
  void finish() override { update(target_.now(), true); }
  void forget(ProcessId process) override;

 private:
  struct Watched {
    Display display;
    std::unique_ptr<wire::SurfaceNote> to_ask_about;
    std::unique_ptr<DisplayListener> listener;
    std::string why_not_asked;
    std::string x_window;  ///< With its display.
    std::optional<Nanoseconds> stated_refresh;
    std::optional<Nanoseconds> listening_since;
    std::deque<XWindow::Completion> completions;
    VblankMatcher matcher;
    std::optional<Nanoseconds> counter_offset;
    bool driver_tells = false;  ///< Then what the window system says is not used.
    std::int64_t interval = 1;
    std::vector<FrameStream::SwapInterval> interval_changes;
    std::vector<VblankMatcher::Match> showings;
  };

  void add(ProcessId process, const wire::SurfaceNote& note);
  void add(ProcessId process, const wire::SwapInterval& note);
  void add(ProcessId process, const wire::RefreshRate& note);
  /// `time` is that in the note's head.
  void add(ProcessId process, Nanoseconds time, const wire::Showing& note);
  void add(ProcessId process, Nanoseconds time, const wire::SyncValues& note);

  /// Call after the presents of a snapshot have been added. `snapshot_time` is from before it was taken.
  void update(Nanoseconds snapshot_time, bool is_last);
  Watched& touch(Surface surface);
  void start_listener(Surface surface, Watched& watched);
  /// Returns false once there is nothing more to hear.
  /// All presents that began before `known_until` have been added. Only the last call has any `patience`.
  bool listen(Surface surface, Nanoseconds known_until, Nanoseconds patience);
  void show(Watched& watched, const char* source, VblankMatcher::Match match);
  void tell_recorder_of_refreshes(const Watched& watched);
  void write(Surface surface, Watched& watched);

  Target& target_;
  wire::Header& header_;
  std::map<Surface, Watched> surfaces_;
  std::set<Surface> listened_to_;
  std::set<Surface> changed_;
};

}  // namespace frametap::inline collect
