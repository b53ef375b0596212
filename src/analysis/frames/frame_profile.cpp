#include "analysis/frames/frame_profile.h"

#include <algorithm>
#include <utility>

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
  sum.runnable += states.runnable;
}

void operator+=(FrameProfile::Waited& sum, const FrameProfile::Waited& waits) {
  sum.on_timer += waits.on_timer;
  sum.on_outside += waits.on_outside;
  sum.otherwise += waits.otherwise;
  sum.waking += waits.waking;
}

Nanoseconds spinning_with_preemptions(const StateSpan& span) {
  return span.spinning > 0ns ? in_proportion(span.running + span.runnable, span.spinning, span.running) : 0ns;
}

template <class Map>
void add_all(Map& sums, const Map& amounts) {
  for (const auto& [key, amount] : amounts) sums[key] += amount;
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

std::pair<NameId, Amount> FrameProfile::object_of(NameId call) const {
  std::pair<NameId, Amount> most{no_name, {}};
  for (auto next = objects.lower_bound({call, NameId{}}); next != objects.end() && next->first.first == call; ++next) {
    if (next->second.time > most.second.time) most = {next->first.second, next->second};
  }
  return most;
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
  add_all(waits, other.waits);
  add_all(objects, other.objects);
}

FrameProfileFold::FrameProfileFold(const Capture& capture)
    : capture_(capture), gpus_(gpus_of_queues(capture)), scratch_(capture.names.size()) {
  for (const Name& name : capture_.names) is_traced_.add(was_traced(capture_, name.category.api));
}

std::size_t FrameProfileFold::add_profile(ThreadId thread, std::int64_t frames, Nanoseconds negligible) {
  subjects_.push_back({thread, negligible, {frames}});
  return subjects_.size() - 1;
}

void FrameProfileFold::cover(std::size_t profile, FrameRef frame, std::span<const Interval> stretches) {
  Subject& subject = subjects_[profile];
  const Interval whole = interval_of(capture_, frame);
  // Another thread's work for a frame may well begin before that frame does.
  const Nanoseconds earliest = whole.begin - (subject.thread != presenter_of(capture_, frame) ? whole.length() : 0ns);
  for (const Interval& stretch : stretches) {
    of_threads_.add(index_of(subject.thread), {stretch, &subject, earliest, stretch.begin});
    subject.profile.time += stretch.length();
  }
  of_processes_.add(index_of(capture_.threads[subject.thread].process),
                    {whole, &subject, &capture_.streams[frame.stream]});
}

const FrameProfile& FrameProfileFold::choose(FrameRef frame, Nanoseconds negligible) {
  const ThreadId thread = presenter_of(capture_, frame);
  const auto [entry, is_new] = chosen_.try_emplace({frame.stream, frame.index});
  if (is_new) entry->second = add_profile(thread, 1, negligible);
  Subject& subject = subjects_[entry->second];
  subject.negligible = std::min(subject.negligible, negligible);
  if (!is_new) return subject.profile;
  const Interval whole = interval_of(capture_, frame);
  cover(entry->second, frame, {&whole, 1});
  for (const Stop& stop : capture_.run.stops) {
    if (stop.pid == capture_.threads[thread].pid) subject.profile.stopped += stop.between(whole.begin, whole.end);
  }
  return subject.profile;
}

void FrameProfileFold::begin() {
  of_threads_.seal();
  of_processes_.seal();
}

const FrameProfile* FrameProfileFold::of(FrameRef frame) const {
  const auto found = chosen_.find({frame.stream, frame.index});
  return found != chosen_.end() ? &subjects_[found->second].profile : nullptr;
}

void FrameProfileFold::put_away(Subject& subject) {
  for (const NameId name : in_scratch_) {
    const Amount amount = std::exchange(scratch_[name], {});
    if (amount.time >= subject.negligible) subject.profile.parts[name] += amount;
  }
  in_scratch_.clear();
}

inline void FrameProfileFold::add_row(const SpanBatch& batch, std::size_t row, Piece& piece) {
  const NameId name = batch.names[row];
  const Nanoseconds start = std::max(batch.starts[row], piece.begin);
  const Nanoseconds duration = std::min(batch.starts[row] + batch.durations[row], piece.end) - start;
  FrameProfile& profile = piece.subject->profile;
  if (batch.inside[row] != no_name) return profile.inner[{batch.inside[row], name}] += {duration, 1};
  const Category category = capture_.names[name].category;
  // frametap's own system calls do not say which call they are inside, and that has their time already.
  if (category.api == Api::syscall && !capture_.is_imported()) return;
  const bool is_a_call = is_call(category);
  if (!is_a_call && batch.starts[row] < piece.earliest_range) return;
  if (scratch_[name].count == 0) in_scratch_.push_back(name);
  scratch_[name] += {duration, 1};
  if (!is_a_call) return;
  if (start - piece.reached > profile.longest_gap.length)
    profile.longest_gap = {start - piece.reached, piece.last_call, name};
  profile.in_calls += duration;
  piece.reached = std::max(piece.reached, start + duration);
  piece.last_call = name;
}

void FrameProfileFold::add_rows(const SpanBatch& batch, Windows<Piece>::Layer& layer) {
  std::vector<Piece>& pieces = layer.windows;
  const auto lies_in = [&](std::size_t row, Interval time) {
    return row < batch.size() && batch.starts[row] >= time.begin && batch.starts[row] < time.end &&
           batch.starts[row] + batch.durations[row] <= time.end;
  };
  for (std::size_t row = 0; row < batch.size();) {
    // Most rows are in the same piece as the one before, or between the same two.
    std::size_t next = layer.first_ending_after(batch.starts[row]);
    const Interval between{next > 0 ? pieces[next - 1].end : Nanoseconds::min(),
                           next < pieces.size() ? pieces[next].begin : Nanoseconds::max()};
    if (next == pieces.size() || lies_in(row, between)) {
      while (lies_in(++row, between)) {
      }
    } else if (Piece& piece = pieces[next]; lies_in(row, piece)) {
      do add_row(batch, row, piece);
      while (lies_in(++row, piece));
      put_away(*piece.subject);
    } else {
      for (; next < pieces.size() && pieces[next].begin < batch.starts[row] + batch.durations[row]; ++next) {
        add_row(batch, row, pieces[next]);
        put_away(*pieces[next].subject);
      }
      ++row;
    }
  }
}

void FrameProfileFold::add(const SpanBatch& batch) {
  for (Windows<Piece>::Layer& layer : of_threads_.layers_of(index_of(batch.thread))) add_rows(batch, layer);
}

void FrameProfileFold::add_states(const StateSpan& span, FrameProfile& profile) const {
  profile.with_states += span.duration;
  profile.running += span.running;
  profile.runnable += span.runnable;
  if (span.inside == no_name) {
    profile.blocked_elsewhere += span.blocked();
    return;
  }
  FrameProfile::InCall& states = (span.for_producer ? profile.for_producer : profile.states_in)[span.inside];
  const Nanoseconds spinning = spinning_with_preemptions(span);
  states += {span.duration - (span.for_producer ? span.working() : 0ns), span.blocked(), spinning,
             std::max(0ns, span.runnable - (spinning - span.spinning))};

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
  of_threads_.for_overlapping(index_of(whole.thread), whole.start, whole.end(), [&](const Piece& piece) {
    add_states(clipped(whole, piece.begin, piece.end), piece.subject->profile);
  });
}

void FrameProfileFold::add(const StackSample& sample) {
  const Nanoseconds until = sample.time + std::max(sample.duration, 1ns);
  of_threads_.for_overlapping(index_of(sample.thread), sample.time, until, [&](const Piece& piece) {
    StackSample& part = piece.subject->profile.samples.emplace_back(sample);
    part.time = std::max(sample.time, piece.begin);
    if (sample.weight == sample.duration) part.weight = part.duration = std::min(until, piece.end) - part.time;
  });
}

void FrameProfileFold::add(const Wait& wait) {
  of_threads_.for_overlapping(index_of(wait.span.thread), wait.span.start, wait.span.end(), [&](const Piece& piece) {
    const Nanoseconds waited = piece.within({wait.span.start, wait.woken});
    const Nanoseconds waking = piece.within({wait.woken, wait.span.end()});
    if (waited + waking <= piece.subject->negligible) return;
    FrameProfile& profile = piece.subject->profile;
    FrameProfile::Waited& sum = profile.waits[wait.span.name];
    (wait.end == Wait::End::timer     ? sum.on_timer
     : wait.end == Wait::End::outside ? sum.on_outside
                                      : sum.otherwise) += waited;
    sum.waking += waking;
    if (wait.object != no_name) profile.objects[{wait.span.name, wait.object}].time += waited + waking;
  });
}

void FrameProfileFold::add(const CallObject& object) {
  const Span& span = object.span;
  of_threads_.for_overlapping(index_of(span.thread), span.start, span.end(), [&](const Piece& piece) {
    const Nanoseconds time = piece.within({span.start, span.end()});
    const auto bytes = static_cast<std::uint64_t>(span.start >= piece.begin ? object.bytes.value_or(0) : 0);
    piece.subject->profile.objects[{span.name, object.object}] += {time, bytes};
  });
}

void FrameProfileFold::add(const GpuWork& work) {
  if (!work.is_measured) return;
  // By when it ran, not by the frame that issued it: that is when the app waits for it.
  const std::size_t process = index_of(capture_.threads[work.thread].process);
  of_processes_.for_overlapping(process, work.start, work.end, [&](const GpuWindow& frame) {
    FrameProfile& profile = frame.subject->profile;
    const Nanoseconds from = std::max(frame.begin, work.start);
    const Nanoseconds to = std::min(frame.end, work.end);
    const Nanoseconds busy = in_proportion(work.busy, to - from, work.end - work.start);
    if (!work.is_batch()) {
      if (busy >= frame.subject->negligible) profile.parts[work.name] += {busy, 1};
      return;
    }
    profile.gpu_by_frame[frame.stream->frame_at(frame.stream->presents.first_ending_after(work.issued))] += busy;
    GpuLoad& load = frame.subject->gpus[gpus_[work.queue]];
    load.busy.add(from, to, busy);
    // Only the end of a batch is known to be busy time: the GPU may have idled before that.
    load.certain +=
        work.uncertain == 0ns ? busy : std::clamp(to - std::max(frame.begin, work.end - work.certain()), 0ns, busy);
    if (load.busy.time() < profile.gpu_busy) return;
    profile.gpu_busy = load.busy.time();
    profile.gpu_certain = std::min(load.certain, load.busy.time());
  });
}

}  // namespace frametap::inline analysis
