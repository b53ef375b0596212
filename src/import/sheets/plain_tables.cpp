// Tables whose headings have their units: frametap's own frame_trace and zone_sum, and any list of frame times.
#include <map>

#include "base/text.h"
#include "import/sheets/sheets.h"
#include "model/held_capture.h"

namespace frametap::sheets {
namespace {

using text::CsvReader;

constexpr std::pair<const char*, double> time_units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};

bool has_time_column(const text::Header& header, const std::string& key) {
  return std::ranges::any_of(time_units, [&](const auto& unit) { return header.find({key + unit.first}).has_value(); });
}

class TimeColumn {
 public:
  TimeColumn(CsvReader& sheet, const std::string& key) : sheet_(sheet) {
    for (const auto& [suffix, unit] : time_units) {
      if (!column_) column_ = sheet.column(CsvReader::Kind::number, {key + suffix}), unit_ = unit;
    }
  }

  /// Fails on a negative time.
  [[nodiscard]] std::optional<Nanoseconds> read() const {
    const std::optional<Nanoseconds> time = sheet_.time(column_, unit_);
    if (time && *time < Nanoseconds{}) sheet_.refuse("a time is negative.");
    return time;
  }
  [[nodiscard]] std::optional<double> in_nanoseconds() const {
    const std::optional<Nanoseconds> time = read();
    return time ? std::optional(static_cast<double>(time->count())) : std::nullopt;
  }

 private:
  const CsvReader& sheet_;
  CsvReader::Column column_;
  double unit_ = 1;
};

std::unique_ptr<CaptureReader> read_frame_table(CsvReader& sheet) {
  constexpr std::size_t most_streams = 10'000;
  constexpr Nanoseconds not_measured{-1};
  const CsvReader::Column name = sheet.column(CsvReader::Kind::free_text, {"stream"});
  const CsvReader::Column number = sheet.column(CsvReader::Kind::number, {"frame"});
  const TimeColumn start(sheet, "start"), length(sheet, "frametime"), cpu(sheet, "cputime"), gpu(sheet, "gputime"),
      wait(sheet, "presentwait");
  auto reader = std::make_unique<HeldCapture>(sheet.path(), Provenance{"a table of frames"});
  Capture& capture = reader->held;
  std::map<std::string, StreamId> streams;
  while (sheet.next_row()) {
    if (sheet.is_cut()) {
      capture.diagnostics.push_back(cut_row(sheet));
      break;
    }
    // A row of totals has no frame number.
    const std::int64_t frame = number ? sheet.whole(number) : 1;
    const std::string stream_name = name ? sheet.text(name) : "frames";
    const std::optional<Nanoseconds> time = length.read();
    // In frame_trace, a stream's first frame has no frame time.
    if (!time && name && !streams.contains(stream_name)) continue;
    if (!time) sheet.refuse("it has no frame time. If it is a note, remove it.");
    const auto [entry, is_new] = streams.try_emplace(stream_name);
    if (streams.size() > most_streams) sheet.refuse("frametap reads at most 10,000 streams.");
    if (is_new) {
      entry->second = reader->add_stream(stream_name, "", 0);
      capture.streams[entry->second].first_frame = std::clamp<std::int64_t>(frame, 0, INT32_MAX);
    }
    if (capture.progress.end > std::chrono::years(1)) sheet.refuse("the frame times add up to more than a year.");
    reader->add_frame(entry->second, *time, start.read().value_or(Nanoseconds{}) + *time);
    LoggedFrames& logged = capture.streams[entry->second].logged;
    logged.cpu.push_back(cpu.read().value_or(not_measured));
    logged.gpu.push_back(gpu.read().value_or(not_measured));
    logged.present_wait.push_back(wait.read().value_or(not_measured));
  }
  return reader;
}

std::unique_ptr<CaptureReader> read_zone_table(CsvReader& sheet) {
  const CsvReader::Column name = sheet.required(CsvReader::Kind::free_text, "Name");
  const CsvReader::Column calls = sheet.required(CsvReader::Kind::number, "Num Calls");
  const CsvReader::Column source = sheet.column(CsvReader::Kind::word, {"source"});
  const TimeColumn total(sheet, "totaltime"), min(sheet, "min"), max(sheet, "max"), deviation(sheet, "stddev");
  auto reader = std::make_unique<HeldCapture>(sheet.path(), Provenance{"a table of zones"});
  Capture& capture = reader->held;
  Nanoseconds all{};
  while (sheet.next_row()) {
    if (sheet.is_cut()) {
      capture.diagnostics.push_back(cut_row(sheet));
      break;
    }
    const std::optional<Nanoseconds> time = total.read();
    const std::int64_t count = sheet.whole(calls);
    if (!time || count <= 0 || sheet.cell(name).empty())
      sheet.refuse("it lacks a name, a total time or a count. If it is a row of totals, remove it.");
    if ((all += *time) > std::chrono::years(100)) sheet.refuse("the times add up to more than a century.");
    const double mean = static_cast<double>(time->count()) / static_cast<double>(count);
    capture.names.add({sheet.text(name), category::zone, {}, sheet.text(source)});
    capture.reported.zones.add(
        {*time, {count, mean, min.in_nanoseconds(), max.in_nanoseconds(), deviation.in_nanoseconds()}});
  }
  return reader;
}

}  // namespace

const SheetFormat frame_table{[](const text::Header& header) {
                                return has_time_column(header, "frametime") && !has_time_column(header, "overmedian");
                              },
                              read_frame_table};

const SheetFormat zone_table{[](const text::Header& header) {
                               return header.find({"name"}) && header.find({"numcalls"}) &&
                                      has_time_column(header, "selftime") && has_time_column(header, "totaltime");
                             },
                             read_zone_table};

}  // namespace frametap::sheets
