#include "compare/digest.h"

#include <fmt/format.h>

#include "analysis/analysis.h"
#include "analysis/counters.h"
#include "base/text.h"
#include "compare/function_changes.h"
#include "compare/whole_app.h"
#include "compare/zone_digest.h"
#include "model/diagnostics.h"

namespace frametap::inline compare {
namespace {

constexpr std::size_t batch_count = 10;

double as_ms(Fraction time) {
  return static_cast<double>(time.numerator) / static_cast<double>(time.denominator) / 1e6;
}

/// The figures of a run's times, in milliseconds, each with the standard error that its values in ten batches show.
struct TimeFigures {
  explicit TimeFigures(std::vector<Nanoseconds> times) {
    const auto figures_of = [](std::vector<Nanoseconds> some) {
      Distribution all(std::move(some));
      const auto at = [&all](std::int64_t percent) { return as_ms(all.percentile(percent)); };
      return std::array{as_ms(all.moments().mean()),
                        at(0),
                        at(50),
                        at(95),
                        at(99),
                        at(100),
                        1000 / all.slowest_percent_rate().value_or(INFINITY)};
    };
    const std::array samples{&mean, &min, &median, &p95, &p99, &max, &slowest_percent};
    std::array<std::vector<double>, samples.size()> in_batches;
    const auto count = std::min<std::ptrdiff_t>(batch_count, std::ssize(times));
    const auto edge = [&](std::ptrdiff_t batch) { return times.begin() + batch * std::ssize(times) / count; };
    for (std::ptrdiff_t batch = 0; batch < count; ++batch) {
      const auto figures = figures_of({edge(batch), edge(batch + 1)});
      for (std::size_t i = 0; i < figures.size(); ++i) in_batches[i].push_back(figures[i]);
    }
    const auto whole = figures_of(std::move(times));
    for (std::size_t i = 0; i < whole.size(); ++i)
      *samples[i] = {whole[i], error_from_batches(in_batches[i], whole[i])};
    // An extreme is one frame's, and no surer for there being ten batches.
    for (auto* error : {&min.standard_error, &max.standard_error}) {
      if (*error) (*error)->error *= std::sqrt((*error)->freedom + 1);
    }
  }

  Sample mean, min, median, p95, p99, max, slowest_percent;
};

void add_rate(const MetricId& id, const Sample& time, Digest& digest) {
  if (time.value > 0) digest.metrics.push_back({id, {1000 / time.value, time.standard_error}});
}

void add_stream_metrics(const Analysis& analysis, StreamId id, Digest& digest) {
  const FrameStream& stream = analysis.capture.streams[id];
  const FrameRange range = analysis.selection.frames_of(stream);
  std::vector<Nanoseconds> times = frame_times(stream, range);
  if (times.empty()) return;
  digest.frames = static_cast<double>(range.size());
  digest.timed_frames = static_cast<double>(times.size());
  const auto add = [&digest](const MetricId& what, const Sample& time) { digest.metrics.emplace_back(what, time); };
  const TimeFigures frames(std::move(times));
  add(metric::frame_time, frames.mean);
  add(metric::min_frame_time, frames.min);
  add(metric::median_frame_time, frames.median);
  add(metric::p95_frame_time, frames.p95);
  add(metric::p99_frame_time, frames.p99);
  add(metric::max_frame_time, frames.max);
  add_rate(metric::fps, frames.mean, digest);
  add_rate(metric::low_fps, frames.slowest_percent, digest);

  const FrameCosts& costs = *analysis.frame_costs;
  std::vector<Nanoseconds> cpu = measured_in(range, [&](std::size_t index) { return costs.cpu(id, index); });
  if (!cpu.empty()) add(metric::cpu_time, TimeFigures(std::move(cpu)).mean);
  add_process_cpu_time(analysis, digest);
  std::vector<Nanoseconds> gpu =
      measured_in(after_start_up(stream, range), [&](std::size_t index) { return costs.gpu(id, index); });
  if (gpu.empty()) return;
  const TimeFigures on_gpu(std::move(gpu));
  add(metric::gpu_time, on_gpu.mean);
  add(metric::min_gpu_time, on_gpu.min);
  add(metric::max_gpu_time, on_gpu.max);
}

/// A frame mostly passes through two threads in turn, such as the app's and its driver's. Further ones work beside
/// those.
std::optional<double> measure_contention(const Analysis& analysis, StreamId id) {
  const FrameStream& stream = analysis.capture.streams[id];
  const FrameRange range = analysis.selection.frames_of(stream);
  if (range.size() < 2 || !analysis.capture.run.provenance.has_runnable) return std::nullopt;
  const Nanoseconds begin = stream.presents[range.first].end, end = stream.presents[range.last - 1].end;
  std::vector<Nanoseconds> waits(analysis.capture.threads.size() + 2);
  bool has_states = false;
  for_each_row<StateSpan>(analysis.reader, [&](const StateSpan& span) {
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
  for (const auto& [id, times] : reported.frame_metrics) {
    const auto count = static_cast<double>(times.count.value_or(0));
    // With no count, it has at least the 100 frames that Isaac Sim's benchmarks ask for.
    const Sample mean{times.mean / 1e6, error_from_deviation(times.mean, times.deviation, count > 0 ? count : 100)};
    digest.metrics.emplace_back(id, mean);
    const bool is_frame = id == metric::frame_time;
    if (!is_frame && id != metric::gpu_time) continue;
    if (times.min)
      digest.metrics.push_back({is_frame ? metric::min_frame_time : metric::min_gpu_time, {*times.min / 1e6}});
    if (times.max)
      digest.metrics.push_back({is_frame ? metric::max_frame_time : metric::max_gpu_time, {*times.max / 1e6}});
    if (!is_frame) continue;
    add_rate(metric::fps, mean, digest);
    digest.frames = digest.timed_frames = count;
  }
  const Metric* frame_time = digest.find(metric::frame_time.name);
  const std::optional<Sample::StandardError> of_frames =
      frame_time != nullptr ? frame_time->sample.standard_error : std::nullopt;
  for (const auto& [id, value] : reported.headline) {
    const auto error = id.is_memory()                          ? Sample::StandardError{0, 1}
                       : id.kind != MetricId::Kind::other_time ? of_frames
                                                               : std::nullopt;
    digest.metrics.push_back({id, {value, error}});
  }
}

void add_counters(const Analysis& analysis, const ById<NameId, CounterSum>& sums, Digest& digest) {
  // A name may be that of a counter in several processes.
  std::map<std::string, std::vector<const CounterSum*>> by_name;
  for (const NameId id : sums.ids()) {
    const Name& name = analysis.capture.names[id];
    if (name.category == category::counter && sums[id].count > 0) by_name[name.text].push_back(&sums[id]);
  }
  for (const auto& [name, parts] : by_name) {
    Sample sample{0, Sample::StandardError{0, 1}};
    for (const CounterSum* part : parts) {
      sample.value += static_cast<double>(part->total / part->count);
      if (part->min != part->max || part->count == 1) sample.standard_error.reset();
    }
    if (std::abs(sample.value) <= largest_figure) add_figure(metric::counter, name, sample, digest);
  }
}

void add_memory(const Analysis& analysis, const ById<NameId, CounterSum>& sums, Digest& digest) {
  for (const auto& [text, what] : {std::pair<const char*, MetricId>{"Total Physical GPU Memory", metric::gpu_memory},
                                   {metric::resident_memory.name, metric::resident_memory}}) {
    double peak = 0;
    for (const NameId id : sums.ids()) {
      const Name& its = analysis.capture.names[id];
      if (its.category == category::memory && its.text == text && sums[id].count > 0)
        peak = std::max(peak, sums[id].max);
    }
    if (peak > 0) digest.metrics.push_back({what, {peak / 0x1p20, Sample::StandardError{0, 1}}});
  }
}

void describe_conditions(const Analysis& analysis, Digest& digest) {
  const Capture& capture = analysis.capture;
  const auto add = [&digest](const char* name, const std::string& value) {
    if (!value.empty()) digest.conditions[name] = value;
  };
  add("benchmarks", capture.run.benchmark);
  add("parameters", capture.run.parameters);
  add("phases", capture.run.phase);
  add("devices", capture.run.device);
  add("drivers", capture.run.driver);
  const std::optional<StreamId> id = analysis.selection.main_stream();
  const FrameStream* stream = id ? &capture.streams[*id] : nullptr;
  if (capture.is_imported()) {
    if (stream != nullptr) add("programs", capture.threads[stream->presents.front().thread].program);
    return;
  }
  add("arguments", shell_line(capture.run.command));
  std::string display = capture.run.display.empty() ? "none" : capture.run.display;
  if (stream != nullptr && stream->display.refresh)
    display += fmt::format(" at {:.0f} Hz", 1 / to_seconds(*stream->display.refresh));
  add("displays", display);
  add("methods", capture.run.slices.empty() ? "whole runs" : "slices");
  add("CPU governors", capture.run.cpu_governor);
  add("power modes", capture.run.power_mode);
  std::vector<std::string> limits;
  for (const auto& [names, sum] : sum_sensors(analysis.reader, Selection(capture, {}))) {
    if (sum.kind == SensorKind::clock_limit || sum.kind == SensorKind::power_limit)
      limits.push_back(fmt::format("{} {:.0f} {}", names.first, sum.max, unit_of(sum.kind)));
  }
  add("limits of clocks and power", join(limits, ", "));
  digest.clocks = analysis.sensors().clocks_in(analysis.measured_time());
  // Sampling takes a little of each thread's time.
  const bool is_sampled = capture.run.sampler != Sampler::off && capture.run.sampler != Sampler::none;
  const char* sampler = capture.run.sampler == Sampler::timers ? "timers" : "perf";
  add("stack samples", is_sampled ? fmt::format("{} every {} ns", sampler, capture.run.sample_period.count()) : "none");
  if (stream != nullptr) add("frame markers", stream->is_marked() ? counted_marker(*stream) : "presents");
  std::vector<std::string> variables;
  for (const auto& [name, value] : capture.run.environment) variables.push_back(fmt::format("{}={}", name, value));
  add("graphics variables", variables.empty() ? "none" : shell_line(variables));
}

/// An app with several streams gets a frame time for each. A program's streams are told apart by their speed, since
/// their order and their ids differ from run to run.
void add_each_stream(const Analysis& analysis, StreamId main, Digest& digest) {
  constexpr std::size_t fewest_frames = 3, most_streams = 50;
  const Capture& capture = analysis.capture;
  if (capture.streams.size() < 2) return;
  struct Found {
    std::string program;
    Sample time;
    Digest::StreamLength length;
  };
  std::vector<Found> streams;
  const Presents& of_main = capture.streams[main].presents;
  for (const FrameStream& stream : capture.streams) {
    if (stream.presents.empty()) continue;
    const ThreadId thread = stream.presents.front().thread;
    const ProcessId process = capture.threads[thread].process;
    // A process's streams of a lower standing, such as Kit's sets, are its frames counted another way.
    const auto outranks = [&](const FrameStream& other) {
      return !other.presents.empty() && capture.threads[other.presents.front().thread].process == process &&
             standing_of(capture, other) > standing_of(capture, stream);
    };
    std::vector<Nanoseconds> times = frame_times(stream, analysis.selection.frames_of(stream));
    if (times.size() >= fewest_frames && std::ranges::none_of(capture.streams, outranks)) {
      const bool ended_early = of_main.back().end - stream.presents.back().end >
                               std::max((of_main.back().end - of_main.front().end) / 10, 3 * std::ranges::max(times));
      const Digest::StreamLength length{times.size(), ended_early};
      streams.push_back({capture.threads[thread].program, TimeFigures(std::move(times)).mean, length});
    }
    if (streams.size() > most_streams) {
      return digest.warnings.push_back(fmt::format("{} has more than {} streams, so only {} is judged.", digest.path,
                                                   most_streams, capture.streams[main].name));
    }
  }
  if (streams.size() < 2) return;
  // Two builds often differ in their file names.
  const std::string& first = capture.threads[capture.streams[main].presents.front().thread].program;
  const bool has_one_program = std::ranges::all_of(streams, [&](const auto& each) { return each.program == first; });
  std::ranges::sort(streams, {}, [](const auto& each) { return std::pair(each.program, each.time.value); });
  std::map<std::string, int> ranks;
  for (const auto& [program, time, length] : streams) {
    digest.metrics.emplace_back(metric::stream_frame_time, time).name +=
        fmt::format("stream {}{}", ++ranks[program], has_one_program ? "" : " in " + valid_utf8(program));
    digest.streams[digest.metrics.back().name] = length;
  }
}

Flaw flaw_of(const Capture& capture, const Digest& digest) {
  if (capture.run.exit.is_failure()) return {Flaw::Kind::app_failed, capture.run.exit.describe()};
  if (!capture.is_whole || capture.diagnostic(diagnostics::file_cut_short) != nullptr) return {Flaw::Kind::cut_short};
  if (const std::optional<UnfinishedFrame> frame = capture.run.unfinished_frame)
    return {Flaw::Kind::hung, fmt::format("after {:.1f} s, {}", to_seconds(frame->time), frame->whereabouts)};
  if (digest.find(metric::frame_time.name) != nullptr) return {};
  // A table of zones never has frames.
  if (capture.run.provenance.is_zone_table) return {digest.zones.empty() ? Flaw::Kind::no_zones : Flaw::Kind::none};
  return {Flaw::Kind::no_frames};
}

}  // namespace

std::string_view name_of(ZoneKind kind) { return zone_kinds[static_cast<std::size_t>(kind)].first; }

std::string_view suffix_of(ZoneKind kind) {
  if (kind == ZoneKind::shader) return " (shader)";
  if (kind == ZoneKind::target) return " (target)";
  return kind == ZoneKind::gpu ? " (GPU)" : "";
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
  Digest digest{.path = capture.path, .is_printed_by_app = capture.run.provenance.is_printed_by_app};
  if (capture.is_imported()) digest.tool = capture.run.provenance.tool;
  describe_conditions(analysis, digest);
  if (const std::optional<StreamId> id = analysis.selection.main_stream()) {
    add_stream_metrics(analysis, *id, digest);
    add_each_stream(analysis, *id, digest);
    digest.contention = measure_contention(analysis, *id);
  }
  digest.frameless_end = to_seconds(capture.run.frameless_end);
  digest.started = capture.run.started;
  add_reported_metrics(capture.reported, digest);
  const ById<NameId, CounterSum> sums = sum_counters(reader, analysis.selection);
  add_memory(analysis, sums, digest);
  add_zones(reader, analysis.selection, options, digest);
  add_uploads_and_instructions(analysis, digest);
  add_energy(analysis, digest);
  add_counters(analysis, sums, digest);
  add_functions(analysis, options.keeps_stacks, digest);
  digest.flaw = flaw_of(capture, digest);
  digest.was_stopped =
      capture.run.exit.kind == ExitStatus::Kind::window_ended && !capture.run.exit.is_after_measurement;
  digest.ended_early = capture.diagnostic(diagnostics::fewer_frames_than_asked) != nullptr;
  for (const Diagnostic& diagnostic : capture.diagnostics) {
    if (diagnostic.kind == Diagnostic::Kind::loss || diagnostic.code == diagnostics::frame_marker_not_seen.code)
      digest.warnings.push_back(diagnostic.message);
    if (diagnostic.code == diagnostics::several_programs.code && options.filter.processes.empty())
      digest.warnings.push_back(
          fmt::format("{} The figures are those of {}.", diagnostic.message, digest.conditions["programs"]));
  }
  return digest;
}

void add_reported_figures(Digest& run, const Digest& reported) {
  // Two tools' figures never share a name, so that a series of runs cannot mix them.
  const bool has_frames = run.find(metric::frame_time.name) != nullptr;
  for (Metric figure : reported.metrics) {
    if (figure.id.is_measured_by_frametap && (has_frames || run.find(figure.name) != nullptr))
      figure.name += fmt::format(" ({})", reported.tool);
    run.metrics.push_back(std::move(figure));
  }
  run.conditions.insert(reported.conditions.begin(), reported.conditions.end());
  run.warnings.insert(run.warnings.end(), reported.warnings.begin(), reported.warnings.end());
  // The app's own figures stand in for frames, but not for a capture that holds nothing.
  if (run.flaw.kind == Flaw::Kind::no_frames && !run.zones.empty()) run.flaw = reported.flaw;
}

}  // namespace frametap::inline compare
