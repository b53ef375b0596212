#include "collect/collector.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "live/answers.h"

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

/// A killed frametap loses at most this much of the run.
constexpr Nanoseconds flush_interval = 250ms;
/// Over all threads. It bounds the collector's memory when many are busy.
constexpr std::size_t most_pending_spans = 262144;
/// How far another CPU's counter may be ahead of ours.
constexpr wire::Ticks counter_slack = 1 << 24;

}  // namespace

Collector::Collector(wire::Header& header, ChunkReader::ChunkAt chunk_at, Descriptor file, Setup setup)
    : header_(header),
      call_cost_ns_(setup.call_cost_ns),
      capture_range_(setup.window.range ? setup.window.range->as_typed : ""),
      child_names_(std::move(setup.child_names)),
      chunks_(header, std::move(chunk_at)),
      target_{setup.settings,
              std::move(setup.run),
              std::move(setup.scale),
              Window(setup.window),
              CaptureBuilder(std::move(file), setup.frame_marker, setup.settings),
              {}},
      logs_{GpuLog(target_),
            DisplayLog(target_, header),
            ThreadStates(target_, setup.state_source, std::move(setup.switches)),
            AnnotationNames(target_, header.annotation_names),
            MemoryLog(target_),
            TracyClients(target_, header.tracy, setup.frame_marker)} {
  target_.builder.writer().catalog().run = target_.run;
  target_.builder.writer().write_catalog();
}

/// Writes what a thread has pending, and brings its name and its share of the overhead up to date.
void Collector::settle(std::uint32_t slot, RecordedThread& thread) {
  target_.builder.rename(thread.track, chunks_.describe(slot).name);
  target_.builder.write(thread.track);
  thread.track.pending = {thread.track.pending.thread};
  thread.track.ranges = {};
  if (thread.has_zones) with_zones_.insert(thread.track.thread.process);

  const ThreadTally tally = chunks_.tally(slot);
  const ThreadTally seen = std::exchange(thread.tally_seen, tally);
  // The tally is read only now and then, so at the window's edges a part of its growth is taken.
  const Nanoseconds time = now();
  const Nanoseconds inside =
      std::min(time, target_.window.end()) - std::min(time, std::max(last_flush_, target_.window.begin()));
  const double share = inside > 0ns ? to_seconds(inside) / to_seconds(time - last_flush_) : 0;
  const auto growth = [share](std::uint64_t before, std::uint64_t after) {
    return after > before ? std::min(static_cast<double>(after - before), 1e15) * share : 0;
  };
  thread.timed_calls += static_cast<std::uint64_t>(growth(seen.short_calls, tally.short_calls));
  thread.held_up +=
      Nanoseconds(static_cast<std::int64_t>(growth(seen.own_time, tally.own_time) / target_.settings.ticks_per_ns));
  if (const auto unmarked = static_cast<std::uint64_t>(growth(seen.unmarked_calls, tally.unmarked_calls))) {
    target_.findings.add(Finding::unmarked_calls, "", unmarked);
  }
  const double cost = std::min(static_cast<double>(thread.timed_calls) * call_cost_ns_, 1e17);
  overhead_ = std::max(overhead_, Nanoseconds(static_cast<std::int64_t>(cost)) + thread.held_up);
}

void Collector::flush() {
  logs_.tracy.flush();
  target_.builder.write_presents();
  for (auto& [slot, thread] : threads_) settle(slot, thread);
  target_.builder.write_tables();
  last_flush_ = now();
  if (const std::uint64_t count = target_.builder.take_nameless_count())
    target_.findings.add(Finding::too_many_ranges, "", count);

  const std::uint64_t lost = is_damaged_ ? 0 : std::min(header_.lost_events.load(), std::uint64_t{1} << 56);
  const bool lacks_address_space = !is_damaged_ && header_.lacked_address_space.load() != 0;
  if (lacks_address_space && !std::exchange(has_lacked_address_space_, true))
    target_.findings.add(Finding::no_address_space);
  if (lost > lost_by_recorders_ && !lacks_address_space)
    target_.findings.add(Finding::too_many_threads, "", lost - lost_by_recorders_);
  lost_by_recorders_ = std::max(lost_by_recorders_, lost);
  target_.write_progress(last_flush_, overhead_, lost_by_recorders_);
}

void Collector::forget(ProcessId process) {
  if (with_zones_.erase(process) > 0) has_lost_process_with_zones_ = true;
  logs_.tracy.forget(process);
  logs_.gpu.give_up(process);
  logs_.display.forget(process);
  logs_.memory.forget(process);
  target_.builder.forget(process);
  target_.recent.forget(process);
}

std::size_t Collector::drain() {
  if (is_damaged_) {
    header_.stopped.store(1);
    logs_.tracy.receive(now());
    logs_.tracy.end_round();
    return 0;
  }
  const Nanoseconds snapshot_time = now();
  target_.stops.look(snapshot_time);
  const ChunkReader::Snapshot& snapshot = chunks_.take_snapshot();
  for (const std::uint32_t slot : snapshot.started) {
    const Thread thread = chunks_.describe(slot);
    const auto [key, id] = logs_.threads.begin(thread, chunks_.has_foreign_ids(slot));
    lifetimes_.begin(thread, !chunks_.has_foreign_ids(slot));
    logs_.memory.add_thread(thread, id, !chunks_.has_foreign_ids(slot));
    threads_.emplace(slot, RecordedThread{{thread, {id}}, key});
  }
  Translator translator(target_, logs_, wire::read_clock(target_.settings.clock) + counter_slack);
  if (target_.window.depends_on_events()) {
    for (const RecordRun& run : snapshot.runs) translator.look_for_edges(run.records, threads_.at(run.slot));
    translator.show_edges_to_window();
  }
  logs_.tracy.receive(snapshot_time);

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
    logs_.threads.end(thread.state_key, thread.track.pending.thread);
    lifetimes_.end(thread.track.thread, snapshot_time);
    threads_.erase(slot);
  }
  chunks_.release();
  logs_.tracy.end_round();
  logs_.threads.update(false);
  logs_.gpu.update(false);
  write_stops(false);
  logs_.display.update(snapshot_time, false);
  logs_.memory.update(snapshot_time);
  for (const ProcessId process : lifetimes_.take_gone(snapshot_time)) gone_.push_back(process);
  std::erase_if(gone_,
                [this](ProcessId process) { return !logs_.tracy.is_reading(process) && (forget(process), true); });
  look_for_hang(snapshot_time);
  if (now() - last_flush_ >= flush_interval) flush();
  if (target_.scale.wants_sample(wire::read_clock(target_.settings.clock))) {
    target_.scale.add_sample(sample_clocks(target_.settings.clock));
  }
  return records;
}

void Collector::see_cue(Cue cue, std::string_view name, Nanoseconds printed) {
  const Nanoseconds time = std::max(0ns, target_.scale.from_monotonic(printed));
  if ((cue == Cue::start || cue == Cue::phase_start) && target_.window.awaits_output()) target_.window.see_output(time);
  if (cue == Cue::stop) target_.window.see_stop_text(time);
  phases_.take(cue, name, time);
}

std::string Collector::answer(std::string_view request, pid_t sender) {
  return live::answer(request, sender,
                      {target_.recent, now(), [this](std::uint64_t label) { return logs_.gpu.text_of(label); },
                       [this](std::int64_t pid) { return logs_.memory.current(pid); }});
}

void Collector::look_for_hang(Nanoseconds time) {
  for (const ThreadId id : hangs_.due(time)) {
    for (const auto& [slot, thread] : threads_) {
      if (thread.track.pending.thread != id) continue;
      hangs_.look(time, thread.track.thread, thread.timed_calls,
                  chunks_.has_foreign_ids(slot) ? nullptr : &header_.slots[slot]);
    }
  }
}

void Collector::write_stops(bool is_last) {
  // A few hundred. The diagnostic counts them all.
  constexpr std::size_t longest_fact = 16 << 10;
  for (const Stop& stop : target_.stops.take_ended(is_last)) {
    if (stop.between(target_.window.begin(), target_.window.end()) == 0ns) continue;
    target_.findings.add(Finding::stopped);
    if (std::string& fact = target_.run.facts[fact::stops]; fact.size() < longest_fact) fact += stop.as_fact();
  }
}

void Collector::check_frame_marker() {
  const auto marker = target_.run.facts.find(fact::frame_marker);
  if (marker == target_.run.facts.end() || target_.builder.has_seen_frame_marker()) return;
  std::vector<std::string> known = target_.builder.range_names();
  for (std::uint32_t id = 0; id < wire::function_count; ++id) known.emplace_back(wire::name_of(wire::FunctionId{id}));
  for (std::string& text : logs_.annotations.texts()) known.push_back(std::move(text));
  for (std::string& text : logs_.tracy.texts()) known.push_back(std::move(text));
  std::erase(known, marker->second);
  target_.findings.add(Finding::marker_not_seen,
                       fmt::format("'{}'.{}", marker->second, suggestion(marker->second, known)));
}

void Collector::check_vulkan() {
  const auto use = target_.run.facts.find(fact::vulkan);
  // Many programs look whether there is Vulkan, and then draw with OpenGL, which names a device.
  if (use == target_.run.facts.end() || target_.run.facts.contains(fact::device)) return;
  if (use->second == vulkan_use::loader) target_.findings.add(Finding::no_vulkan_driver);
  if (use->second == vulkan_use::driver) target_.findings.add(Finding::no_vulkan_instance);
}

void Collector::finish(const std::string& ending) {
  header_.stopped.store(1);
  drain();
  logs_.tracy.finish();
  logs_.threads.update(true);
  logs_.display.update(now(), true);
  logs_.gpu.give_up(std::nullopt);
  logs_.memory.update(Nanoseconds::max());
  for (auto& [slot, thread] : threads_) thread.nesting.release_all(thread.track.pending);
  if (!chunks_.has_seen_a_thread() && !target_.findings.has_gap())
    target_.findings.add(Finding::recorder_not_loaded, target_.run.command.front());
  // Between a benchmark's phases, and after the last, no frames are due.
  if (!phases_.is_past_a_phase()) hangs_.finish(is_failure(ending));
  write_stops(true);
  check_frame_marker();
  check_vulkan();
  if (const auto python = target_.run.facts.find(fact::python);
      python != target_.run.facts.end() && python->second == "asked")
    target_.findings.add(Finding::no_python);
  for (std::size_t rule = 0; rule < child_names_.size(); ++rule) {
    if ((header_.used_child_rules >> rule & 1) == 0) target_.findings.add(Finding::child_not_seen, child_names_[rule]);
  }
  if (target_.window.awaits_output()) {
    target_.findings.add(Finding::output_not_seen, target_.run.facts[fact::start_on_output]);
  } else if (target_.window.awaits_range()) {
    target_.findings.add(Finding::capture_range_not_seen, capture_range_);
  } else if (std::min(now(), target_.window.latest_end()) < target_.window.begin()) {
    target_.findings.add(Finding::window_not_reached);
  } else if (target_.window.awaits_frames()) {
    target_.findings.add(Finding::frames_not_reached);
  }
  if (const auto text = target_.run.facts.find(fact::stop_on_output);
      text != target_.run.facts.end() && target_.window.contains(now()))
    target_.findings.add(Finding::stop_text_not_seen, text->second);
  if (const std::string phases = phases_.as_fact(); !phases.empty()) target_.run.facts[fact::phases] = phases;
  target_.run.facts[fact::ending] = ending;
  target_.builder.writer().catalog().run = target_.run;
  flush();
  target_.builder.writer().finish();
}

}  // namespace frametap::inline collect
