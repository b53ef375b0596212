#include "import/tegrastats.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <ctime>
#include <map>

#include <numeric>
#include "base/error.h"
#include "base/text.h"
#include "import/text/lines.h"
#include "model/diagnostics.h"
#include "model/held_capture.h"
#include "model/jetson_rails.h"

namespace frametap::inline importers {
namespace {

constexpr std::uint64_t lines_before_tegrastats = 200;

/// A line's figures have no time until the whole log is known, since its stamps are whole seconds.
struct Moment {
  std::optional<std::time_t> stamp;
  std::vector<SensorSample> sensors;
  std::vector<CounterSample> counters;
};

std::optional<std::time_t> stamp_in(const std::string& line) {
  static const RE2 stamp(R"((\d\d)-(\d\d)-(\d{4}) (\d\d):(\d\d):(\d\d) RAM)");
  std::tm time{};
  if (!RE2::PartialMatch(line, stamp, &time.tm_mon, &time.tm_mday, &time.tm_year, &time.tm_hour, &time.tm_min,
                         &time.tm_sec))
    return std::nullopt;
  time.tm_mon -= 1, time.tm_year -= 1900;
  return timegm(&time);
}

/// The numbers that `pattern` finds in a text.
std::vector<double> numbers_in(re2::StringPiece text, const RE2& pattern) {
  std::vector<double> numbers;
  for (double number = 0; RE2::FindAndConsume(&text, pattern, &number);) numbers.push_back(number);
  return numbers;
}

class TegrastatsLog {
 public:
  explicit TegrastatsLog(const std::string& path)
      : reader_(std::make_unique<HeldCapture>(path, Provenance{"tegrastats"})) {
    reader_->held.run.samples_sensors = true;
    reader_->held.threads.add({{}, 0, 0, "tegrastats", "tegrastats"});
  }

  /// Returns false if it is no line of tegrastats.
  bool add(std::string line) {
    // A log that was copied from a web page has no-break spaces.
    static const RE2 other_space(R"(\p{Zs})");
    if (line.find('\xC2') != std::string::npos) RE2::GlobalReplace(&line, other_space, " ");
    static const RE2 memory(R"(\bRAM (\d{1,9})/\d+MB)"), swap(R"(\bSWAP (\d{1,9})/\d+MB)");
    double megabytes = 0;
    if (!RE2::PartialMatch(line, memory, &megabytes)) return false;
    moments_.push_back({stamp_in(line)});
    add_counter("RAM (MB)", megabytes);
    if (RE2::PartialMatch(line, swap, &megabytes)) add_counter("SWAP (MB)", megabytes);
    add_cpu(line), add_engines(line), add_temperatures(line), add_rails(line);
    return true;
  }

  [[nodiscard]] bool empty() const { return moments_.empty(); }
  void warn(Diagnostic diagnostic) { reader_->held.diagnostics.push_back(std::move(diagnostic)); }

  std::unique_ptr<CaptureReader> finish() && {
    using namespace std::chrono_literals;
    if (std::ranges::any_of(moments_, [](const Moment& moment) { return !moment.stamp; }))
      warn({diagnostics::no_times_in_log, 1,
            "The log has lines with no time, which are taken to be a second apart, as they are by default."});
    Nanoseconds& time = reader_->held.progress.end;
    for (auto first = moments_.begin(), last = first; first != moments_.end(); first = last) {
      last = std::find_if(first + 1, moments_.end(),
                          [&](const Moment& moment) { return !moment.stamp || moment.stamp != first->stamp; });
      for (auto moment = first; moment != last; ++moment)
        store(*moment, time + Nanoseconds(1s) * (moment - first) / (last - first));
      // A Jetson with no battery sets its clock once it has a network, which may move it by years.
      const std::time_t step = last != moments_.end() && last->stamp && first->stamp ? *last->stamp - *first->stamp : 1;
      time += std::chrono::seconds(step > 0 && step <= 3600 ? step : 1);
    }
    return std::move(reader_);
  }

 private:
  NameId name(const std::string& text, Category category) {
    const auto [entry, is_new] = names_.try_emplace({text, category});
    if (is_new) entry->second = reader_->held.names.add({text, category});
    return entry->second;
  }

  void add_counter(const std::string& text, double value) {
    moments_.back().counters.push_back({{}, name(text, category::counter), {}, value});
  }

  /// As a counter, a figure keeps the name that the log has for it.
  void add_sensor(const std::string& logged, const char* device, const std::string& sensor, SensorKind kind,
                  double value) {
    add_counter(fmt::format("{} ({})", logged, unit_of(kind)), value);
    moments_.back().sensors.push_back({name(device, category::text), name(sensor, category::text), kind, {}, value});
  }

  /// As in "CPU [7%@1400,3%@1400,off,off]".
  void add_cpu(const std::string& line) {
    static const RE2 cores(R"(\bCPU \[([^\]]*)\])"), load(R"((\d{1,3})%)"), clock(R"(@(\d{1,6}))");
    std::string list;
    if (!RE2::PartialMatch(line, cores, &list)) return;
    const std::vector<double> loads = numbers_in(list, load), clocks = numbers_in(list, clock);
    if (!loads.empty())
      add_sensor("CPU", cpu_device, "Load", SensorKind::load,
                 std::accumulate(loads.begin(), loads.end(), 0.0) / static_cast<double>(loads.size()));
    if (!clocks.empty()) add_sensor("CPU", cpu_device, "Clock", SensorKind::clock, std::ranges::max(clocks));
  }

  /// As in "GR3D_FREQ 10%", "EMC_FREQ 2%@2133", "GR3D_FREQ @[1300,1300]" and "NVENC 115". Only root gets the clocks.
  void add_engines(re2::StringPiece line) {
    static const RE2 engine(
        R"(\b(\w+_FREQ|GR3D|EMC|NV(?:ENC|DEC|JPG|DLA)\d?|APE) (?:(\d{1,3})%)?@?(\[[\d,]+\]|\d+\b)?)");
    static const RE2 number(R"((\d{1,6}))");
    for (std::string logged, load, clocks; RE2::FindAndConsume(&line, engine, &logged, &load, &clocks);) {
      const bool is_gpu = logged.starts_with("GR3D");
      const char* device = is_gpu ? jetson_gpu_device : board_device;
      const std::string unit = logged.substr(0, logged.find("_FREQ"));
      if (!load.empty())
        add_sensor(logged, device, is_gpu ? "Load" : unit + " load", is_gpu ? SensorKind::load : SensorKind::other_load,
                   std::stod(load));
      if (const std::vector<double> all = numbers_in(clocks, number); !all.empty())
        add_sensor(logged, device, is_gpu ? "Clock" : unit + " clock",
                   is_gpu ? SensorKind::clock : SensorKind::other_clock, std::ranges::max(all));
    }
  }

  /// As in "GPU@39.5C". A unit that is switched off has -256.
  void add_temperatures(re2::StringPiece line) {
    static const RE2 zone(R"((\w{1,40})@(-?\d{1,3}(?:\.\d+)?)C\b)");
    std::string logged;
    for (double degrees = 0; RE2::FindAndConsume(&line, zone, &logged, &degrees);) {
      const std::string unit = lower_case(logged);
      const char* device = unit == "cpu" ? cpu_device : unit == "gpu" ? jetson_gpu_device : nullptr;
      if (degrees > -100)
        add_sensor(logged, device != nullptr ? device : board_device, device != nullptr ? "Temperature" : logged,
                   SensorKind::temperature, degrees);
    }
  }

  /// As in "VDD_IN 5000mW/4800mW", of which the second is a mean. JetPack 4 leaves the unit out.
  void add_rails(re2::StringPiece line) {
    static const RE2 rail(R"((\w{1,40}) (\d{1,7})(?:mW)?(?:/\d+(?:mW)?)+(?:\s|$))");
    std::vector<std::string> labels;
    std::vector<double> milliwatts;
    std::string label;
    for (double power = 0; RE2::FindAndConsume(&line, rail, &label, &power);) {
      // In a line that is cut short, the figures of memory may have lost their unit.
      if (label != "NC" && label != "RAM" && label != "SWAP" && label != "IRAM")
        labels.push_back(label), milliwatts.push_back(power);
    }
    for (std::size_t at = 0; at < labels.size(); ++at)
      add_sensor(labels[at], board_device, labels[at], kind_of_rail(labels[at], labels), milliwatts[at] / 1000);
  }

  void store(Moment& moment, Nanoseconds time) {
    for (SensorSample sample : std::exchange(moment.sensors, {})) sample.time = time, reader_->add(sample);
    for (CounterSample sample : std::exchange(moment.counters, {})) sample.time = time, reader_->add(sample);
  }

  std::unique_ptr<HeldCapture> reader_;
  std::map<std::pair<std::string, Category>, NameId> names_;
  std::vector<Moment> moments_;
};

}  // namespace

std::unique_ptr<CaptureReader> open_tegrastats(const Descriptor& file, const std::string& path) {
  TegrastatsLog log(path);
  text::Lines lines(file, path);
  for (std::string_view line; lines.next(line) && (!log.empty() || lines.number() <= lines_before_tegrastats);) {
    if (!log.empty() && line.find(text::zero_block) != std::string_view::npos)
      fail("{}, line {}: {}", path, lines.number(), text::zero_block_words);
    // Each figure has its unit after it, so one that is cut off is not taken. The rest of the line may be missing.
    if (log.add(std::string(line)) && lines.lacks_end() && !line.ends_with("mW") && !line.ends_with('C'))
      log.warn({diagnostics::file_cut_short, 1,
                fmt::format("{} ends in the middle of a line, so its last figures may be missing.", path)});
  }
  return log.empty() ? nullptr : std::move(log).finish();
}

}  // namespace frametap::inline importers
