#include "collect/sources/calls/translator.h"

#include <algorithm>

#include "collect/sources/calls/text_events.h"
#include "model/diagnostics.h"

namespace frametap::inline collect {
namespace {

constexpr std::size_t spans_per_block = 8192;
// A batch that is almost full can still gain a chunk of records, and the calls that were held.
static_assert(spans_per_block + wire::Chunk::capacity + Nesting::most_held <= store::max_rows);

/// The graphics or library call that the recorder took to be in progress.
std::optional<wire::FunctionId> said_inside(const Event& event) {
  const wire::FunctionId function{event.head.value() - 1};
  if (event.head.kind() == wire::Kind::call || !wire::is_outer(function)) return std::nullopt;
  return function;
}

Surface surface_of(const Event& present, const RecordedThread& thread) {
  return {thread.track.thread.process, present.following[0].second};
}

}  // namespace

Translator::Interval Translator::interval_of(const Event& event) {
  return interval_of(event.head.first, event.following.empty() ? event.head.value() : event.following[0].first);
}

Translator::Interval Translator::interval_until(const Event& event, wire::Ticks end) {
  return interval_of(event.head.first, end - event.head.first);
}

Translator::Interval Translator::interval_of(wire::Ticks start, wire::Ticks duration) {
  if (start > horizon_ || duration > horizon_ - start) {
    target_.findings.add(diagnostics::clock_stepped);
    start = std::min(start, horizon_);
    duration = 0;
  }
  return {target_.scale.to_time(start), target_.scale.to_time(start + duration)};
}

void Translator::look_for_edges(std::span<const wire::Record> records, const RecordedThread& thread) {
  const ProcessId process = thread.track.thread.process;
  while (const std::optional<Event> event = take_event(records)) {
    if (const auto mark = note_in<wire::FrameMark>(*event)) {
      edges_.push_back({interval_until(*event, mark->end), Surface::marker_of(process)});
    } else if (const auto edge = note_in<wire::CaptureEdge>(*event)) {
      edges_.push_back({interval_of(event->head.first, 0), *edge});
    } else if (target_.settings.frame_marker != wire::no_marker) {
      continue;
    } else if (event->head.kind() == wire::Kind::present) {
      edges_.push_back({interval_of(*event), surface_of(*event, thread)});
    } else if (const auto also = note_in<wire::AlsoPresented>(*event)) {
      edges_.push_back({interval_until(*event, also->end), Surface{process, also->surface}});
    }
  }
}

void Translator::show_edges_to_window() {
  std::ranges::stable_sort(edges_, {}, [](const Edge& edge) { return edge.time.end; });
  for (const auto& [time, of] : edges_) {
    if (const auto* surface = std::get_if<Surface>(&of)) target_.window.see_present(*surface, time.start, time.end);
    if (const auto* edge = std::get_if<wire::CaptureEdge>(&of))
      target_.window.see_range_edge(time.end, edge->is_end != 0);
  }
}

void Translator::take_range(const Event& event, RecordedThread& thread) {
  const Interval time = interval_of(event);
  const NameId name = target_.window.contains(time.start, time.end) ? annotations_.at(event.head.name()) : no_name;
  if (name == no_name) return;
  ++thread.timed_calls;
  thread.has_zones = true;
  target_.builder.add_range(thread.track, name, time.start, time.length());
}

/// Takes the short ranges at the start of `records`, and returns their number.
std::size_t Translator::take_plain_ranges(std::span<const wire::Record> records, RecordedThread& thread) {
  const std::size_t count =
      take_plain(records, wire::tag(wire::Kind::range, 0), annotations_.known(), thread.track.ranges);
  thread.timed_calls += count;
  target_.builder.write_ranges_if_full(thread.track);
  return count;
}

void Translator::take_os_call(const Event& event, Interval time, RecordedThread& thread) {
  // The recorder's own threshold is in ticks, and a little lower.
  if (!target_.window.contains(time.start, time.end) || time.length() < target_.run.os_threshold) return;
  const NameId name = target_.builder.name_of(wire::FunctionId{event.head.name()});
  if (const std::optional<wire::FunctionId> around = said_inside(event)) {
    thread.nesting.hold(name, time.start, time.length(), target_.builder.name_of(*around), thread.track.pending);
  } else {
    thread.track.pending.add(name, time.start, time.length());
  }
}

void Translator::take_library_call(const Event& event, Interval time, RecordedThread& thread) {
  const std::optional<wire::FunctionId> around = said_inside(event);
  thread.nesting.graphics_call_returned(time.start, !around, thread.track.pending);
  if (!target_.window.contains(time.start, time.end)) return;
  const NameId name = annotations_.of_call(wire::FunctionId{event.head.name()});
  if (!around) return thread.track.pending.add(name, time.start, time.length());
  thread.nesting.hold(name, time.start, time.length(), target_.builder.name_of(*around), thread.track.pending);
}

void Translator::take_frame_end(Surface surface, Interval time, const RecordedThread& thread) {
  target_.recent.add_frame(thread.track.thread, surface.handle, target_.builder.marker_of(surface),
                           {time.end, thread.track.pending.thread});
  if (thread.state_key >= 0)
    target_.stops.follow(static_cast<pid_t>(thread.track.thread.pid), static_cast<pid_t>(thread.track.thread.tid),
                         time.end);
  if (time.start < target_.window.begin()) target_.builder.skip_present(surface);
  if (target_.window.contains(time.start, time.end))
    target_.builder.add_present(surface, thread.track.thread.program,
                                {thread.track.pending.thread, time.start, time.end});
}

void Translator::take_present(Surface surface, Interval time, const RecordedThread& thread) {
  take_frame_end(surface, time, thread);
  for (const auto& source : sources_) source->add_present(surface, time.start);
}

void Translator::take_graphics_call(const Event& event, Interval time, RecordedThread& thread) {
  thread.nesting.graphics_call_returned(time.start, !said_inside(event), thread.track.pending);
  const bool presented = event.head.kind() == wire::Kind::present;
  if (presented) take_present(surface_of(event, thread), time, thread);
  if (!target_.window.contains(time.start, time.end)) return;

  const wire::FunctionId function{event.head.name()};
  if (!presented && (wire::function(function).traits & wire::trait::present) != 0) {
    target_.findings.add(diagnostics::failed_presents, wire::name_of(function));
  }
  // Even if it is not traced, a present's name tells which API the app draws with.
  if (presented) target_.builder.name_of(function);
  if (target_.settings.traces(function))
    thread.track.pending.add(target_.builder.name_of(function), time.start, time.length());
}

void Translator::take_any(const Event& event, RecordedThread& thread) {
  if (event.head.kind() == wire::Kind::text) {
    const std::string text(reinterpret_cast<const char*>(event.following.data()), event.head.value());
    apply_text_event(wire::Topic{event.head.name()}, text, target_);
    return;
  }
  if (const auto mark = note_in<wire::FrameMark>(event)) {
    return take_frame_end(Surface::marker_of(thread.track.thread.process), interval_until(event, mark->end), thread);
  }
  if (const auto also = note_in<wire::AlsoPresented>(event)) {
    return take_present({thread.track.thread.process, also->surface}, interval_until(event, also->end), thread);
  }
  if (event.head.kind() == wire::Kind::note) {
    const wire::Ticks ticks = std::min(event.head.first, horizon_);
    const Note note{event, ticks, target_.scale.to_time(ticks), thread.track, thread.state_key};
    for (const auto& source : sources_) source->take(note);
    return;
  }
  const Interval time = interval_of(event);
  const bool in_window = target_.window.contains(time.start, time.end);
  if (event.head.kind() == wire::Kind::stall) {
    if (!in_window) return;
    // A wait for the driver is in the recorder's own tally of its work.
    if (wire::Stall{event.head.name()} == wire::Stall::for_collector) {
      thread.held_up += time.length();
      target_.findings.add(diagnostics::waits_for_frametap);
    }
    return thread.track.pending.add(target_.builder.stall_name(), time.start, time.length());
  }
  thread.timed_calls += in_window ? 1 : 0;
  if (wire::is_graphics(wire::FunctionId{event.head.name()})) return take_graphics_call(event, time, thread);
  if (wire::is_of_library(wire::FunctionId{event.head.name()})) return take_library_call(event, time, thread);
  take_os_call(event, time, thread);
}

/// Adds the records at the start of `records`, as far as they have one of `plain_names`, and returns their number.
/// `first_tag` is that of the first name. This loop has to outrun an app that does nothing but make calls.
std::size_t Translator::take_plain(std::span<const wire::Record> records, std::uint64_t first_tag,
                                   std::span<const NameId> plain_names, SpanBatch& batch) {
  // The batch is grown for the whole stretch before the loop knows how much of it is plain.
  constexpr std::size_t longest_stretch = 256;
  records = records.first(std::min(records.size(), longest_stretch));
  if (records.empty()) return 0;
  const auto [piece, last_of_piece] = target_.scale.piece_for(records.front().first);
  const wire::Ticks horizon = std::min(horizon_, last_of_piece);
  const Nanoseconds begin = target_.window.begin();
  const Nanoseconds end = target_.window.end();
  const Nanoseconds latest_end = target_.window.latest_end();

  const std::size_t before = batch.size();
  batch.resize(before + records.size());
  NameId* names = batch.names.data() + before;
  Nanoseconds* starts = batch.starts.data() + before;
  Nanoseconds* durations = batch.durations.data() + before;
  NameId* inside = batch.inside.data() + before;
  std::size_t count = 0;
  for (; count < records.size(); ++count) {
    // The records are in the cache of the app's core, which may be far away.
    __builtin_prefetch(records.data() + count + 64);
    const wire::Record record = records[count];
    const std::uint64_t place = (record.second >> 32) - (first_tag >> 32);
    if (place >= plain_names.size() || plain_names[place] == no_name) break;
    const wire::Ticks last_tick = record.first + record.value();
    if (record.first < piece.from || record.first > horizon || last_tick > horizon) break;
    const Nanoseconds start = piece.at(record.first);
    const Nanoseconds finish = piece.at(last_tick);
    if (start < begin || start >= end || finish > latest_end) break;
    names[count] = plain_names[place];
    inside[count] = no_name;
    starts[count] = start;
    durations[count] = finish - start;
  }
  batch.resize(before + count);
  return count;
}

bool Translator::take(std::span<const wire::Record> records, RecordedThread& thread) {
  while (!records.empty()) {
    const std::optional<Event> event = take_event(records);
    if (!event) return false;
    if (is_range(event->head)) {
      take_range(*event, thread);
      records = records.subspan(take_plain_ranges(records, thread));
      continue;
    }
    const std::size_t spans_before = thread.track.pending.size();
    take_any(*event, thread);
    if (thread.track.pending.size() > spans_before && !thread.nesting.holds_any()) {
      const wire::FunctionId latest{event->head.name()};
      const std::size_t count =
          wire::is_of_library(latest)
              ? take_plain(records, wire::tag(wire::Kind::call, wire::library_function(wire::library_of(latest), 0)),
                           annotations_.known(), thread.track.pending)
              : take_plain(records, wire::tag(wire::Kind::call, 0),
                           std::span(target_.builder.plain_call_names()).first(wire::graphics_function_count),
                           thread.track.pending);
      thread.timed_calls += count;
      records = records.subspan(count);
    }
  }
  if (thread.track.pending.size() >= spans_per_block) target_.builder.write(thread.track);
  return true;
}

}  // namespace frametap::inline collect
