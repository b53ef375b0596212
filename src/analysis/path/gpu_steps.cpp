#include "analysis/path/gpu_steps.h"

namespace frametap::inline analysis {
namespace {

using namespace std::chrono_literals;

/// A shorter gap is no break, and a shorter wait is no wait.
constexpr Nanoseconds shortest_break = 100us;
constexpr std::size_t most_intervals = 256;

std::vector<Interval> without_gaps(std::vector<Interval> all, Nanoseconds gap) {
  std::ranges::sort(all, {}, &Interval::begin);
  std::vector<Interval> runs;
  for (const Interval& each : all) {
    if (runs.empty() || each.begin > runs.back().end + gap) runs.push_back(each);
    runs.back().end = std::max(runs.back().end, each.end);
  }
  return runs;
}

}  // namespace

void GpuSteps::add_frame(ThreadId thread, Interval time) {
  of_threads_.add(index_of(thread), {time, frames_.size()});
  of_processes_.add(index_of(capture_.threads[thread].process), {time, frames_.size()});
  frames_.emplace_back();
}

void GpuSteps::begin() {
  of_threads_.seal();
  of_processes_.seal();
}

void GpuSteps::add(const StateSpan& span) {
  if (span.inside == no_name || span.for_producer ||
      span.duration - span.working() < std::max(shortest_break, span.duration / 4) ||
      span.blocked() + span.spinning == 0ns || !is_driver_call(capture_.names[span.inside].category))
    return;
  of_threads_.for_overlapping(index_of(span.thread), span.start, span.end(), [&](const Window& window) {
    std::vector<Interval>& waits = frames_[window.frame].waits;
    if (waits.size() < most_intervals)
      waits.push_back({std::max(span.start, window.begin), std::min(span.end(), window.end)});
  });
}

void GpuSteps::add(const GpuWork& work) {
  if (!work.is_batch() || !work.is_measured) return;
  const Nanoseconds start = work.end - work.certain();
  const std::size_t process = index_of(capture_.threads[work.thread].process);
  of_processes_.for_overlapping(process, start, work.end, [&](const Window& window) {
    std::vector<Interval>& all = frames_[window.frame].work;
    const Interval part{std::max(start, window.begin), std::min(work.end, window.end)};
    if (!all.empty() && part.begin >= all.back().begin && part.begin <= all.back().end + shortest_break) {
      all.back().end = std::max(all.back().end, part.end);
    } else if (all.size() < most_intervals) {
      all.push_back(part);
    }
  });
}

GpuSteps::Steps GpuSteps::steps_of(std::size_t frame) const {
  const std::vector<Interval>& waits = frames_[frame].waits;
  std::vector<Interval> found;
  for (const Interval& run : without_gaps(frames_[frame].work, shortest_break)) {
    for (const Interval& wait : waits) {
      if (run.within(wait) < shortest_break / 2) continue;
      const bool ends_the_wait = wait.end - run.end <= std::max<Nanoseconds>(300us, wait.length() / 4);
      found.push_back({ends_the_wait ? run.begin : std::max(run.begin, wait.begin), std::min(run.end, wait.end)});
    }
  }
  Steps steps{without_gaps(std::move(found), 0ns)};
  for (const Interval& step : steps.all) {
    steps.hidden += step.length();
    for (const Interval& wait : waits) steps.hidden -= step.within(wait);
  }
  return steps;
}

}  // namespace frametap::inline analysis
