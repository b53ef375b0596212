#include "recorder/core/timed_call.h"

#include "recorder/core/driver_waits.h"
#include "recorder/core/frame_end.h"
#include "recorder/core/own_work.h"
#include "recorder/core/thread_marks.h"
#include "recorder/stacks/copies.h"

namespace frametap::recorder {

void TimedCall::start(Waits waits) {
  if (!is_recorded_) return;
  waits_ = waits;
  start_ = take_early_start();
  if (start_ != 0) return;
  const bool ends_frame = (wire::function(function_).traits & wire::trait::present) != 0 || is_frame_marker(function_);
  is_marked_ = (waits == Waits::for_driver || waits == Waits::for_producer) && (ends_frame || may_mark_thread());
  start_ = is_marked_ ? mark_thread_entering(function_) : now();
}

void TimedCall::mark_end(bool is_marker) const {
  const InnerTimes inner = take_inner_times();
  const Stretch stretch{inner.polling, waits_ == Waits::for_producer};
  if (is_marked_) return mark_thread_at(end_, stretch);
  if (waits_ == Waits::by_polling) {
    note_poll_of_producer(function_, start_, end_);
  } else if (end_ - start_ >= stream.plain_call_limit && inside_ == 0 && !OwnWork::is_around(FRAMETAP_THIS_FRAME)) {
    return mark_past_call(function_, start_, end_, inner.in_os, stretch);
  }
  if (is_marker) mark_thread_at(end_);
}

void TimedCall::store(std::optional<std::uint64_t> presented) const {
  const auto id = static_cast<std::uint32_t>(function_);
  const bool is_marker = is_frame_marker(function_);
  mark_end(is_marker);
  if (is_marker) end_marked_frame(start_, end_);
  if (presented) {
    store_wide(wire::Kind::present, id, start_, end_ - start_, inside_, *presented);
    look_for_compute_libraries(end_);
  } else if (is_timed(function_) && inside_ != 0) {
    store_wide(wire::Kind::wide, id, start_, end_ - start_, inside_);
  } else if (is_timed(function_)) {
    store_call(wire::tag(wire::Kind::call, id), start_, end_);
  }
  if (inside_ == 0 && end_ - start_ >= stream.plain_call_limit) take_stack_if_slow(function_, start_, end_);
}

}  // namespace frametap::recorder
