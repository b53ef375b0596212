// A range's self time: the part of it that is in no range inside it.
#pragma once

#include <vector>

#include "analysis/selection.h"
#include "model/timeline.h"

namespace frametap::inline analysis {

/// Takes each thread's ranges in order of their start, and calls `done(span, self_time)` for each once that is known.
/// Ranges may overlap without nesting, as those of coroutines do.
template <class Done>
class SelfTimer {
 public:
  explicit SelfTimer(Done done) : done_(std::move(done)) {}

  void add(const Span& span) {
    const auto thread = static_cast<std::size_t>(span.thread);
    if (thread >= threads_.size()) threads_.resize(thread + 1);
    std::vector<Open>& open = threads_[thread];
    bool is_nested = true;
    std::size_t looks = 0;
    for (std::size_t index = open.size(); index-- > 0 && looks < most_overlapping;) {
      Open& outer = open[index];
      const Nanoseconds outer_end = outer.span.start + outer.span.duration;
      if (outer_end <= span.start) {
        done_(outer.span, outer.self);
        open.erase(open.begin() + static_cast<std::ptrdiff_t>(index));
        continue;
      }
      ++looks;
      is_nested = is_nested && ends_within(span, outer_end);
      if (!ends_within(span, outer_end)) continue;
      const Nanoseconds end = std::min(span.start + span.duration, outer_end);
      outer.self -= std::max(end, outer.reached) - std::max(span.start, outer.reached);
      outer.reached = std::max(end, outer.reached);
      if (outer.is_nested) break;
    }
    open.push_back({span, span.duration, span.start, is_nested && looks < most_overlapping});
  }

  void finish() {
    for (const std::vector<Open>& open : threads_) {
      for (const Open& range : open) done_(range.span, range.self);
    }
    threads_.clear();
  }

 private:
  /// It bounds the work where thousands of tasks overlap.
  static constexpr std::size_t most_overlapping = 256;

  struct Open {
    Span span;
    Nanoseconds self;
    Nanoseconds reached;  ///< By the ranges inside it.
    bool is_nested;       ///< In all that were open, so that those have counted all of it.
  };

  Done done_;
  std::vector<std::vector<Open>> threads_;
};

/// Calls `visit(span, self_time)` for each selected range of a category.
template <class Visit>
void for_each_self_time(const CaptureReader& reader, const Selection& selection, Category category, Visit visit) {
  const auto& names = reader.capture().names;
  SelfTimer timer([&](const Span& span, Nanoseconds self) {
    if (selection.keeps(span.thread) && selection.keeps(span.start)) visit(span, self);
  });
  Timeline timeline(reader.spans(),
                    [&](ThreadId, NameId name, Nanoseconds) { return names[name].category == category; });
  while (const std::optional<Span> span = timeline.next()) timer.add(*span);
  timer.finish();
}

/// Calls `visit(work, self_time)` for each range and call that was measured on a GPU. They nest by device and category.
void for_each_gpu_work(const CaptureReader& reader, const std::function<void(const GpuWork&, Nanoseconds)>& visit);

/// For each name, the self time of its selected ranges. The ranges inside them count whether selected or not.
ById<NameId, Nanoseconds> self_times(const CaptureReader& reader, const Selection& selection, Category category);
/// The same on the GPU.
ById<NameId, Nanoseconds> gpu_self_times(const CaptureReader& reader, const Selection& selection);

}  // namespace frametap::inline analysis
