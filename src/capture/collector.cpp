#include "capture/collector.h"

#include <algorithm>

#include "base/error.h"

namespace frametap {
namespace {

using namespace std::chrono_literals;

/// A killed frametap loses at most this much of the run.
constexpr Nanoseconds flush_interval = 250ms;
/// Over all threads. It bounds the collector's memory when many are busy.
constexpr std::size_t most_pending_spans = 262144;
/// How far another CPU's counter may be ahead of ours.
constexpr wire::Ticks counter_slack = 1 << 24;

}  // namespace

Collector::Collector(wire::Header& header, Descriptor file, Setup setup)
    : header_(header),
      settings_(setup.settings),
      call_cost_ns_(setup.call_cost_ns),
      chunks_(header),
      target_{std::move(setup.run), std::move(setup.scale), Window(setup.window), CaptureBuilder(std::move(file)), {}} {
  target_.builder.writer().catalog().run = target_.run;
  target_.builder.writer().write_catalog();
}

Nanoseconds Collector::now() const { return target_.scale.to_time(wire::read_clock(settings_.clock)); }

/// Writes what a thread has pending, and brings its name and its share of the overhead up to date.
void Collector::settle(std::uint32_t slot, RecordedThread& thread) {
  target_.builder.rename(thread.track, chunks_.describe(slot).name);
  target_.builder.write(thread.track);
  thread.track.pending = {thread.track.pending.thread};

  const std::uint64_t short_calls = chunks_.short_calls(slot);
  if (now() >= target_.window.begin() && last_flush_ < target_.window.end() && short_calls > thread.short_calls_seen) {
    thread.timed_calls += short_calls - thread.short_calls_seen;
  }
  thread.short_calls_seen = short_calls;
  const double cost = std::min(static_cast<double>(thread.timed_calls) * call_cost_ns_, 1e17);
  overhead_ = std::max(overhead_, Nanoseconds(static_cast<std::int64_t>(cost)) + thread.stalled);
}

void Collector::flush() {
  target_.builder.write_presents();
  for (auto& [slot, thread] : threads_) settle(slot, thread);
  last_flush_ = now();

  const std::uint64_t lost = is_damaged_ ? 0 : std::min(header_.lost_events.load(), std::uint64_t{1} << 56);
  if (lost > lost_by_recorders_)
    target_.findings.add(Finding::too_many_threads, "", lost - std::exchange(lost_by_recorders_, lost));
  ftap::Writer& writer = target_.builder.writer();
  if (writer.error() != 0 && !std::exchange(has_told_of_write_error_, true)) {
    target_.findings.add(Finding::write_failed, describe_errno(writer.error()));
  }

  const Nanoseconds end = std::min(last_flush_, target_.window.end());
  writer.catalog().progress = {std::min(target_.window.begin(), end), end, overhead_,
                               lost_by_recorders_ + target_.builder.lost_count()};
  for (Diagnostic& diagnostic : target_.findings.take_changed())
    writer.catalog().diagnostics[diagnostic.name] = diagnostic;
  writer.write_catalog();
}

std::size_t Collector::drain() {
  if (is_damaged_) {
    header_.stopped.store(1);
    return 0;
  }
  const ChunkReader::Snapshot& snapshot = chunks_.take_snapshot();
  for (const std::uint32_t slot : snapshot.started) {
    threads_.emplace(slot, RecordedThread{target_.builder.new_track(chunks_.describe(slot))});
  }
  Translator translator(target_, settings_.trace_opengl != 0, wire::read_clock(settings_.clock) + counter_slack);
  if (target_.window.depends_on_presents()) {
    for (const RecordRun& run : snapshot.runs) translator.look_for_presents(run.records, threads_.at(run.slot));
    translator.show_presents_to_window();
  }

  std::size_t records = 0;
  std::size_t pending = 0;
  for (const auto& [slot, thread] : threads_) pending += thread.track.pending.size();
  for (const RecordRun& run : snapshot.runs) {
    const std::uint64_t written_before = target_.builder.span_count();
    is_damaged_ = !translator.take(run.records, threads_.at(run.slot));
    if (is_damaged_) break;
    records += run.records.size();
    pending = pending + run.records.size() - (target_.builder.span_count() - written_before);
    if (pending > most_pending_spans) {
      flush();
      pending = 0;
    }
  }
  is_damaged_ = is_damaged_ || snapshot.is_damaged;
  if (is_damaged_) {
    target_.findings.add(Finding::memory_overwritten);
    return records;
  }

  for (const std::uint32_t slot : snapshot.ended) {
    RecordedThread& thread = threads_.at(slot);
    thread.nesting.release_all(thread.track.pending);
    settle(slot, thread);
    threads_.erase(slot);
  }
  chunks_.release();
  if (now() - last_flush_ >= flush_interval) flush();
  if (target_.scale.wants_sample(wire::read_clock(settings_.clock))) {
    target_.scale.add_sample(sample_clocks(settings_.clock));
  }
  return records;
}

void Collector::finish(const std::string& ending) {
  header_.stopped.store(1);
  drain();
  for (auto& [slot, thread] : threads_) thread.nesting.release_all(thread.track.pending);
  if (!chunks_.has_seen_a_thread() && target_.findings.empty())
    target_.findings.add(Finding::recorder_not_loaded, target_.run.command.front());
  if (now() < target_.window.begin()) {
    target_.findings.add(Finding::window_not_reached);
  } else if (target_.window.depends_on_presents()) {
    target_.findings.add(Finding::frames_not_reached);
  }
  target_.run.facts[fact::ending] = ending;
  target_.builder.writer().catalog().run = target_.run;
  flush();
  target_.builder.writer().finish();
}

}  // namespace frametap
