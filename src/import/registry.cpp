#include "import/registry.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "import/chrome/input.h"
#include "import/chrome/reader.h"
#include "import/isaac/results.h"
#include "import/marked.h"
#include "import/nsys/reader.h"
#include "import/sheets/sheets.h"
#include "import/tegrastats.h"
#include "import/tracy/container.h"
#include "import/tracy/file_reader.h"
#include "sql/database.h"
#include "store/reader.h"

namespace frametap::inline importers {
namespace {

struct InputFormat {
  bool (*recognises)(Bytes start);
  std::unique_ptr<CaptureReader> (*open)(Descriptor file, const std::string& path);
};

constexpr InputFormat formats[] = {
    {store::recognises, store::open},
    {tracy::recognises, tracy::open},
};

constexpr std::size_t bytes_to_recognise = 4096;

/// For the files that people try, and that must first become something else.
void refuse_known_format(const std::string& path, Bytes start) {
  const std::string extension = lower_case(std::filesystem::path(path).extension().string());
  const std::string_view text(reinterpret_cast<const char*>(start.data()), start.size());
  if (extension == ".nsys-rep" || extension == ".qdrep" || text.starts_with("NVIDIA Tegra Profiler Report")) {
    std::string database = std::filesystem::path(path).replace_extension("sqlite");
    if (database == path) database += ".sqlite";
    fail("{} is in Nsight Systems' own format, which is not public. frametap reads its export:\n{}\n{}", path,
         shell_line({"nsys", "export", "--type", "sqlite", "--output", database, path}),
         shell_line({"frametap", "stats", database}));
  }
  if (extension == ".pftrace" || extension == ".perfetto-trace")
    fail("{} is a Perfetto trace, which frametap writes but does not read. Name the capture that it came from.", path);
  if (chrome::is_gzipped(start))
    fail("{} is gzipped, and only a Chrome trace is read that way. Unpack it with gunzip.", path);
}

}  // namespace

InputFile open_input(const std::string& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file.is_open() || fstat(file.get(), &status) != 0) {
    const std::string cause = describe_errno(errno);
    const bool lacks_suffix = access((path + ".ftap").c_str(), F_OK) == 0;
    fail("cannot open {}: {}.{}", path, cause, lacks_suffix ? fmt::format(" Did you mean {}.ftap?", path) : "");
  }
  if (S_ISDIR(status.st_mode)) fail("{} is a folder. Name a capture in it.", path);
  if (!S_ISREG(status.st_mode))
    fail("{} is a pipe or a device, and a capture is read more than once. Save it to a file first.", path);
  if (status.st_size == 0) fail("{} is empty. If frametap wrote it, the disk was full.", path);

  std::vector<std::uint8_t> start(std::min(bytes_to_recognise, static_cast<std::size_t>(status.st_size)));
  if (!read_at(file, 0, start)) fail("cannot read {}: {}.", path, describe_errno(errno));
  return {std::move(file), std::move(start)};
}

std::unique_ptr<CaptureReader> open_capture(const std::string& path, const ImportOptions& options) {
  InputFile input = open_input(path);
  for (const InputFormat& format : formats) {
    if (format.recognises(input.start)) return format.open(std::move(input.file), path);
  }
  if (sql::is_our_database(input.start))
    fail("{} is an export of frametap's. `frametap query` reads it; the other commands need the capture itself.", path);
  if (sql::is_database(input.start)) return with_kit_frames(nsys::open(path, options.skips_arguments));
  const bool is_named_as_text = path.ends_with(".json") || path.ends_with(".csv") || path.ends_with(".tsv");
  if (is_named_as_text && input.start.size() >= 2 && (input.start[0] == 0 || input.start[1] == 0))
    fail("{} starts with zero bytes, so it is not text. If it is UTF-16, save it with a byte-order mark, or as UTF-8.",
         path);
  if (std::unique_ptr<CaptureReader> trace = chrome::open(input.file, path)) return with_kit_frames(std::move(trace));
  refuse_known_format(path, input.start);
  std::unique_ptr<CaptureReader> reader = sheets::open(input.file, path, options.separator);
  // A log may hold any bytes.
  if (!reader && (text::may_be_text(input.start) || path.ends_with(".log"))) reader = isaac::open(input.file, path);
  if (!reader && text::may_be_text(input.start)) reader = open_tegrastats(input.file, path);
  if (reader) return reader;
  if (path.ends_with(".log"))
    fail(
        "{} has no summary report of Isaac Sim's and no line of tegrastats, which is all that frametap reads in a log.",
        path);
  if (path.ends_with(".json"))
    fail("{} is no Chrome trace and none of Isaac Sim's kpis or metrics files, or has something before its JSON.",
         path);
  if (path.ends_with(".csv") || path.ends_with(".tsv"))
    fail(
        "{} has no header of Tracy's, MangoHud's or PresentMon's in its first 200 lines, and no column such as "
        "frame_time_ms.",
        path);
  fail(
      "{} is not a frametap capture or a Tracy file, an export of Nsight Systems, a Chrome trace, a table of Tracy's, "
      "MangoHud's or PresentMon's, a log of tegrastats, or a result of Isaac Sim's. `frametap profile APP` makes a "
      "capture.",
      path);
}

std::unique_ptr<CaptureReader> open_report_in(const std::string& log, const std::string& phase) {
  return isaac::open(open_input(log).file, log, phase);
}

}  // namespace frametap::inline importers
