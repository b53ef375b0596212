#include "capture/collector.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "capture/text_events.h"

namespace frametap {
namespace {

using namespace std::chrono_literals;

/// A killed frametap loses at most this much of the run.
constexpr Nanoseconds flush_interval = 250ms;
constexpr std::size_t spans_per_block = 8192;
/// Over all threads. It bounds the collector's memory when many are busy.
constexpr std::size_t most_pending_spans = 262144;
/// How far another CPU's counter may be ahead of ours.
constexpr wire::Ticks counter_slack = 1 << 24;

static_assert(spans_per_block + wire::Chunk::capacity <= ftap::max_rows);

}  // namespace

Collector::Collector(wire::Header& header, Descriptor file, Setup setup)
    : header_(header), setup_(std::move(setup)), chunks_(header), builder_(std::move(file)), window_(setup_.window) {
  builder_.writer().catalog().run = setup_.run;
  builder_.writer().write_catalog();
}

Nanoseconds Collector::now() const { return setup_.scale.to_time(wire::read_clock(setup_.settings.clock)); }

Collector::Interval Collector::interval_of(wire::Ticks start, wire::Ticks duration) {
  if (start > horizon_ || duration > horizon_ - start) {
    findings_.add(Finding::clock_stepped);
    start = std::min(start, horizon_);
    duration = 0;
  }
  return {setup_.scale.to_time(start), setup_.scale.to_time(start + duration)};
}

void Collector::show_presents_to_window(const std::vector<RecordRun>& runs) {
  std::vector<std::pair<Surface, Interval>> presents;
  for (const RecordRun& run : runs) {
    std::span<const wire::Record> rest = run.records;
    while (const std::optional<Event> event = take_event(rest)) {
      if (event->head.kind() != wire::Kind::present) continue;
      const wire::Record tail = event->following[0];
      presents.emplace_back(Surface{threads_.at(run.slot).track.thread.process, tail.second},
                            interval_of(event->head.first, tail.first));
    }
  }
  std::stable_sort(presents.begin(), presents.end(), [](auto& a, auto& b) { return a.second.end < b.second.end; });
  for (const auto& [surface, time] : presents) window_.see_present(surface, time.start, time.end);
}

void Collector::take_any(const Event& event, LiveThread& thread) {
  const auto& [head, following] = event;
  const wire::Kind kind = head.kind();
  if (kind == wire::Kind::text) {
    const std::string text(reinterpret_cast<const char*>(following.data()), head.value());
    if (apply_text_event(wire::Topic{head.name()}, text, setup_.run, findings_))
      builder_.writer().catalog().run = setup_.run;
    return;
  }
  const wire::Record tail = kind == wire::Kind::call ? wire::Record{head.value(), 0} : following[0];
  const auto [start, end] = interval_of(head.first, tail.first);
  if (!window_.contains(start)) {
    if (kind == wire::Kind::present && start < window_.begin())
      builder_.skip_present({thread.track.thread.process, tail.second});
    return;
  }

  const auto add_span = [&batch = thread.track.pending, start = start, end = end](NameId name, NameId inside) {
    batch.add(name, start, end - start, inside);
  };
  if (kind == wire::Kind::stall) {
    thread.stalled += end - start;
    findings_.add(Finding::collector_behind);
    return add_span(builder_.stall_name(), no_name);
  }

  ++thread.timed_calls;
  const wire::FunctionId function{head.name()};
  if (!wire::is_graphics(function)) {
    // The recorder's own threshold is in ticks, and a little lower.
    if (end - start < setup_.run.os_threshold) return;
    const bool is_inside = tail.second - 1 < wire::graphics_function_count;
    const NameId inside = is_inside ? builder_.name_of(static_cast<wire::FunctionId>(tail.second - 1)) : no_name;
    return add_span(builder_.name_of(function), inside);
  }
  if (kind == wire::Kind::present) {
    builder_.add_present({thread.track.thread.process, tail.second}, thread.track, start, end);
  } else if ((wire::function(function).traits & wire::trait::present) != 0) {
    findings_.add(Finding::failed_present, wire::name_of(function));
  }
  if (setup_.settings.trace_opengl != 0) add_span(builder_.name_of(function), no_name);
}

/// Takes the plain graphics calls at the start of `records`, and returns their number. This loop has to outrun an app
/// that does nothing but make calls.
std::size_t Collector::take_plain_calls(std::span<const wire::Record> records, LiveThread& thread) {
  const TickScale::Piece piece = setup_.scale.latest();
  const wire::Ticks horizon = horizon_;
  const Nanoseconds begin = window_.begin();
  const Nanoseconds end = window_.end();
  const NameId* plain_names = builder_.plain_call_names().data();

  SpanBatch& batch = thread.track.pending;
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
    const std::uint64_t function = (record.second >> 32) - (wire::tag(wire::Kind::call, 0) >> 32);
    if (function >= wire::graphics_function_count || plain_names[function] == no_name) break;
    const wire::Ticks last_tick = record.first + record.value();
    if (record.first < piece.from || record.first > horizon || last_tick > horizon) break;
    const Nanoseconds start = piece.at(record.first);
    if (start < begin || start >= end) break;
    names[count] = plain_names[function];
    inside[count] = no_name;
    starts[count] = start;
    durations[count] = piece.at(last_tick) - start;
  }
  batch.resize(before + count);
  thread.timed_calls += count;
  return count;
}

/// Returns false if the records are damaged.
bool Collector::take(const RecordRun& run) {
  LiveThread& thread = threads_.at(run.slot);
  for (std::span<const wire::Record> rest = run.records; !rest.empty();) {
    const std::optional<Event> event = take_event(rest);
    if (!event) return false;
    const std::size_t spans_before = thread.track.pending.size();
    take_any(*event, thread);
    if (thread.track.pending.size() > spans_before && wire::is_graphics(wire::FunctionId{event->head.name()})) {
      rest = rest.subspan(take_plain_calls(rest, thread));
    }
  }
  if (thread.track.pending.size() >= spans_per_block) builder_.write(thread.track);
  return true;
}

/// Writes what a thread has pending, and brings its name and its share of the overhead up to date.
void Collector::settle(std::uint32_t slot, LiveThread& thread) {
  builder_.rename(thread.track, chunks_.describe(slot).name);
  builder_.write(thread.track);
  thread.track.pending = {thread.track.pending.thread};

  const std::uint64_t short_calls = chunks_.short_calls(slot);
  if (now() >= window_.begin() && last_flush_ < window_.end() && short_calls > thread.short_calls_seen) {
    thread.timed_calls += short_calls - thread.short_calls_seen;
  }
  thread.short_calls_seen = short_calls;
  const double cost = std::min(static_cast<double>(thread.timed_calls) * setup_.call_cost_ns, 1e17);
  overhead_ = std::max(overhead_, Nanoseconds(static_cast<std::int64_t>(cost)) + thread.stalled);
}

void Collector::flush() {
  // Presents first: a file that is cut between the two then has frames for all of its calls.
  builder_.write_presents();
  for (auto& [slot, thread] : threads_) settle(slot, thread);
  last_flush_ = now();

  const std::uint64_t lost = is_damaged_ ? 0 : std::min(header_.lost_events.load(), std::uint64_t{1} << 56);
  if (lost > lost_by_recorders_)
    findings_.add(Finding::too_many_threads, "", lost - std::exchange(lost_by_recorders_, lost));
  ftap::Writer& writer = builder_.writer();
  if (writer.error() != 0 && !std::exchange(has_told_of_write_error_, true)) {
    findings_.add(Finding::write_failed, describe_errno(writer.error()));
  }

  const Nanoseconds end = std::min(last_flush_, window_.end());
  writer.catalog().progress = {std::min(window_.begin(), end), end, overhead_,
                               lost_by_recorders_ + builder_.lost_count()};
  for (Diagnostic& diagnostic : findings_.take_changed()) writer.catalog().diagnostics[diagnostic.name] = diagnostic;
  writer.write_catalog();
}

std::size_t Collector::drain() {
  if (is_damaged_) {
    header_.stopped.store(1);
    return 0;
  }
  const ChunkReader::Snapshot& snapshot = chunks_.take_snapshot();
  horizon_ = wire::read_clock(setup_.settings.clock) + counter_slack;
  for (const std::uint32_t slot : snapshot.started)
    threads_.emplace(slot, LiveThread{builder_.new_track(chunks_.describe(slot))});
  if (window_.depends_on_presents()) show_presents_to_window(snapshot.runs);

  std::size_t records = 0;
  std::size_t pending = 0;
  for (const auto& [slot, thread] : threads_) pending += thread.track.pending.size();
  for (const RecordRun& run : snapshot.runs) {
    const std::uint64_t written_before = builder_.span_count();
    is_damaged_ = !take(run);
    if (is_damaged_) break;
    records += run.records.size();
    pending = pending + run.records.size() - (builder_.span_count() - written_before);
    if (pending > most_pending_spans) {
      flush();
      pending = 0;
    }
  }
  is_damaged_ = is_damaged_ || snapshot.is_damaged;
  if (is_damaged_) {
    findings_.add(Finding::memory_overwritten);
    return records;
  }

  for (const std::uint32_t slot : snapshot.ended) {
    if (auto ended = threads_.extract(slot)) settle(slot, ended.mapped());
  }
  chunks_.release();
  if (now() - last_flush_ >= flush_interval) flush();
  if (setup_.scale.wants_sample(wire::read_clock(setup_.settings.clock))) {
    setup_.scale.add_sample(sample_clocks(setup_.settings.clock));
  }
  return records;
}

void Collector::finish(const std::string& ending) {
  header_.stopped.store(1);
  drain();
  if (!chunks_.has_seen_a_thread() && findings_.empty())
    findings_.add(Finding::recorder_not_loaded, setup_.run.command.front());
  if (now() < window_.begin()) {
    findings_.add(Finding::window_not_reached);
  } else if (window_.depends_on_presents()) {
    findings_.add(Finding::frames_not_reached,
                  counted(static_cast<std::uint64_t>(*setup_.window.frame_count), "frame"));
  }
  setup_.run.facts[fact::ending] = ending;
  builder_.writer().catalog().run = setup_.run;
  flush();
  builder_.writer().finish();
}

}  // namespace frametap
