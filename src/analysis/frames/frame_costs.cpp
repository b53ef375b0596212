#include "analysis/frames/frame_costs.h"

#include <algorithm>
#include <utility>

#include "analysis/frames/partial_frame.h"
#include "model/busy_union.h"
#include "model/diagnostics.h"

namespace frametap::inline analysis {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds not_measured = CompactTimes::not_measured;

/// The batches of the frames that are still getting some. Results come in order, give or take the frames in flight.
class RecentUnions {
 public:
  /// Returns how much the frame's time grows in a group of queues, which may have any number.
  Nanoseconds add(FrameRef frame, std::size_t group, const GpuWork& batch) {
    Entry& entry = entries_[(index_of(frame.stream) * 97 + group * 257 + frame.index) % entries_.size()];
    if (std::exchange(entry.key, {frame, group}) != entry.key) entry.batches.clear();
    const Nanoseconds before = entry.batches.time();
    entry.batches.add(batch.start, batch.end, batch.busy);
    return entry.batches.time() - before;
  }

 private:
  struct Entry {
    std::pair<FrameRef, std::size_t> key;
    BusyUnion batches;
  };

  std::vector<Entry> entries_{4096};
};

/// When each thread's own frames end. Where many threads end the frames of one stream, each has few of them.
ById<ThreadId, std::vector<Nanoseconds>> frame_ends_by_thread(const Capture& capture, const std::string& marker) {
  ById<ThreadId, std::vector<Nanoseconds>> ends(capture.threads.size());
  for (const FrameStream& stream : capture.streams) {
    if (stream.marker != marker) continue;
    for (const Present& present : stream.presents.all()) ends[present.thread].push_back(present.end);
  }
  for (const ThreadId id : ends.ids()) std::ranges::sort(ends[id]);
  return ends;
}

bool is_flush_point(const Capture& capture, const std::string& call) {
  return std::ranges::any_of(capture.names, [&](const Name& name) {
    return name.text == call && (name.traits.flush_point || name.traits.blocking);
  });
}

}  // namespace

std::size_t FrameCosts::GroupCosts::reach(std::size_t index, std::size_t frames) {
  if (gpu.empty()) first = index;
  const std::size_t earlier = first - std::min(first, index);
  first -= earlier;
  for (CompactTimes* times : {&gpu, &doubt}) {
    times->prepend(earlier);
    // A queue that has lasted this long is likely to last to the end.
    if (index - first >= 1024) times->reserve(frames - first);
    if (index - first >= times->size()) times->resize(index - first + 1);
  }
  return index - first;
}

void FrameCosts::Costs::take_busiest(std::size_t frames) {
  if (groups.size() == 1) {
    GroupCosts& only = groups.begin()->second;
    only.reach(0, frames);
    only.reach(frames - 1, frames);
    gpu = std::move(only.gpu);
    gpu_doubt = std::move(only.doubt);
    return groups.clear();
  }
  gpu.resize(frames);
  gpu_doubt.resize(frames);
  // A GPU is at least as busy as each of its queues.
  for (const auto& [group, its] : groups) {
    for (std::size_t at = 0; at < its.gpu.size(); ++at) {
      const Nanoseconds time = gpu[its.first + at];
      if (time < 0ns || (its.gpu[at] >= 0ns && its.gpu[at] <= time)) continue;
      gpu.set(its.first + at, its.gpu[at]);
      gpu_doubt.set(its.first + at, its.doubt[at]);
    }
  }
}

FrameCosts::FrameCosts(const CaptureReader& reader, const Selection& selection)
    : streams_(reader.capture().streams.size()) {
  if (const Capture& capture = reader.capture(); !capture.has_events) {
    for (const StreamId id : streams_.ids()) {
      const LoggedFrames& logged = capture.streams[id].logged;
      streams_[id] = {logged.cpu, logged.gpu};
    }
    return;
  }
  for (const FrameMap& frames : frame_maps(reader.capture())) {
    add_cpu_times(reader, frames);
    add_gpu_times(reader, selection, frames);
  }
}

std::vector<QueueId> FrameCosts::several_queues(StreamId stream) const {
  std::vector<QueueId> ids;
  for (const auto& [group, its] : streams_[stream].groups) {
    if (const auto* queue = std::get_if<QueueId>(&group)) ids.push_back(*queue);
  }
  return ids;
}

void FrameCosts::add_cpu_times(const CaptureReader& reader, const FrameMap& frames) {
  const Capture& capture = reader.capture();
  ById<NameId, bool> ends_frame;
  for (const Name& name : capture.names) ends_frame.add(name.traits.present || name.text == frames.marker());

  ById<ThreadId, Nanoseconds> known_until(capture.threads.size(), Nanoseconds::min());
  FrameMap::Cursor cursor(frames);
  Spins& spins = spins_.emplace_back(capture);
  ById<ThreadId, std::vector<Nanoseconds>> own_ends;
  for_each_row<StateSpan>(reader, [&](const StateSpan& stored) {
    const StateSpan span = stored.for_producer ? Spins::with_producer_judged(stored) : stored;
    known_until[span.thread] = std::max(known_until[span.thread], span.end());
    if (!frames.presents_any(span.thread)) return;
    if (const std::optional<FrameRef>& frame = cursor.at(span.thread, span.start).frame) spins.add(span, *frame);
    if (span.inside != no_name && ends_frame[span.inside] && !span.for_producer) return;
    for (Nanoseconds time = span.start; time < span.end();) {
      const FrameMap::Stretch& stretch = cursor.at(span.thread, time);
      const Nanoseconds from = std::exchange(time, stretch.end);
      if (!stretch.frame) continue;
      const auto [stream, index] = *stretch.frame;
      const Presents& presents = capture.streams[stream].presents;
      Costs& costs = streams_[stream];
      costs.cpu.resize(presents.size());
      if (presents[index].thread != span.thread) {
        if (own_ends.empty()) own_ends = frame_ends_by_thread(capture, frames.marker());
        const auto next = std::ranges::upper_bound(own_ends[span.thread], time);
        if (next == own_ends[span.thread].end()) break;
        time = std::max(time, cursor.at(span.thread, *next - 1ns).begin);
        continue;
      }
      const StateSpan part = clipped(span, from, stretch.end);
      costs.cpu.add(index, part.working());
      if (!span.for_producer) continue;
      costs.for_producer.resize(presents.size());
      costs.for_producer.add(index, part.duration - part.working());
    }
  });
  spins.judge(reader);
  for (const auto& [stretch, spin] : spins.found()) {
    const auto [stream, index] = spin.frame;
    if (ends_frame[spin.call] || capture.streams[stream].presents[index].thread != stretch.first) continue;
    streams_[stream].cpu.set(index, std::max(0ns, streams_[stream].cpu[index] - spin.time));
  }
  for (const auto& [first, other] : frames.twins()) {
    if (streams_[first.stream].cpu.empty()) continue;
    streams_[other.stream].cpu.resize(capture.streams[other.stream].presents.size());
    streams_[other.stream].cpu.set(other.index, streams_[first.stream].cpu[first.index]);
  }

  for (const StreamId id : streams_.ids()) {
    CompactTimes& cpu = streams_[id].cpu;
    for (std::size_t index = 0; index < cpu.size() && capture.streams[id].marker == frames.marker(); ++index) {
      const Present& present = capture.streams[id].presents[index];
      if (index < first_timed(capture.streams[id]) || known_until[present.thread] < present.start)
        cpu.set(index, not_measured);
    }
  }
}

void FrameCosts::add_gpu_times(const CaptureReader& reader, const Selection& selection, const FrameMap& frames) {
  const Capture& capture = reader.capture();
  RecentUnions unions;
  ById<StreamId, std::uint32_t> last_index(streams_.size());
  const auto costs_in = [&](FrameRef frame, Group group) {
    last_index[frame.stream] = std::max(last_index[frame.stream], frame.index);
    GroupCosts& costs = streams_[frame.stream].groups[group];
    return std::pair(&costs, costs.reach(frame.index, capture.streams[frame.stream].presents.size()));
  };
  const ById<QueueId, GpuId> gpus = gpus_of_queues(capture);
  ById<GpuId, std::size_t> queue_counts(gpus.size());
  for (const GpuId gpu : gpus) ++queue_counts[gpu];

  FrameMap::Cursor cursor(frames);
  for_each_row<GpuWork>(reader, [&](const GpuWork& work) {
    if (!work.is_batch() || !selection.keeps(work.queue)) return;
    const std::optional<FrameRef> frame = cursor.at(work.thread, work.issued).frame;
    if (!frame) return;
    const auto add_to = [&](Group group, std::size_t number) {
      const auto [costs, at] = costs_in(*frame, group);
      if (!work.is_measured) return costs->gpu.set(at, not_measured);
      costs->gpu.add(at, unions.add(*frame, number, work));
      costs->doubt.add(at, work.uncertain);
    };
    add_to(work.queue, index_of(work.queue));
    if (const GpuId gpu = gpus[work.queue]; queue_counts[gpu] > 1) add_to(gpu, gpus.size() + index_of(gpu));
  });
  for (const auto& [first, other] : frames.twins()) {
    for (const auto& [group, its] : streams_[first.stream].groups) {
      const std::size_t from = first.index - its.first;
      if (from >= its.gpu.size()) continue;
      const auto [costs, at] = costs_in(other, group);
      costs->gpu.set(at, its.gpu[from]), costs->doubt.set(at, its.doubt[from]);
    }
  }

  const bool began_mid_frame =
      capture.progress.begin > 0ns && (streams_.size() > 1 || is_cut_from_longer_run(capture) ||
                                       capture.run.delay > 0ns || !capture.run.start_on_output.empty());
  const bool waited_for_flips = capture.diagnostic(diagnostics::gpu_waited_for_the_display) != nullptr;
  for (const StreamId id : streams_.ids()) {
    CompactTimes& gpu = streams_[id].gpu;
    if (capture.streams[id].marker != frames.marker() || streams_[id].groups.empty()) continue;
    streams_[id].take_busiest(capture.streams[id].presents.size());
    if (began_mid_frame) gpu.set(0, not_measured);
    if (capture.streams[id].is_inferred && !is_flush_point(capture, frames.marker())) {
      // Nothing ended a batch with each step, or the work is the viewer's.
      gpu.resize(0);
      streams_[id].groups.clear();
      continue;
    }
    for (std::size_t index = 0; index < gpu.size(); ++index) {
      // The recorder needs a few frames to learn that the GPU waits for flips, and those would be all that has a time.
      constexpr std::int64_t frames_to_learn = 5;
      if (waited_for_flips && capture.streams[id].frame_at(index) <= frames_to_learn) gpu.set(index, not_measured);
      // Another tool's file does not tell a frame with no work from one whose work it missed.
      if (capture.is_imported() && gpu[index] == 0ns) gpu.set(index, not_measured);
    }
    // A file that was cut short does not say what was still in flight.
    if (!capture.is_whole) gpu.resize(last_index[id]);
  }
}

}  // namespace frametap::inline analysis
