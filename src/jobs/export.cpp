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
#include "jobs/fleet_database.h"
#include "jobs/parquet_folder.h"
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
  if (const std::optional<StreamId> id = selection.main_stream(); id && !cut.diagnostics.empty()) {
    constexpr std::size_t fewest_to_judge_by = 41;
    const FrameStream& stream = capture.streams[*id];
    if (const std::size_t frames = selection.frames_of(stream).size();
        frames < std::min(stream.presents.size(), fewest_to_judge_by)) {
      const std::string advice = fmt::format(
          "A slow frame is explained against the frames around it, and the cut has only {}. For the same causes, keep "
          "20 frames on each side.",
          frames);
      cut.diagnostics.back().message += " " + advice;
      warn(advice);
    }
  }
  RunInfo run = capture.run;
  // The event that a flight recording was saved for may be left out.
  if (run.flight && !filter.as_typed.empty()) run.flight->event += ", before it was cut down";
  if (const int error = store::write_excerpt(reader, run, cut, Descriptor(dup(fileno(out)))))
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
  return {"perfetto", "chrome", "sqlite", "tracy", "tracy-csv", "folded", "ftap", "parquet"};
}

std::optional<ExportOptions::Type> export_type(const std::string& name) {
  const std::vector<std::string> names = export_types();
  const auto found = std::ranges::find(names, lower_case(name));
  return found != names.end() ? std::optional(static_cast<ExportOptions::Type>(found - names.begin())) : std::nullopt;
}

std::string extension_of(ExportOptions::Type type) {
  constexpr const char* extensions[] = {"pftrace", "json", "sqlite", "tracy", "csv", "folded", "ftap", "parquet"};
  return extensions[static_cast<std::size_t>(type)];
}

int run_export_of_many(const std::vector<std::string>& inputs, ExportOptions options) {
  using Type = ExportOptions::Type;
  Fleet fleet(inputs, options.input);
  OutputChoice& output = options.output;
  if (options.type == Type::parquet || options.type == Type::sqlite) {
    if (output.path.empty() && inputs.size() == 1) output.path = beside(inputs.front(), extension_of(options.type));
    if (output.path.empty()) fail("several captures go into one place. Name it with -o.");
    if (options.type == Type::parquet && output.path == "-") fail("Parquet is a folder of files. Name one with -o.");
    if (options.type == Type::parquet) return add_to_parquet_folder(fleet, output.path, output.overwrite);
    check_output(output, fleet.paths(), false);
    const CaptureDatabase database(true);
    fill_with_fleet(database, fleet);
    const int status = fleet.finish();
    write_output(output, [&](std::FILE* out) { database.write(out); });
    return status;
  }
  if (!output.path.empty())
    fail(
        "each of several captures is exported beside itself, so leave out -o. Only parquet and sqlite put them "
        "together.");
  const auto next = fleet.map<bool>([&](std::size_t index) {
    ExportOptions one = options;
    one.input.path = fleet.files()[index].path;
    return run_export(one), true;
  });
  while (next()) {
  }
  return fleet.finish();
}

void run_export(ExportOptions options) {
  using Type = ExportOptions::Type;
  const ExportOptions::Type type = options.type;
  const InputChoice& input = options.input;
  if (type == Type::parquet) return void(run_export_of_many({input.path}, options));
  if (options.output.path.empty()) options.output.path = beside(input.path, extension_of(type));
  check_output(options.output, {input.path}, type == Type::chrome || type == Type::tracy_csv || type == Type::folded);
  if (export_totals_directly(options)) return;

  const std::unique_ptr<CaptureReader> reader = open_chosen(input, type == Type::sqlite || type == Type::ftap);
  const bool is_trace = type == Type::perfetto || type == Type::chrome;
  if (!reader->capture().has_events && type != Type::sqlite && !(is_trace && !reader->capture().streams.empty()))
    fail("{} has figures, but no zones or calls with their times, so there is nothing to export.", input.path);
  write_output(options.output, [&](std::FILE* out) {
    if (type == Type::sqlite) {
      const CaptureDatabase database(false);
      fill_with_one(database, *reader, input);
      return database.write(out);
    }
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
