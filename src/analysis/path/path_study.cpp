#include "analysis/path/path_study.h"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace frametap::inline analysis {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_usual_profiles = 256;
const FrameProfile no_profile;

void extend(std::vector<Interval>& stretches, Interval next) {
  if (!stretches.empty() && stretches.back().end == next.begin) {
    stretches.back().end = next.end;
  } else if (next.length() > 0ns) {
    stretches.push_back(next);
  }
}

}  // namespace

PathStudy::PathStudy(const Capture& capture, StreamId stream, const FrameSample& sample, const WaitGraph& graph,
                     FrameProfileFold& profiles)
    : capture_(capture), stream_(stream), sample_(sample), graph_(graph), profiles_(profiles) {
  walk_typical_frames();
}

Interval PathStudy::walked_for(const Capture& capture, FrameRef typical) {
  const Presents& presents = capture.streams[typical.stream].presents;
  Interval walked = interval_of(capture, typical);
  const Nanoseconds longest = walked.length() * 2;
  // A slow frame, or a gap, has a path of its own.
  for (std::size_t next = typical.index + 1; next <= typical.index + lead_in && next < presents.size(); ++next) {
    if (presents[next].thread != presents[typical.index].thread || presents[next].end - walked.end > longest) break;
    walked.end = presents[next].end;
  }
  return walked;
}

std::size_t PathStudy::add_profile(ThreadId thread, std::size_t frames, Nanoseconds negligible) {
  return of_others_.emplace_back(profiles_.add_profile(thread, static_cast<std::int64_t>(frames), negligible));
}

std::vector<Interval> PathStudy::stretches_of(ThreadId thread, const CriticalPath& path, bool only_on_path) const {
  std::vector<Interval> stretches;
  for (const PathStep& step : path) {
    if (step.thread != thread && only_on_path) continue;
    Nanoseconds from = step.begin;
    for (const Wait& wait : step.thread != thread ? graph_.waits_of(thread, step) : std::span<const Wait>()) {
      extend(stretches, {from, wait.span.start});
      from = wait.span.end();
    }
    extend(stretches, {from, step.end});
  }
  return stretches;
}

/// A frame limiter may nap again and again too, but no other thread comes to rest just as it stops.
void PathStudy::look_for_polling(ThreadId thread, Interval frame) {
  constexpr std::size_t fewest_naps = 4;
  std::span<const Wait> naps;
  const std::span<const Wait> waits = graph_.waits_of(thread, frame);
  for (std::size_t first = 0, at = 0; at < waits.size(); ++at) {
    if (waits[at].end != Wait::End::timer) {
      first = at + 1;
    } else if (at > first && waits[at].span.start - waits[at - 1].span.end() > waits[at].span.duration) {
      first = at;
    }
    if (at + 1 - first > naps.size()) naps = waits.subspan(first, at + 1 - first);
  }
  if (naps.size() < fewest_naps) return;
  const Interval all{naps.front().span.start, naps.back().span.end()};
  for (const ThreadId other : graph_.threads()) {
    const std::span<const Wait> its = graph_.waits_of(other, {all.begin + all.length() / 2, all.end});
    if (its.size() == 1 && its.front().span.start >= naps[naps.size() - 2].span.start)
      ++typical_[thread].polls[{naps.back().span.name, other}];
  }
}

void PathStudy::walk_typical_frames() {
  std::set<ThreadId> presenters;
  for (const std::uint32_t index : sample_.typical) presenters.insert(presenter_of(capture_, {stream_, index}));
  std::map<ThreadId, std::size_t> appearances;
  for (const std::uint32_t index : sample_.typical) {
    const FrameRef frame{stream_, index};
    const ThreadId presenter = presenter_of(capture_, frame);
    const Interval whole = interval_of(capture_, frame);
    const CriticalPath path = graph_.walk(presenter, whole, walked_for(capture_, frame).end);
    std::map<ThreadId, std::vector<Interval>> stretches;
    for (const PathStep& step : path) extend(stretches[step.thread], step);
    for (const auto& [thread, its] : stretches) {
      const auto [entry, is_new] = typical_.try_emplace(thread);
      // The walk never goes back past a thread's start, if that is known.
      const bool is_alive = presenters.contains(thread) || began_after(thread, Nanoseconds::min());
      if (is_new) entry->second.on_path = is_alive ? profiles_.add_profile(thread, 0) : add_profile(thread, 0);
      ++appearances[thread];
      look_for_polling(thread, whole);
      if (thread == presenter && stretches.size() == 1) {
        entry->second.alone.push_back(frame);
      } else {
        profiles_.cover(entry->second.on_path, frame, its);
      }
    }
  }
  for (auto& [thread, its] : typical_) {
    if (presenters.contains(thread)) continue;
    // For a thread that is seldom there, the path has all that matters of it.
    if (appearances[thread] * 20 < sample_.typical.size()) {
      its.whole = its.on_path;
      continue;
    }
    its.whole = add_profile(thread, sample_.typical.size());
    for (const std::uint32_t index : sample_.typical) {
      const Interval whole = interval_of(capture_, {stream_, index});
      profiles_.cover(*its.whole, {stream_, index}, {&whole, 1});
    }
  }
}

void PathStudy::walk_normal_frames() {
  for (const std::uint32_t index : sample_.normal) {
    const Interval frame = interval_of(capture_, {stream_, index});
    for (const PathStep& step :
         normal_paths_.emplace_back(graph_.walk(presenter_of(capture_, {stream_, index}), frame, frame.end)))
      usual_[step.thread].on_path += step.length() / std::ssize(sample_.normal);
  }
}

bool PathStudy::began_after(ThreadId thread, Nanoseconds time) const {
  const std::vector<Wait>& waits = graph_.all()[thread];
  return !waits.empty() && waits.front().end == Wait::End::start && waits.front().span.start >= time;
}

/// All but its waits for other threads.
Nanoseconds PathStudy::busy_time(ThreadId thread, Interval frame) const {
  Nanoseconds time = frame.length();
  for (const Wait& wait : graph_.waits_of(thread, frame))
    time -= wait.has_waker() ? frame.within({wait.span.start, wait.woken}) : 0ns;
  return time;
}

Nanoseconds PathStudy::usual_busy_time(ThreadId thread) {
  std::optional<Nanoseconds>& busy = usual_[thread].busy;
  if (busy) return *busy;
  busy = 0ns;
  for (const std::uint32_t index : sample_.normal)
    *busy += busy_time(thread, interval_of(capture_, {stream_, index})) / std::ssize(sample_.normal);
  return *busy;
}

const FrameProfile& PathStudy::usual_profile(ThreadId thread, bool is_through_lock) {
  std::optional<std::size_t>& profile = usual_[thread].profiles[is_through_lock ? 1 : 0];
  if (profile) return profiles_[*profile];
  if (sample_.normal.empty() || usual_profile_count_++ >= most_usual_profiles) return no_profile;
  profile = add_profile(thread, sample_.normal.size());
  for (std::size_t at = 0; at < normal_paths_.size(); ++at)
    profiles_.cover(*profile, {stream_, sample_.normal[at]}, stretches_of(thread, normal_paths_[at], is_through_lock));
  return profiles_[*profile];
}

std::optional<Holdup> PathStudy::find_holdup(std::uint32_t slow_frame, Nanoseconds negligible) {
  const FrameRef frame{stream_, slow_frame};
  const Interval whole = interval_of(capture_, frame);
  const ThreadId presenter = presenter_of(capture_, frame);
  const CriticalPath path = graph_.walk(presenter, whole, whole.end);
  struct OnPath {
    Nanoseconds time{};
    const PathStep* longest = nullptr;
  };
  std::map<ThreadId, OnPath> others;
  for (const PathStep& step : path) {
    if (step.thread == presenter || step.ended == nullptr) continue;
    OnPath& its = others[step.thread];
    its.time += step.length();
    if (its.longest == nullptr || step.length() > its.longest->length()) its.longest = &step;
  }
  if (others.empty()) return std::nullopt;
  if (normal_paths_.empty()) walk_normal_frames();

  Nanoseconds all{}, most{};
  const PathStep* guilty = nullptr;
  for (const auto& [thread, its] : others) {
    Nanoseconds growth = its.time - usual_[thread].on_path;
    all += std::max(0ns, growth);
    // When an early stage of a pipeline is late, the usual work of the later ones comes onto the path too.
    if (its.longest->ended->end != Wait::End::unlock && !began_after(thread, whole.begin - whole.length()))
      growth = std::min(growth, busy_time(thread, whole) - usual_busy_time(thread));
    if (growth > most) most = growth, guilty = its.longest;
  }
  if (guilty == nullptr || most < (whole.length() - sample_.median) / 20) return std::nullopt;

  // What the holder of a lock does at other times is of no account. A worker's job may have begun off the path.
  const bool is_through_lock = guilty->ended->end == Wait::End::unlock;
  // A thread that was started for this frame has nothing to be compared with.
  const bool is_new = began_after(guilty->thread, whole.begin - whole.length());
  const std::size_t profile =
      is_new ? profiles_.add_profile(guilty->thread, 1, negligible) : add_profile(guilty->thread, 1, negligible);
  profiles_.cover(profile, frame, stretches_of(guilty->thread, path, is_through_lock || is_new));
  return Holdup{guilty->thread,      std::min(all, whole.length() - sample_.median),
                *guilty->first_wait, *guilty->ended,
                &profiles_[profile], is_new ? &no_profile : &usual_profile(guilty->thread, is_through_lock)};
}

std::map<ThreadId, ThreadOnPath> PathStudy::finish(const std::function<const CallStacks&()>& stacks) {
  // Another thread may not have existed all the time. It then has no states, no calls and no samples.
  for (const std::size_t number : capture_.run.state_source.empty() ? std::vector<std::size_t>() : of_others_) {
    FrameProfile& profile = profiles_[number];
    Nanoseconds seen = profile.in_calls;
    for (const StackSample& sample : profile.samples)
      seen += sample.kind == StackSample::Kind::cpu ? sample.weight : 0ns;
    profile.time = std::min(profile.time, std::max(profile.with_states, seen));
  }
  std::map<ThreadId, ThreadOnPath> threads;
  std::unordered_map<StackId, CallStacks::Activity> activities;
  for (auto& [thread, its] : typical_) {
    FrameProfile& profile = profiles_[its.on_path];
    for (const FrameRef frame : its.alone) profile.add(*profiles_.of(frame));
    profile.frames = std::ssize(sample_.typical);
    threads[thread] = {&profile, its.whole ? &profiles_[*its.whole] : nullptr};
    for (const auto& [poll, frames] : its.polls) {
      if (frames * 3 > sample_.typical.size() * 2) std::tie(threads[thread].polls_in, threads[thread].polls_for) = poll;
    }
    for (const StackSample& sample : profile.samples) {
      if (sample.kind != StackSample::Kind::cpu) continue;
      const auto [entry, is_new] = activities.try_emplace(sample.stack);
      if (is_new) entry->second = stacks().activity_in(sample.stack);
      if (entry->second != CallStacks::Activity::driver) profile.in_code += sample.weight;
      if (entry->second == CallStacks::Activity::spin) profile.in_spin_loops += sample.weight;
    }
  }
  return threads;
}

}  // namespace frametap::inline analysis
