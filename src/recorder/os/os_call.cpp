#include "recorder/os/os_call.h"

#include "recorder/core/driver_waits.h"
#include "recorder/core/frame_end.h"
#include "recorder/core/own_work.h"
#include "recorder/core/thread_marks.h"
#include "recorder/core/thread_stream.h"
#include "recorder/os/device_waits.h"
#include "recorder/stacks/copies.h"

namespace frametap::recorder {
void finish_os_call(wire::FunctionId function, wire::Ticks start, wire::Ticks end, Frame frame, bool awaits_thread) {
  const bool stands_in = OwnWork::stands_in_since != 0 && end - OwnWork::stands_in_since >= ticks_in(long_call_ns);
  if (OwnWork::is_around(frame) && !stands_in) return;
  if (is_frame_marker(function)) {
    mark_thread_at(end);
    end_marked_frame(start, end);
  }
  const std::uint32_t inside = stream.active_call.around(frame);
  if (inside != 0 && function == wire::sched_yield_id) {
    note_yield_inside(inside, start, end);
  } else if (end - start < recording.settings.os_threshold) {
    if (*stream.current_chunk == nullptr) return;
    std::atomic<std::uint64_t>& count = stream.slot->short_calls;
    count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  } else if (inside != 0) {
    count_time_in_os(end - start);
    note_os_call_inside(end - start);
    store_wide(wire::Kind::wide, static_cast<std::uint32_t>(function), start, end - start, inside);
  } else {
    count_time_in_os(end - start);
    if (end - start >= stream.plain_call_limit) remember_possible_device_wait(function, start, end);
    store_call(wire::tag(wire::Kind::call, function), start, end);
    if (end - start >= stream.plain_call_limit / 2) take_stack_if_slow(function, start, end, awaits_thread);
  }
}

}  // namespace frametap::recorder
