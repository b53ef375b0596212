#include "analysis/anatomy.h"

#include <algorithm>
#include <utility>

#include "analysis/frames.h"
#include "analysis/os_waits.h"
#include "model/apis.h"

namespace frametap {
namespace {

using namespace std::chrono_literals;

void operator+=(Amount& sum, const Amount& amount) {
  sum.time += amount.time;
  sum.count += amount.count;
}

void operator+=(Anatomy::InCall& sum, const Anatomy::InCall& states) {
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

Amount Anatomy::of(NameId name) const {
  const auto found = parts.find(name);
  return found != parts.end() ? found->second : Amount{};
}

Nanoseconds Anatomy::waited_in(NameId name) const {
  const auto found = states_in.find(name);
  return found != states_in.end() ? found->second.blocked + found->second.spinning : 0ns;
}

void Anatomy::add(const Anatomy& other) {
  frames += other.frames;
  for (const auto member :
       {&Anatomy::time, &Anatomy::in_calls, &Anatomy::with_states, &Anatomy::running, &Anatomy::runnable,
        &Anatomy::blocked_elsewhere, &Anatomy::gpu_busy, &Anatomy::gpu_certain}) {
    this->*member += other.*member;
  }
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

AnatomyFold::AnatomyFold(const Capture& capture)
    : capture_(capture), stops_(capture.stops()), streams_(capture.streams.size()), scratch_(capture.names.size()) {}

void AnatomyFold::choose(StreamId stream, std::uint32_t place, Nanoseconds negligible) {
  const std::vector<Present>& presents = capture_.streams[stream].presents;
  const Nanoseconds begin = frame_begin(capture_.streams[stream], place);
  const Present& present = presents[place];

  Chosen& frame = streams_[stream]
                      .try_emplace({present.end, place},
                                   Chosen{&capture_.streams[stream], begin, present.thread, negligible, begin})
                      .first->second;
  frame.negligible = std::min(frame.negligible, negligible);
  frame.anatomy.time = present.end - begin;
  frame.anatomy.stopped = {};
  for (const Stop& stop : stops_) {
    if (stop.pid == capture_.threads[present.thread].pid) frame.anatomy.stopped += stop.between(begin, present.end);
  }
}

void AnatomyFold::begin() {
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
    const OsWait wait =
        name.category == Category::os && !streams_of_process_.empty() ? wait_in(name.text) : OsWait::none;
    waits_for_outside_.add(wait != OsWait::none && wait != OsWait::lock);
    is_traced_.add(was_traced(capture_, name.category));
  }
}

const Anatomy* AnatomyFold::of(StreamId stream, std::uint32_t place) const {
  const auto found = streams_[stream].find({capture_.streams[stream].presents[place].end, place});
  return found != streams_[stream].end() ? &found->second.anatomy : nullptr;
}

void AnatomyFold::put_away(Chosen& frame) {
  for (const NameId name : in_scratch_) {
    const Amount amount = std::exchange(scratch_[name], {});
    if (amount.time >= frame.negligible) frame.anatomy.parts[name] += amount;
  }
  in_scratch_.clear();
}

inline void AnatomyFold::add_row(const SpanBatch& batch, std::size_t row, Nanoseconds end, Chosen& frame) {
  const NameId name = batch.names[row];
  const Nanoseconds start = batch.starts[row];
  const Nanoseconds duration = std::min(batch.durations[row], end - start);
  Anatomy& anatomy = frame.anatomy;
  if (batch.inside[row] != no_name) return anatomy.inner[{batch.inside[row], name}] += {duration, 1};
  if (scratch_[name].count == 0) in_scratch_.push_back(name);
  scratch_[name] += {duration, 1};
  if (!is_call(capture_.names[name].category)) return;

  if (start - frame.reached > anatomy.longest_gap.length)
    anatomy.longest_gap = {start - frame.reached, frame.last_call, name};
  anatomy.in_calls += duration;
  frame.reached = std::max(frame.reached, start + duration);
  frame.last_call = name;
}

void AnatomyFold::add_other_rows(const SpanBatch& batch, std::size_t first, std::size_t last, Anatomy& anatomy) const {
  for (std::size_t row = first; row < last; ++row) {
    if (batch.durations[row] > 1ms && waits_for_outside_[batch.names[row]])
      anatomy.others[batch.thread].waits += {batch.durations[row], 1};
  }
}

void AnatomyFold::add_overhang(const SpanBatch& batch, std::size_t row, Frames::iterator frame, Frames& frames) {
  const NameId name = batch.names[row];
  if (batch.inside[row] != no_name || !is_call(capture_.names[name].category)) return;
  const Nanoseconds end = batch.starts[row] + batch.durations[row];
  for (; frame != frames.end() && frame->second.begin < end; ++frame) {
    Chosen& chosen = frame->second;
    if (chosen.begin <= batch.starts[row] || chosen.thread != batch.thread) continue;
    const Nanoseconds until = std::min(end, frame->first.first);
    if (until - chosen.begin >= chosen.negligible) chosen.anatomy.parts[name] += {until - chosen.begin, 1};
    chosen.anatomy.in_calls += until - chosen.begin;
    chosen.reached = std::max(chosen.reached, until);
    chosen.last_call = name;
  }
}

void AnatomyFold::add_rows(const SpanBatch& batch, Frames& frames) {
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
      if (next->second.negligible == 0ns) add_other_rows(batch, first, row, next->second.anatomy);
      continue;
    }
    for (std::size_t inside = first; inside < row; ++inside) add_row(batch, inside, high, next->second);
    put_away(next->second);
  }
}

/// Visits at least the streams of the thread's process that have chosen frames around this time, and narrows the lull
/// by the rest.
template <class Visit>
void AnatomyFold::for_streams(ThreadId thread, Nanoseconds start, Nanoseconds end, Visit visit) {
  lull_ = {thread, Nanoseconds::min(), Nanoseconds::max()};
  const auto found = streams_of_process_.find(capture_.threads[thread].process);
  if (found == streams_of_process_.end()) return;
  const std::vector<Lifetime>& all = found->second;
  auto stream = std::ranges::upper_bound(all, start, {}, &Lifetime::latest_end);
  if (stream != all.begin()) lull_.begin = std::prev(stream)->latest_end;
  for (; stream != all.end() && stream->begin <= end; ++stream) visit(streams_[stream->stream]);
  if (stream != all.end()) lull_.end = std::min(lull_.end, stream->begin);
}

void AnatomyFold::add(const SpanBatch& batch) {
  // With few streams, it is not worth finding the batch's times.
  const auto [earliest, latest] = streams_.size() > 2
                                      ? std::ranges::minmax(batch.starts)
                                      : std::ranges::minmax_result<Nanoseconds>{Nanoseconds::min(), Nanoseconds::max()};
  for_streams(batch.thread, earliest, latest, [&](Frames& frames) { add_rows(batch, frames); });
  lull_ = {};
}

template <class Visit>
void AnatomyFold::for_overlapping(ThreadId thread, Nanoseconds start, Nanoseconds end, Visit visit) {
  if (thread == lull_.thread && start >= lull_.begin && end <= lull_.end) return;
  for_streams(thread, start, end, [&](Frames& frames) {
    auto frame = first_ending_after(frames, start);
    if (frame != frames.begin()) lull_.begin = std::max(lull_.begin, std::prev(frame)->first.first);
    if (frame != frames.end()) lull_.end = std::min(lull_.end, frame->second.begin);
    for (; frame != frames.end() && frame->second.begin < end; ++frame) visit(frame->second, frame->first.first);
  });
}

void AnatomyFold::add_own_states(const StateSpan& span, Anatomy& anatomy) const {
  anatomy.with_states += span.duration;
  anatomy.running += span.running;
  anatomy.runnable += span.runnable;
  if (span.inside == no_name) {
    anatomy.blocked_elsewhere += span.blocked();
    return;
  }
  Anatomy::InCall& states = (span.for_producer ? anatomy.for_producer : anatomy.states_in)[span.inside];
  states +=
      {span.duration - (span.for_producer ? span.working() : 0ns), span.blocked(), spinning_with_preemptions(span)};

  Amount unlisted{span.duration, 1};
  if (is_traced_[span.inside]) {
    if (!span.for_producer) return;
    // The time between the calls of a polling loop is theirs, and not the app's code.
    unlisted = {std::max(0ns, states.time - states.blocked - anatomy.of(span.inside).time), 0};
  }
  anatomy.parts[span.inside] += unlisted;
  anatomy.in_calls += unlisted.time;
}

void AnatomyFold::add(const StateSpan& whole) {
  for_overlapping(whole.thread, whole.start, whole.end(), [&](Chosen& frame, Nanoseconds end) {
    const StateSpan span = clipped(whole, frame.begin, end);
    if (span.thread == frame.thread) return add_own_states(span, frame.anatomy);
    if (frame.negligible != 0ns) return;
    if (span.for_producer) {
      frame.anatomy.others[span.thread].for_producer += span.duration;
    } else if (span.running > 0ns) {
      frame.anatomy.others[span.thread].busy += span.running + span.runnable - spinning_with_preemptions(span);
    }
  });
}

void AnatomyFold::add(const GpuWork& work) {
  if (!work.is_measured) return;
  // By when it ran, not by the frame that issued it: that is when the app waits for it.
  for_overlapping(work.thread, work.start, work.end, [&](Chosen& frame, Nanoseconds end) {
    const Nanoseconds from = std::max(frame.begin, work.start);
    const Nanoseconds to = std::min(end, work.end);
    const Nanoseconds busy = in_proportion(work.busy, to - from, work.end - work.start);
    if (!work.is_batch()) {
      if (busy >= frame.negligible) frame.anatomy.parts[work.name] += {busy, 1};
      return;
    }
    const std::vector<Present>& presents = frame.stream->presents;
    const auto issuer = std::ranges::upper_bound(presents, work.issued, {}, &Present::end);
    frame.anatomy.gpu_by_frame[frame.stream->frame_at(static_cast<std::size_t>(issuer - presents.begin()))] += busy;
    DeviceLoad& load = frame.devices[work.device];
    load.busy.add(from, to, busy);
    // What is certain is the last of it.
    load.certain +=
        work.certain == work.busy ? busy : std::clamp(to - std::max(frame.begin, work.end - work.certain), 0ns, busy);
    if (load.busy.time() < frame.anatomy.gpu_busy) return;
    frame.anatomy.gpu_busy = load.busy.time();
    frame.anatomy.gpu_certain = std::min(load.certain, load.busy.time());
  });
}

}  // namespace frametap
