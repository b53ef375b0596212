// Which frame a call belongs to: the first to end after the call starts, among the streams that its thread presents.
// A thread that presents none works for all the streams of its process.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/spans.h"

namespace frametap {

struct FrameRef {
  StreamId stream;
  std::uint32_t place;  ///< In FrameStream::presents.
};

class FrameMap {
 public:
  /// A thread's calls that start from `begin` and before `end` all belong to `frame`.
  struct Stretch {
    Nanoseconds begin;
    Nanoseconds end;
    std::optional<FrameRef> frame;  ///< Nothing after the last present.
  };

  explicit FrameMap(const Capture& capture);

  [[nodiscard]] Stretch at(ThreadId thread, Nanoseconds time) const;

 private:
  struct FrameEnd {
    Nanoseconds time;
    FrameRef frame;
  };

  /// Threads that work for the same streams share a list.
  std::vector<std::vector<FrameEnd>> lists_;
  ById<ThreadId, std::size_t> list_of_;
};

/// Counts the graphics calls and the draws of each frame.
class FrameCallFold {
 public:
  struct Counts {
    std::uint64_t calls = 0;
    std::uint64_t draws = 0;
  };

  explicit FrameCallFold(const Capture& capture);

  void add(const SpanBatch& batch);
  [[nodiscard]] Counts of(StreamId stream, std::size_t frame) const { return counts_[stream][frame]; }

 private:
  const Capture& capture_;
  FrameMap frames_;
  ById<StreamId, std::vector<Counts>> counts_;
};

}  // namespace frametap
