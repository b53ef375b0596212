// The tables of Tracy's csvexport: a row for each source location, or with --unwrap or --gpu one for each zone.
#include <cmath>
#include <map>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "import/sheets/sheets.h"
#include "model/diagnostics.h"
#include "model/held_capture.h"
#include "store/temporary.h"

namespace frametap::sheets {
namespace {

Provenance csvexport() { return {.tool = "Tracy's csvexport", .is_zone_table = true}; }

using text::CsvReader;
using enum CsvReader::Kind;

class NameColumns {
 public:
  explicit NameColumns(CsvReader& sheet)
      : sheet_(sheet),
        name_(sheet.required(free_text, "name")),
        file_(sheet.column(word, {"srcfile"})),
        line_(sheet.column(number, {"srcline"})) {}

  [[nodiscard]] Name read(Category category) const {
    Name name{sheet_.text(name_), category, {}, sheet_.text(file_)};
    // What has no source has the line 0.
    if (lacks_file() && sheet_.cell(line_) != "0" && category != category::counter &&
        (name.text.empty() || lower_case(name.text).ends_with("total")))
      sheet_.refuse("it is a row of totals. Remove it.");
    const std::int64_t line = sheet_.cell(line_).empty() ? 0 : sheet_.whole(line_);
    if (line != 0) name.source.append(":").append(std::to_string(line));
    return name;
  }
  [[nodiscard]] bool lacks_file() const { return file_ && sheet_.cell(file_).empty(); }
  [[nodiscard]] bool has_no_line() const { return sheet_.cell(line_).empty(); }

 private:
  const CsvReader& sheet_;
  CsvReader::Column name_, file_, line_;
};

/// Spreadsheets round large numbers, and Tracy cuts the mean's fraction off.
bool is_consistent(const TimeSummary& calls, std::optional<double> stated_mean) {
  const double slack = 1 + calls.mean / 100;
  return std::abs(stated_mean.value_or(calls.mean) - calls.mean) <= slack &&
         calls.min.value_or(0) <= calls.mean + slack && calls.max.value_or(calls.mean) >= calls.mean - slack &&
         calls.min.value_or(0) >= 0 && calls.max.value_or(0) < 2e18 && calls.deviation.value_or(0) >= 0;
}

/// With --self, Tracy takes the deviation of the whole times about the mean of the self times.
bool has_impossible_deviation(const TimeSummary& calls) {
  return calls.deviation > 2 + 1.01 * (calls.max.value_or(1e18) - calls.min.value_or(0));
}

std::unique_ptr<CaptureReader> read_totals(CsvReader& sheet) {
  const NameColumns names(sheet);
  const CsvReader::Column total = sheet.required(number, "total_ns"), counts = sheet.required(number, "counts"),
                          mean = sheet.column(number, {"meanns"}), min = sheet.column(number, {"minns"}),
                          max = sheet.column(number, {"maxns"}), deviation = sheet.column(number, {"stdns"});
  auto reader = std::make_unique<HeldCapture>(sheet.path(), csvexport());
  Capture& capture = reader->held;
  capture.run.traced = {"tracy"};
  double all_time = 0, all_calls = 0;
  while (sheet.next_row()) {
    if (sheet.is_cut()) {
      capture.diagnostics.push_back(cut_row(sheet));
      break;
    }
    const std::int64_t time = sheet.whole(total), count = sheet.whole(counts);
    if (time < 0 || count < 0 || (count == 0 && time > 0)) sheet.refuse("total_ns and counts cannot both be true.");
    TimeSummary calls{count, static_cast<double>(time) / static_cast<double>(std::max<std::int64_t>(count, 1)),
                      sheet.number(min, true), sheet.number(max, true), sheet.number(deviation)};
    if (!is_consistent(calls, sheet.number(mean, true)))
      sheet.refuse("total_ns, counts, mean_ns, min_ns and max_ns do not agree. If it is a row of totals, remove it.");
    if (names.lacks_file() && names.has_no_line() && capture.names.size() > 1 &&
        is_near(static_cast<double>(time), all_time) && is_near(static_cast<double>(count), all_calls))
      sheet.refuse("it is a row of totals. Remove it.");
    all_time += static_cast<double>(time), all_calls += static_cast<double>(count);
    if (all_time + all_calls > 4e18) sheet.refuse("the times add up to more than a century.");
    if (has_impossible_deviation(calls)) calls.deviation.reset(), capture.reported.has_self_times = true;
    capture.names.add(names.read(category::zone));
    capture.reported.zones.add({Nanoseconds(time), calls});
  }
  return reader;
}

/// Gives the rows of an unwrapped table to a sink.
class ZoneRows {
 public:
  ZoneRows(CsvReader& sheet, CaptureSink& sink)
      : sheet_(sheet),
        sink_(sink),
        names_(sheet),
        is_of_gpu_(sheet.header().find({"gpuexecutiontime"})),
        start_(sheet.required(sure_number, is_of_gpu_ ? "Time from start of program" : "ns_since_start")),
        time_(sheet.required(number, is_of_gpu_ ? "GPU execution time" : "exec_time_ns")),
        thread_(sheet.column(number, {"thread"})),
        value_(sheet.column(free_text, {"value", "zonetext"})) {
    sheet.column(free_text, {"specialparenttext"});
  }

  void read() {
    RunInfo run{.traced = {"tracy"}, .provenance = csvexport(), .version = csvexport().tool};
    run.provenance.has_threads = thread_.has_value();
    if (is_of_gpu_) sink_.describe_queue(device_ = sink_.add_queue(), {"GPU"});
    while (sheet_.next_row()) sheet_.is_cut() ? sink_.warn(cut_row(sheet_)) : add_row();
    for (auto& [tid, batch] : batches_) flush(batch);
    if (unfinished_ > 0)
      sink_.warn({diagnostics::zones_without_a_time, unfinished_,
                  fmt::format("{} has {} with a negative time, as for a zone that never ended. Those are left out.",
                              sheet_.path(), counted(unfinished_, "row"))});
    if (text_lines_ > 0)
      sink_.warn({diagnostics::texts_of_several_lines, text_lines_,
                  fmt::format("{} with no numbers follow a zone's text, and are taken as more of it.",
                              counted(text_lines_, "line"))});
    sink_.describe(run, 0, end_);
  }

 private:
  static constexpr std::size_t most_threads = 100'000;
  static constexpr std::size_t most_names = 1'000'000;

  void add_row() {
    // Tracy writes the line breaks in a zone's text as they are.
    if (may_go_on_ && sheet_.cell(start_).empty() && sheet_.cell(time_).empty() && names_.has_no_line())
      return void(++text_lines_);
    may_go_on_ = value_ == sheet_.header().keys.size() - 1 && !sheet_.cell(value_).empty();
    const Nanoseconds start = checked(sheet_.whole(start_));
    SpanBatch& batch = batch_of(sheet_.cell(thread_).empty() ? 0 : sheet_.whole(thread_));
    if (names_.has_no_line() && sheet_.cell(time_).empty()) {
      const std::optional<double> value = sheet_.number(value_);
      if (!value) sheet_.refuse("it has neither a zone's time nor a plot's value.");
      return sink_.add(CounterSample{batch.thread, id_of(category::counter), start, *value});
    }
    const Nanoseconds time = checked(sheet_.whole(time_));
    if (time < Nanoseconds{} || start < Nanoseconds{}) return void(++unfinished_);
    end_ = std::max(end_, start + time);
    if (is_of_gpu_)
      return sink_.add(
          GpuWork{batch.thread, id_of(category::zone_gpu), start, true, start, start + time, time, {}, device_});
    batch.add(id_of(category::zone), start, time);
    if (batch.size() == CaptureSink::most_spans) flush(batch);
  }

  [[nodiscard]] Nanoseconds checked(std::int64_t time) const {
    if (Nanoseconds(std::abs(time)) > std::chrono::years(1)) sheet_.refuse("a time is more than a year.");
    return Nanoseconds(time);
  }

  NameId id_of(Category category) {
    const Name name = names_.read(category);
    const auto [entry, is_new] = ids_.try_emplace(name.text + '\0' + name.source + static_cast<char>(category.role));
    if (ids_.size() > most_names) sheet_.refuse("frametap reads at most a million different zones.");
    return is_new ? entry->second = sink_.define(name) : entry->second;
  }

  SpanBatch& batch_of(std::int64_t tid) {
    const auto [entry, is_new] = batches_.try_emplace(tid);
    if (batches_.size() > most_threads) sheet_.refuse("frametap reads at most 100,000 threads.");
    if (is_new) entry->second.thread = sink_.add_thread(tid);
    return entry->second;
  }

  void flush(SpanBatch& batch) {
    if (batch.size() > 0) sink_.add_spans(batch);
    batch.resize(0);
  }

  CsvReader& sheet_;
  CaptureSink& sink_;
  NameColumns names_;
  bool is_of_gpu_;
  CsvReader::Column start_, time_, thread_, value_;
  QueueId device_{};
  std::unordered_map<std::string, NameId> ids_;
  std::map<std::int64_t, SpanBatch> batches_;
  Nanoseconds end_{};
  std::uint64_t unfinished_ = 0;
  std::uint64_t text_lines_ = 0;
  bool may_go_on_ = false;  ///< The last row ended with a text.
};

}  // namespace

const SheetFormat tracy_totals{
    [](const text::Header& header) {
      return header.find({"name", "srcfile"}) && header.find({"totalns", "meanns", "srcline"});
    },
    read_totals};

const SheetFormat tracy_zones{
    [](const text::Header& header) {
      return header.keys.size() > 1 && header.find({"exectimens", "nssincestart", "gpuexecutiontime"});
    },
    [](CsvReader& sheet) {
      return store::import(sheet.path(), [&](CaptureSink& sink) { ZoneRows(sheet, sink).read(); });
    }};

const SheetFormat tracy_messages{
    [](const text::Header& header) { return header.find({"messagename"}) && header.find({"totalns"}); },
    [](CsvReader& sheet) -> std::unique_ptr<CaptureReader> {
      fail("{} holds Tracy's messages, and no zones. Export it again without --messages.", sheet.path());
    }};

}  // namespace frametap::sheets
