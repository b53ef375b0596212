// Walks the critical paths of one stream's typical and slow frames, and chooses the profiles that explain them.
#pragma once

#include <map>
#include <optional>

#include <functional>
#include "analysis/frames/frame_profile.h"
#include "analysis/frames/slow_frames.h"
#include "analysis/path/budget.h"
#include "analysis/path/critical_path.h"
#include "analysis/stacks/call_stacks.h"

namespace frametap::inline analysis {

/// Of the other threads on a slow frame's path, the one whose time there grew most.
struct Holdup {
  ThreadId thread{};
  Nanoseconds growth{};  ///< Of all the other threads together.
  Wait first_wait;       ///< The presenting thread's, which led to it.
  Wait ended;            ///< The wait that it ended itself.
  const FrameProfile* slow = nullptr;
  const FrameProfile* normal = nullptr;
};

class PathStudy {
 public:
  /// A typical frame's walk starts this many frames later, by when it has found the slowest stage of a pipeline.
  static constexpr std::uint32_t lead_in = 3;

  PathStudy(const Capture& capture, StreamId stream, const FrameSample& sample, const WaitGraph& graph,
            FrameProfileFold& profiles);

  /// The frame with its lead-in.
  static Interval walked_for(const Capture& capture, FrameRef typical);

  std::optional<Holdup> find_holdup(std::uint32_t slow_frame, Nanoseconds negligible);
  /// Once the profiles are complete.
  std::map<ThreadId, ThreadOnPath> finish(const std::function<const CallStacks&()>& stacks);

 private:
  struct Usual {
    Nanoseconds on_path{};
    std::optional<Nanoseconds> busy;
    std::optional<std::size_t> profiles[2];  ///< By whether it is reached through a lock.
  };

  void walk_typical_frames();
  void walk_normal_frames();
  void look_for_polling(ThreadId thread, Interval frame);
  [[nodiscard]] bool began_after(ThreadId thread, Nanoseconds time) const;
  [[nodiscard]] Nanoseconds busy_time(ThreadId thread, Interval frame) const;
  Nanoseconds usual_busy_time(ThreadId thread);
  [[nodiscard]] std::vector<Interval> stretches_of(ThreadId thread, const CriticalPath& path, bool only_on_path) const;
  /// For a thread that may not exist all the time.
  std::size_t add_profile(ThreadId thread, std::size_t frames, Nanoseconds negligible = {});
  const FrameProfile& usual_profile(ThreadId thread, bool is_through_lock);

  const Capture& capture_;
  StreamId stream_;
  const FrameSample& sample_;
  const WaitGraph& graph_;
  FrameProfileFold& profiles_;
  struct Typical {
    std::size_t on_path;
    std::optional<std::size_t> whole;
    /// In how many frames it napped again and again in a call until another thread had finished.
    std::map<std::pair<NameId, ThreadId>, std::size_t> polls;
    std::vector<FrameRef> alone;  ///< The frames whose whole path it is. They have profiles already.
  };
  std::map<ThreadId, Typical> typical_;
  std::vector<CriticalPath> normal_paths_;
  std::map<ThreadId, Usual> usual_;
  std::size_t usual_profile_count_ = 0;
  std::vector<std::size_t> of_others_;
};

}  // namespace frametap::inline analysis
