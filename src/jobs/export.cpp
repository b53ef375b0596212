#include "jobs/export.h"

#include <unistd.h>

#include <filesystem>
#include <functional>

#include "analysis/selection.h"
#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "formats/registry.h"
#include "formats/tracy/container.h"
#include "formats/tracy/file_reader.h"
#include "formats/tracy/file_writer.h"
#include "jobs/destination.h"

namespace frametap {
namespace {

namespace fs = std::filesystem;

/// Before a large file is read.
void check_output(const ExportOptions& options) {
  std::error_code error;
  if (options.output == "-") {
    if (options.type != ExportOptions::Type::tracy_csv && isatty(STDOUT_FILENO) != 0)
      fail("that type is not text. Name a file with -o.");
  } else if (fs::equivalent(options.path, options.output, error)) {
    fail("{} is the file to be read. Name another with -o.", options.output);
  } else if (fs::is_directory(options.output, error)) {
    fail("{} is a folder. Name a file with -o.", options.output);
  } else if (!options.overwrite && fs::is_regular_file(options.output, error) && !fs::is_empty(options.output, error)) {
    fail("{} exists. Add --force-overwrite to replace it.", options.output);
  }
}

/// A file is replaced only by a whole one.
void write_output(const ExportOptions& options, const std::function<void(std::FILE*)>& write) {
  const std::string& output = options.output;
  if (output == "-") {
    write(stdout);
    return check_written(stdout, "the output");
  }
  std::error_code error;
  const fs::file_status status = fs::symlink_status(output, error);
  const bool is_in_place = fs::exists(status) && (!fs::is_regular_file(status) ||
                                                  access(fs::absolute(output).parent_path().c_str(), W_OK) != 0);
  const std::string draft = is_in_place || !fs::exists(status) ? output : fmt::format("{}.{}", output, getpid());
  Destination destination = Destination::file(draft, is_in_place);
  try {
    write(destination.stream());
    destination.close();
    if (draft != output) fs::rename(draft, output);
  } catch (...) {
    if (!is_in_place) fs::remove(draft, error);
    throw;
  }
  if (!options.quiet) say("wrote " + output);
}

void warn_of_losses(const std::vector<Diagnostic>& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.kind == Diagnostic::Kind::loss) warn(diagnostic.message);
  }
}

void say_if_empty(std::uint64_t rows, const ExportOptions& options) {
  constexpr const char* kinds[] = {"zones or calls", "zones or calls", "GPU zones", "messages"};
  if (rows > 0) return;
  say(fmt::format("{} has no {}{}, so the table is empty.", options.path,
                  kinds[static_cast<std::size_t>(options.csv.rows)],
                  options.csv.filter.empty() ? "" : fmt::format(" with '{}' in them", options.csv.filter)));
}

/// Tracy's own files are added up as they are read, with no working copy.
bool export_totals_directly(const ExportOptions& options) {
  if (options.type != ExportOptions::Type::tracy_csv || options.csv.rows != TracyCsvOptions::Rows::totals) return false;
  InputFile input = open_input(options.path);
  if (!tracy::recognises(input.start)) return false;
  TracyTotals totals;
  tracy::read_file(std::move(input.file), options.path,
                   options.csv.self ? tracy::Reading::self_times : tracy::Reading::zones, totals);
  warn_of_losses(totals.diagnostics());
  write_output(options, [&](std::FILE* out) { say_if_empty(totals.write(options.csv, out), options); });
  return true;
}

}  // namespace

void run_export(const ExportOptions& options) {
  check_output(options);
  if (export_totals_directly(options)) return;
  const std::unique_ptr<CaptureReader> reader = open_capture(options.path);
  if (!reader->capture().has_events)
    fail("{} has figures, but no zones or calls with their times, so there is nothing to export.", options.path);
  warn_of_losses(reader->capture().diagnostics);
  write_output(options, [&](std::FILE* out) {
    if (options.type == ExportOptions::Type::tracy_csv)
      return say_if_empty(write_tracy_csv(*reader, options.csv, out), options);
    if (const std::size_t shared = tracy::write_file(*reader, Selection(reader->capture(), {}).main_stream(), out))
      warn(
          fmt::format("Tracy has room for 32,767 names, so {} are written as (other names).", counted(shared, "name")));
  });
}

}  // namespace frametap
