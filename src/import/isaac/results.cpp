#include "import/isaac/results.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "model/diagnostics.h"
#include "model/held_capture.h"

namespace frametap::isaac {
namespace {

constexpr double longest_ms = 864e6;
/// What Isaac Lab has in place of frame times.
constexpr char lab_step_times[] = "Environment step times";

class Interpreter {
 public:
  Interpreter(Results results, const std::string& path)
      : results_(std::move(results)),
        reader_(std::make_unique<HeldCapture>(path, Provenance{.tool = "Isaac Sim", .is_printed_by_app = true})),
        capture_(reader_->held) {}

  std::unique_ptr<CaptureReader> read(const std::string& wanted_phase) {
    if (results_.figures.empty() && results_.samples.empty())
      fail("{} is a result of Isaac Sim's, but has no figures. The benchmark measured nothing.", capture_.path);
    choose_phase(wanted_phase);
    describe();
    add_frames();
    add_headline(phase_, "Real Time Factor", metric::real_time_factor);
    add_headline(phase_, "Runtime", metric::runtime);
    if (phase_ != "loading") add_headline(loading_phase(), "Runtime", metric::loading_time);
    add_headline(phase_, "GPU Memory Tracked", metric::gpu_memory, 1024);
    add_headline(phase_, "System Memory RSS", metric::resident_memory, 1024);
    capture_.progress.end = std::max(capture_.progress.end, Nanoseconds(std::llround(in_ns("Runtime").value_or(0))));
    capture_.reported.figures = std::move(results_.figures);
    capture_.diagnostics = std::move(results_.diagnostics);
    return std::move(reader_);
  }

 private:
  [[nodiscard]] std::optional<double> find(const std::string& phase, const std::string& name) const {
    const std::string wanted = lower_case(name);
    for (const Figure& figure : results_.figures) {
      if (figure.phase == phase && lower_case(figure.name) == wanted) return figure.value;
    }
    return std::nullopt;
  }

  [[nodiscard]] double checked_ns(double milliseconds, const std::string& name) const {
    if (milliseconds < 0 || milliseconds > longest_ms)
      fail("{} gives {} as {} ms, which cannot be.", capture_.path, name, milliseconds);
    return milliseconds * 1e6;
  }
  [[nodiscard]] std::optional<double> in_ns(const std::string& name) const {
    const std::optional<double> value = find(phase_, name);
    return value ? std::optional(checked_ns(*value, name)) : std::nullopt;
  }

  /// Isaac Sim measures in "benchmark". Isaac Lab names its phases otherwise, and has frame times in one.
  void choose_phase(const std::string& wanted) {
    int best = -1;
    std::set<std::string> with_frames;
    const auto consider = [&](const std::string& phase, const std::string& name) {
      const bool has_frames = name.ends_with("App_Update Frametime") || name == "App_Update Frametime Samples" ||
                              name.ends_with(lab_step_times);
      if (has_frames && phase != "loading") with_frames.insert(phase);
      const int rank = (!wanted.empty() && phase == wanted ? 8 : 0) + (phase != "loading" ? 4 : 0) +
                       (has_frames ? 2 : 0) + (phase == "benchmark" ? 1 : 0);
      if (rank >= best) best = rank, phase_ = phase;
    };
    for (const Figure& figure : results_.figures) consider(figure.phase, figure.name);
    for (const auto& [key, values] : results_.samples) consider(key.first, key.second);
    if (with_frames.size() < 2 || phase_ == wanted) return;
    results_.diagnostics.emplace_back(
        diagnostics::several_phases, with_frames.size() - 1,
        fmt::format("{} has frame times of the phases {}. Only those of {} are used.", capture_.path,
                    first_few({with_frames.begin(), with_frames.end()}), phase_));
  }

  /// The phase benchmark_10_robots follows loading_10_robots.
  [[nodiscard]] std::string loading_phase() const {
    constexpr std::string_view measured = "benchmark";
    const std::string its_own = phase_.starts_with(measured) ? "loading" + phase_.substr(measured.size()) : "";
    return find(its_own, "Runtime") && !its_own.empty() ? its_own : "loading";
  }

  void describe() {
    std::vector<std::string> parameters;
    for (const auto& [name, value] : results_.metadata) {
      if (name == "workflow_name") {
        capture_.run.benchmark = value;
      } else if (name == "gpu_device_name" || name == "gpu_name") {
        capture_.run.device = value;
      } else if (name == "num_cpus") {
        capture_.run.system = value + " CPUs";
      } else if (name != "phase") {
        parameters.push_back(fmt::format("{}={}", name, value));
      }
    }
    if (!parameters.empty()) capture_.run.parameters = shell_line(parameters);
    hide_secrets(capture_.run);
  }

  /// Returns whether the file has the time of each frame.
  bool add_samples() {
    const std::vector<double>& times = results_.samples[{phase_, "App_Update Frametime Samples"}];
    if (times.empty()) return false;
    const StreamId stream = reader_->add_stream("App_Update", "", 0);
    const auto rounded = [this](double time) { return Nanoseconds(std::llround(checked_ns(time, "a frame's time"))); };
    for (const double time : times) {
      if (capture_.progress.end > std::chrono::years(1)) fail("{} has more than a year of frames.", capture_.path);
      reader_->add_frame(stream, rounded(time));
    }
    const std::vector<double>& gpu = results_.samples[{phase_, "GPU Frametime Samples"}];
    if (gpu.size() > times.size()) return true;
    // Isaac Sim records 0 when it gets no result.
    for (const double time : gpu)
      capture_.streams[stream].logged.gpu.push_back(time != 0 ? rounded(time) : Nanoseconds(-1));
    return true;
  }

  void add_frames() {
    const bool has_samples = add_samples();
    const double updates = find(phase_, "Num App Updates").value_or(-1);
    for (const auto& [row, name] : {std::pair<std::string, MetricId>{"App_Update", metric::frame_time},
                                    {"GPU", metric::gpu_time},
                                    {"Physics", metric::physics_time},
                                    {"Physics_Step", metric::physics_step_time},
                                    {"Render", metric::render_time}}) {
      if (has_samples && (row == "App_Update" || (row == "GPU" && !capture_.streams[StreamId{}].logged.gpu.empty())))
        continue;
      const auto cell = [this, &row = row](const char* column) {
        const std::optional<double> time = in_ns(fmt::format("{} {} Frametime", column, row));
        return time || row != "App_Update" ? time : in_ns(fmt::format("{} {}", column, lab_step_times));
      };
      TimeSummary times{std::nullopt, cell("Mean").value_or(0), cell("Min"), cell("Max"), cell("Stdev")};
      if (const double rate = find(phase_, "Mean FPS").value_or(0);
          row == "App_Update" && times.mean == 0 && rate > 0.001)
        times.mean = 1e9 / rate;
      if (updates >= 0 && updates < 1e15) times.count = std::llround(updates);
      if (times.mean > 0) capture_.reported.frame_metrics.emplace_back(name, times);
    }
  }

  void add_headline(const std::string& phase, const char* its_name, const MetricId& id, double factor = 1) {
    if (const double value = find(phase, its_name).value_or(0); value > 0 && value < 1e15)
      capture_.reported.headline.emplace_back(id, value * factor);
  }

  Results results_;
  std::unique_ptr<HeldCapture> reader_;
  Capture& capture_;
  std::string phase_;
};

}  // namespace

std::unique_ptr<CaptureReader> open(const Descriptor& file, const std::string& path, const std::string& phase) {
  std::optional<Results> results = read_report(file, path);
  if (!results) results = read_json(file, path);
  return results ? Interpreter(std::move(*results), path).read(phase) : nullptr;
}

}  // namespace frametap::isaac
