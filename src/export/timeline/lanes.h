// Puts slices on a track as far as they nest. A viewer would misread the others, so they go on further tracks.
#pragma once

#include <functional>
#include <queue>
#include <vector>

#include "export/timeline/trace_writer.h"

namespace frametap::inline exports {

/// Slices come in order of their start, and of two that start together the longer comes first.
class Lanes {
 public:
  /// Where slices only happen to overlap, as kernels do, one is never drawn inside another.
  enum class Nesting { by_time, never };

  Lanes(TraceWriter& writer, TrackId first, Nesting nesting, std::function<TrackId()> add_track)
      : writer_(writer),
        first_(first),
        deepest_(nesting == Nesting::by_time ? 250 : 1),
        add_track_(std::move(add_track)) {}

  void add(const TraceEvent& slice) {
    const Nanoseconds end = slice.time + slice.duration;
    end_until(slice.time);
    if (!open_.empty() && (end > open_.back() || open_.size() == deepest_)) [[unlikely]]
      return add_aside(slice, end);
    writer_.begin(first_, slice);
    open_.push_back(end);
  }

  void add_instant(const TraceEvent& moment) {
    end_until(moment.time);
    writer_.instant(first_, moment);
  }

  void finish() { end_until(Nanoseconds::max()); }

 private:
  using Lane = std::pair<Nanoseconds, TrackId>;

  void end_until(Nanoseconds time) {
    for (; !open_.empty() && open_.back() <= time; open_.pop_back()) writer_.end(first_, open_.back());
  }

  void add_aside(const TraceEvent& slice, Nanoseconds end) {
    const bool has_free = !aside_.empty() && aside_.top().first <= slice.time;
    const TrackId track = has_free ? aside_.top().second : add_track_();
    if (has_free) aside_.pop();
    aside_.emplace(end, track);
    writer_.begin(track, slice);
    writer_.end(track, end);
  }

  TraceWriter& writer_;
  TrackId first_;
  std::size_t deepest_;  ///< Perfetto drops what lies more than 255 deep.
  std::function<TrackId()> add_track_;
  std::vector<Nanoseconds> open_;
  std::priority_queue<Lane, std::vector<Lane>, std::greater<>> aside_;
};

}  // namespace frametap::inline exports
