#include "analysis/calls/span_tree.h"

#include <map>
#include <utility>

#include "model/timeline.h"

namespace frametap::inline analysis {
namespace {

class SpanTree {
 public:
  SpanTree(const Capture& capture, const std::function<void(std::span<const PlacedSpan>)>& visit) : visit_(visit) {
    for (const Name& name : capture.names) {
      const bool is_apart = name.category == category::nvtx_start_end || name.category == category::nvtx_mark;
      uses_.add(name.category == category::wake_up ? Use::none : is_apart ? Use::apart : Use::nested);
    }
  }

  void add(const SpanBatch& batch) {
    // No later batch has a span that starts before this one's first.
    const Nanoseconds reached = std::ranges::min(batch.starts);
    if (++batches_ % 64 == 0) place_all_before(reached);
    OfThread& thread = threads_[batch.thread];
    place_before(thread, reached);

    // A range with the very times of one inside it was stored after that one.
    std::vector<PlacedSpan>& waiting = thread.waiting;
    const std::ptrdiff_t earlier = std::ssize(waiting);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      const Use use = uses_[batch.names[row]];
      if (use == Use::none) continue;
      // Filled in place, since a copy would have to wait for these stores.
      PlacedSpan& placed = waiting.emplace_back();
      placed.span.start = batch.starts[row], placed.self = placed.span.duration = batch.durations[row];
      placed.span.name = batch.names[row], placed.span.thread = batch.thread, placed.inside = batch.inside[row];
      if (use == Use::apart) give(placed), waiting.pop_back();
    }
    const auto is_not_after = [](const PlacedSpan& a, const PlacedSpan& b) { return !OuterFirst()(a.span, b.span); };
    if (std::adjacent_find(waiting.begin() + earlier, waiting.end(), is_not_after) != waiting.end()) {
      std::reverse(waiting.begin() + earlier, waiting.end());
      std::ranges::stable_sort(waiting.begin() + earlier, waiting.end(), OuterFirst(), &PlacedSpan::span);
    }
    std::ranges::inplace_merge(waiting, waiting.begin() + earlier, OuterFirst(), &PlacedSpan::span);
  }

  void finish() {
    place_all_before(Nanoseconds::max());
    visit_(done_);
  }

 private:
  enum class Use : std::uint8_t { none, apart, nested };
  struct Open {
    PlacedSpan placed;
    Nanoseconds reached;  ///< By the spans inside it.
  };
  struct OfThread {
    std::vector<PlacedSpan> waiting;  ///< Outermost first.
    std::vector<Open> open;
  };

  void give(const PlacedSpan& span) {
    done_.push_back(span);
    if (done_.size() == 2048) visit_(done_), done_.clear();
  }

  void give_all(std::span<const PlacedSpan> spans) {
    if (spans.size() >= 64) return visit_(spans);
    for (const PlacedSpan& span : spans) give(span);
  }

  void place_before(OfThread& thread, Nanoseconds time) {
    auto& [waiting, open] = thread;
    auto next = waiting.begin(), ungiven = next;
    for (; next != waiting.end() && next->span.start < time; ++next) {
      const Span& span = next->span;
      for (; !open.empty() &&
             (open.back().placed.span.end() <= span.start || !ends_within(span, open.back().placed.span.end()));
           open.pop_back())
        give(open.back().placed);
      if (!open.empty()) {
        auto& [outer, reached] = open.back();
        const Nanoseconds end = std::max(reached, std::min(span.end(), outer.span.end()));
        outer.self -= end - std::max(span.start, std::exchange(reached, end));
        next->parent = outer.span.name, next->depth = outer.depth + 1;
      }
      // Most spans hold no other, and are given in whole stretches from where they are.
      if (next + 1 != waiting.end() && (next + 1)->span.start >= span.end() && span.end() <= time) continue;
      give_all({std::exchange(ungiven, next + 1), next});
      open.push_back({*next, span.start});
    }
    give_all({ungiven, next});
    waiting.erase(waiting.begin(), next);
  }

  /// So that threads that have ended hold no memory.
  void place_all_before(Nanoseconds time) {
    for (auto entry = threads_.begin(); entry != threads_.end();) {
      auto& [waiting, open] = entry->second;
      place_before(entry->second, time);
      for (; !open.empty() && open.back().placed.span.end() <= time; open.pop_back()) give(open.back().placed);
      entry = waiting.empty() && open.empty() ? threads_.erase(entry) : std::next(entry);
    }
  }

  const std::function<void(std::span<const PlacedSpan>)>& visit_;
  ById<NameId, Use> uses_;
  std::map<ThreadId, OfThread> threads_;
  std::vector<PlacedSpan> done_;
  std::uint64_t batches_ = 0;
};

}  // namespace

void for_each_placed_span(const CaptureReader& reader, const std::function<bool(ThreadId)>& is_wanted,
                          const std::function<void(std::span<const PlacedSpan>)>& visit) {
  SpanTree tree(reader.capture(), visit);
  const BatchSource next = reader.spans();
  for (SpanBatch batch; next(batch);) {
    if (is_wanted(batch.thread)) tree.add(batch);
  }
  tree.finish();
}

}  // namespace frametap::inline analysis
