// The tables that are not those of events: what a capture names, and what is worked out from it.
#pragma once

#include "analysis/analysis.h"
#include "export/tables/row_sink.h"

namespace frametap::inline exports {

/// One of the files that a command was given.
struct CaptureLabel {
  std::string id;  ///< The same for a file's name and content wherever it is. It is the column `capture`.
  std::string path;
  std::string commit;     ///< From a benchmark's history, for a capture that lacks the tag.
  std::string iteration;  ///< Such as cube@3, for a run of a benchmark.
  std::string flags;      ///< Those that chose its frames and events.
};

struct PlainTable {
  const char* name;
  const char* columns;  ///< As in CREATE TABLE. One that starts with `id` has that as its key.
  unsigned folds;
  void (*fill)(const Analysis&, RowSink&);
  bool is_for_users = true;  ///< If not, only the views of SQLite need it.
};

std::span<const PlainTable> plain_tables();

/// It has a row for each file, even for one that could not be read, so it has no `fill`.
inline constexpr PlainTable captures_table{
    "captures",
    R"(capture TEXT, path TEXT, program TEXT, command TEXT, device TEXT, driver TEXT, "commit" TEXT, time TEXT, )"
    "duration_ns INTEGER, iteration TEXT, tags TEXT, filter TEXT, status TEXT, error TEXT",
    needs::nothing, nullptr};
Row capture_row(const CaptureLabel& label, const Analysis& analysis);
Row skipped_row(const CaptureLabel& label, const std::string& why);

}  // namespace frametap::inline exports
