// summary: the run in one list of facts.
#include <fmt/format.h>

#include <set>

#include "base/text.h"
#include "reports/devices.h"
#include "reports/frames/caveats.h"
#include "reports/frames/verdict_text.h"
#include "reports/report.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

class Summary {
 public:
  explicit Summary(const Analysis& analysis) : analysis_(analysis), capture_(analysis.capture) {}

  Table make() && {
    add_run();
    if (!capture_.has_events) {
      add_reported();
    } else if (capture_.threads.empty()) {
      add_missing({"Frames", "FPS", "1% low FPS", "OpenGL calls", "Vulkan calls", "OS calls", "Processes", "Threads",
                   "Overhead (%)"},
                  "nothing was recorded.");
      add_verdict();
    } else {
      add_frames();
      add_verdict();
      add_calls("OpenGL calls", Category::opengl);
      add_calls("Vulkan calls", Category::vulkan);
      add_calls("OS calls", Category::os);
      if (has_any(capture_, Category::cuda)) add_calls("CUDA calls", Category::cuda);
      if (has_any(capture_, Category::zone)) add("Zones", to_cell(count_of(Category::zone)));
      add_threads();
      add_overhead();
    }
    add_losses();
    for (const Diagnostic& diagnostic : capture_.diagnostics) add(diagnostic.name, diagnostic.message);
    for (const auto& [name, text] : summary_caveats(analysis_)) add(name, text);
    add_machine();
    return {.columns = {{"Name", Quantity::text}, {"Value", Quantity::text}},
            .next_row = rows_from(std::move(rows_)),
            .is_prose = true,
            .notes = std::move(notes_)};
  }

 private:
  void add(const std::string& name, Cell value) { rows_.push_back({name, std::move(value)}); }

  void add_missing(const std::vector<std::string>& names, const std::string& reason) {
    for (const std::string& name : names) add(name, {});
    notes_.push_back(fmt::format("{} {} n/a: {}", join(names, names.size() == 2 ? " and " : ", "),
                                 names.size() == 1 ? "is" : "are", reason));
  }

  bool add_fact(const std::string& name, const char* key) {
    const auto found = capture_.run.facts.find(key);
    if (found != capture_.run.facts.end()) add(name, found->second);
    return found != capture_.run.facts.end();
  }

  [[nodiscard]] Nanoseconds recorded_time() const { return capture_.progress.end - capture_.progress.begin; }

  void add_run() {
    if (capture_.run.command.empty()) {
      add_missing({"Command"}, capture_.is_imported() ? "the file does not have it." : "the file ends before it.");
    } else {
      add("Command", shell_line(capture_.run.command));
    }
    add_fact("Benchmark", fact::benchmark);
    add_fact("Parameters", fact::parameters);
    add_fact("Ended", fact::ending);
    add_fact("Child arguments", fact::child_args);
    add_fact("Started on output", fact::start_on_output);
    add_fact("Stop on output", fact::stop_on_output);
    add_fact("Phase", fact::phase);
    if (!add_fact("Device", fact::device))
      add_missing({"Device"}, capture_.is_imported() ? "the file does not name one."
                                                     : "no GL context or Vulkan device was seen to name one.");
    add_devices();
    add_fact("Driver", fact::driver);
    add_fact("Display", fact::display);
    if (capture_.has_events || recorded_time() > Nanoseconds{})
      add("Duration (s)", Decimal{to_seconds(recorded_time()), 3});
    if (!analysis_.filter.as_typed.empty()) add("Filter", analysis_.filter.as_typed);
  }

  void add_devices() {
    // The first stands for OpenGL.
    if (capture_.devices.size() <= 2) return;
    std::vector<std::string> devices;
    for (const DeviceId id : capture_.devices.ids()) {
      if (id != opengl_device) devices.push_back(describe_device(capture_, id));
    }
    add("Devices", first_few(std::move(devices)));
  }

  void add_frames() {
    const std::optional<StreamId> id = analysis_.selection.main_stream();
    const FrameRange range = id ? analysis_.study->of(*id).range : FrameRange{};
    if (id && capture_.streams.size() > 1) {
      const FrameStream& stream = capture_.streams[*id];
      add("Stream", fmt::format("{}, {} of {}", stream.name, stream.is_marked() ? "one" : "the longest",
                                capture_.streams.size()));
    }
    add("Frames", to_cell(range.size()));

    std::optional<Distribution> times;
    if (id && range.size() > 0 && range.last > first_timed(capture_.streams[*id])) {
      std::vector<Nanoseconds> all = frame_times(capture_.streams[*id], range);
      if (const auto& unfinished = analysis_.study->of(*id).unfinished) all.push_back(unfinished->time);
      times.emplace(std::move(all));
    }
    if (!id || !times || !times->rate()) return add_missing({"FPS", "1% low FPS"}, "a frame time needs two presents.");
    add("FPS", Decimal{times->rate().value_or(0), 1});
    add("1% low FPS", Decimal{times->slowest_percent_rate().value_or(0), 1});
    const FrameCosts& costs = *analysis_.frame_costs;
    add_median("Frame time (ms)", frame_times(capture_.streams[*id], range), "");
    add_median("CPU time (ms)", measured_in(range, [&](std::size_t index) { return costs.cpu(*id, index); }),
               why_no_states(capture_));
    add_median("GPU time (ms)",
               measured_in(after_start_up(capture_.streams[*id], range),
                           [&](std::size_t index) { return costs.gpu(*id, index); }),
               why_no_gpu_times(analysis_, main_api(capture_)));
    const StreamStudy& study = analysis_.study->of(*id);
    add("Slow frames", to_cell(study.sample.slow.size() + (study.unfinished ? 1 : 0)));
    if (study.missed_vsyncs) add("Missed vsyncs", to_cell(*study.missed_vsyncs));
  }

  void add_reported() {
    const Reported& reported = capture_.reported;
    const TimeSummary* frames = reported.frame_metric(metric::frame_time);
    if (!capture_.streams.empty()) {
      add_frames();
    } else if (frames != nullptr) {
      frames->count ? add("Frames", *frames->count) : add_missing({"Frames"}, why_not_in_file(capture_));
      add("FPS", Decimal{1e9 / std::max(frames->mean, 1.0), 1});
      add_missing({"1% low FPS"}, why_not_in_file(capture_));
    } else {
      add_missing({"Frames", "FPS", "1% low FPS"}, why_not_in_file(capture_));
    }
    for (const auto& [name, times] : reported.frame_metrics) add(name + ", mean (ms)", Decimal{times.mean / 1e6, 3});
    for (const Figure& figure : reported.headline)
      add(figure.unit.empty() ? figure.name : fmt::format("{} ({})", figure.name, figure.unit),
          Decimal{figure.value, 3});
    std::int64_t zones = 0;
    for (const NameId id : reported.zones.ids())
      zones += analysis_.selection.keeps(id) ? reported.zones[id].calls.count.value_or(0) : 0;
    if (!reported.zones.empty()) add("Zones", zones);
    add("Bound", name_of(Bound::unknown));
    add("Why", "The file does not say what the threads did. `frametap profile` records that.");
    add_overhead();
  }

  void add_median(const std::string& name, std::vector<Nanoseconds> times, const std::string& why_none) {
    if (times.empty()) return add_missing({name}, capture_.has_events ? why_none : why_not_in_file(capture_));
    add(name, Decimal{1000 * to_seconds(median_of(std::move(times))), 3});
  }

  void add_verdict() {
    const std::optional<StreamId> id = analysis_.selection.main_stream();
    add("Bound", name_of(id ? bound_of(analysis_.study->of(*id).verdict) : Bound::unknown));
    add("Why", explain_verdict(analysis_));
  }

  void add_calls(const std::string& label, Category category) {
    if (!was_traced(capture_, category)) return add_missing({label}, "they were not traced.");
    add(label, to_cell(count_of(category)));
  }

  [[nodiscard]] std::uint64_t count_of(Category category) const {
    std::uint64_t count = 0;
    for (const NameId id : capture_.names.ids()) {
      if (capture_.names[id].category == category && analysis_.selection.keeps(id)) {
        count += analysis_.durations[id].moments.count();
      }
    }
    return count;
  }

  void add_threads() {
    std::set<std::int64_t> pids;
    std::set<std::pair<std::int64_t, std::int64_t>> tids;
    for (const ThreadId id : capture_.threads.ids()) {
      if (!analysis_.selection.keeps(id) || capture_.threads[id].is_silent) continue;
      pids.insert(capture_.threads[id].pid);
      tids.emplace(capture_.threads[id].pid, capture_.threads[id].tid);
    }
    add("Processes", to_cell(pids.size()));
    add("Threads", to_cell(tids.size()));
  }

  void add_overhead() {
    if (capture_.is_imported()) {
      add_missing({"Overhead (%)"}, capture_.other_tool() + " does not measure it.");
    } else if (recorded_time() > Nanoseconds{}) {
      add("Overhead (%)", Decimal{100 * to_seconds(capture_.progress.overhead) / to_seconds(recorded_time()), 3});
    } else {
      add_missing({"Overhead (%)"}, "no time was recorded.");
    }
  }

  void add_losses() {
    if (capture_.is_imported()) {
      add_missing({"Lost events"}, capture_.other_tool() + " does not count them.");
    } else if (capture_.is_whole) {
      add("Lost events", to_cell(capture_.progress.lost_events));
    } else {
      add_missing({"Lost events"}, "the end of the file is missing, and with it an unknown number.");
    }
  }

  void add_machine() {
    add_fact("Started", fact::started);
    add_fact("System", fact::system);
    add_fact("CPU governor", fact::cpu_governor);
    add_fact("Clock", fact::clock);
    add_fact("Thread states", fact::thread_states);
    add_fact("GPU timing", main_api(capture_).gpu_timing);
    std::vector<std::string> variables;
    for (const auto& [name, value] : capture_.run.environment) variables.push_back(fmt::format("{}={}", name, value));
    if (!variables.empty()) add("Environment", shell_line(variables));
    add_fact("Recorded by", fact::version);
  }

  const Analysis& analysis_;
  const Capture& capture_;
  std::vector<Row> rows_;
  std::vector<std::string> notes_;
};

Table make_summary(const Analysis& analysis) { return Summary(analysis).make(); }

}  // namespace

extern const Report summary{
    "summary",
    "Run Summary",
    Report::Kind::facts,
    needs::durations | needs::study,
    make_summary,
    nullptr,
    "A row for each fact about the run, and one for each diagnostic.\n"
    "Frame figures are those of the frame marker's stream, or else of the longest. The times are medians.\n"
    "Bound is what limits a typical frame: cpu, gpu, vsync, sleep, io or unknown. Why gives the numbers.\n"
    "1% low FPS is the FPS of the slowest 1% of frames taken together.\n"
    "Overhead (%) is the recorder's estimated cost to the thread that paid most, as a share of the recorded time."};

}  // namespace frametap::inline reports
