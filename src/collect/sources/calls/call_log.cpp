#include "collect/sources/calls/call_log.h"

#include "base/text.h"
#include "model/diagnostics.h"

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

/// Over all threads. It bounds the collector's memory when many are busy.
constexpr std::size_t most_pending_spans = 262144;
/// How far another CPU's counter may be ahead of ours.
constexpr wire::Ticks counter_slack = 1 << 24;

}  // namespace

CallLog::CallLog(Target& target, const Sources& sources, ThreadStates& states, Setup setup)
    : target_(target),
      sources_(sources),
      states_(states),
      header_(setup.header),
      call_cost_ns_(setup.call_cost_ns),
      child_names_(std::move(setup.child_names)),
      chunks_(header_, std::move(setup.chunk_at)),
      annotations_(target, header_.annotation_names) {
  target.builder.name_of_library_call = std::bind_front(&AnnotationNames::of_call, &annotations_);
}

Translator CallLog::translator() {
  return {target_, sources_, annotations_, wire::read_clock(target_.settings.clock) + counter_slack};
}

void CallLog::look_ahead(Nanoseconds /*now*/) {
  if (is_damaged_ || target_.is_finishing) header_.stopped.store(1);
  if (is_damaged_) return;
  snapshot_ = &chunks_.take_snapshot();
  for (const std::uint32_t slot : snapshot_->started) {
    const Thread thread = chunks_.describe(slot);
    const bool is_visible = !chunks_.has_foreign_ids(slot);
    const auto [key, id] = states_.begin(thread, !is_visible);
    lifetimes_.begin(thread, is_visible);
    for (const auto& source : sources_) source->add_thread(thread, id, is_visible);
    threads_.emplace(slot, RecordedThread{{thread, {id}}, key});
  }
  if (!target_.window.depends_on_events()) return;
  Translator scout = translator();
  for (const RecordRun& run : snapshot_->runs) scout.look_for_edges(run.records, threads_.at(run.slot));
  scout.show_edges_to_window();
}

void CallLog::poll(Nanoseconds now) {
  if (is_damaged_) return;
  Translator reader = translator();
  std::size_t records = 0;
  std::size_t pending = 0;
  for (const auto& [slot, thread] : threads_) pending += thread.track.pending.size();
  for (const RecordRun& run : snapshot_->runs) {
    const std::uint64_t written_before = target_.builder.span_count();
    is_damaged_ = !reader.take(run.records, threads_.at(run.slot));
    if (is_damaged_) break;
    records += run.records.size();
    pending = pending + run.records.size() - (target_.builder.span_count() - written_before);
    if (pending > most_pending_spans) flush(), pending = 0;
  }
  target_.is_busy = records >= wire::Chunk::capacity / 4;
  is_damaged_ = is_damaged_ || snapshot_->is_damaged;
  if (is_damaged_) return target_.findings.add(diagnostics::recording_overwritten);

  for (const std::uint32_t slot : snapshot_->ended) {
    RecordedThread& thread = threads_.at(slot);
    thread.nesting.release_all(thread.track.pending);
    settle(slot, thread);
    states_.end(thread.state_key, thread.track.pending.thread);
    lifetimes_.end(thread.track.thread, now);
    threads_.erase(slot);
  }
  chunks_.release();
  for (const ProcessId process : lifetimes_.take_gone(now)) target_.gone.push_back(process);
}

void CallLog::take(const Note& note) {
  CaptureBuilder& builder = target_.builder;
  const Event& event = note.event;
  if (const auto name = note.as<wire::ThreadName>())
    return builder.name_thread(note.process(), static_cast<std::int64_t>(name->tid), text_of(name->name));
  if (wire::Label label = 0; wire::NoteType{event.head.name()} == wire::LabelText::type &&
                             event.head.value() >= sizeof label && event.head.value() <= sizeof(wire::LabelText)) {
    const auto* bytes = reinterpret_cast<const char*>(event.following.data());
    std::memcpy(&label, bytes, sizeof label);
    return builder.define(label, {bytes + sizeof label, event.head.value() - sizeof label});
  }

  if (!target_.window.contains(note.time)) return;
  const auto add_range = [&](NameId name, wire::Ticks end) {
    const Nanoseconds until = std::max(note.time, target_.past_time(end));
    if (until <= target_.window.latest_end()) builder.add_range(note.track, name, note.time, until - note.time);
  };
  if (const auto range = note.as<wire::Range>())
    add_range(builder.name_of(range->label, ranges_of(range->is_vulkan != 0 ? Api::vulkan : Api::opengl)), range->end);
  if (const auto counter = note.as<wire::CounterValue>()) {
    const auto slot = static_cast<std::uint32_t>(counter->name);
    const auto value = std::bit_cast<double>(counter->bits);
    if (!std::isfinite(value)) return target_.findings.add(diagnostics::counter_not_a_number);
    if (annotations_.is_counter(slot))
      builder.add(CounterSample{note.track.pending.thread, annotations_.at(slot), note.time, value});
  }
}

/// Writes what a thread has pending, and brings its name and its share of the overhead up to date.
void CallLog::settle(std::uint32_t slot, RecordedThread& thread) {
  target_.builder.rename(thread.track, chunks_.describe(slot).name);
  target_.builder.write(thread.track);
  thread.track.pending = {thread.track.pending.thread};
  thread.track.ranges = {};
  if (thread.has_zones) with_zones_.insert(thread.track.thread.process);

  const ThreadTally tally = chunks_.tally(slot);
  const ThreadTally seen = std::exchange(thread.tally_seen, tally);
  // The tally is read only now and then, so at the window's edges a part of its growth is taken.
  const Nanoseconds time = target_.now();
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
    target_.findings.add(diagnostics::calls_without_states, "", unmarked);
  }
  const double cost = std::min(static_cast<double>(thread.timed_calls) * call_cost_ns_, 1e17);
  target_.overhead.set_recorders_cost(Nanoseconds(static_cast<std::int64_t>(cost)) + thread.held_up);
}

void CallLog::flush() {
  for (auto& [slot, thread] : threads_) settle(slot, thread);
  last_flush_ = target_.now();
  if (const std::uint64_t count = target_.builder.take_nameless_count())
    target_.findings.add(diagnostics::too_many_range_names, "", count);
  if (is_damaged_) return;
  const std::uint64_t lost = std::min(header_.lost_events.load(), std::uint64_t{1} << 56);
  const bool lacks_address_space = header_.lacked_address_space.load() != 0;
  if (lacks_address_space && !std::exchange(has_lacked_address_space_, true))
    target_.findings.add(diagnostics::out_of_address_space);
  std::uint64_t& known = target_.progress.lost_events;
  if (lost > known && !lacks_address_space) target_.findings.add(diagnostics::too_many_threads, "", lost - known);
  known = std::max(known, lost);
}

void CallLog::forget(ProcessId process) {
  if (with_zones_.erase(process) > 0) has_lost_process_with_zones_ = true;
}

void CallLog::list_markers(std::vector<std::string>& names) const {
  for (std::string& text : target_.builder.range_names()) names.push_back(std::move(text));
  for (std::uint32_t id = 0; id < wire::function_count; ++id) names.emplace_back(wire::name_of(wire::FunctionId{id}));
  for (std::string& text : annotations_.texts()) names.push_back(std::move(text));
}

std::pair<const RecordedThread*, const wire::ThreadSlot*> CallLog::find(ThreadId id) const {
  for (const auto& [slot, thread] : threads_) {
    if (thread.track.pending.thread == id && !is_damaged_)
      return {&thread, chunks_.has_foreign_ids(slot) ? nullptr : &header_.slots[slot]};
  }
  return {};
}

void CallLog::finish() {
  for (auto& [slot, thread] : threads_) thread.nesting.release_all(thread.track.pending);
  const RunInfo& run = target_.run;
  Findings& findings = target_.findings;
  if (!chunks_.has_seen_a_thread() && !findings.has_gap())
    findings.add(diagnostics::recorder_not_loaded, run.command.front());
  // Many programs look whether there is Vulkan, and then draw with OpenGL, which names a device.
  if (run.device.empty() && run.vulkan == VulkanUse::loader) findings.add(diagnostics::no_vulkan_driver);
  if (run.device.empty() && run.vulkan == VulkanUse::driver) findings.add(diagnostics::no_vulkan_instance);
  if (run.python == PythonProfiling::asked) findings.add(diagnostics::no_python);
  for (std::size_t rule = 0; rule < child_names_.size(); ++rule) {
    if ((header_.used_child_rules >> rule & 1) == 0) findings.add(diagnostics::child_not_seen, child_names_[rule]);
  }
}

}  // namespace frametap::inline collect
