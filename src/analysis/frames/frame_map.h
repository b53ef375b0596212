// Which frame a call belongs to: the first to end after the call starts, among the streams that its thread presents.
// A thread that presents none works for all the streams of its process. A frame marker divides the same calls anew.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "model/spans.h"

namespace frametap::inline analysis {

struct FrameRef {
  StreamId stream;
  std::uint32_t index;  ///< In FrameStream::presents.

  bool operator==(const FrameRef&) const = default;
};

class FrameMap {
 public:
  /// A thread's calls that start from `begin` and before `end` all belong to `frame`.
  struct Stretch {
    Nanoseconds begin;
    Nanoseconds end;
    std::optional<FrameRef> frame;  ///< Nothing after the last present, and in a gap between frames.
  };

  /// For many lookups that come mostly in order.
  class Cursor {
   public:
    explicit Cursor(const FrameMap& map) : map_(&map) {}

    const Stretch& at(ThreadId thread, Nanoseconds time) {
      if (thread != thread_ || time < stretch_.begin || time >= stretch_.end) move(thread, time);
      return stretch_;
    }

   private:
    void move(ThreadId thread, Nanoseconds time);

    const FrameMap* map_;
    ThreadId thread_{};
    std::size_t next_ = 0;
    Stretch stretch_{};
  };

  /// Of the streams that have this marker. It is empty for those of presents.
  FrameMap(const Capture& capture, std::string marker);

  [[nodiscard]] const std::string& marker() const { return marker_; }
  [[nodiscard]] bool presents_any(ThreadId thread) const { return presents_any_[thread]; }

  /// One call may present several streams. Its work belongs to the first one's frame, and is that of the others too.
  struct Twin {
    FrameRef first;
    FrameRef other;
  };
  [[nodiscard]] const std::vector<Twin>& twins() const { return twins_; }

 private:
  /// The frames of some streams, in order of their ends. Those of a single stream are in order already.
  struct FrameList {
    StreamId only_stream{};
    std::size_t size = 0;
    std::vector<FrameRef> merged;

    FrameRef operator[](std::size_t index) const {
      return merged.empty() ? FrameRef{only_stream, static_cast<std::uint32_t>(index)} : merged[index];
    }
  };

  [[nodiscard]] Present present_of(FrameRef frame) const {
    return capture_->streams[frame.stream].presents[frame.index];
  }
  [[nodiscard]] Nanoseconds end_of(FrameRef frame) const {
    return capture_->streams[frame.stream].presents.ends()[frame.index];
  }
  void find_twins(const std::vector<FrameRef>& frames);

  const Capture* capture_;
  /// Threads that work for the same streams share a list.
  std::vector<FrameList> lists_;
  ById<ThreadId, std::size_t> list_of_;
  ById<ThreadId, bool> presents_any_;
  std::vector<Twin> twins_;
  std::string marker_;
};

/// The number of the frame that a call belongs to, among the streams of the best standing.
class FrameNumbers {
 public:
  explicit FrameNumbers(const Capture& capture);

  std::optional<std::int64_t> at(ThreadId thread, Nanoseconds time) {
    const std::optional<FrameRef>& frame = cursor_.at(thread, time).frame;
    return frame ? std::optional(capture_.streams[frame->stream].frame_at(frame->index)) : std::nullopt;
  }

 private:
  const Capture& capture_;
  std::shared_ptr<const FrameMap> map_;
  FrameMap::Cursor cursor_;
};

/// One for each marker that the capture has, and one for its presents.
std::vector<FrameMap> frame_maps(const Capture& capture);

/// Counts the graphics calls and the draws of each frame.
class FrameCallFold {
 public:
  struct Counts {
    std::uint64_t calls = 0;
    std::uint64_t draws = 0;
  };

  explicit FrameCallFold(const Capture& capture);

  void add(const SpanBatch& batch);
  void finish();
  [[nodiscard]] Counts of(StreamId stream, std::size_t frame) const { return counts_[stream][frame]; }

 private:
  const Capture& capture_;
  std::vector<FrameMap> maps_;
  ById<StreamId, std::vector<Counts>> counts_;
};

}  // namespace frametap::inline analysis
