// Merges batches into one sequence of spans in order of their start. It holds only the batches that overlap in time.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "model/spans.h"

namespace frametap::inline model {

/// Of two that start together, the longer holds the other.
struct OuterFirst {
  bool operator()(const Span& a, const Span& b) const {
    return a.start != b.start ? a.start < b.start : a.duration > b.duration;
  }
};

/// Whether a span that began inside another counts as lying in it. Writers that round to microseconds let a child end
/// just after its parent.
inline bool ends_within(const Span& span, Nanoseconds outer_end) {
  const Nanoseconds beyond = span.start + span.duration - outer_end;
  return beyond <= Nanoseconds{} || (beyond <= std::chrono::microseconds(2) && beyond * 10 < span.duration);
}

class Timeline {
 public:
  /// `source` gives batches in order of their earliest start. Only the spans that `keep` accepts are given, if
  /// there is one.
  Timeline(BatchSource source, std::function<bool(ThreadId, NameId, Nanoseconds start)> keep);

  std::optional<Span> next();

 private:
  /// Latest first, so that the next one is at the back.
  using Spans = std::vector<Span>;

  void read_batch();

  BatchSource source_;
  std::function<bool(ThreadId, NameId, Nanoseconds)> keep_;
  SpanBatch batch_;
  std::vector<Spans> heap_;
  /// No batch that is still unread has a span that starts before this.
  Nanoseconds unread_from_ = Nanoseconds::min();
};

}  // namespace frametap::inline model
