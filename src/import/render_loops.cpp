// A loop that renders off screen hands its work to the driver, or waits for the result, with the same call each time.
// That call is the marker. Several markers make one step if the calls between them repeat only that often, or if the
// app does its own work, such as physics, only before every Nth.
//
// One pass keeps a sample of each thread's calls from the middle of the run. A second collects the ends of the steps.
#include <cmath>
#include <deque>
#include <map>
#include <optional>

#include "import/loops.h"

namespace frametap::inline importers {
namespace {

constexpr std::size_t sampled_per_thread = 8192, sampled_in_all = 1 << 20, most_render_loops = 256;

/// The calls that could end a step, from the least likely to the most.
enum class Ending : std::uint8_t { none, clear, change_of_context, submission, wait, failed_present };

/// Bits for what a thread did.
namespace did {
constexpr std::uint8_t render = 1, copy = 2, submit = 4, sleep = 8;
}

struct CallUse {
  Ending ending = Ending::none;
  std::uint8_t does = 0;
  bool is_in_driver = false;
};

/// A loop of inferences is like one that renders: it launches kernels, and waits for their result.
CallUse use_of_compute(const Name& name) {
  CallUse use{name.traits.blocking ? Ending::wait : Ending::none, 0, true};
  const auto has = [&name](std::string_view part) { return name.text.find(part) != std::string::npos; };
  if (name.traits.gpu_work) use.does = has("Launch") || has("Kernel") || has("Task") ? did::render : did::copy;
  return use;
}

CallUse use_of(const Name& name) {
  if (!is_graphics_call(name.category)) return {Ending::none, is_sleep(name) ? did::sleep : std::uint8_t{0}};
  const auto has = [&name](std::string_view part) { return name.text.find(part) != std::string::npos; };
  const Traits& traits = name.traits;
  CallUse use{.is_in_driver = true};
  if (traits.gpu_work) use.does = traits.draw || has("Dispatch") || has("TraceRays") ? did::render : did::copy;
  if (name.text == "glClear") use = {Ending::clear, did::render, true};
  if (traits.flush_point) use.ending = has("Make") ? Ending::change_of_context : Ending::submission;
  if (traits.flush_point && name.category.api == Api::vulkan) use.does = did::submit;
  // Apps map buffers for each draw.
  if (traits.blocking) use.ending = traits.present ? Ending::failed_present : has("Map") ? Ending::none : Ending::wait;
  return use;
}

/// A submission with nothing recorded before it runs command buffers that were recorded earlier, or elsewhere.
bool has_rendered(std::uint8_t done) {
  return (done & did::render) != 0 || (done & (did::submit | did::copy)) == did::submit;
}

/// Time outside the driver, by two measures. The sum is less disturbed by a busy machine, and the longest stretch by a
/// renderer that has much code between its calls.
struct OwnTime {
  Nanoseconds sum{}, longest{};

  void add(OwnTime more) { sum += more.sum, longest = std::max(longest, more.longest); }
};
using OwnMeasure = Nanoseconds OwnTime::*;

/// A call that could end a step, and what the thread did since the last such call.
struct Event {
  NameId name{};
  std::uint8_t done = 0;
  Nanoseconds end{};
  OwnTime own{};
};

struct ThreadSample {
  struct Tally {
    std::int64_t count = 0;
    std::int64_t before_sample = 0;
    Nanoseconds first{}, last{};
  };

  std::deque<Event> events;
  std::map<NameId, Tally> tallies;  ///< Of the whole run.
  std::size_t since_middle = 0;
  Event next;
  std::optional<Nanoseconds> left_driver;
};

class Sampling {
 public:
  Sampling(const Capture& capture, const ById<NameId, CallUse>& uses)
      : uses_(uses), middle_(capture.progress.begin + (capture.progress.end - capture.progress.begin) / 2) {}

  void add(const SpanBatch& batch) {
    if (!threads.contains(batch.thread) &&
        (held_ >= sampled_in_all ||
         std::ranges::none_of(batch.names, [&](NameId id) { return uses_[id].is_in_driver; })))
      return;
    ThreadSample& thread = threads[batch.thread];
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (batch.inside[row] != no_name) continue;
      const CallUse use = uses_[batch.names[row]];
      thread.next.done |= use.does;
      if (!use.is_in_driver) continue;
      const Nanoseconds start = batch.starts[row], end = start + batch.durations[row];
      const Nanoseconds gap = std::max(Nanoseconds{}, start - thread.left_driver.value_or(start));
      thread.next.own.add({gap, gap});
      thread.left_driver = end;
      if (use.ending != Ending::none) add_event(thread, batch.names[row], end);
    }
    // Each thread counts for something, so that very many short ones do not fill the memory.
    held_ += thread.events.empty() ? 1 : 0;
  }

  std::map<ThreadId, ThreadSample> threads;

 private:
  void add_event(ThreadSample& thread, NameId name, Nanoseconds end) {
    Event event = std::exchange(thread.next, {});
    event.name = name, event.end = end;
    ThreadSample::Tally& tally = thread.tallies[name];
    if (tally.count++ == 0) tally.first = end;
    tally.last = end;
    const bool is_full = thread.events.size() >= sampled_per_thread || held_ >= sampled_in_all;
    if (is_full && (thread.since_middle > thread.events.size() / 2 || thread.events.empty())) {
      thread.since_middle = SIZE_MAX;
      return;
    }
    if (thread.since_middle == SIZE_MAX) return;
    thread.since_middle += end >= middle_ ? 1 : 0;
    held_ += is_full ? 0 : thread.events.empty() ? 32 : 1;
    thread.events.push_back(event);
    if (!is_full) return;
    ++thread.tallies[thread.events.front().name].before_sample;
    thread.events.pop_front();
  }

  const ById<NameId, CallUse>& uses_;
  Nanoseconds middle_;
  std::size_t held_ = 0;
};

/// From one marker to the next.
struct Segment {
  std::uint64_t pattern = 0;  ///< A hash of its events.
  std::uint8_t done = 0;
  Nanoseconds end{};
  OwnTime own{};
};

/// One for each marker of the sample. The first may lack its start.
std::vector<Segment> segments_of(const ThreadSample& thread, NameId marker) {
  std::vector<Segment> segments;
  Segment open;
  for (const Event& event : thread.events) {
    open.pattern =
        (open.pattern + 2 * std::uint64_t{index_of(event.name)} + (event.done & did::render) + 1) * 0x9E3779B97F4A7C15;
    open.done |= event.done;
    open.own.add(event.own);
    open.end = event.end;
    if (event.name == marker) segments.push_back(std::exchange(open, {}));
  }
  return segments;
}

/// The least number of segments after which `key` repeats. One odd segment in eight makes a period. A rarer one is
/// something that the app does now and then, and must stay visible as a slow frame.
std::optional<std::size_t> period_of(std::span<const Segment> segments, auto key) {
  for (std::size_t period = 1; period <= 32 && segments.size() >= period * fewest_steps; ++period) {
    std::size_t alike = 0;
    for (std::size_t at = 1 + period; at < segments.size(); ++at)
      alike += key(segments[at]) == key(segments[at - period]) ? 1 : 0;
    if (alike * 100 > (segments.size() - 1 - period) * 77) return period;
  }
  return std::nullopt;
}

struct Grouping {
  std::size_t every = 1;
  std::size_t first = 0;  ///< The place, below `every`, of the segments that begin steps.
};

/// The median of the app's own time in the segments at this place of each group.
Nanoseconds usual_own_time(std::span<const Segment> segments, Grouping grouping, OwnMeasure measure) {
  std::vector<Nanoseconds> times;
  for (std::size_t at = grouping.first; at < segments.size(); at += grouping.every)
    times.push_back(segments[at].own.*measure);
  return quartile_of(times, 2);
}

/// Of the places at which something is rendered, the one with the most work of the app's own before it.
std::size_t busiest_place(std::span<const Segment> segments, std::size_t every, Grouping among, OwnMeasure measure) {
  const auto rank = [&](std::size_t place) {
    std::size_t rendering = 0, all = 0;
    for (std::size_t at = place; at < segments.size(); at += every, ++all)
      rendering += has_rendered(segments[at].done) ? 1 : 0;
    return std::pair(rendering * 2 > all, usual_own_time(segments, {every, place}, measure));
  };
  std::size_t best = among.first;
  for (std::size_t place = among.first + among.every; place < every; place += among.every)
    best = rank(place) > rank(best) ? place : best;
  return best;
}

/// The upper tail of the binomial distribution.
double chance_of_at_least(std::size_t hits, std::size_t tries, double chance) {
  double sum = 0, log_term = static_cast<double>(tries) * std::log(chance);
  for (std::size_t count = tries; count >= hits && count > 0; --count) {
    sum += std::exp(log_term);
    log_term += std::log(static_cast<double>(count) / static_cast<double>(tries - count + 1) * (1 - chance) / chance);
  }
  return sum;
}

/// The share of the `wide` groups in which the first of their `narrow` groups has the most work of the app's own before
/// it. It is 0 if chance could explain that, or if the difference is slight.
double lead_of_first(std::span<const Segment> segments, Grouping narrow, Grouping wide, OwnMeasure measure) {
  const Nanoseconds usual = usual_own_time(segments, wide, measure);
  for (std::size_t later = narrow.every; later < wide.every; later += narrow.every) {
    const Nanoseconds other = usual_own_time(segments, {wide.every, (wide.first + later) % wide.every}, measure);
    if (usual < other + std::max<Nanoseconds>(other / 8, std::chrono::microseconds(10))) return 0;
  }
  std::size_t groups = 0, leads = 0;
  for (std::size_t at = wide.first; at + wide.every - narrow.every < segments.size(); at += wide.every, ++groups) {
    bool is_longest = true;
    for (std::size_t later = narrow.every; later < wide.every; later += narrow.every)
      is_longest = is_longest && segments[at].own.*measure > segments[at + later].own.*measure;
    leads += is_longest ? 1 : 0;
  }
  if (leads * 10 < groups * 7) return 0;
  // Any of the places could have led. Higher counts need more proof, so that the risks of all have a small sum.
  const double places = static_cast<double>(wide.every) / static_cast<double>(narrow.every);
  const bool is_significant =
      chance_of_at_least(leads, groups, 1 / places) * places * (places - 1) * (places - 1) < 1e-3;
  return is_significant ? static_cast<double>(leads) / static_cast<double>(groups) : 0;
}

/// Joins groups that look alike, as the cameras of one step do, where only their timing tells them apart.
Grouping widened_by_timing(std::span<const Segment> segments, Grouping grouping) {
  // A thread that sleeps in each group is pacing each of them.
  const auto sleeps =
      std::ranges::count_if(segments, [](const Segment& each) { return (each.done & did::sleep) != 0; });
  if (static_cast<std::size_t>(sleeps) * grouping.every * 4 > segments.size() * 3) return grouping;
  constexpr std::size_t most_cameras = 8;
  const std::size_t widest = grouping.every * most_cameras;
  for (bool has_widened = true; has_widened;) {
    const Grouping narrow = grouping;
    double best = 0;
    for (std::size_t every = 2 * narrow.every; every <= widest && segments.size() >= every * fewest_steps;
         every += narrow.every) {
      for (const OwnMeasure measure : {&OwnTime::sum, &OwnTime::longest}) {
        const Grouping wide{every, busiest_place(segments, every, narrow, measure)};
        if (const double lead = lead_of_first(segments, narrow, wide, measure); lead > best)
          best = lead, grouping = wide;
      }
    }
    has_widened = best > 0;
  }
  return grouping;
}

/// Whether nearly every step renders, and the steps take about as long as each other. Requests to a server do not.
bool is_steady(std::span<const Segment> segments, Grouping grouping) {
  std::vector<Nanoseconds> times;
  std::size_t rendering = 0;
  for (std::size_t at = grouping.first > 0 ? grouping.first : grouping.every; at + grouping.every <= segments.size();
       at += grouping.every) {
    std::uint8_t done = 0;
    for (const Segment& segment : segments.subspan(at, grouping.every)) done |= segment.done;
    rendering += has_rendered(done) ? 1 : 0;
    times.push_back(segments[at + grouping.every - 1].end - segments[at - 1].end);
  }
  if (times.size() + 1 < fewest_steps || rendering * 10 < times.size() * 9) return false;
  // A benchmark's scenes each have a pace of their own.
  std::size_t like_last = 0;
  for (std::size_t at = 1; at < times.size(); ++at)
    like_last += std::max(times[at], times[at - 1]) <= 2 * std::min(times[at], times[at - 1]) ? 1 : 0;
  return like_last * 10 >= times.size() * 7 || quartile_of(times, 3) <= 3 * quartile_of(times, 1);
}

struct Choice {
  NameId marker{};
  Ending ending{};
  ThreadSample::Tally tally;
  std::int64_t every = 1;
  std::int64_t until_end = 1;  ///< How many markers are still to come before the next step ends.
  double seconds = 0;          ///< Of the loop, without the pauses around a stray call as the app starts or ends.
};

std::optional<Grouping> grouping_of(std::span<const Segment> segments) {
  std::optional<std::size_t> period = period_of(segments, [](const Segment& each) { return each.pattern; });
  if (!period) period = period_of(segments, [](const Segment& each) { return has_rendered(each.done); });
  if (!period) return std::nullopt;
  const Grouping grouping = widened_by_timing(segments, {*period, busiest_place(segments, *period, {}, &OwnTime::sum)});
  return is_steady(segments, grouping) ? std::optional(grouping) : std::nullopt;
}

std::optional<Choice> choose_marker(const Capture& capture, const ById<NameId, CallUse>& uses,
                                    const ThreadSample& thread) {
  Nanoseconds last_present = Nanoseconds::min();
  for (const FrameStream& stream : capture.streams)
    last_present = std::max(last_present, stream.presents.empty() ? last_present : stream.presents.back().end);
  std::vector<Choice> choices;
  double longest = 0;
  for (const auto& [name, tally] : thread.tallies) {
    Choice choice{name, uses[name].ending, tally};
    // What is soon over, or is followed by a present, was loading or a part of one frame.
    if ((tally.last - tally.first) * 10 < capture.progress.end - tally.first ||
        tally.first + (tally.last - tally.first) / 2 < last_present)
      continue;
    const std::vector<Segment> segments = segments_of(thread, name);
    const std::optional<Grouping> grouping = grouping_of(segments);
    if (!grouping) continue;
    choice.every = static_cast<std::int64_t>(grouping->every);
    choice.until_end =
        (tally.before_sample + static_cast<std::int64_t>(grouping->first) + choice.every - 1) % choice.every + 1;
    std::vector<Nanoseconds> times;
    for (std::size_t at = grouping->every; at < segments.size(); ++at)
      times.push_back(segments[at].end - segments[at - grouping->every].end);
    const double seconds =
        to_seconds(quartile_of(times, 2)) * static_cast<double>(tally.count) / static_cast<double>(choice.every);
    choice.seconds = std::min(seconds, to_seconds(tally.last - tally.first));
    longest = std::max(longest, choice.seconds);
    choices.push_back(choice);
  }
  const auto best = std::ranges::max_element(choices, {}, [longest](const Choice& each) {
    return std::tuple(each.seconds * 2 >= longest, each.ending, each.tally.count / each.every, -each.every,
                      each.tally.last);
  });
  return best != choices.end() ? std::optional(*best) : std::nullopt;
}

}  // namespace

std::vector<Loop> find_render_loops(const CaptureReader& reader, std::int64_t every) {
  const Capture& capture = reader.capture();
  ById<NameId, CallUse> uses;
  for (const Name& name : capture.names)
    uses.add(is_call(name.category) && is_compute(name.category) && !capture.is_imported() ? use_of_compute(name)
                                                                                           : use_of(name));
  if (std::ranges::none_of(uses, [](const CallUse& use) { return use.ending != Ending::none; })) return {};

  std::map<ThreadId, std::pair<Choice, Presents>> found;
  {
    Sampling sampling(capture, uses);
    const BatchSource next = reader.spans();
    for (SpanBatch batch; next(batch);) sampling.add(batch);
    for (const auto& [id, thread] : sampling.threads) {
      std::optional<Choice> choice =
          found.size() < most_render_loops ? choose_marker(capture, uses, thread) : std::nullopt;
      if (!choice) continue;
      if (every != 0 && every != choice->every) choice->every = choice->until_end = every;
      found[id].first = *choice;
      found[id].second.reserve(static_cast<std::size_t>(choice->tally.count / choice->every + 1));
    }
  }
  if (found.empty()) return {};

  const BatchSource next = reader.spans();
  for (SpanBatch batch; next(batch);) {
    const auto its = found.find(batch.thread);
    if (its == found.end()) continue;
    auto& [choice, ends] = its->second;
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (batch.names[row] != choice.marker || batch.inside[row] != no_name || --choice.until_end > 0) continue;
      choice.until_end = choice.every;
      ends.push_back({batch.thread, batch.starts[row], batch.starts[row] + batch.durations[row]});
    }
  }
  std::vector<Loop> loops;
  for (auto& [thread, its] : found) {
    if (!its.second.empty())
      loops.push_back({capture.names[its.first.marker].text, its.first.every, std::move(its.second)});
  }
  return loops;
}

}  // namespace frametap::inline importers
