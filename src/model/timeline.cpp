#include "model/timeline.h"

#include <algorithm>
#include <utility>

namespace frametap::inline model {
namespace {

bool later(const Span& a, const Span& b) { return OuterFirst()(b, a); }

/// With a coarse clock, a range can have the very times of one inside it. It was then stored after that one.
void put_outer_first(std::vector<Span>& spans) {
  const auto are_twins = [](const Span& a, const Span& b) {
    return a.start == b.start && a.duration == b.duration && a.duration > Nanoseconds{};
  };
  for (auto first = spans.begin(); (first = std::adjacent_find(first, spans.end(), are_twins)) != spans.end();) {
    const auto last = std::find_if_not(first, spans.end(), [&](const Span& span) { return are_twins(*first, span); });
    std::reverse(std::exchange(first, last), last);
  }
}

bool next_is_later(const std::vector<Span>& a, const std::vector<Span>& b) { return later(a.back(), b.back()); }

}  // namespace

Timeline::Timeline(BatchSource source, std::function<bool(ThreadId, NameId, Nanoseconds)> keep)
    : source_(std::move(source)), keep_(std::move(keep)) {}

void Timeline::read_batch() {
  if (!source_(batch_)) {
    unread_from_ = Nanoseconds::max();
    return;
  }
  unread_from_ = *std::min_element(batch_.starts.begin(), batch_.starts.end());
  Spans spans;
  for (std::size_t row = batch_.size(); row-- > 0;) {
    if (!keep_ || keep_(batch_.thread, batch_.names[row], batch_.starts[row])) {
      spans.push_back({batch_.starts[row], batch_.durations[row], batch_.names[row], batch_.thread});
    }
  }
  if (spans.empty()) return;
  if (!std::is_sorted(spans.begin(), spans.end(), later)) std::stable_sort(spans.begin(), spans.end(), later);
  put_outer_first(spans);
  heap_.push_back(std::move(spans));
  std::push_heap(heap_.begin(), heap_.end(), next_is_later);
}

std::optional<Span> Timeline::next() {
  while (unread_from_ != Nanoseconds::max() && (heap_.empty() || heap_.front().back().start >= unread_from_))
    read_batch();
  if (heap_.empty()) return std::nullopt;
  std::pop_heap(heap_.begin(), heap_.end(), next_is_later);
  const Span span = heap_.back().back();
  heap_.back().pop_back();
  if (heap_.back().empty()) {
    heap_.pop_back();
  } else {
    std::push_heap(heap_.begin(), heap_.end(), next_is_later);
  }
  return span;
}

}  // namespace frametap::inline model
