#include "compare/digest.h"

#include <fmt/format.h>

#include "analysis/analysis.h"
#include "analysis/counters.h"
#include "base/text.h"
#include "compare/zone_digest.h"

namespace frametap::inline compare {
namespace {

constexpr std::size_t batch_count = 10;

/// Gives each figure of a run's times with the doubt that the same figure of its ten batches shows.
class BatchedTimes {
 public:
  explicit BatchedTimes(const std::vector<Nanoseconds>& times) : whole_(times) {
    const std::size_t count = std::min(batch_count, times.size());
    const auto edge = [&](std::size_t i) {
      return times.begin() + static_cast<std::ptrdiff_t>(i * times.size() / count);
    };
    for (std::size_t i = 0; i < count; ++i) batches_.emplace_back(std::vector(edge(i), edge(i + 1)));
  }

  Sample mean() {
    return of([](Distribution& times) { return in_ms(times.moments().mean()); });
  }
  Sample percentile(std::int64_t percent) {
    Sample sample = of([percent](Distribution& times) { return in_ms(times.percentile(percent)); });
    // An extreme is one frame's, and no surer for there being ten batches.
    if (sample.standard_error && (percent == 0 || percent == 100))
      sample.standard_error->error *= std::sqrt(sample.standard_error->freedom + 1);
    return sample;
  }
  Sample slowest_percent() {
    return of([](Distribution& times) { return 1000 / times.slowest_percent_rate().value_or(INFINITY); });
  }

 private:
  static double in_ms(Fraction time) {
    return static_cast<double>(time.numerator) / static_cast<double>(time.denominator) / 1e6;
  }

  template <class Figure>
  Sample of(Figure figure) {
    std::vector<double> values;
    values.reserve(batches_.size());
    for (Distribution& batch : batches_) values.push_back(figure(batch));
    const double value = figure(whole_);
    return {value, error_from_batches(values, value)};
  }

  Distribution whole_;
  std::vector<Distribution> batches_;
};

void add_rate(const char* name, const Sample& time, Digest& digest) {
  if (time.value > 0) digest.metrics.push_back({name, "fps", {1000 / time.value, time.standard_error}});
}

void add_stream_metrics(const Analysis& analysis, StreamId id, Digest& digest) {
  const FrameStream& stream = analysis.capture.streams[id];
  const FrameRange range = analysis.selection.frames_of(stream);
  const std::vector<Nanoseconds> times = frame_times(stream, range);
  if (times.empty()) return;
  digest.frames = static_cast<double>(range.size());
  digest.timed_frames = static_cast<double>(times.size());
  const auto add = [&digest](const char* name, const Sample& time) { digest.metrics.push_back({name, "ms", time}); };
  BatchedTimes frames(times);
  add(metric::frame_time, frames.mean());
  add("Min frame time", frames.percentile(0));
  add("Median frame time", frames.percentile(50));
  add("P95 frame time", frames.percentile(95));
  add("P99 frame time", frames.percentile(99));
  add("Max frame time", frames.percentile(100));
  add_rate(metric::fps, frames.mean(), digest);
  add_rate("1% low FPS", frames.slowest_percent(), digest);

  const FrameCosts& costs = *analysis.frame_costs;
  const std::vector<Nanoseconds> cpu = measured_in(range, [&](std::size_t index) { return costs.cpu(id, index); });
  if (!cpu.empty()) add(metric::cpu_time, BatchedTimes(cpu).mean());
  const std::vector<Nanoseconds> gpu =
      measured_in(after_start_up(stream, range), [&](std::size_t index) { return costs.gpu(id, index); });
  if (gpu.empty()) return;
  BatchedTimes on_gpu(gpu);
  add(metric::gpu_time, on_gpu.mean());
  add("Min GPU time", on_gpu.percentile(0));
  add("Max GPU time", on_gpu.percentile(100));
}

/// A frame mostly passes through two threads in turn, such as the app's and its driver's. Further ones work beside
/// those.
std::optional<double> measure_contention(const Analysis& analysis, StreamId id) {
  const FrameStream& stream = analysis.capture.streams[id];
  const FrameRange range = analysis.selection.frames_of(stream);
  if (range.size() < 2 || !analysis.capture.fact(fact::no_runnable).empty()) return std::nullopt;
  const Nanoseconds begin = stream.presents[range.first].end, end = stream.presents[range.last - 1].end;
  std::vector<Nanoseconds> waits(analysis.capture.threads.size() + 2);
  bool has_states = false;
  for_each_item(analysis.reader.thread_states(), [&](const StateSpan& span) {
    has_states = true;
    if (span.runnable > Nanoseconds{}) waits[index_of(span.thread)] += clipped(span, begin, end).runnable;
  });
  // In a shorter time, one turn of another program says nothing of the machine's load.
  if (!has_states || end - begin < std::chrono::milliseconds(100)) return std::nullopt;
  std::ranges::partial_sort(waits, waits.begin() + 2, std::greater());
  const auto share = [&](Nanoseconds wait) {
    return std::min(to_seconds(wait) / to_seconds(end - begin), most_contention);
  };
  return std::min(1 - (1 - share(waits[0])) * (1 - share(waits[1])), most_contention);
}

void add_reported_metrics(const Reported& reported, Digest& digest) {
  for (const auto& [name, times] : reported.frame_metrics) {
    const auto count = static_cast<double>(times.count.value_or(0));
    // With no count, it has at least the 100 frames that Isaac Sim's benchmarks ask for.
    const Sample mean{times.mean / 1e6, error_from_deviation(times.mean, times.deviation, count > 0 ? count : 100)};
    digest.metrics.push_back({name, "ms", mean});
    if (name != metric::frame_time && name != metric::gpu_time) continue;
    const std::string noun = name == metric::frame_time ? "frame time" : name;
    if (times.min) digest.metrics.push_back({"Min " + noun, "ms", {*times.min / 1e6}});
    if (times.max) digest.metrics.push_back({"Max " + noun, "ms", {*times.max / 1e6}});
    if (name != metric::frame_time) continue;
    add_rate(metric::fps, mean, digest);
    digest.frames = digest.timed_frames = count;
  }
  const Metric* frame_time = digest.find(metric::frame_time);
  const std::optional<Sample::StandardError> of_frames =
      frame_time != nullptr ? frame_time->sample.standard_error : std::nullopt;
  for (const Figure& figure : reported.headline) {
    const bool follows_frames = figure.unit != "MiB" && !figure.phase.starts_with("loading");
    digest.metrics.push_back({figure.name,
                              figure.unit,
                              {figure.value, follows_frames         ? of_frames
                                             : figure.unit == "MiB" ? std::optional(Sample::StandardError{0, 1})
                                                                    : std::nullopt}});
  }
}

void add_memory(const Analysis& analysis, Digest& digest) {
  const ById<NameId, CounterSum> sums = sum_counters(analysis.reader, analysis.selection);
  for (const auto& [category, name] : {std::pair{"Total Physical GPU Memory", metric::gpu_memory},
                                       {metric::resident_memory, metric::resident_memory}}) {
    double peak = 0;
    for (const NameId id : sums.ids()) {
      const Name& its = analysis.capture.names[id];
      if (its.category == Category::memory && its.text == category && sums[id].count > 0)
        peak = std::max(peak, sums[id].max);
    }
    if (peak > 0) digest.metrics.push_back({name, "MiB", {peak / 0x1p20, Sample::StandardError{0, 1}}});
  }
}

void describe_conditions(const Analysis& analysis, Digest& digest) {
  const Capture& capture = analysis.capture;
  const auto add = [&digest](const char* name, const std::string& value) {
    if (!value.empty()) digest.conditions[name] = value;
  };
  add("benchmarks", capture.fact(fact::benchmark));
  add("parameters", capture.fact(fact::parameters));
  add("phases", capture.fact(fact::phase));
  add("devices", capture.fact(fact::device));
  add("drivers", capture.fact(fact::driver));
  const std::optional<StreamId> id = analysis.selection.main_stream();
  const FrameStream* stream = id ? &capture.streams[*id] : nullptr;
  if (digest.tool != "frametap") {
    if (stream != nullptr) add("programs", capture.threads[stream->presents.front().thread].program);
    return;
  }
  add("arguments", shell_line(capture.run.command));
  std::string display = capture.fact(fact::display).empty() ? "none" : capture.fact(fact::display);
  if (stream != nullptr && stream->display.refresh)
    display += fmt::format(" at {:.0f} Hz", 1 / to_seconds(*stream->display.refresh));
  add("displays", display);
  add("CPU governors", capture.fact(fact::cpu_governor));
  if (stream != nullptr) add("frame markers", stream->is_marked() ? stream->marker : "presents");
  std::vector<std::string> variables;
  for (const auto& [name, value] : capture.run.environment) variables.push_back(fmt::format("{}={}", name, value));
  add("graphics variables", variables.empty() ? "none" : shell_line(variables));
}

/// The metrics are those of one stream. Streams of another standing, such as Kit's sets beside its frame marker, are
/// the same frames counted another way.
void warn_of_other_streams(const Analysis& analysis, Digest& digest) {
  const std::optional<StreamId> main = analysis.selection.main_stream();
  if (!main) return;
  const FrameStream& chosen = analysis.capture.streams[*main];
  const auto program_of = [&](const FrameStream& stream) {
    return analysis.capture.threads[stream.presents.front().thread].program;
  };
  std::uint64_t others = 0;
  for (const FrameStream& stream : analysis.capture.streams) {
    const std::size_t frames = analysis.selection.frames_of(stream).size();
    if (&stream != &chosen && frames > 0 &&
        standing_of(analysis.capture, stream) == standing_of(analysis.capture, chosen) &&
        program_of(stream) == program_of(chosen))
      others += frames;
  }
  if (static_cast<double>(others) > digest.frames / 10)
    digest.warnings.push_back(fmt::format("the figures of {} are those of {}, and leave out {} of its other streams.",
                                          digest.path, chosen.name, counted(others, "frame")));
}

Flaw flaw_of(const Capture& capture, const Digest& digest) {
  const std::string ending = capture.fact(fact::ending);
  if (is_failure(ending)) return {Flaw::Kind::app_failed, ending};
  if (!capture.is_whole || capture.diagnostic(file_cut_short) != nullptr) return {Flaw::Kind::cut_short};
  if (const std::optional<UnfinishedFrame> frame = capture.unfinished_frame())
    return {Flaw::Kind::hung, fmt::format("after {:.1f} s, {}", to_seconds(frame->time), frame->whereabouts)};
  if (digest.find(metric::frame_time) != nullptr) return {};
  // A table of zones never has frames.
  if (digest.tool == tracy_csv_tool) return {digest.zones.empty() ? Flaw::Kind::no_zones : Flaw::Kind::none};
  return {Flaw::Kind::no_frames};
}

}  // namespace

bool is_rate(std::string_view metric_name) {
  return metric_name.find(metric::fps) != std::string_view::npos || metric_name.starts_with(metric::real_time_factor);
}

std::string_view name_of(ZoneKind kind) {
  constexpr std::string_view names[] = {"zone", "gpu", "opengl", "vulkan", "osrt", "nvtx"};
  return names[static_cast<std::size_t>(kind)];
}

std::string Flaw::predicate() const {
  constexpr const char* starts[] = {"",
                                    "is of an app that ended ",
                                    "is of a run that failed: ",
                                    "is cut short",
                                    "has no frames",
                                    "has no zones",
                                    "ends in a frame that was never finished: "};
  return starts[static_cast<std::size_t>(kind)] + detail;
}

const Metric* Digest::find(std::string_view name) const {
  const auto found = std::ranges::find(metrics, name, &Metric::name);
  return found != metrics.end() ? &*found : nullptr;
}

Digest digest_of(const CaptureReader& reader, const DigestOptions& options) {
  const Capture& capture = reader.capture();
  const Analysis analysis(reader, options.filter, needs::frame_costs);
  const std::string tool = capture.other_tool();
  Digest digest{.path = capture.path, .tool = tool.empty() ? "frametap" : tool};
  describe_conditions(analysis, digest);
  if (const std::optional<StreamId> id = analysis.selection.main_stream()) {
    add_stream_metrics(analysis, *id, digest);
    digest.contention = measure_contention(analysis, *id);
  }
  digest.frameless_end = to_seconds(Nanoseconds(parse_integer(capture.fact(fact::frameless_end)).value_or(0)));
  digest.started = capture.fact(fact::started);
  add_reported_metrics(capture.reported, digest);
  add_memory(analysis, digest);
  add_zones(reader, analysis.selection, options, digest);
  digest.flaw = flaw_of(capture, digest);
  digest.was_stopped = capture.fact(fact::ending).starts_with("by frametap");
  digest.ended_early = capture.diagnostic(too_few_frames) != nullptr;
  warn_of_other_streams(analysis, digest);
  for (const Diagnostic& diagnostic : capture.diagnostics) {
    if (diagnostic.kind == Diagnostic::Kind::loss || diagnostic.name == unseen_marker)
      digest.warnings.push_back(diagnostic.message);
    if (diagnostic.name == several_programs && options.filter.processes.empty())
      digest.warnings.push_back(
          fmt::format("{} The figures are those of {}.", diagnostic.message, digest.conditions["programs"]));
  }
  return digest;
}

void add_reported_figures(Digest& run, const Digest& reported) {
  // Two tools' figures never share a name, so that a series of runs cannot mix them.
  const bool has_frames = run.find(metric::frame_time) != nullptr;
  for (Metric figure : reported.metrics) {
    const bool is_measured_too = figure.name.ends_with("rame time") || figure.name.ends_with(metric::gpu_time) ||
                                 figure.name.ends_with(metric::fps) || figure.unit == "MiB";
    if (is_measured_too && (has_frames || run.find(figure.name) != nullptr))
      figure.name += fmt::format(" ({})", reported.tool);
    run.metrics.push_back(std::move(figure));
  }
  run.conditions.insert(reported.conditions.begin(), reported.conditions.end());
  run.warnings.insert(run.warnings.end(), reported.warnings.begin(), reported.warnings.end());
  // The app's own figures stand in for frames, but not for a capture that holds nothing.
  if (run.flaw.kind == Flaw::Kind::no_frames && !run.zones.empty()) run.flaw = reported.flaw;
}

}  // namespace frametap::inline compare
