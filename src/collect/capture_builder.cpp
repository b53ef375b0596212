#include "collect/capture_builder.h"

#include "import/events/traits.h"

#include <fmt/format.h>

#include <algorithm>
#include "base/secrets.h"

namespace frametap::inline collect {

static_assert(std::string_view(own_frame_mark) == wire::own_frame_mark);

CaptureBuilder::CaptureBuilder(std::shared_ptr<store::BlockSink> sink, std::string frame_marker,
                               const wire::Settings& settings)
    : writer_(std::move(sink)),
      frame_marker_(std::move(frame_marker)),
      settings_(settings),
      function_names_(wire::function_count, no_name),
      plain_call_names_(function_names_) {}

CaptureBuilder::KnownThread& CaptureBuilder::known_thread(ProcessId process, std::int64_t tid) {
  // No more threads than this can be recording, so most are long gone. The newest stay, and so does each process's
  // first.
  if (known_threads_.size() > 4 * wire::max_threads) {
    std::erase_if(known_threads_, [this](const auto& entry) {
      const KnownThread& known = entry.second;
      return !known.id ||
             (index_of(*known.id) + 2 * wire::max_threads < thread_count_ && known.thread.tid != known.thread.pid);
    });
  }
  return known_threads_[{process, tid}];
}

ThreadId CaptureBuilder::add_thread(const Thread& thread) {
  KnownThread& known = known_thread(thread.process, thread.tid);
  const ThreadId id = std::exchange(known.is_unclaimed, false) && known.id ? *known.id : ThreadId{thread_count_++};
  replace_thread(id, thread);
  return id;
}

void CaptureBuilder::replace_thread(ThreadId id, const Thread& thread) {
  KnownThread& known = known_thread(thread.process, thread.tid);
  known.id = id;
  known.thread = thread;
  if (!known.given_name.empty()) known.thread.name = known.given_name;
  if (known.has_zones) known.thread.is_silent = false;
  writer_.define(id, known.thread);
}

ThreadId CaptureBuilder::share_thread(const Thread& thread) {
  KnownThread& known = known_thread(thread.process, thread.tid);
  known.has_zones = true;
  if (!known.id) known = {ThreadId{thread_count_++}, thread, known.given_name, true, true};
  const ThreadId id = known.id.value_or(ThreadId{});
  replace_thread(id, Thread(known.thread));
  return id;
}

void CaptureBuilder::rename(Track& track, const std::string& name) {
  const std::string& given = known_thread(track.thread.process, track.thread.tid).given_name;
  const std::string& best = given.empty() ? name : given;
  if (best == track.thread.name) return;
  track.thread.name = best;
  replace_thread(track.pending.thread, track.thread);
}

void CaptureBuilder::name_thread(ProcessId process, std::int64_t tid, std::string name) {
  KnownThread& known = known_thread(process, tid);
  known.given_name = std::move(name);
  if (known.id) replace_thread(*known.id, Thread(known.thread));
}

NameId CaptureBuilder::define(const Name& name) {
  const NameId id{name_count_++};
  redefine(id, name);
  return id;
}

NameId CaptureBuilder::define(wire::FunctionId function) {
  const Traits traits = traits_of(function);
  const Category category = wire::is_graphics(function) ? calls_of(api_of(function)) : category::os;
  const NameId name = define({wire::name_of(function), category, traits});
  function_names_[static_cast<std::uint32_t>(function)] = name;
  if (!traits.present && settings_.traces(function)) plain_call_names_[static_cast<std::uint32_t>(function)] = name;
  return name;
}

NameId CaptureBuilder::object_name(const std::string& text) {
  constexpr std::size_t most_objects = 50'000;
  const bool has_room = objects_.size() < most_objects || objects_.contains(text);
  const auto [entry, is_new] = objects_.try_emplace(has_room ? text : "(other objects)");
  if (is_new) entry->second = define({without_secrets(entry->first), category::text, {}});
  return entry->second;
}

NameId CaptureBuilder::stall_name() {
  if (stall_name_ == no_name) stall_name_ = define({"waiting for frametap", category::profiler, {}});
  return stall_name_;
}

NameId CaptureBuilder::name_of(wire::FunctionId function, Category category) {
  const auto [entry, is_new] = other_names_.try_emplace({function, category});
  if (is_new) entry->second = define({wire::name_of(function), category, {}});
  return entry->second;
}

CaptureBuilder::LabelNames* CaptureBuilder::find_label(wire::Label label) {
  return labels_.size() < most_labels || labels_.contains(label) ? &labels_[label] : &nameless_;
}

NameId CaptureBuilder::name_of(wire::Label label, Category category) {
  LabelNames* known = find_label(label);
  if (known == &nameless_) ++nameless_count_;
  const auto [entry, is_new] = known->names.try_emplace(category);
  if (is_new) entry->second = define({known->text, category, {}});
  return entry->second;
}

void CaptureBuilder::define(wire::Label label, std::string text) {
  LabelNames* known = find_label(label);
  if (known == &nameless_ || known->text == text) return;
  known->text = std::move(text);
  for (const auto& [category, id] : known->names) writer_.define(id, {known->text, category, {}});
}

std::string CaptureBuilder::text_of(wire::Label label) const {
  const auto found = labels_.find(label);
  return found != labels_.end() ? found->second.text : "";
}

std::vector<std::string> CaptureBuilder::range_names() const {
  std::vector<std::string> names;
  names.reserve(labels_.size());
  for (const auto& [label, known] : labels_) names.push_back(known.text);
  return names;
}

QueueId CaptureBuilder::queue_of(ProcessId process, wire::DeviceNumber number) {
  if (number == wire::opengl_device) return opengl_queue;
  const auto [entry, is_new] = queues_.try_emplace({process, number});
  if (is_new) entry->second = add_queue("Vulkan");
  return entry->second;
}

QueueId CaptureBuilder::add_queue(const std::string& name) {
  writer_.define(QueueId{++queue_count_}, {name});
  return QueueId{queue_count_};
}

void CaptureBuilder::write_ranges(Track& track) {
  track.ranges.thread = track.pending.thread;
  write(track.ranges);
}

std::optional<StreamId> CaptureBuilder::stream_of(Surface surface) const {
  const auto found = surfaces_.find(surface);
  return found != surfaces_.end() ? found->second.stream : std::nullopt;
}

std::string CaptureBuilder::marker_of(Surface surface) const {
  return surface != Surface::marker_of(surface.process) ? "" : frame_marker_.empty() ? own_frame_mark : frame_marker_;
}

bool CaptureBuilder::has_seen_frame_marker() const {
  return has_forgotten_marker_ || std::any_of(surfaces_.begin(), surfaces_.end(), [](const auto& entry) {
           return entry.first == Surface::marker_of(entry.first.process);
         });
}

void CaptureBuilder::forget(ProcessId process) {
  has_forgotten_marker_ = has_forgotten_marker_ || surfaces_.contains(Surface::marker_of(process));
  const auto first_thread = known_threads_.lower_bound({process, INT64_MIN});
  const auto last_thread = known_threads_.upper_bound({process, INT64_MAX});
  const auto first_surface = surfaces_.lower_bound({process, 0});
  const auto last_surface = surfaces_.upper_bound(Surface::marker_of(process));
  if (first_surface != last_surface ||
      std::any_of(first_thread, last_thread, [](const auto& entry) { return entry.second.has_zones; }))
    has_forgotten_measured_process_ = true;
  surfaces_.erase(first_surface, last_surface);
  frames_so_far_.erase(process);
  queues_.erase(queues_.lower_bound({process, 0}), queues_.upper_bound({process, UINT64_MAX}));
  known_threads_.erase(first_thread, last_thread);
}

void CaptureBuilder::describe(Surface surface, const Display& display) {
  SurfaceState& state = surfaces_.at(surface);
  if (!state.stream || state.entry.display == display) return;
  state.entry.display = display;
  writer_.define(*state.stream, state.entry);
}

void CaptureBuilder::add_set(Surface surface, const FrameSet& set, std::int64_t every) {
  const auto [entry, is_new] = surfaces_.try_emplace(surface);
  if (is_new)
    entry->second = {(set.first_frame - 1) / every,
                     std::nullopt,
                     {.marker = set.marker, .has_gaps = set.has_gaps, .marker_every = every}};
}

void CaptureBuilder::add_present(Surface surface, const std::string& program, const Present& present) {
  SurfaceState& state = surfaces_[surface];
  StreamInfo& entry = state.entry;
  const bool is_marker = surface == Surface::marker_of(surface.process);
  if (!state.stream) {
    state.stream = StreamId{stream_count_++};
    entry.name = fmt::format("{} #{}", program, stream_count_);
    entry.first_frame = state.skipped + 1;
    if (is_marker) entry.marker = marker_of(surface);
    if (is_marker && settings_.frame_marker_every > 1) entry.marker_every = settings_.frame_marker_every;
    if (entry.is_marked()) entry.name += fmt::format(" ({})", entry.marker);
    writer_.define(*state.stream, entry);
  }
  Presents& presents = pending_presents_[*state.stream];
  presents.push_back(present);
  if (see_present) see_present(*state.stream, entry, present);
  FramesSoFar& frames = frames_so_far_[surface.process];
  if (frames.count == 0) {
    frames = {1, present.end, {}, *state.stream, present};
  } else if (present.end > frames.present.end) {
    frames = {frames.count + 1, frames.first_end, std::max(frames.longest_gap, present.end - frames.present.end),
              *state.stream, present};
  }
  if (is_marker || (frame_marker_.empty() && (!entry.is_marked() || entry.marker == tracy_frame_mark)))
    ++present_count_;
  if (presents.size() == store::max_rows) write_presents();
}

void CaptureBuilder::write(SpanBatch& batch) {
  if (batch.size() == 0) return;
  // Presents first: wherever the file is cut, it then has the frames of all its calls.
  write_presents();
  if (!writer_.write_spans(batch)) lost_count_ += batch.size();
  batch.resize(0);
}

void CaptureBuilder::write(Track& track) {
  span_count_ += track.pending.size();
  write(track.pending);
  write_ranges(track);
}

void CaptureBuilder::write_presents() {
  for (const auto& [stream, presents] : pending_presents_) writer_.write_presents(stream, presents);
  pending_presents_.clear();
}

}  // namespace frametap::inline collect
