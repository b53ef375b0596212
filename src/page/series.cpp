#include "page/series.h"

#include <cmath>

#include "analysis/counters.h"
#include "base/text.h"
#include "page/page.h"
#include "reports/frames/frame_slow.h"

namespace frametap::inline page {
namespace {

using nlohmann::json;

constexpr std::size_t most_single_frames = 30'000;
constexpr std::size_t frame_groups = 10'000;
constexpr std::size_t histogram_bins = 72;
constexpr std::size_t most_slow_frames = 250'000;
constexpr std::size_t most_details = 1000;
constexpr std::size_t most_causes = 1000;
constexpr std::size_t memory_steps = 800;
constexpr std::size_t most_memory_lines = 6;
constexpr std::size_t sensor_steps = 400;
constexpr std::size_t most_sensor_lines = 16;

/// Times are whole numbers of this many nanoseconds, which leaves a typical frame three or four digits.
std::int64_t unit_for(const StreamStudy& study) {
  std::int64_t unit = 1;
  while (study.sample.median.count() / unit >= 20'000) unit *= 10;
  return unit;
}

std::int64_t in_units(Nanoseconds time, std::int64_t unit) { return (time.count() + unit / 2) / unit; }

FrameRange timed_frames(const Analysis& analysis, StreamId id) {
  const FrameRange range = analysis.study->of(id).range;
  return {std::min(std::max(range.first, first_timed(analysis.capture.streams[id])), range.last), range.last};
}

/// Null if nothing was measured. -1 stands for a group of which nothing was.
template <class Get>
json one_series(FrameRange range, std::size_t step, std::int64_t unit, Get get) {
  json low, mean, high, peak;
  bool has_any = false;
  for (std::size_t first = range.first; first < range.last; first += step) {
    Moments group;
    std::size_t highest = first;
    for (std::size_t index = first; index < std::min(first + step, range.last); ++index) {
      const std::optional<Nanoseconds> time = get(index);
      if (time && *time > group.max()) highest = index;
      if (time) group.add(*time);
    }
    const auto count = static_cast<std::int64_t>(group.count());
    has_any = has_any || count > 0;
    high.push_back(count > 0 ? in_units(group.max(), unit) : -1);
    if (step == 1) continue;
    low.push_back(count > 0 ? in_units(group.min(), unit) : -1);
    mean.push_back(count > 0 ? in_units(group.total() / count, unit) : -1);
    peak.push_back(highest - first);
  }
  return has_any ? json{{"low", low}, {"mean", mean}, {"high", high}, {"peak", peak}} : json();
}

/// Values over time, each on a line of its own. A step of time keeps its highest value and its last.
class Strips {
 public:
  struct Line {
    std::string name, unit;
    double peak = 0;
    std::map<std::int64_t, std::pair<double, double>> steps;
  };

  Strips(const Analysis& analysis, std::size_t steps)
      : begin_(std::max(analysis.capture.progress.begin, analysis.selection.begin())),
        end_(std::max(begin_, std::min(analysis.capture.progress.end, analysis.selection.end()))),
        step_((end_ - begin_) / static_cast<std::int64_t>(steps) + Nanoseconds(1)) {}

  /// `unit` is empty for bytes.
  void add(const std::string& name, const char* unit, Nanoseconds time, double value) {
    Line& line = lines_.try_emplace(name, Line{name, unit}).first->second;
    auto& [peak, last] = line.steps[(std::clamp(time, begin_, end_) - begin_) / step_];
    peak = std::max(peak, value), last = value;
    line.peak = std::max(line.peak, value);
  }

  /// The first lines in the order of `rank`, without those that are always 0.
  [[nodiscard]] json to_json(std::size_t most, auto rank) const {
    std::vector<const Line*> sorted;
    for (const auto& [name, line] : lines_) {
      if (line.peak > 0) sorted.push_back(&line);
    }
    std::ranges::stable_sort(sorted, {}, [&](const Line* line) { return rank(*line); });
    sorted.resize(std::min(sorted.size(), most));
    json listed = json::array();
    for (const Line* line : sorted) {
      const auto number = [line](double value) {
        return line->unit.empty() ? json(std::llround(value)) : json(std::round(value * 100) / 100);
      };
      json points;
      for (const auto& [index, its] : line->steps) points.push_back({index, number(its.first), number(its.second)});
      listed.push_back(
          {{"name", shortened(line->name, 60)}, {"unit", line->unit}, {"peak", line->peak}, {"points", points}});
    }
    return {{"begin", to_seconds(begin_)}, {"end", to_seconds(end_)}, {"step", to_seconds(step_)}, {"lines", listed}};
  }

 private:
  Nanoseconds begin_, end_, step_;
  std::map<std::string, Line> lines_;
};

}  // namespace

json frame_series(const Analysis& analysis, StreamId id) {
  const FrameStream& stream = analysis.capture.streams[id];
  const FrameRange range = timed_frames(analysis, id);
  if (range.size() == 0) return {};
  const std::size_t step = range.size() <= most_single_frames ? 1 : (range.size() + frame_groups - 1) / frame_groups;
  const std::int64_t unit = unit_for(analysis.study->of(id));
  const FrameCosts& costs = *analysis.frame_costs;
  return {{"stream", shortened(stream.name, 100)},
          {"first", stream.frame_at(range.first)},
          {"count", range.size()},
          {"step", step},
          {"unit", unit},
          {"median", analysis.study->of(id).sample.median.count()},
          {"time",
           one_series(range, step, unit, [&](std::size_t index) { return std::optional(frame_time(stream, index)); })},
          {"cpu", one_series(range, step, unit, [&](std::size_t index) { return costs.cpu(id, index); })},
          {"gpu", one_series(range, step, unit, [&](std::size_t index) { return costs.gpu(id, index); })}};
}

json frame_histogram(const Analysis& analysis, StreamId id) {
  const std::vector<Nanoseconds> times = frame_times(analysis.capture.streams[id], timed_frames(analysis, id));
  if (times.empty()) return {};
  Distribution all(times);
  const auto at = [&all](std::int64_t percent) { return static_cast<double>(all.percentile(percent).numerator) / 100; };
  const double median = at(50);
  const double low = 0.97 * static_cast<double>(std::max<std::int64_t>(all.moments().min().count(), 1));
  const double high = 1.03 * static_cast<double>(all.moments().max().count() + 1);
  const bool is_log = high > 6 * median;
  std::vector<std::uint64_t> counts(histogram_bins);
  for (const Nanoseconds time : times) {
    const double value = std::max(static_cast<double>(time.count()), low);
    const double part = is_log ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
    ++counts[std::min(histogram_bins - 1, static_cast<std::size_t>(part * histogram_bins))];
  }
  return {{"low", low},
          {"high", high},
          {"log", is_log},
          {"counts", counts},
          {"marks", {{"median", median}, {"P95", at(95)}, {"P99", at(99)}}}};
}

json slow_frame_list(const Analysis& analysis, StreamId id) {
  const FrameStream& stream = analysis.capture.streams[id];
  const StreamStudy& study = analysis.study->of(id);
  std::map<std::uint32_t, std::size_t> causes_by_index;
  for (std::size_t rank = 0; rank < std::min(study.sample.slow.size(), most_slow_frames); ++rank)
    causes_by_index[study.sample.slow[rank]] = 0;

  // Causes count from 1.
  std::map<std::string, std::size_t> numbers;
  json names = json::array(), details = json::object(), functions = json::object();
  SlowFrames all(analysis);
  while (const std::optional<SlowFrame> slow = all.next()) {
    const FrameRef frame = slow->frame;
    if (frame.index == analysis.capture.streams[frame.stream].presents.size()) continue;
    if (slow->cause.empty() || slow->is_loading) break;
    if (frame.stream != id) continue;
    const std::string cause = shortened(slow->cause, 100);
    if (!numbers.contains(cause) && numbers.size() == most_causes) continue;
    if (numbers.try_emplace(cause, numbers.size() + 1).second) names.push_back(cause);
    causes_by_index[frame.index] = numbers[cause];
    if (details.size() == most_details) continue;
    const std::string number = std::to_string(stream.frame_at(frame.index));
    details[number] = shortened(slow->detail, 300);
    if (slow->blame) functions[number] = shortened(analysis.stacks().describe(slow->blame->frame), 120);
  }

  json gaps = json::array(), times = json::array(), causes = json::array();
  std::int64_t reached = 0;
  for (const auto& [index, cause] : causes_by_index) {
    gaps.push_back(stream.frame_at(index) - std::exchange(reached, stream.frame_at(index)));
    times.push_back(in_units(frame_time(stream, index), unit_for(study)));
    causes.push_back(cause);
  }
  return {{"count", study.sample.slow.size()},
          {"functions", functions},
          {"gaps", gaps},
          {"times", times},
          {"causes", causes},
          {"names", names},
          {"details", details}};
}

json memory_series(const Analysis& analysis) {
  Strips strips(analysis, memory_steps);
  for_each_sample(analysis.reader, analysis.selection, [&](const CounterSample& sample) {
    const Name& name = analysis.capture.names[sample.name];
    if (name.category == category::memory) strips.add(name.text, "", sample.time, sample.value);
  });
  return strips.to_json(most_memory_lines, [](const auto& line) { return -line.peak; });
}

json sensor_series(const Analysis& analysis) {
  Strips strips(analysis, sensor_steps);
  const auto& names = analysis.capture.names;
  for_each_row<SensorSample>(analysis.reader, [&](const SensorSample& sample) {
    if (analysis.selection.keeps(sample) && sample.kind != SensorKind::clock_limit &&
        sample.kind != SensorKind::power_limit)
      strips.add(names[sample.device].text + ": " + names[sample.sensor].text, unit_of(sample.kind), sample.time,
                 sample.value);
  });
  // A board has many thermal zones, which matter least.
  return strips.to_json(most_sensor_lines,
                        [](const auto& line) { return line.unit == unit_of(SensorKind::temperature); });
}

}  // namespace frametap::inline page
