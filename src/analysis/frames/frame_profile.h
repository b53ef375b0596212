// Takes chosen frames apart: what the presenting thread did in each, what state it was in, and what the GPU did
// meanwhile.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <vector>

#include "model/busy_union.h"
#include "model/spans.h"

namespace frametap::inline analysis {

struct Amount {
  Nanoseconds time{};
  std::uint64_t count = 0;
};

/// Of one frame, or of several added up.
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
  };
  std::map<NameId, InCall> states_in;
  std::map<NameId, InCall> for_producer;  ///< Its waits for a camera or the like, which are not in `states_in`.

  Nanoseconds with_states{};  ///< How much of the time has states.
  Nanoseconds running{};
  Nanoseconds runnable{};
  Nanoseconds blocked_elsewhere{};
  /// Of the process's other threads.
  struct Other {
    Nanoseconds busy{};  ///< Running or runnable, and not waiting in a loop.
    Nanoseconds for_producer{};
    Amount waits;  ///< Long ones, for a timer or for input.
  };
  std::map<ThreadId, Other> others;
  Nanoseconds busiest_other{};  ///< In a sum, that of each frame's busiest.

  /// Of the GPU that was busiest.
  Nanoseconds gpu_busy{};
  Nanoseconds gpu_certain{};

  std::vector<StackSample> samples;  ///< Of the thread.

  /// These two are not added up.
  std::map<std::int64_t, Nanoseconds> gpu_by_frame;  ///< The GPU's work meanwhile, by the frame that issued it.
  Nanoseconds stopped{};

  [[nodiscard]] Nanoseconds app_code() const { return std::max(Nanoseconds{}, time - in_calls); }
  /// The mean for one frame.
  [[nodiscard]] Nanoseconds each(Nanoseconds total) const { return total / frames; }
  [[nodiscard]] Amount of(NameId name) const;
  /// How long the thread is known to have waited for the driver inside this call.
  [[nodiscard]] Nanoseconds waited_in(NameId name) const;
  void add(const FrameProfile& other);
};

class FrameProfileFold {
 public:
  explicit FrameProfileFold(const Capture& capture);

  /// Before any span is added. Parts shorter than `negligible` are not listed. The frame must have a time.
  void choose(StreamId stream, std::uint32_t index, Nanoseconds negligible);

  /// After the last choice.
  void begin();

  void add(const SpanBatch& batch);
  void add(const StateSpan& whole);
  void add(const GpuWork& work);
  void add(const StackSample& sample);

  /// Null if the frame was not chosen.
  [[nodiscard]] const FrameProfile* of(StreamId stream, std::uint32_t index) const;

 private:
  struct GpuLoad {
    BusyUnion busy;
    Nanoseconds certain{};
  };
  struct Chosen {
    const FrameStream* stream;
    Nanoseconds begin;
    ThreadId thread;
    Nanoseconds negligible;
    Nanoseconds reached;  ///< The end of its latest call so far.
    NameId last_call = no_name;
    FrameProfile profile;
    std::map<GpuId, GpuLoad> gpus;
  };
  /// By the frame's end, then its index.
  using Frames = std::map<std::pair<Nanoseconds, std::uint32_t>, Chosen>;

  void add_rows(const SpanBatch& batch, Frames& frames);
  void add_row(const SpanBatch& batch, std::size_t row, Nanoseconds end, Chosen& frame);
  /// Where several threads end frames, one may be in a call when its frame begins. Looks from `frame` on.
  void add_overhang(const SpanBatch& batch, std::size_t row, Frames::iterator frame, Frames& frames);
  void add_other_rows(const SpanBatch& batch, std::size_t first, std::size_t last, FrameProfile& profile) const;
  void add_own_states(const StateSpan& span, FrameProfile& profile) const;
  void put_away(Chosen& frame);
  template <class Visit>
  void for_streams(ThreadId thread, Nanoseconds start, Nanoseconds end, Visit visit);
  template <class Visit>
  void for_overlapping(ThreadId thread, Nanoseconds start, Nanoseconds end, Visit visit);

  const Capture& capture_;
  ById<QueueId, GpuId> gpus_;
  ById<StreamId, Frames> streams_;
  /// An app that makes surface after surface has many streams, and few at any one time.
  struct Lifetime {
    StreamId stream;
    Nanoseconds begin;
    Nanoseconds latest_end;  ///< Of this stream and those that began before it.
  };
  std::map<ProcessId, std::vector<Lifetime>> streams_of_process_;
  ById<NameId, bool> waits_for_outside_;
  ById<NameId, bool> is_traced_;
  /// A time in which this thread's process has no chosen frame. Most items fall in the same one as the item before.
  struct {
    ThreadId thread{UINT32_MAX};
    Nanoseconds begin{};
    Nanoseconds end{};
  } lull_;
  ById<NameId, Amount> scratch_;  ///< For the frame that rows are being added to.
  std::vector<NameId> in_scratch_;
};

}  // namespace frametap::inline analysis
