// Takes stretches of a thread's time apart: what it did, what state it was in, and what the GPU did meanwhile.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <vector>

#include <deque>
#include <span>
#include "analysis/frames/frame_map.h"
#include "analysis/frames/frames.h"
#include "analysis/path/windows.h"
#include "model/busy_union.h"
#include "model/spans.h"

namespace frametap::inline analysis {

struct Amount {
  Nanoseconds time{};
  std::uint64_t count = 0;
};

/// Of one thread in one frame, or in several added up. It may cover only parts of them.
struct FrameProfile {
  /// The longest stretch of the app's own code, and the calls around it. no_name is the frame's edge.
  struct Gap {
    Nanoseconds length{};
    NameId after = no_name;
    NameId before = no_name;
  };

  std::int64_t frames = 1;
  Nanoseconds time{};
  Nanoseconds in_calls{};
  Gap longest_gap;

  /// Calls and ranges of the thread, and GPU ranges and GPU calls of its process.
  std::map<NameId, Amount> parts;
  /// OS calls inside graphics calls: by the graphics call, then the OS call.
  std::map<std::pair<NameId, NameId>, Amount> inner;

  /// The thread's states in the calls that have states of their own.
  struct InCall {
    Nanoseconds time{};
    Nanoseconds blocked{};
    Nanoseconds spinning{};  ///< With the waits for a CPU meanwhile.
    Nanoseconds runnable{};  ///< Without those.
  };
  std::map<NameId, InCall> states_in;
  std::map<NameId, InCall> for_producer;  ///< Its waits for a camera or the like, which are not in `states_in`.

  Nanoseconds with_states{};  ///< How much of the time has states.
  Nanoseconds running{};
  Nanoseconds runnable{};
  Nanoseconds blocked_elsewhere{};
  /// How the waits in an OS call ended.
  struct Waited {
    Nanoseconds on_timer{}, on_outside{};
    Nanoseconds otherwise{};
    Nanoseconds waking{};  ///< It had been woken, and had no CPU yet.
  };
  std::map<NameId, Waited> waits;
  /// By the call, then the object. The count is of bytes.
  std::map<std::pair<NameId, NameId>, Amount> objects;

  /// Of the GPU that was busiest.
  Nanoseconds gpu_busy{};
  Nanoseconds gpu_certain{};

  std::vector<StackSample> samples;  ///< Of the thread.

  /// The samples of its code, and those of them in loops that only wait. Only a budget's profiles have these.
  Nanoseconds in_code{}, in_spin_loops{};

  /// These two are not added up.
  std::map<std::int64_t, Nanoseconds> gpu_by_frame;  ///< The GPU's work meanwhile, by the frame that issued it.
  Nanoseconds stopped{};

  [[nodiscard]] Nanoseconds app_code() const { return std::max(Nanoseconds{}, time - in_calls); }
  /// The mean for one frame.
  [[nodiscard]] Nanoseconds each(Nanoseconds total) const { return total / frames; }
  [[nodiscard]] Amount of(NameId name) const;
  /// How long the thread is known to have waited for the driver inside this call.
  [[nodiscard]] Nanoseconds waited_in(NameId name) const;
  /// The object that has most of a call's time, or no_name.
  [[nodiscard]] std::pair<NameId, Amount> object_of(NameId call) const;
  void add(const FrameProfile& other);
};

class FrameProfileFold {
 public:
  explicit FrameProfileFold(const Capture& capture);

  /// The profile of the thread that presents the frame, which must have a time. Parts shorter than `negligible` are
  /// not listed. All profiles are chosen before any span is added, and stay where they are.
  const FrameProfile& choose(FrameRef frame, Nanoseconds negligible);
  /// A profile of any thread, which covers nothing so far. Returns its number.
  std::size_t add_profile(ThreadId thread, std::int64_t frames, Nanoseconds negligible = {});
  /// Has it cover some stretches of a frame.
  void cover(std::size_t profile, FrameRef frame, std::span<const Interval> stretches);
  /// After the last choice.
  void begin();

  void add(const SpanBatch& batch);
  void add(const StateSpan& whole);
  void add(const GpuWork& work);
  void add(const StackSample& sample);
  void add(const Wait& wait);
  void add(const CallObject& object);

  /// Null if the frame was not chosen.
  [[nodiscard]] const FrameProfile* of(FrameRef frame) const;
  FrameProfile& operator[](std::size_t profile) { return subjects_[profile].profile; }

 private:
  struct GpuLoad {
    BusyUnion busy;
    Nanoseconds certain{};
  };
  struct Subject {
    ThreadId thread;
    Nanoseconds negligible;
    FrameProfile profile;
    std::map<GpuId, GpuLoad> gpus;
  };
  struct Piece : Interval {
    Subject* subject;
    Nanoseconds earliest_range;  ///< A range that began before this holds more than the frame, and is left out.
    Nanoseconds reached;         ///< The end of its latest call so far.
    NameId last_call = no_name;
  };
  struct GpuWindow : Interval {
    Subject* subject;
    const FrameStream* stream;
  };

  void add_rows(const SpanBatch& batch, Windows<Piece>::Layer& layer);
  void add_row(const SpanBatch& batch, std::size_t row, Piece& piece);
  void add_states(const StateSpan& span, FrameProfile& profile) const;
  void put_away(Subject& subject);

  const Capture& capture_;
  ById<QueueId, GpuId> gpus_;
  std::deque<Subject> subjects_;
  std::map<std::pair<StreamId, std::uint32_t>, std::size_t> chosen_;
  Windows<Piece> of_threads_;
  Windows<GpuWindow> of_processes_;
  ById<NameId, bool> is_traced_;
  ById<NameId, Amount> scratch_;  ///< For the piece that rows are being added to.
  std::vector<NameId> in_scratch_;
};

inline Interval interval_of(const Capture& capture, FrameRef frame) {
  const FrameStream& stream = capture.streams[frame.stream];
  return {frame_begin(stream, frame.index), stream.presents.ends()[frame.index]};
}

inline ThreadId presenter_of(const Capture& capture, FrameRef frame) {
  return capture.streams[frame.stream].presents[frame.index].thread;
}

}  // namespace frametap::inline analysis
