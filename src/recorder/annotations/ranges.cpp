#include "recorder/annotations/ranges.h"

#include <bit>

#include "recorder/core/frame_end.h"
#include "recorder/core/memory.h"
#include "recorder/core/thread_marks.h"
#include "recorder/gl/context_hooks.h"

namespace frametap::recorder {

namespace {

// A started range's id has its serial number, this bit, the number of its thread's pages and its place.
constexpr std::uint32_t is_id = 1U << 31;
constexpr int place_bits = std::countr_zero(OpenRanges::most_started);

// A forked child keeps these, and with them its parent's ids.
constexpr std::uint32_t most_numbers = is_id >> place_bits;
constinit std::atomic<OpenRanges*> by_number[most_numbers]{};
constinit std::atomic<std::uint32_t> numbers_taken{0};

OpenRanges* map_ranges() {
  if (numbers_taken.load() >= most_numbers - wire::max_threads) return nullptr;
  auto* ranges = static_cast<OpenRanges*>(map_pages(sizeof(OpenRanges)));
  if (ranges == nullptr) return nullptr;
  ranges->number = numbers_taken++;
  by_number[ranges->number].store(ranges);
  return ranges;
}

}  // namespace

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
  whereabouts.leave_zone();
  store_range(open.name, open.start, end);
  return static_cast<int>(open.level);
}

OpenRanges* make_thread_ranges() {
  open_stream();
  if (*stream.current_chunk == nullptr) return nullptr;
  std::atomic<void*>& pages = recording.process->open_ranges[stream.slot_index];
  if (pages.load() == nullptr) pages.store(map_ranges());
  auto* ranges = static_cast<OpenRanges*>(pages.load());
  if (ranges == nullptr) return nullptr;
  ranges->zones.clear();
  ranges->nvtx.clear();
  return thread_ranges = ranges;
}

std::uint64_t start_range(OpenRanges& ranges, Token name, wire::Ticks start) {
  // It starts at the place that was taken last, which is mostly free again, and in the cache.
  for (std::uint32_t tries = 0; tries < OpenRanges::most_started; ++tries) {
    const std::uint32_t index = (ranges.last_index + tries) % OpenRanges::most_started;
    OpenRanges::Started& place = ranges.started[index];
    if (place.id.load(std::memory_order_acquire) != 0) continue;
    const std::uint64_t id = std::uint64_t{++ranges.last_serial} << 32 | is_id | ranges.number << place_bits | index;
    ranges.last_index = index;
    place.name = name;
    place.start = begin_range(name, start);
    place.id.store(id, std::memory_order_release);
    return id;
  }
  store_text(wire::Topic::annotations_too_deep, {});
  return 0;
}

void end_started_range(std::uint64_t id) {
  const wire::Ticks end = now();
  OpenRanges* ranges =
      by_number[(static_cast<std::uint32_t>(id) & ~is_id) >> place_bits].load(std::memory_order_acquire);
  OpenRanges::Started* place = ranges != nullptr ? &ranges->started[id % OpenRanges::most_started] : nullptr;
  if (id == 0) return;
  if (place == nullptr || place->id.load(std::memory_order_acquire) != id)
    return store_text(wire::Topic::unmatched_pop, {"nvtxRangeEnd"});
  const Token name = place->name;
  const wire::Ticks start = place->start;
  place->id.store(0, std::memory_order_release);
  // Another CPU's counter may be a little ahead.
  store_range(name, start, end > start ? end : start);
}

}  // namespace frametap::recorder
