#include "analysis/frames/frame_profile.h"

#include <algorithm>
#include <utility>

#include "analysis/calls/os_waits.h"
#include "analysis/frames/frames.h"
#include "model/capture.h"

namespace frametap::inline analysis {
namespace {

using namespace std::chrono_literals;

void operator+=(Amount& sum, const Amount& amount) {
  sum.time += amount.time;
  sum.count += amount.count;
}

void operator+=(FrameProfile::InCall& sum, const FrameProfile::InCall& states) {
  sum.time += states.time;
  sum.blocked += states.blocked;
  sum.spinning += states.spinning;
}

Nanoseconds spinning_with_preemptions(const StateSpan& span) {
  return span.spinning > 0ns ? in_proportion(span.running + span.runnable, span.spinning, span.running) : 0ns;
}

template <class Map>
void add_all(Map& sums, const Map& amounts) {
  for (const auto& [key, amount] : amounts) sums[key] += amount;
}

/// The first frame that ends after `time`.
template <class Frames>
auto first_ending_after(Frames& frames, Nanoseconds time) {
  return frames.upper_bound({time, UINT32_MAX});
}

}  // namespace

Amount FrameProfile::of(NameId name) const {
  const auto found = parts.find(name);
  return found != parts.end() ? found->second : Amount{};
}

Nanoseconds FrameProfile::waited_in(NameId name) const {
  const auto found = states_in.find(name);
  return found != states_in.end() ? found->second.blocked + found->second.spinning : 0ns;
}

void FrameProfile::add(const FrameProfile& other) {
  frames += other.frames;
  for (const auto member : {&FrameProfile::time, &FrameProfile::in_calls, &FrameProfile::with_states,
                            &FrameProfile::running, &FrameProfile::runnable, &FrameProfile::blocked_elsewhere,
                            &FrameProfile::gpu_busy, &FrameProfile::gpu_certain}) {
    this->*member += other.*member;
  }
  samples.insert(samples.end(), other.samples.begin(), other.samples.end());
  add_all(parts, other.parts);
  add_all(inner, other.inner);
  add_all(states_in, other.states_in);
  add_all(for_producer, other.for_producer);
  Nanoseconds busiest{};
  for (const auto& [thread, its] : other.others) {
    others[thread].busy += its.busy;
    others[thread].for_producer += its.for_producer;
    others[thread].waits += its.waits;
    busiest = std::max(busiest, its.busy);
  }
  busiest_other += busiest;
}

FrameProfileFold::FrameProfileFold(const Capture& capture)
    : capture_(capture),
      gpus_(gpus_of_queues(capture)),
      streams_(capture.streams.size()),
      scratch_(capture.names.size()) {}

void FrameProfileFold::choose(StreamId stream, std::uint32_t index, Nanoseconds negligible) {
  const Presents& presents = capture_.streams[stream].presents;
  const Nanoseconds begin = frame_begin(capture_.streams[stream], index);
  const Present& present = presents[index];

  Chosen& frame = streams_[stream]
                      .try_emplace({present.end, index},
                                   Chosen{&capture_.streams[stream], begin, present.thread, negligible, begin})
                      .first->second;
  frame.negligible = std::min(frame.negligible, negligible);
  frame.profile.time = present.end - begin;
  frame.profile.stopped = {};
  for (const Stop& stop : capture_.run.stops) {
    if (stop.pid == capture_.threads[present.thread].pid) frame.profile.stopped += stop.between(begin, present.end);
  }
}

void FrameProfileFold::begin() {
  for (const StreamId id : streams_.ids()) {
    if (streams_[id].empty()) continue;
    const Chosen& first = streams_[id].begin()->second;
    streams_of_process_[capture_.threads[first.thread].process].push_back(
        {id, first.begin, streams_[id].rbegin()->first.first});
  }
  for (auto& [process, lifetimes] : streams_of_process_) {
    std::ranges::sort(lifetimes, {}, &Lifetime::begin);
    for (std::size_t i = 1; i < lifetimes.size(); ++i)
      lifetimes[i].latest_end = std::max(lifetimes[i].latest_end, lifetimes[i - 1].latest_end);
  }
  for (const Name& name : capture_.names) {
    const OsWait wait = !streams_of_process_.empty() ? wait_in(name) : OsWait::none;
    waits_for_outside_.add(wait != OsWait::none && wait != OsWait::lock);
    is_traced_.add(was_traced(capture_, name.category.api));
  }
}

const FrameProfile* FrameProfileFold::of(StreamId stream, std::uint32_t index) const {
  const auto found = streams_[stream].find({capture_.streams[stream].presents[index].end, index});
  return found != streams_[stream].end() ? &found->second.profile : nullptr;
}

void FrameProfileFold::put_away(Chosen& frame) {
  for (const NameId name : in_scratch_) {
    const Amount amount = std::exchange(scratch_[name], {});
    if (amount.time >= frame.negligible) frame.profile.parts[name] += amount;
  }
  in_scratch_.clear();
}

inline void FrameProfileFold::add_row(const SpanBatch& batch, std::size_t row, Nanoseconds end, Chosen& frame) {
  const NameId name = batch.names[row];
  const Nanoseconds start = batch.starts[row];
  const Nanoseconds duration = std::min(batch.durations[row], end - start);
  FrameProfile& profile = frame.profile;
  if (batch.inside[row] != no_name) return profile.inner[{batch.inside[row], name}] += {duration, 1};
  if (scratch_[name].count == 0) in_scratch_.push_back(name);
  scratch_[name] += {duration, 1};
  if (!is_call(capture_.names[name].category)) return;

  if (start - frame.reached > profile.longest_gap.length)
    profile.longest_gap = {start - frame.reached, frame.last_call, name};
  profile.in_calls += duration;
  frame.reached = std::max(frame.reached, start + duration);
  frame.last_call = name;
}

void FrameProfileFold::add_other_rows(const SpanBatch& batch, std::size_t first, std::size_t last,
                                      FrameProfile& profile) const {
  for (std::size_t row = first; row < last; ++row) {
    if (batch.durations[row] > 1ms && waits_for_outside_[batch.names[row]])
      profile.others[batch.thread].waits += {batch.durations[row], 1};
  }
}

void FrameProfileFold::add_overhang(const SpanBatch& batch, std::size_t row, Frames::iterator frame, Frames& frames) {
  const NameId name = batch.names[row];
  if (batch.inside[row] != no_name || !is_call(capture_.names[name].category)) return;
  const Nanoseconds end = batch.starts[row] + batch.durations[row];
  for (; frame != frames.end() && frame->second.begin < end; ++frame) {
    Chosen& chosen = frame->second;
    if (chosen.begin <= batch.starts[row] || chosen.thread != batch.thread) continue;
    const Nanoseconds until = std::min(end, frame->first.first);
    if (until - chosen.begin >= chosen.negligible) chosen.profile.parts[name] += {until - chosen.begin, 1};
    chosen.profile.in_calls += until - chosen.begin;
    chosen.reached = std::max(chosen.reached, until);
    chosen.last_call = name;
  }
}

void FrameProfileFold::add_rows(const SpanBatch& batch, Frames& frames) {
  const Nanoseconds* starts = batch.starts.data();
  for (std::size_t row = 0; row < batch.size();) {
    // The rows up to the next edge are all in one chosen frame, or all between two.
    const auto next = first_ending_after(frames, starts[row]);
    const bool is_inside = next != frames.end() && starts[row] >= next->second.begin;
    Nanoseconds low = next == frames.begin() ? Nanoseconds::min() : std::prev(next)->first.first;
    Nanoseconds high = next == frames.end() ? Nanoseconds::max() : next->second.begin;
    if (is_inside) low = std::exchange(high, next->first.first);
    const std::size_t first = row;
    while (++row < batch.size() && starts[row] >= low && starts[row] < high) {
    }
    add_overhang(batch, row - 1, next, frames);
    if (!is_inside) continue;
    if (next->second.thread != batch.thread) {
      if (next->second.negligible == 0ns) add_other_rows(batch, first, row, next->second.profile);
      continue;
    }
    for (std::size_t inside = first; inside < row; ++inside) add_row(batch, inside, high, next->second);
    put_away(next->second);
  }
}

/// Visits at least the streams of the thread's process that have chosen frames around this time, and narrows the lull
/// by the rest.
template <class Visit>
void FrameProfileFold::for_streams(ThreadId thread, Nanoseconds start, Nanoseconds end, Visit visit) {
  lull_ = {thread, Nanoseconds::min(), Nanoseconds::max()};
  const auto found = streams_of_process_.find(capture_.threads[thread].process);
  if (found == streams_of_process_.end()) return;
  const std::vector<Lifetime>& all = found->second;
  auto stream = std::ranges::upper_bound(all, start, {}, &Lifetime::latest_end);
  if (stream != all.begin()) lull_.begin = std::prev(stream)->latest_end;
  for (; stream != all.end() && stream->begin <= end; ++stream) visit(streams_[stream->stream]);
  if (stream != all.end()) lull_.end = std::min(lull_.end, stream->begin);
}

void FrameProfileFold::add(const SpanBatch& batch) {
  // With few streams, it is not worth finding the batch's times.
  const auto [earliest, latest] = streams_.size() > 2
                                      ? std::ranges::minmax(batch.starts)
                                      : std::ranges::minmax_result<Nanoseconds>{Nanoseconds::min(), Nanoseconds::max()};
  for_streams(batch.thread, earliest, latest, [&](Frames& frames) { add_rows(batch, frames); });
  lull_ = {};
}

template <class Visit>
void FrameProfileFold::for_overlapping(ThreadId thread, Nanoseconds start, Nanoseconds end, Visit visit) {
  if (thread == lull_.thread && start >= lull_.begin && end <= lull_.end) return;
  for_streams(thread, start, end, [&](Frames& frames) {
    auto frame = first_ending_after(frames, start);
    if (frame != frames.begin()) lull_.begin = std::max(lull_.begin, std::prev(frame)->first.first);
    if (frame != frames.end()) lull_.end = std::min(lull_.end, frame->second.begin);
    for (; frame != frames.end() && frame->second.begin < end; ++frame) visit(frame->second, frame->first.first);
  });
}

void FrameProfileFold::add_own_states(const StateSpan& span, FrameProfile& profile) const {
  profile.with_states += span.duration;
  profile.running += span.running;
  profile.runnable += span.runnable;
  if (span.inside == no_name) {
    profile.blocked_elsewhere += span.blocked();
    return;
  }
  FrameProfile::InCall& states = (span.for_producer ? profile.for_producer : profile.states_in)[span.inside];
  states +=
      {span.duration - (span.for_producer ? span.working() : 0ns), span.blocked(), spinning_with_preemptions(span)};

  Amount unlisted{span.duration, 1};
  if (is_traced_[span.inside]) {
    if (!span.for_producer) return;
    // The time between the calls of a polling loop is theirs, and not the app's code.
    unlisted = {std::max(0ns, states.time - states.blocked - profile.of(span.inside).time), 0};
  }
  profile.parts[span.inside] += unlisted;
  profile.in_calls += unlisted.time;
}

void FrameProfileFold::add(const StateSpan& whole) {
  for_overlapping(whole.thread, whole.start, whole.end(), [&](Chosen& frame, Nanoseconds end) {
    const StateSpan span = clipped(whole, frame.begin, end);
    if (span.thread == frame.thread) return add_own_states(span, frame.profile);
    if (frame.negligible != 0ns) return;
    if (span.for_producer) {
      frame.profile.others[span.thread].for_producer += span.duration;
    } else if (span.running > 0ns) {
      frame.profile.others[span.thread].busy += span.running + span.runnable - spinning_with_preemptions(span);
    }
  });
}

void FrameProfileFold::add(const StackSample& sample) {
  const Nanoseconds until = sample.time + std::max(sample.duration, 1ns);
  for_overlapping(sample.thread, sample.time, until, [&](Chosen& frame, Nanoseconds end) {
    if (sample.thread != frame.thread) return;
    StackSample& part = frame.profile.samples.emplace_back(sample);
    part.time = std::max(sample.time, frame.begin);
    if (sample.weight == sample.duration) part.weight = part.duration = std::min(until, end) - part.time;
  });
}

void FrameProfileFold::add(const GpuWork& work) {
  if (!work.is_measured) return;
  // By when it ran, not by the frame that issued it: that is when the app waits for it.
  for_overlapping(work.thread, work.start, work.end, [&](Chosen& frame, Nanoseconds end) {
    const Nanoseconds from = std::max(frame.begin, work.start);
    const Nanoseconds to = std::min(end, work.end);
    const Nanoseconds busy = in_proportion(work.busy, to - from, work.end - work.start);
    if (!work.is_batch()) {
      if (busy >= frame.negligible) frame.profile.parts[work.name] += {busy, 1};
      return;
    }
    frame.profile.gpu_by_frame[frame.stream->frame_at(frame.stream->presents.first_ending_after(work.issued))] += busy;
    GpuLoad& load = frame.gpus[gpus_[work.queue]];
    load.busy.add(from, to, busy);
    // Only the end of a batch is known to be busy time: the GPU may have idled before that.
    load.certain +=
        work.uncertain == 0ns ? busy : std::clamp(to - std::max(frame.begin, work.end - work.certain()), 0ns, busy);
    if (load.busy.time() < frame.profile.gpu_busy) return;
    frame.profile.gpu_busy = load.busy.time();
    frame.profile.gpu_certain = std::min(load.certain, load.busy.time());
  });
}

}  // namespace frametap::inline analysis
