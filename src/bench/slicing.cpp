#include "bench/slicing.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <numeric>

#include "analysis/frames/frame_profile.h"
#include "analysis/path/critical_path.h"
#include "analysis/selection.h"
#include "analysis/stacks/call_stacks.h"
#include "base/text.h"

namespace frametap::inline bench {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds shortest_slice = 20ms, longest_slice = 200ms;
/// A stop can hide the rest of a wait that goes unnoticed here. Over so many frames, that is a small part of it.
constexpr int frames_in_a_slice = 3;
constexpr std::size_t most_frames_walked = 2000;
constexpr char goes_by_clock[] = "its frames go by the clock, which runs on while the app is stopped";

std::string obstacle_in_setting(const Capture& capture) {
  static const RE2 software("llvmpipe|softpipe|SwiftShader");
  // signal(7) lists these.
  static const RE2 fails_after_stop("epoll_p?wait2?|sigtimedwait|sigwaitinfo|sem(timed)?op");
  for (const std::string& device : split(capture.run.device, ';')) {
    if (!device.empty() && !RE2::PartialMatch(device, software))
      return "the GPU would work on while the app is stopped";
  }
  if (!capture.run.compute_libraries.empty())
    return fmt::format("the app uses {}, whose work would go on while it is stopped",
                       listed(capture.run.compute_libraries));
  if (std::ranges::any_of(capture.streams,
                          [](const FrameStream& stream) { return stream.display.refresh.has_value(); }))
    return "the display would go on while the app is stopped";
  if (!capture.has_traced("osrt")) return "the app's waits are not known without osrt in --trace";
  if (capture.run.has_tracy_client) return "Tracy's client keeps its own time";
  for (const Name& name : capture.names) {
    if (name.category == category::os && RE2::FullMatch(name.text, fails_after_stop))
      return fmt::format("a stop would make the app's {} fail", name.text);
  }
  return "";
}

/// What the frames wait for, besides the app's own threads.
struct OutsideWaits {
  Nanoseconds frames{}, for_timers{};
  std::vector<Nanoseconds> others;

  void add(const Wait& wait, Nanoseconds length) {
    if (wait.end == Wait::End::timer) for_timers += length;
    if (wait.end == Wait::End::outside || wait.end == Wait::End::unknown) others.push_back(length);
  }
};

OutsideWaits outside_waits_of(const CaptureReader& reader, const FrameStream& stream) {
  // The longest frames are walked first, since a rare wait would be in them.
  std::vector<std::size_t> indices(stream.presents.size() - first_timed(stream));
  std::iota(indices.begin(), indices.end(), first_timed(stream));
  std::ranges::sort(indices, std::greater(), [&](std::size_t index) { return frame_time(stream, index); });
  indices.resize(std::min(indices.size(), most_frames_walked));
  std::ranges::sort(indices);
  std::vector<Interval> frames;
  for (const std::size_t index : indices) frames.push_back({frame_begin(stream, index), stream.presents[index].end});

  OutsideWaits found;
  const WaitGraph graph(reader, frames);
  for (std::size_t at = 0; at < frames.size(); ++at) {
    found.frames += frames[at].length();
    for (const PathStep& step : graph.walk(stream.presents[indices[at]].thread, frames[at], frames[at].end)) {
      for (const Wait& wait : graph.waits_of(step.thread, step))
        found.add(wait, std::min(wait.span.end(), step.end) - std::max(wait.span.start, step.begin));
    }
  }
  for_each_row<Wait>(reader, [&](const Wait& wait) {
    if (wait.inside == no_name || wait.span.thread != stream.presents.front().thread) return;
    const auto frame = std::ranges::upper_bound(frames, wait.span.start, {}, &Interval::end);
    if (frame != frames.end() && frame->begin <= wait.span.start) found.add(wait, wait.span.duration);
  });
  return found;
}

/// A loop that spins until a deadline, or that catches up with the clock, makes a frame shorter if a stop falls in it.
bool are_stopped_frames_shorter(const FrameStream& stream, const std::vector<Nanoseconds>& slices) {
  constexpr std::size_t fewest_frames = 8;
  std::vector<Nanoseconds> stopped, others;
  for (std::size_t index = first_timed(stream); index < stream.presents.size(); ++index) {
    const auto next = std::ranges::upper_bound(slices, frame_begin(stream, index));
    if (next != slices.end())
      (*next <= stream.presents[index].end ? stopped : others).push_back(frame_time(stream, index));
  }
  return std::min(stopped.size(), others.size()) >= fewest_frames && median_of(stopped) < median_of(others) * 3 / 4;
}

/// Whether the app spins on the clock. The samples show that even if only one frame does it.
bool watches_clock(const CaptureReader& reader) {
  constexpr std::int64_t fewest_samples = 8;
  std::map<StackId, std::int64_t> counts;
  std::int64_t all = 0, in_clock = 0;
  for_each_row<StackSample>(reader, [&](const StackSample& sample) {
    if (sample.kind == StackSample::Kind::cpu) ++counts[sample.stack], ++all;
  });
  const CallStacks stacks(reader);
  for (const auto& [stack, count] : counts) {
    if (std::ranges::any_of(stacks.frames_of(stack),
                            [&](StackFrame frame) { return stacks[frame.function].module == "[vdso]"; }))
      in_clock += count;
  }
  return in_clock >= fewest_samples && in_clock > all / 60;
}

std::string obstacle_in_frames(const CaptureReader& reader, const FrameStream& stream, Nanoseconds slice) {
  OutsideWaits waits = outside_waits_of(reader, stream);
  if (waits.for_timers > waits.frames / 200)
    return "its frames wait for a timer, which would run on while the app is stopped";
  // A short wait, as for an X server, is seldom cut by a stop. Load on the machine makes some of those long.
  std::ranges::sort(waits.others);
  if (std::accumulate(waits.others.begin(), waits.others.end(), 0ns) > waits.frames / 50 &&
      waits.others[waits.others.size() / 10] > slice / 10)
    return "its frames wait for something outside the app, which would go on while it is stopped";
  if (are_stopped_frames_shorter(stream, reader.capture().run.slices)) return goes_by_clock;
  return "";
}

}  // namespace

Slicing consider_slices(const CaptureReader& reader) {
  const Capture& capture = reader.capture();
  const std::optional<StreamId> main = Selection(capture, {}).main_stream();
  std::vector<Nanoseconds> times;
  if (main) times = frame_times(capture.streams[*main], {0, capture.streams[*main].presents.size()});
  if (times.empty()) return {"the app has no frames", shortest_slice};
  // The machine's load has lengthened the others.
  std::ranges::sort(times);
  const Nanoseconds quick_frame = times[times.size() / 10];
  Slicing slicing{obstacle_in_setting(capture),
                  std::clamp(quick_frame * frames_in_a_slice, shortest_slice, longest_slice)};
  if (slicing.obstacle.empty() && capture.run.slices.empty()) {
    if (quick_frame > longest_slice) slicing.obstacle = "a frame is longer than a slice may be";
    if (std::accumulate(times.begin(), times.end(), 0ns) < 5 * slicing.slice)
      slicing.obstacle = "a run is hardly longer than a slice";
  }
  if (slicing.obstacle.empty() && watches_clock(reader)) slicing.obstacle = goes_by_clock;
  for (const FrameStream& stream : capture.streams) {
    if (slicing.obstacle.empty() && stream.presents.size() > 1)
      slicing.obstacle = obstacle_in_frames(reader, stream, slicing.slice);
  }
  return slicing;
}

}  // namespace frametap::inline bench
