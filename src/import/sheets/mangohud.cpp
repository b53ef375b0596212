// MangoHud's logs: two lines about the system, and then a row for each frame, or for each sample of one.
#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "import/sheets/sheets.h"
#include "model/diagnostics.h"
#include "model/held_capture.h"

namespace frametap::sheets {
namespace {

using text::CsvReader;
using enum CsvReader::Kind;

struct LoggedRow {
  double frame_time;
  std::optional<Nanoseconds> elapsed;
};

struct Gauge {
  std::string name;
  CsvReader::Column column;
  std::vector<double> values;  ///< By row. A missing one is negative.
};

/// Knows the rows that a spreadsheet's SUM and AVERAGE make of those above them.
class TotalsWatch {
 public:
  bool is_total(double frame_time, double rate, std::optional<double> elapsed) {
    const bool is_sum = is_near(frame_time, frame_times_) && is_near(rate, rates_);
    const bool is_average = elapsed && *elapsed < last_ && is_near(*elapsed, elapsed_ / rows_) &&
                            is_near(frame_time, frame_times_ / rows_) && is_near(rate, rates_ / rows_);
    if (rows_ >= 3 && (is_sum || is_average)) return true;
    rows_ += 1, frame_times_ += frame_time, rates_ += rate, last_ = elapsed.value_or(0), elapsed_ += last_;
    return false;
  }

 private:
  double rows_ = 0, frame_times_ = 0, rates_ = 0, elapsed_ = 0, last_ = 0;
};

double middle_of(std::vector<double>& values) {
  std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
  return values[values.size() / 2];
}

void describe_system(const text::Header& header, Capture& capture) {
  const auto names = std::ranges::find_if(header.above, [](const std::vector<std::string>& row) {
    return std::ranges::any_of(row, [](const std::string& name) { return lower_case(name) == "kernel"; });
  });
  if (names == header.above.end()) return;
  const auto values = std::find_if(names + 1, header.above.end(), [](const auto& row) { return !row.empty(); });
  if (values == header.above.end() || values->size() > names->size()) return;
  for (std::size_t i = 0; i < values->size(); ++i) {
    const std::string name = lower_case((*names)[i]);
    std::string* fact = name == "gpu"      ? &capture.run.device
                        : name == "driver" ? &capture.run.driver
                        : name == "os"     ? &capture.run.system
                                           : nullptr;
    if (fact != nullptr && !(*values)[i].empty()) *fact = (*values)[i];
  }
}

/// In nanoseconds. It went from microseconds to milliseconds with no change to the header.
double frame_time_unit(const CsvReader& sheet, std::vector<double> times_by_rates) {
  const double product = times_by_rates.empty() ? 0 : middle_of(times_by_rates);
  for (const double unit : {1e3, 1e6}) {
    if (product * unit > 0.3e9 && product * unit < 3e9) return unit;
  }
  fail("{}, line {}: fps and frametime do not agree, in microseconds or in milliseconds, so the unit is not known.",
       sheet.path(), sheet.header().line + 1);
}

void note_sampling(const std::vector<LoggedRow>& rows, double unit, Capture& capture) {
  std::vector<double> frames_a_row;
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const auto &before = rows[i - 1].elapsed, &now = rows[i].elapsed;
    if (before && now && rows[i].frame_time > 0)
      frames_a_row.push_back(static_cast<double>((*now - *before).count()) / (rows[i].frame_time * unit));
  }
  if (frames_a_row.empty() || middle_of(frames_a_row) < 1.5) return;
  capture.diagnostics.emplace_back(
      diagnostics::frames_sampled, 1,
      fmt::format("{} has about one frame in {:.0f}, and slow frames are the likelier to be among them. The figures "
                  "are of those samples. For every frame, log with log_interval=0.",
                  capture.path, middle_of(frames_a_row)));
}

/// With autostart_log, the first rows are from before any frame, and have the machine's uptime as their frame time.
void leave_out_uptimes(std::vector<LoggedRow>& rows, std::vector<Gauge>& gauges, double unit, Capture& capture) {
  // A real frame may have begun a little before the log did.
  constexpr double longest_head_start_ns = 5e9;
  const auto first_frame = std::ranges::find_if(rows, [unit](const LoggedRow& row) {
    return !row.elapsed || row.frame_time * unit <= static_cast<double>(row.elapsed->count()) + longest_head_start_ns;
  });
  const std::ptrdiff_t count = first_frame - rows.begin();
  if (count == 0) return;
  rows.erase(rows.begin(), first_frame);
  for (Gauge& gauge : gauges) gauge.values.erase(gauge.values.begin(), gauge.values.begin() + count);
  capture.diagnostics.emplace_back(
      diagnostics::rows_that_are_no_frames, static_cast<std::uint64_t>(count),
      fmt::format("{} starts with {} whose frame time is far longer than the log had been running. MangoHud writes "
                  "the machine's uptime there before the first frame, so those are left out.",
                  capture.path, counted(static_cast<std::uint64_t>(count), "row")));
}

/// A column of zeros is one that MangoHud could not measure.
void add_gauge(const Gauge& gauge, HeldCapture& reader) {
  if (std::ranges::none_of(gauge.values, [](double value) { return value > 0; })) return;
  const bool is_memory = gauge.name == "process_rss";
  const NameId name =
      reader.held.names.add(is_memory ? Name{metric::resident_memory.name, category::memory, {}, "driver"}
                                      : Name{gauge.name, category::counter});
  const Presents& frames = reader.held.streams[StreamId{}].presents;
  for (std::size_t row = 0; row < frames.size(); ++row) {
    if (gauge.values[row] >= 0)
      reader.add(CounterSample{{}, name, frames[row].start, gauge.values[row] * (is_memory ? 0x1p30 : 1)});
  }
}

std::unique_ptr<CaptureReader> read_mangohud(CsvReader& sheet) {
  const CsvReader::Column rate = sheet.required(number, "fps"), frame_time = sheet.required(number, "frametime"),
                          elapsed = sheet.column(number, {"elapsed"});
  std::vector<Gauge> gauges;
  for (const char* name :
       {"cpu_load", "gpu_load", "cpu_temp", "gpu_temp", "cpu_power", "gpu_power", "cpu_mhz", "gpu_core_clock",
        "gpu_mem_clock", "gpu_vram_used", "ram_used", "swap_used", "process_rss"}) {
    if (const CsvReader::Column column = sheet.column(number, {join(split(name, '_'), "")}))
      gauges.push_back({name, column});
  }

  auto reader = std::make_unique<HeldCapture>(sheet.path(), Provenance{"MangoHud"});
  std::vector<LoggedRow> rows;
  std::vector<double> times_by_rates;
  TotalsWatch watch;
  while (sheet.next_row()) {
    if (sheet.is_cut()) {
      reader->held.diagnostics.push_back(cut_row(sheet));
      break;
    }
    const std::optional<double> time = sheet.number(frame_time);
    if (!time) sheet.refuse("it has no frametime. If it is a note, remove it.");
    if (*time < 0 || *time > 1e15) sheet.refuse("frametime is negative, or far too large.");
    if (!rows.empty() && rows.back().elapsed && sheet.cell(elapsed).empty())
      sheet.refuse("it has no elapsed. If it is a row of totals, remove it.");
    const std::optional<double> fps = sheet.number(rate);
    if (watch.is_total(*time, fps.value_or(0), sheet.number(elapsed)))
      sheet.refuse("it is the sum or the average of the rows above. Remove it.");
    rows.push_back({*time, sheet.time(elapsed, 1)});
    if (fps) times_by_rates.push_back(*time * *fps);
    for (Gauge& gauge : gauges) gauge.values.push_back(sheet.number(gauge.column).value_or(-1));
  }
  describe_system(sheet.header(), reader->held);
  if (rows.empty()) return reader;

  const double unit = frame_time_unit(sheet, std::move(times_by_rates));
  leave_out_uptimes(rows, gauges, unit, reader->held);
  double total = 0;
  for (const LoggedRow& row : rows) total += row.frame_time;
  if (total > 1e12) fail("{}: frametime is far too large.", sheet.path());
  if (rows.empty()) return reader;
  const StreamId stream = reader->add_stream("MangoHud", "", 0);
  for (const LoggedRow& row : rows)
    reader->add_frame(stream, Nanoseconds(std::llround(row.frame_time * unit)), row.elapsed);
  note_sampling(rows, unit, reader->held);
  for (const Gauge& gauge : gauges) add_gauge(gauge, *reader);
  return reader;
}

}  // namespace

const SheetFormat mangohud_log{[](const text::Header& header) {
                                 return header.find({"frametime"}) && header.find({"fps", "cpuload", "elapsed"});
                               },
                               read_mangohud};

const SheetFormat mangohud_summary{
    [](const text::Header& header) { return header.find({"averagefps"}) && header.find({"1minfps"}); },
    [](CsvReader& sheet) -> std::unique_ptr<CaptureReader> {
      fail("{} is MangoHud's summary, which has no frames. Name the log beside it, without _summary.", sheet.path());
    }};

}  // namespace frametap::sheets
