#include "capture/window.h"

#include <algorithm>

namespace frametap {

Window::Window(const WindowOptions& options) : options_(options) {
  if (options.skip_frames == 0) open({});
}

void Window::open(Nanoseconds time) {
  begin_ = std::max(time, options_.delay);
  if (options_.duration) end_ = begin_ + *options_.duration;
  presents_.clear();
}

bool Window::depends_on_presents() const {
  return begin_ == Nanoseconds::max() || (options_.frame_count && !has_all_frames_);
}

void Window::see_present(Surface surface, Nanoseconds start, Nanoseconds end) {
  // The present itself falls before the edge that it makes, even if it took no time.
  const Nanoseconds edge = std::max(end, start + Nanoseconds(1));
  if (begin_ == Nanoseconds::max()) {
    if (++presents_[surface] == options_.skip_frames) open(edge);
  } else if (contains(start) && ++presents_[surface] == options_.frame_count) {
    end_ = std::min(end_, edge);
    has_all_frames_ = true;
  }
}

}  // namespace frametap
