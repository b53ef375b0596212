#include "export/timeline/trace.h"

#include <fmt/format.h>

#include <numeric>

#include "base/external_sorter.h"
#include "export/timeline/paths.h"
#include "export/timeline/tracks.h"
#include "reports/devices.h"

namespace frametap::inline exports {
namespace {

using Nesting = Lanes::Nesting;

struct OuterWorkFirst {
  bool operator()(const GpuWork& a, const GpuWork& b) const {
    return a.start != b.start ? a.start < b.start : a.end > b.end;
  }
};

/// Those that start before `end`. A timeline holds a batch for each thread, so with many they are sorted on disk.
template <class Visit>
void for_spans_in_order(const CaptureReader& reader, Nanoseconds end, const TimeFilter& only, Visit visit) {
  constexpr std::size_t most_merged_threads = 256;
  if (!only && reader.capture().threads.size() <= most_merged_threads) {
    Timeline timeline(reader.spans(), nullptr);
    for (std::optional<Span> span; (span = timeline.next()) && span->start < end;) visit(*span);
    return;
  }
  ExternalSorter<Span, OuterFirst> in_order;
  const BatchSource next = reader.spans();
  for (SpanBatch batch; next(batch);) {
    // A range with the very times of one inside it was stored after that one.
    for (std::size_t row = batch.size(); row-- > 0;) {
      if (batch.starts[row] < end && (!only || only(batch.starts[row], batch.starts[row] + batch.durations[row])))
        in_order.add({batch.starts[row], batch.durations[row], batch.names[row], batch.thread});
    }
  }
  while (const Span* span = in_order.next()) visit(*span);
}

class Layout {
 public:
  Layout(const Analysis& analysis, TraceWriter& writer, const TimeFilter& only)
      : analysis_(analysis),
        only_(only),
        capture_(analysis.capture),
        selection_(analysis.selection),
        writer_(writer),
        tracks_(capture_, writer),
        paths_(analysis, only) {}

  void write() {
    for (const StreamId id : capture_.streams.ids()) add_frames(id);
    add_spans();
    add_gpu_work();
    add_states();
    paths_.write(tracks_);
    add_messages();
    add_counters();
    if (writer_.takes_samples()) add_samples();
    tracks_.finish();
    writer_.finish();
  }

 private:
  [[nodiscard]] bool is_wanted(Nanoseconds start, Nanoseconds end) const { return !only_ || only_(start, end); }

  void add_frames(StreamId id) {
    const FrameStream& stream = capture_.streams[id];
    const FrameRange range = selection_.frames_of(stream);
    if (range.size() == 0) return;
    const ThreadId thread = stream.presents[range.first].thread;
    const LabelId label = tracks_.label("Frame", "frame");
    Lanes& lanes = tracks_.under_process(thread, "Frames of " + stream.name);
    std::vector<std::uint32_t> indices;
    for (auto index = static_cast<std::uint32_t>(range.first); index < range.last; ++index) {
      if (is_wanted(stream.presents[index].start, stream.presents[index].end)) indices.push_back(index);
    }
    // They are in order of their ends, and those with gaps may overlap.
    if (stream.has_gaps)
      std::ranges::stable_sort(indices, {}, [&](std::size_t index) { return stream.presents[index].start; });
    std::string name;
    std::vector<Annotation> notes;
    for (const std::size_t index : indices) {
      name.assign("Frame ").append(fmt::format_int(stream.frame_at(index)).c_str());
      notes = {{"frame", stream.frame_at(index)}};
      if (const auto time = analysis_.frame_costs->cpu(id, index)) notes.push_back({"cpu_ns", time->count()});
      if (const auto time = analysis_.frame_costs->gpu(id, index)) notes.push_back({"gpu_ns", time->count()});
      index < first_timed(stream)
          ? lanes.add_instant({label, stream.presents[index].end, {}, name, notes})
          : lanes.add({label, frame_begin(stream, index), frame_time(stream, index), name, notes});
    }
    if (stream.display.kind == Display::Kind::window) add_vsyncs(stream, range, thread);
  }

  void add_vsyncs(const FrameStream& stream, FrameRange range, ThreadId thread) {
    const LabelId label = tracks_.label(has_inferred_times(stream) ? "Vsync (inferred)" : "Vsync", "vsync");
    Lanes& lanes = tracks_.under_process(thread, "Display of " + stream.name);
    for (std::size_t index = range.first; index < range.last; ++index) {
      const Annotation notes[] = {{"frame", stream.frame_at(index)}};
      if (const auto time = displayed_at(stream, index); time && is_wanted(*time, *time))
        lanes.add_instant({label, *time, {}, {}, notes});
    }
  }

  void add_spans() {
    enum class Place : std::uint8_t { nowhere, thread, instant, aside };
    ById<NameId, Place> placements;
    for (const NameId id : capture_.names.ids()) {
      const Category category = capture_.names[id].category;
      placements.add(category == category::wake_up || !selection_.keeps(id) ? Place::nowhere
                     : category == category::nvtx_mark                      ? Place::instant
                     : category == category::nvtx_start_end                 ? Place::aside
                                                                            : Place::thread);
    }
    for_spans_in_order(analysis_.reader, selection_.end(), only_, [&](const Span& span) {
      const Place placement = placements[span.name];
      if (placement == Place::nowhere || span.start < selection_.begin() || !selection_.keeps(span.thread)) return;
      const TraceEvent event{tracks_.label(span.name), span.start, span.duration};
      if (placement == Place::thread) [[likely]] {
        tracks_.of_thread(span.thread).add(event);
      } else if (placement == Place::instant) {
        tracks_.of_thread(span.thread).add_instant(event);
      } else {
        tracks_.under_thread(span.thread, "NVTX start/end", Track::Content::calls).add(event);
      }
    });
  }

  Lanes& lanes_for(const GpuWork& work) {
    const Category category = work.is_batch() ? category::other : capture_.names[work.name].category;
    Lanes*& lanes = gpu_lanes_[{capture_.threads[work.thread].process, work.queue, category}];
    if (lanes != nullptr) return *lanes;
    const bool nests = !work.is_batch() && layer_of(category) != Layer::compute;
    const char* kind = work.is_batch()                     ? "busy"
                       : category == category::cuda_kernel ? "kernels"
                       : category == category::cuda_memory ? "memory"
                       : category == category::zone_gpu    ? "zones"
                       : is_gpu_range(category)            ? "ranges"
                                                           : "work";
    const std::string name = fmt::format("GPU {} ({})", kind, describe_device(capture_, work.queue));
    return *(lanes = &tracks_.under_process(work.thread, name, nests ? Nesting::by_time : Nesting::never,
                                            work.is_batch() ? Track::Content::gpu_batches : Track::Content::gpu_work,
                                            work.queue));
  }

  void add_gpu_work() {
    ExternalSorter<GpuWork, OuterWorkFirst> in_order;
    for_each_row<GpuWork>(analysis_.reader, [&](const GpuWork& work) {
      if (selection_.keeps(work.queue)) paths_.add(work);
      if (work.is_measured && selection_.keeps(work) && is_wanted(work.start, work.end)) in_order.add(work);
    });
    const LabelId batch = tracks_.label("GPU busy", "gpu_batch");
    while (const GpuWork* work = in_order.next()) {
      const Annotation busy[] = {{"busy_ns", work->busy.count()}};
      const Nanoseconds duration = work->end - work->start;
      lanes_for(*work).add({work->is_batch() ? batch : tracks_.label(work->name),
                            work->start,
                            duration,
                            {},
                            std::span(busy, work->busy != duration ? 1 : 0),
                            nullptr,
                            work});
    }
  }

  /// A stretch may hold several states, of which only the totals are known.
  void add_states() {
    ExternalSorter<StateSpan, ByMember<&StateSpan::start>> in_order;
    for_each_row<StateSpan>(analysis_.reader, [&](const StateSpan& whole) {
      paths_.add(whole);
      const StateSpan span = clipped(whole, selection_.begin(), selection_.end());
      if (span.duration > Nanoseconds{} && selection_.keeps(span.thread) && is_wanted(span.start, span.end()))
        in_order.add(span);
    });
    const bool has_runnable = capture_.run.provenance.has_runnable;
    std::vector<LabelId> labels;
    for (const char* name : {"Running", "Runnable", has_runnable ? "Blocked" : "Not running", "Mostly running",
                             "Mostly runnable", "Mostly blocked"})
      labels.push_back(tracks_.label(name, "thread_state"));
    ById<ThreadId, Lanes*> lanes(capture_.threads.size());
    while (const StateSpan* span = in_order.next()) {
      const Annotation parts[] = {{"running_ns", span->running.count()},
                                  {"runnable_ns", span->runnable.count()},
                                  {"blocked_ns", span->blocked().count()}};
      const Annotation* most = std::ranges::max_element(parts, {}, &Annotation::value);
      const std::size_t mixed = most->value < span->duration.count() ? std::size(parts) : 0;
      Lanes*& its = lanes[span->thread];
      if (its == nullptr) its = &tracks_.under_thread(span->thread, "State", Track::Content::states);
      its->add({labels[mixed + static_cast<std::size_t>(most - parts)],
                span->start,
                span->duration,
                {},
                std::span(parts, mixed),
                span});
    }
  }

  void add_messages() {
    const LabelId label = tracks_.label("Message", "message");
    for_each_row<Message>(analysis_.reader, [&](const Message& message) {
      if (selection_.keeps(message))
        tracks_.under_thread(message.thread, message.zone == no_name ? "Messages" : "Texts of zones")
            .add_instant({label, message.time, {}, message.text});
    });
  }

  void add_samples() {
    for_each_row<StackSample>(analysis_.reader, [&](const StackSample& sample) {
      if (sample.kind == StackSample::Kind::cpu && selection_.keeps(sample))
        writer_.sample(tracks_.thread_track(sample.thread), sample.time, sample.stack, analysis_.stacks());
    });
  }

  void add_counters() {
    for_each_row<CounterSample>(analysis_.reader, [&](const CounterSample& sample) {
      if (selection_.keeps(sample))
        writer_.count(tracks_.counter(sample.thread, sample.name), tracks_.label(sample.name), sample.time,
                      sample.value);
    });
    for_each_row<SensorSample>(analysis_.reader, [&](const SensorSample& sample) {
      if (capture_.threads.empty() || !selection_.keeps(sample)) return;
      const auto [track, label] = tracks_.sensor(sample);
      writer_.count(track, label, sample.time, sample.value);
    });
  }

  const Analysis& analysis_;
  const TimeFilter& only_;
  const Capture& capture_;
  const Selection& selection_;
  TraceWriter& writer_;
  Tracks tracks_;
  PathTracks paths_;
  std::map<std::tuple<ProcessId, QueueId, Category>, Lanes*> gpu_lanes_;
};

}  // namespace

void write_trace(const Analysis& analysis, TraceWriter& writer, const TimeFilter& only) {
  Layout(analysis, writer, only).write();
}

}  // namespace frametap::inline exports
