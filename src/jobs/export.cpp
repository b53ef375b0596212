#include "jobs/export.h"

#include <unistd.h>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "export/folded.h"
#include "export/tables/schema.h"
#include "export/timeline/trace.h"
#include "export/timeline/tracy_file.h"
#include "import/registry.h"
#include "import/tracy/container.h"
#include "import/tracy/file_reader.h"
#include "model/diagnostics.h"
#include "reports/stacks/sampling_notes.h"
#include "store/excerpt.h"

namespace frametap::inline jobs {
namespace {

void say_if_empty(std::uint64_t rows, const ExportOptions& options) {
  constexpr const char* kinds[] = {"zones or calls", "zones or calls", "GPU zones", "messages"};
  if (rows > 0) return;
  say(fmt::format("{} has no {}{}, so the table is empty.", options.input.path,
                  kinds[static_cast<std::size_t>(options.csv.rows)],
                  options.csv.filter.empty() ? "" : fmt::format(" with '{}' in them", options.csv.filter)));
}

/// Tracy's own files are added up as they are read, with no working copy.
bool export_totals_directly(const ExportOptions& options) {
  if (options.type != ExportOptions::Type::tracy_csv || options.csv.rows != TracyCsvOptions::Rows::totals) return false;
  InputFile input = open_input(options.input.path);
  if (!tracy::recognises(input.start)) return false;
  TracyTotals totals;
  tracy::read_file(std::move(input.file), options.input.path,
                   options.csv.self ? tracy::Reading::self_times : tracy::Reading::zones, totals);
  warn_of_losses(totals.diagnostics());
  write_output(options.output, [&](std::FILE* out) { say_if_empty(totals.write(options.csv, out), options); });
  return true;
}

void write_cut(const CaptureReader& reader, const ExportOptions& options, std::FILE* out) {
  const Capture& capture = reader.capture();
  const Filter& filter = options.input.filter;
  const Selection selection(capture, filter);
  if (selection.begin() > capture.progress.end || selection.end() < capture.progress.begin)
    fail("{} selects nothing of {}.", filter.as_typed, capture.path);
  store::Cut cut{selection.begin(), selection.end()};
  for (const ThreadId id : capture.threads.ids()) cut.threads.add(selection.keeps(id));
  for (const NameId id : capture.names.ids()) cut.names.add(selection.keeps(id));
  for (const QueueId id : capture.queues.ids()) cut.queues.add(selection.keeps(id));
  if (!filter.as_typed.empty()) {
    cut.diagnostics.emplace_back(
        diagnostics::cut_by_filter, 1,
        fmt::format("This capture has only what {} selects of {}.", filter.as_typed, file_name(capture.path)));
  }
  if (const int error = store::write_excerpt(reader, capture.run, cut, Descriptor(dup(fileno(out)))))
    fail("cannot write {}: {}.", options.output.path, describe_errno(error));
}

void write_tracy(const CaptureReader& reader, const ExportOptions& options, std::FILE* out) {
  if (options.type == ExportOptions::Type::tracy_csv)
    return say_if_empty(write_tracy_csv(reader, options.csv, out), options);
  if (const std::size_t shared = tracy::write_file(reader, Selection(reader.capture(), {}).main_stream(), out))
    warn(fmt::format("Tracy has room for 32,767 names, so {} are written as (other names).", counted(shared, "name")));
}

}  // namespace

std::vector<std::string> export_types() {
  return {"perfetto", "chrome", "sqlite", "tracy", "tracy-csv", "folded", "ftap"};
}

std::optional<ExportOptions::Type> export_type(const std::string& name) {
  const std::vector<std::string> names = export_types();
  const auto found = std::ranges::find(names, lower_case(name));
  return found != names.end() ? std::optional(static_cast<ExportOptions::Type>(found - names.begin())) : std::nullopt;
}

std::string extension_of(ExportOptions::Type type) {
  constexpr const char* extensions[] = {"pftrace", "json", "sqlite", "tracy", "csv", "folded", "ftap"};
  return extensions[static_cast<std::size_t>(type)];
}

void run_export(ExportOptions options) {
  using Type = ExportOptions::Type;
  const ExportOptions::Type type = options.type;
  const InputChoice& input = options.input;
  if (options.output.path.empty()) options.output.path = beside(input.path, extension_of(type));
  check_output(options.output, {input.path}, type == Type::chrome || type == Type::tracy_csv || type == Type::folded);
  if (export_totals_directly(options)) return;

  const std::unique_ptr<CaptureReader> reader = open_chosen(input, type == Type::sqlite || type == Type::ftap);
  const bool is_trace = type == Type::perfetto || type == Type::chrome;
  if (!reader->capture().has_events && type != Type::sqlite && !(is_trace && !reader->capture().streams.empty()))
    fail("{} has figures, but no zones or calls with their times, so there is nothing to export.", input.path);
  write_output(options.output, [&](std::FILE* out) {
    if (type == Type::sqlite) return write_database(*reader, input.filter, out);
    if (type == Type::ftap) return write_cut(*reader, options, out);
    if (type == Type::folded) {
      const Analysis analysis(*reader, input.filter, needs::nothing);
      if (write_folded(analysis, out) == 0) say(why_no_cpu_samples(analysis));
      return;
    }
    if (!is_trace) return write_tracy(*reader, options, out);
    write_trace(Analysis(*reader, input.filter, folds_of_trace),
                *(type == Type::chrome ? chrome_writer : perfetto_writer)(out));
  });
}

}  // namespace frametap::inline jobs
