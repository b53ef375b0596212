#include "recorder/core/timed_call.h"

#include "recorder/core/frame_end.h"
#include "recorder/core/thread_marks.h"

namespace frametap::recorder {

void TimedCall::start(bool can_block) {
  if (!is_recorded_) return;
  const bool ends_frame = (wire::function(function_).traits & wire::trait::present) != 0 || is_frame_marker(function_);
  is_marked_ = can_block && (ends_frame || may_mark_thread());
  start_ = is_marked_ ? mark_thread_entering(function_) : now();
}

void TimedCall::store(std::optional<std::uint64_t> presented) const {
  const auto id = static_cast<std::uint32_t>(function_);
  const bool is_marker = is_frame_marker(function_);
  if (is_marked_ || is_marker) mark_thread_at(end_);
  if (is_marker) end_marked_frame(start_, end_);
  if (presented) {
    store_wide(wire::Kind::present, id, start_, end_ - start_, inside_, *presented);
    look_for_compute_libraries(end_);
  } else if (is_timed(function_) && inside_ != 0) {
    store_wide(wire::Kind::wide, id, start_, end_ - start_, inside_);
  } else if (is_timed(function_)) {
    store_call(wire::tag(wire::Kind::call, id), start_, end_);
  }
}

}  // namespace frametap::recorder
