// summary: the run in one list of facts.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include "analysis/frames/run_summary.h"
#include "analysis/frames/two_rates.h"
#include "base/text.h"
#include "reports/devices.h"
#include "reports/frames/caveats.h"
#include "reports/frames/frame_slow.h"
#include "reports/frames/next_step.h"
#include "reports/frames/step_text.h"
#include "reports/frames/verdict_text.h"
#include "reports/report.h"
#include "reports/stacks/sampling_notes.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

class Summary {
 public:
  explicit Summary(const Analysis& analysis)
      : analysis_(analysis), capture_(analysis.capture), run_(capture_.run), figures_(analysis) {}

  Table make() && {
    add_run();
    if (!capture_.has_events) {
      add_reported();
    } else if (std::ranges::all_of(capture_.threads, &Thread::is_silent) && capture_.streams.empty()) {
      add_missing({"Frames", "FPS", "1% low FPS", "OpenGL calls", "Vulkan calls", "OS calls", "Processes", "Threads",
                   "Overhead (%)"},
                  "nothing was recorded.");
      add_verdict();
    } else {
      add_frames();
      add_verdict();
      for (const Api api : {Api::opengl, Api::vulkan, Api::os}) add_calls(api);
      if (has_any(capture_, category::cuda)) add_calls(Api::cuda);
      if (has_any(capture_, category::zone)) add("Zones", to_cell(figures_.counts[category::zone]));
      add("Processes", to_cell(figures_.processes));
      add("Threads", to_cell(figures_.threads));
      add_overhead();
    }
    add_whole_run();
    add_losses();
    for (const Diagnostic& diagnostic : capture_.diagnostics) add(diagnostic.name, diagnostic.message);
    for (const Diagnostic& caveat : summary_caveats(analysis_)) add(caveat.name, caveat.message);
    add_machine();
    return {.columns = {{"Name", Quantity::text}, {"Value", Quantity::text, Column::Overflow::wrapped}},
            .next_row = rows_from(std::move(rows_)),
            .notes = std::move(notes_)};
  }

 private:
  void add(const std::string& name, Cell value) { rows_.push_back({name, std::move(value)}); }

  void add_missing(const std::vector<std::string>& names, const std::string& reason) {
    for (const std::string& name : names) add(name, {});
    notes_.push_back(fmt::format("{} {} n/a: {}", join(names, names.size() == 2 ? " and " : ", "),
                                 names.size() == 1 ? "is" : "are", reason));
  }

  void add_fact(const std::string& name, const std::string& value) {
    if (!value.empty()) add(name, value);
  }

  void add_run() {
    if (capture_.run.command.empty()) {
      add_missing({"Command"}, capture_.is_imported() ? "the file does not have it." : "the file ends before it.");
    } else {
      add("Command", shell_line(capture_.run.command));
    }
    add_fact("Benchmark", run_.benchmark);
    add_fact("Parameters", run_.parameters);
    add_fact("Ended", run_.exit.describe());
    add_fact("Child arguments", run_.child_args);
    add_fact("Started on output", run_.start_on_output);
    add_fact("Stop on output", run_.stop_on_output);
    add_fact("Phase", run_.phase);
    if (run_.flight) add("Saved because", run_.flight->event);
    add_fact("Device", run_.device);
    if (run_.device.empty())
      add_missing({"Device"}, capture_.is_imported() ? "the file does not name one."
                                                     : "no GL context or Vulkan device was seen to name one.");
    add_devices();
    add_fact("Driver", run_.driver);
    add_fact("Display", run_.display);
    if (capture_.has_events || figures_.duration > Nanoseconds{})
      add("Duration (s)", Decimal{to_seconds(figures_.duration), 3});
    if (!analysis_.filter.as_typed.empty()) add("Filter", analysis_.filter.as_typed);
  }

  void add_devices() {
    // The first stands for OpenGL.
    if (capture_.queues.size() <= 2) return;
    std::vector<std::string> devices;
    for (const QueueId id : capture_.queues.ids()) {
      if (id != opengl_queue) devices.push_back(describe_device(capture_, id));
    }
    add("Devices", first_few(std::move(devices)));
  }

  void add_frames() {
    if (const std::optional<StreamId> id = analysis_.selection.main_stream(); id && capture_.streams.size() > 1) {
      const FrameStream& stream = capture_.streams[*id];
      add("Stream", fmt::format("{}, {} of {}", stream.name, stream.is_marked() ? "one" : "the longest",
                                capture_.streams.size()));
    }
    add("Frames", to_cell(figures_.frames));
    if (!figures_.fps) return add_missing({"FPS", "1% low FPS"}, "a frame time needs two presents.");
    add("FPS", Decimal{*figures_.fps, 1});
    add("1% low FPS", Decimal{figures_.low_fps.value_or(0), 1});
    add_median("Frame time (ms)", figures_.frame_time, "");
    add_median("CPU time (ms)", figures_.cpu_time, why_no_states(capture_));
    add_median("GPU time (ms)", figures_.gpu_time, why_no_gpu_times(analysis_, main_api(capture_)));
    add_energy();
    add("Slow frames", to_cell(figures_.slow_frames.value_or(0)));
    add_fact("Loading", describe_loading(analysis_));
    if (figures_.missed_vsyncs) add("Missed vsyncs", to_cell(*figures_.missed_vsyncs));
    if (const std::optional<TwoRates> rates = two_rates(capture_, analysis_.selection)) {
      add("Steps per second", Decimal{rates->steps_per_second, 1});
      add("Presents per second", Decimal{rates->presents_per_second, 1});
    }
    add_fact("Step", explain_steps(analysis_));
  }

  void add_whole_run() {
    const WholeRun all = run_.flight ? run_.flight->whole_run : WholeRun();
    if (all.mean == Nanoseconds{}) return;
    add("Whole run: frames", all.frames);
    add("Whole run: FPS", Decimal{1 / to_seconds(all.mean), 1});
    add_median("Whole run: median (ms)", all.median, "");
    add_median("Whole run: P99 (ms)", all.p99, "");
    add_median("Whole run: longest (ms)", all.longest, "");
    add("Whole run: slow frames", all.slow_frames);
  }

  void add_energy() {
    const std::vector<double> energies = analysis_.frame_energies();
    if (energies.empty()) return;
    const double sum = std::accumulate(energies.begin(), energies.end(), 0.0);
    add("Energy (mJ)", Decimal{1000 * sum / static_cast<double>(energies.size()), 3});
    add("Energy from", first_few(analysis_.sensors().rails()));
  }

  void add_reported() {
    const Reported& reported = capture_.reported;
    if (!capture_.streams.empty()) {
      add_frames();
    } else if (figures_.fps) {
      figures_.frames ? add("Frames", *figures_.frames) : add_missing({"Frames"}, why_not_in_file(capture_));
      add("FPS", Decimal{*figures_.fps, 1});
      add_missing({"1% low FPS"}, why_not_in_file(capture_));
    } else {
      add_missing({"Frames", "FPS", "1% low FPS"}, why_not_in_file(capture_));
    }
    for (const auto& [id, times] : reported.frame_metrics)
      add(fmt::format("{}, mean (ms)", id.name), Decimal{times.mean / 1e6, 3});
    for (const auto& [id, value] : reported.headline)
      add(*id.unit == '\0' ? id.name : fmt::format("{} ({})", id.name, id.unit), Decimal{value, 3});
    if (!reported.zones.empty()) add("Zones", to_cell(figures_.counts[category::zone]));
    add_verdict();
    add_overhead();
  }

  void add_median(const std::string& name, std::optional<Nanoseconds> time, const std::string& why_none) {
    if (!time) return add_missing({name}, capture_.has_events ? why_none : why_not_in_file(capture_));
    add(name, Decimal{1000 * to_seconds(*time), 3});
  }

  void add_verdict() {
    add("Bound", name_of(figures_.bound));
    add("Why", explain_verdict(analysis_));
    add_fact("Next", next_step(analysis_));
  }

  void add_calls(Api api) {
    const std::string label(spelling_of(calls_of(api)).plural);
    if (!was_traced(capture_, api)) return add_missing({label}, "they were not traced.");
    add(label, to_cell(figures_.counts[calls_of(api)]));
  }

  void add_overhead() {
    if (figures_.overhead_percent) return add("Overhead (%)", Decimal{*figures_.overhead_percent, 3});
    add_missing({"Overhead (%)"},
                capture_.is_imported() ? run_.provenance.tool + " does not measure it." : "no time was recorded.");
  }

  void add_losses() {
    if (capture_.is_imported()) {
      add_missing({"Lost events"}, capture_.run.provenance.tool + " does not count them.");
    } else if (capture_.is_whole) {
      add("Lost events", to_cell(capture_.progress.lost_events));
    } else {
      add_missing({"Lost events"}, "the end of the file is missing, and with it an unknown number.");
    }
  }

  void add_machine() {
    add_fact("Started", run_.started);
    add_fact("System", run_.system);
    add_fact("CPU governor", run_.cpu_governor);
    add_fact("Power mode", run_.power_mode);
    add_fact("Clock", run_.clock);
    add_fact("Thread states", run_.state_source);
    add_fact("Stack samples", describe_sampler(run_));
    add_fact("GPU timing", GpuTiming::level_names[static_cast<std::size_t>(run_.timing_of(main_api(capture_)).level)]);
    std::vector<std::string> variables;
    for (const auto& [name, value] : capture_.run.environment) variables.push_back(fmt::format("{}={}", name, value));
    if (!variables.empty()) add("Environment", shell_line(variables));
    add_fact("Recorded by", run_.version);
  }

  const Analysis& analysis_;
  const Capture& capture_;
  const RunInfo& run_;
  RunSummary figures_;
  std::vector<Row> rows_;
  std::vector<std::string> notes_;
};

Table make_summary(const Analysis& analysis) { return Summary(analysis).make(); }

}  // namespace

extern const Report summary{
    "summary",
    "Run Summary",
    Report::Kind::facts,
    RunSummary::folds | needs::causes,
    make_summary,
    nullptr,
    "A row for each fact about the run, and one for each diagnostic.\n"
    "Frame figures are those of the frame marker's stream, or else of the longest. The times are medians.\n"
    "Energy is the mean for a frame, of the rails that the next row names.\n"
    "Step says what a frame is if the app never presents, or if it steps at another rate than it presents.\n"
    "Bound is what limits a typical frame: cpu, gpu, vsync, sleep, io or unknown. Why gives the numbers.\n"
    "Next says what to try first, and the most that it could gain.\n"
    "The rows of the whole run are in a flight recording. They count from the app's start to the save.\n"
    "1% low FPS is the FPS of the slowest 1% of frames taken together.\n"
    "Overhead (%) is frametap's estimated cost to the thread that paid most, as a share of the recorded time."};

}  // namespace frametap::inline reports
