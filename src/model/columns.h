// How a table declares its columns. Its encoding in a .ftap file, its SQL table and its filters follow from that.
//
// A row type has these members:
//   table       its TableInfo.
//   columns()   calls `column(name, field)` or `column(name, field, options)` for each field, in the order of the file.
//               New columns go last, and an older file gives 0 for them. SQL leaves out a column that has no name.
//   anchor()    the thread, the name and the time by which filters choose the row, and which give it its frame. Only
//               the tables of events have it.
// It may have is_sound(), which a row from a file must pass.
//
// A field is an id, Nanoseconds, an integer, an enum, a bool, a double, an optional integer, or a text.
#pragma once

#include <string>

#include "model/run_info.h"

namespace frametap::inline model {

struct TableInfo {
  std::uint32_t block_type;  ///< In a .ftap file.
  const char* name;          ///< In SQL.
  /// The SQL columns, if they are not all of them in the declared order. A thread gives pid, tid and thread, `name`
  /// gives category too, and any table can have `frame`.
  const char* sql_columns = "";
  std::size_t fewest_stored_columns = 1;
};

/// A text in a column is cut to this many bytes.
inline constexpr std::size_t longest_column_text = 2048;

struct ColumnOptions {
  bool is_timestamp = false;  ///< A point on the capture's clock, rather than a duration.
  /// The file holds the difference from this, which compresses better. It may use only earlier columns.
  std::int64_t base = 0;
  bool is_known = true;                  ///< If not, it is NULL.
  bool Provenance::*known_if = nullptr;  ///< It is NULL in a capture for which this is false.
  bool is_stored = true;                 ///< If not, it follows from the other columns.
};

inline constexpr ColumnOptions timestamp{.is_timestamp = true};

struct Span {
  Nanoseconds start{};
  Nanoseconds duration{};
  NameId name = no_name;
  ThreadId thread{};

  [[nodiscard]] Nanoseconds end() const { return start + duration; }
};

/// The columns of the event that a row belongs to.
void span_columns(auto& span, auto& column) {
  column("name", span.name);
  column("start_ns", span.start, timestamp);
  column("duration_ns", span.duration);
  column("thread", span.thread);
}

}  // namespace frametap::inline model
