#include "analysis/frame_costs.h"

#include <algorithm>

namespace frametap {
namespace {

using namespace std::chrono_literals;

/// So low that nothing added to it makes it a time.
constexpr Nanoseconds not_measured = Nanoseconds::min();

/// The batches of one frame. Those of several contexts may overlap, and the GPU was then busy only once.
class BusyUnion {
 public:
  /// Returns how much the frame's time grows.
  Nanoseconds add(FrameRef frame, const GpuWork& batch) {
    if (frame != frame_) {
      frame_ = frame;
      busy_ = covered_ = 0ns;
      intervals_.clear();
    }
    const Nanoseconds before = std::min(busy_, covered_);
    Interval merged{batch.start, batch.end};
    const auto first = std::partition_point(intervals_.begin(), intervals_.end(),
                                            [&](const Interval& i) { return i.end < batch.start; });
    auto last = first;
    for (; last != intervals_.end() && last->start <= batch.end; ++last) {
      merged = {std::min(merged.start, last->start), std::max(merged.end, last->end)};
      covered_ -= last->end - last->start;
    }
    intervals_.insert(intervals_.erase(first, last), merged);
    covered_ += merged.end - merged.start;
    busy_ += batch.busy;
    return std::min(busy_, covered_) - before;
  }

 private:
  struct Interval {
    Nanoseconds start;
    Nanoseconds end;
  };

  std::optional<FrameRef> frame_;
  std::vector<Interval> intervals_;
  Nanoseconds busy_{};
  Nanoseconds covered_{};
};

}  // namespace

FrameCosts::FrameCosts(const CaptureReader& reader) : streams_(reader.capture().streams.size()) {
  for (const FrameMap& frames : frame_maps(reader.capture())) {
    add_cpu_times(reader, frames);
    add_gpu_times(reader, frames);
  }
}

void FrameCosts::add_cpu_times(const CaptureReader& reader, const FrameMap& frames) {
  const Capture& capture = reader.capture();
  const std::string marker = frames.is_of_markers() ? capture.fact(fact::frame_marker) : "";
  ById<NameId, bool> ends_frame;
  for (const Name& name : capture.names) ends_frame.add(name.traits.present || name.text == marker);

  ById<ThreadId, Nanoseconds> known_until(capture.threads.size(), Nanoseconds::min());
  FrameMap::Cursor cursor(frames);
  for_each_item(reader.thread_states(), [&](const StateSpan& span) {
    known_until[span.thread] = std::max(known_until[span.thread], span.end());
    if (!frames.presents_any(span.thread) || (span.inside != no_name && ends_frame[span.inside])) return;
    for (Nanoseconds time = span.start; time < span.end();) {
      const FrameMap::Stretch& stretch = cursor.at(span.thread, time);
      if (!stretch.frame) break;
      const auto [stream, place] = *stretch.frame;
      const std::vector<Present>& presents = capture.streams[stream].presents;
      streams_[stream].cpu.resize(presents.size());
      if (presents[place].thread == span.thread)
        streams_[stream].cpu[place] += clipped(span, time, stretch.end).running;
      time = stretch.end;
    }
  });

  for (const StreamId id : streams_.ids()) {
    std::vector<Nanoseconds>& cpu = streams_[id].cpu;
    for (std::size_t place = 0; place < cpu.size() && capture.streams[id].is_marked() == frames.is_of_markers();
         ++place) {
      const Present& present = capture.streams[id].presents[place];
      if (place == 0 || known_until[present.thread] < present.start) cpu[place] = not_measured;
    }
  }
}

void FrameCosts::add_gpu_times(const CaptureReader& reader, const FrameMap& frames) {
  const Capture& capture = reader.capture();
  // Results come in order, give or take the frames in flight.
  std::vector<BusyUnion> unions(1024);
  ById<StreamId, std::uint32_t> last_place(streams_.size());
  FrameMap::Cursor cursor(frames);
  for_each_item(reader.gpu_work(), [&](const GpuWork& work) {
    const std::optional<FrameRef> frame = work.is_batch() ? cursor.at(work.thread, work.issued).frame : std::nullopt;
    if (!frame) return;
    Costs& costs = streams_[frame->stream];
    costs.gpu.resize(capture.streams[frame->stream].presents.size());
    costs.gpu_doubt.resize(costs.gpu.size());
    last_place[frame->stream] = std::max(last_place[frame->stream], frame->place);
    Nanoseconds& time = costs.gpu[frame->place];
    if (!work.is_measured) time = not_measured;
    if (time < 0ns) return;
    time += unions[(index_of(frame->stream) * 97 + frame->place) % unions.size()].add(*frame, work);
    costs.gpu_doubt[frame->place] += work.busy - work.certain;
  });

  const bool began_mid_frame =
      capture.progress.begin > 0ns && (streams_.size() > 1 || !capture.fact(fact::delay).empty());
  for (const StreamId id : streams_.ids()) {
    std::vector<Nanoseconds>& gpu = streams_[id].gpu;
    if (capture.streams[id].is_marked() != frames.is_of_markers() || gpu.empty()) continue;
    if (began_mid_frame) gpu.front() = not_measured;
    // A file that was cut short does not say what was still in flight.
    if (!capture.is_whole) gpu.resize(last_place[id]);
  }
}

}  // namespace frametap
