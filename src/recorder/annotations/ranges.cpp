#include "recorder/annotations/ranges.h"

#include "recorder/core/frame_end.h"
#include "recorder/core/memory.h"
#include "recorder/core/pool.h"
#include "recorder/core/thread_marks.h"
#include "recorder/gl/context_hooks.h"

namespace frametap::recorder {

constinit thread_local OpenRanges* thread_ranges = nullptr;

void end_annotated_frame(wire::Ticks time) {
  if (!recording_is_on()) return;
  mark_thread_at(time);
  end_marked_frame(time, time);
  end_frame_in_current_context();
}

void store_unusual_range(Token name, wire::Ticks start, wire::Ticks end) {
  if ((name & token::is_not_traced) == 0) store_wide(wire::Kind::wide_range, name & token::place, start, end - start);
  if ((name & token::ends_frame) != 0) end_annotated_frame(end);
  if ((name & token::is_capture_range) != 0) store_note(end, wire::CaptureEdge{1});
}

int RangeStack::overflow() {
  ++excess_;
  store_text(wire::Topic::annotations_too_deep, {});
  return -1;
}

int RangeStack::pop_below_top(Token domain, wire::Ticks end, const char* function) {
  if (excess_ != 0) return --excess_, -1;
  Open* found = innermost(domain);
  if (found == nullptr) return store_text(wire::Topic::unmatched_pop, {function}), -1;
  const Open open = *found;
  for (--depth_; found != open_ + depth_; ++found) found[0] = found[1];
  store_range(open.name, open.start, end);
  return static_cast<int>(open.level);
}

OpenRanges* make_thread_ranges() {
  open_stream();
  if (*stream.current_chunk == nullptr) return nullptr;
  const std::uint32_t slot = index_of(*stream.slot);
  std::atomic<void*>& pages = recording.process->open_ranges[slot];
  if (pages.load() == nullptr) pages.store(map_pages(sizeof(OpenRanges)));
  auto* ranges = static_cast<OpenRanges*>(pages.load());
  if (ranges == nullptr) return nullptr;
  ranges->slot = slot;
  ranges->zones.clear();
  ranges->nvtx.clear();
  return thread_ranges = ranges;
}

std::uint64_t start_range(Token name) {
  OpenRanges* ranges = own_ranges();
  for (std::uint32_t tries = 0; ranges != nullptr && tries < OpenRanges::most_started; ++tries) {
    const std::uint32_t serial = ++ranges->last_serial;
    OpenRanges::Started& place = ranges->started[serial % OpenRanges::most_started];
    if (serial == 0 || place.serial.load(std::memory_order_acquire) != 0) continue;
    place.name = name;
    place.start = begin_range(name);
    place.serial.store(serial, std::memory_order_release);
    return std::uint64_t{ranges->slot} << 32 | serial;
  }
  store_text(wire::Topic::annotations_too_deep, {});
  return 0;
}

void end_started_range(std::uint64_t id) {
  const wire::Ticks end = now();
  const auto slot = static_cast<std::uint32_t>(id >> 32);
  const auto serial = static_cast<std::uint32_t>(id);
  if (serial == 0) return;
  // A forked child's first thread has its parent's pages, which are not in the child's table.
  for (void* pages : {slot < wire::max_threads ? recording.process->open_ranges[slot].load() : nullptr,
                      static_cast<void*>(thread_ranges)}) {
    auto* ranges = static_cast<OpenRanges*>(pages);
    if (ranges == nullptr || ranges->slot != slot) continue;
    OpenRanges::Started& place = ranges->started[serial % OpenRanges::most_started];
    if (place.serial.load(std::memory_order_acquire) != serial) continue;
    const Token name = place.name;
    const wire::Ticks start = place.start;
    place.serial.store(0, std::memory_order_release);
    // Another CPU's counter may be a little ahead.
    return store_range(name, start, end > start ? end : start);
  }
  store_text(wire::Topic::unmatched_pop, {"nvtxRangeEnd"});
}

}  // namespace frametap::recorder
