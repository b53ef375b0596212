#include "export/timeline/tracks.h"
#include "analysis/sensors.h"

namespace frametap::inline exports {
namespace {

constexpr std::int32_t first_made_up_task = 1'500'000'000;

}  // namespace

Tracks::Tracks(const Capture& capture, TraceWriter& writer)
    : capture_(capture), writer_(writer), labels_(capture.names.size()), threads_(capture.threads.size()) {
  // After an exec, it goes by its latest program.
  for (const Thread& thread : capture.threads) programs_[thread.pid] = thread.program;
}

LabelId Tracks::label(const std::string& name, std::string_view category) {
  writer_.declare(Label{name, category});
  return LabelId{label_count_++};
}

LabelId Tracks::declare_label(NameId id) {
  const Name& name = capture_.names[id];
  Label about{printed_name(name), name_of(name.category)};
  if (name.category == category::zone) std::tie(about.file, about.line) = file_and_line(name);
  writer_.declare(about);
  return labels_[id].emplace(LabelId{label_count_++});
}

Tracks::Ids Tracks::ids_of(ThreadId id) {
  const Thread& thread = capture_.threads[id];
  const auto fits = [](std::int64_t number) { return number > 0 && number < first_made_up_task; };
  const auto made_up = [&](std::int64_t tid) {
    return made_up_ids_.try_emplace({thread.pid, tid}, first_made_up_task + std::ssize(made_up_ids_)).first->second;
  };
  // Perfetto takes a thread id to be unique on the machine, which it is not in a trace of Chrome's or PyTorch's.
  const bool keeps_tid =
      fits(thread.tid) && owners_of_tids_.try_emplace(thread.tid, thread.pid).first->second == thread.pid;
  return {fits(thread.pid) ? thread.pid : made_up(-1), keeps_tid ? thread.tid : made_up(thread.tid)};
}

TrackId Tracks::declare(const Track& track) {
  writer_.declare(track);
  return TrackId{track_count_++};
}

TrackId Tracks::process_track(ThreadId thread) {
  const std::int32_t pid = ids_of(thread).first;
  const auto [entry, is_new] = tasks_.try_emplace({pid, 0});
  if (is_new) entry->second = declare({Track::Kind::process, programs_[capture_.threads[thread].pid], pid});
  return entry->second;
}

TrackId Tracks::thread_track(ThreadId thread) {
  process_track(thread);
  const Ids ids = ids_of(thread);
  const auto [entry, is_new] = tasks_.try_emplace(ids);
  if (is_new)
    entry->second = declare(
        {Track::Kind::thread, capture_.threads[thread].name, ids.first, ids.second, {}, Track::Content::calls, thread});
  return entry->second;
}

Lanes& Tracks::row(ThreadId thread, TrackId parent, const std::string& name, Lanes::Nesting nesting,
                   Track::Content content, QueueId queue) {
  if (const auto known = rows_.find({parent, name}); known != rows_.end()) return known->second;
  const Track another{
      Track::Kind::row, name.empty() ? "Overlapping" : name, ids_of(thread).first, 0, parent, content, thread, queue};
  const auto add_track = [this, another] { return declare(another); };
  return rows_.try_emplace({parent, name}, writer_, name.empty() ? parent : add_track(), nesting, add_track)
      .first->second;
}

Lanes& Tracks::declare_thread(ThreadId thread) {
  return *(threads_[thread] = &row(thread, thread_track(thread), "", Lanes::Nesting::by_time, Track::Content::calls));
}

Lanes& Tracks::under_thread(ThreadId thread, const std::string& name, Track::Content content) {
  return row(thread, thread_track(thread), name, Lanes::Nesting::never, content);
}

Lanes& Tracks::under_process(ThreadId thread, const std::string& name, Lanes::Nesting nesting, Track::Content content,
                             QueueId queue) {
  return row(thread, process_track(thread), name, nesting, content, queue);
}

TrackId Tracks::counter(ThreadId thread, NameId id) {
  const Name& name = capture_.names[id];
  const auto [entry, is_new] = counters_.try_emplace({capture_.threads[thread].pid, id});
  if (is_new)
    entry->second = declare({name.category == category::counter ? Track::Kind::counter : Track::Kind::bytes, name.text,
                             ids_of(thread).first, 0, process_track(thread)});
  return entry->second;
}

std::pair<TrackId, LabelId> Tracks::sensor(const SensorSample& sample) {
  const auto [entry, is_new] = sensors_.try_emplace({sample.device, sample.sensor});
  if (!is_new) return entry->second;
  const std::string title = title_of(capture_, sample);
  return entry->second = {declare({Track::Kind::counter, title, ids_of({}).first, 0, process_track({})}),
                          label(title, "sensor")};
}

void Tracks::finish() {
  for (auto& [key, lanes] : rows_) lanes.finish();
}

}  // namespace frametap::inline exports
