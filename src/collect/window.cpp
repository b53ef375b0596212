#include "collect/window.h"

#include <algorithm>
#include <utility>

namespace frametap::inline collect {

Window::Window(const WindowOptions& options)
    : options_(options),
      awaits_range_(options.range),
      ranges_left_(options.range ? options.range->count.value_or(0) : 0) {
  if (options.starts_on_output()) counts_from_ = Nanoseconds::max();
  if (options.skip_frames == 0 && !awaits_range_ && !awaits_output()) open({});
}

void Window::see_output(Nanoseconds time) {
  counts_from_ = time;
  if (options_.skip_frames == 0) open(time);
}

void Window::see_stop_text(Nanoseconds time) {
  if (time < end_) latest_end_ = end_ = time;
}

void Window::see_range_edge(Nanoseconds time, bool is_end) {
  if (!is_end && std::exchange(awaits_range_, false) && options_.skip_frames == 0) open(time);
  // Ranges of that name that nest or overlap count as one.
  open_ranges_ += is_end ? -1 : 1;
  if (!is_end || open_ranges_ != 0 || ranges_left_ == 0 || --ranges_left_ > 0) return;
  was_closed_by_range_ = time < end_;
  end_ = std::min(end_, time + Nanoseconds(1));
}

void Window::open(Nanoseconds time) {
  begin_ = std::max(time, options_.delay);
  if (options_.duration) end_ = std::min(end_, begin_ + *options_.duration);
  presents_.clear();
}

bool Window::awaits_frames() const {
  return begin_ == Nanoseconds::max() || (options_.frame_count && !has_all_frames_);
}

void Window::see_present(Surface surface, Nanoseconds start, Nanoseconds end) {
  has_prompt_frames_ = true;
  count_frame(surface, start, end);
}

void Window::count_frame(Surface surface, Nanoseconds start, Nanoseconds end) {
  if (awaits_range_ || start < counts_from_ || end > latest_end_) return;
  // The present itself falls before the edge that it makes, even if it took no time.
  const Nanoseconds edge = std::max(end, start + Nanoseconds(1));
  if (begin_ == Nanoseconds::max()) {
    if (++presents_[surface] == options_.skip_frames) open(edge);
  } else if (contains(start) && ++presents_[surface] == options_.frame_count) {
    end_ = std::min(end_, edge);
    has_all_frames_ = true;
  }
}

}  // namespace frametap::inline collect
