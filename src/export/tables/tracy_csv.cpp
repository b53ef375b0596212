#include "export/tables/tracy_csv.h"

#include <fmt/format.h>
#include <unistd.h>

#include <map>

#include "analysis/calls/self_time.h"
#include "base/text.h"

namespace frametap::inline exports {
namespace {

class CsvLines {
 public:
  CsvLines(const TracyCsvOptions& options, std::string_view heading, std::FILE* out)
      : options_(options), filter_(lower_case(options.filter)), out_(out), is_terminal_(isatty(fileno(out)) != 0) {
    std::fputs((join(split(heading, ','), options.separator) + '\n').c_str(), out);
  }

  [[nodiscard]] bool passes(const std::string& text) const {
    return lower_case(text).find(filter_) != std::string::npos;
  }

  /// Scripts that split at tabs know no quotes, so a text has them only where it could not be read without.
  [[nodiscard]] std::string field(std::string_view text) const {
    const std::string safe = is_terminal_ ? printable(inert(text)) : inert(text);
    const bool needs_quotes = safe.find(options_.separator) != std::string::npos ||
                              safe.find_first_of("\r\n") != std::string::npos || safe.starts_with('"') ||
                              (options_.separator == "," && safe.find('"') != std::string::npos);
    return needs_quotes ? csv_quoted(safe) : safe;
  }

  /// The first fields of a name's rows. Empty for one that has none.
  [[nodiscard]] std::string start_of(const Name& name, bool with_line = true) const {
    if (!is_named_span(name.category) || !passes(printed_name(name))) return "";
    const auto [file, line] = file_and_line(name);
    const std::string start = field(printed_name(name)) + options_.separator + field(file);
    return with_line ? start + options_.separator + std::to_string(line) : start;
  }

  template <class... Fields>
  void write(std::string_view start, const Fields&... fields) {
    line_ = start;
    ((line_ += options_.separator, append(fields)), ...);
    line_ += '\n';
    std::fwrite(line_.data(), 1, line_.size(), out_);
    ++count_;
  }
  [[nodiscard]] std::uint64_t count() const { return count_; }

 private:
  void append(const std::string& text) { line_ += text; }
  void append(std::int64_t number) {
    const fmt::format_int digits(number);
    line_.append(digits.data(), digits.size());
  }
  void append(Nanoseconds time) { append(time.count()); }

  const TracyCsvOptions& options_;
  std::string filter_;
  std::FILE* out_;
  bool is_terminal_;
  std::string line_;
  std::uint64_t count_ = 0;
};

/// Calls `visit(span, time)` for each span that took any, with its duration or its self time.
template <class Visit>
void for_each_timed(const CaptureReader& reader, bool self, Visit visit) {
  const auto& names = reader.capture().names;
  Timeline timeline(reader.spans(),
                    [&](ThreadId, NameId name, Nanoseconds) { return is_named_span(names[name].category); });
  // A zone's self time is what Tracy would give: it keeps the calls inside it.
  SelfTimer of_zones(visit);
  SelfTimer of_others(visit);
  while (const std::optional<Span> span = timeline.next()) {
    if (span->duration == Nanoseconds{}) continue;
    self ? (names[span->name].category == category::zone ? of_zones : of_others).add(*span)
         : visit(*span, span->duration);
  }
  of_zones.finish();
  of_others.finish();
}

std::uint64_t write_totals(const CaptureReader& reader, const TracyCsvOptions& options, std::FILE* out) {
  const Capture& capture = reader.capture();
  TracyTotals totals;
  totals.describe(capture.run, 0, capture.progress.end - capture.progress.begin);
  for (const Name& name : capture.names) totals.define(name);
  if (options.self) {
    for_each_timed(reader, true, [&totals](const Span& span, Nanoseconds time) { totals.add_time(span.name, time); });
  } else {
    const BatchSource next = reader.spans();
    for (SpanBatch batch; next(batch);) {
      for (std::size_t row = 0; row < batch.size(); ++row) {
        if (batch.durations[row] > Nanoseconds{}) totals.add_time(batch.names[row], batch.durations[row]);
      }
    }
  }
  return totals.write(options, out);
}

std::uint64_t write_zones(const CaptureReader& reader, const TracyCsvOptions& options, std::FILE* out) {
  CsvLines lines(options, "name,src_file,src_line,ns_since_start,exec_time_ns,thread,value", out);
  ById<NameId, std::string> starts;
  for (const Name& name : reader.capture().names) starts.add(lines.start_of(name));
  std::map<std::tuple<Nanoseconds, ThreadId, NameId>, std::string> texts;
  for_each_row<Message>(reader, [&](const Message& message) {
    if (message.zone != no_name && !starts[message.zone].empty())
      texts[{message.time, message.thread, message.zone}] = lines.field(message.text);
  });
  for_each_timed(reader, options.self, [&](const Span& span, Nanoseconds time) {
    if (starts[span.name].empty()) return;
    const auto text = texts.find({span.start, span.thread, span.name});
    lines.write(starts[span.name], span.start, time, index_of(span.thread) + 1,
                text != texts.end() ? text->second : "");
  });
  return lines.count();
}

std::uint64_t write_gpu_zones(const CaptureReader& reader, const TracyCsvOptions& options, std::FILE* out) {
  CsvLines lines(options, "name,src_file,Time from start of program,GPU execution time", out);
  ById<NameId, std::string> starts;
  for (const Name& name : reader.capture().names) starts.add(lines.start_of(name, false));
  for_each_row<GpuWork>(reader, [&](const GpuWork& work) {
    if (work.is_measured && !work.is_batch() && !starts[work.name].empty())
      lines.write(starts[work.name], work.start, work.busy);
  });
  return lines.count();
}

std::uint64_t write_messages(const CaptureReader& reader, const TracyCsvOptions& options, std::FILE* out) {
  CsvLines lines(options, "MessageName,total_ns", out);
  std::multimap<Nanoseconds, std::string> messages;
  for_each_row<Message>(reader, [&](const Message& message) {
    if (message.zone == no_name && lines.passes(message.text))
      messages.emplace(message.time, lines.field(message.text));
  });
  for (const auto& [time, text] : messages) lines.write(text, time);
  return lines.count();
}

}  // namespace

void TracyTotals::add_spans(SpanBatch& batch) {
  for (std::size_t row = 0; row < batch.size(); ++row) add_time(batch.names[row], batch.durations[row]);
}

std::uint64_t TracyTotals::write(const TracyCsvOptions& options, std::FILE* out) const {
  CsvLines lines(options, "name,src_file,src_line,total_ns,total_perc,counts,mean_ns,min_ns,max_ns,std_ns", out);
  std::vector<NameId> ids = names_.ids();
  std::ranges::stable_sort(ids, {}, [this](NameId id) { return -times_[id].total(); });
  for (const NameId id : ids) {
    const Moments& times = times_[id];
    const std::string start = times.count() > 0 ? lines.start_of(names_[id]) : "";
    if (start.empty()) continue;
    const auto count = static_cast<std::int64_t>(times.count());
    const double share =
        100.0 * static_cast<double>(times.total().count()) / static_cast<double>(recorded_time_.count());
    lines.write(start, times.total(), recorded_time_ > Nanoseconds{} ? fmt::format("{:.6f}", share) : "", count,
                times.total() / count, times.min(), times.max(),
                fmt::format("{:.6f}", options.self ? times.deviation() : times.rough_deviation()));
  }
  return lines.count();
}

std::uint64_t write_tracy_csv(const CaptureReader& reader, const TracyCsvOptions& options, std::FILE* out) {
  constexpr decltype(&write_totals) writers[] = {write_totals, write_zones, write_gpu_zones, write_messages};
  return writers[static_cast<std::size_t>(options.rows)](reader, options, out);
}

}  // namespace frametap::inline exports
