// Makes the SQL for a table of the model from its declaration. Its rows hold ids, so that a long name is stored once,
// and a view with the table's own name puts the names back.
#pragma once

#include <fmt/format.h>

#include "analysis/frames/frame_map.h"
#include "base/text.h"
#include "export/tables/row_sink.h"

namespace frametap::inline exports {

template <class Id>
Cell id_cell(Id id) {
  return index_of(id) != UINT32_MAX ? Cell(std::int64_t{index_of(id)}) : Cell();
}

template <class Field>
constexpr bool has_spelling = requires(Field field) {
  model::name_of(field);
};

template <class Row>
std::string rows_table_of() {
  return std::string(Row::table.name) + "_rows";
}

template <class Row>
constexpr bool has_frame_column = *Row::table.sql_columns == '\0' ||
                                  std::string_view(Row::table.sql_columns).find("frame") != std::string_view::npos;

class SqlDeclaration {
 public:
  /// The statements that make the table and its view.
  template <class Row>
  static std::string of(bool has_capture) {
    SqlDeclaration sql;
    sql.has_capture_ = has_capture;
    const Row row;
    Row::columns(row, sql);
    if (has_frame_column<Row>) sql("frame", std::int64_t{});
    std::string shown = Row::table.sql_columns;
    if (has_capture) sql("capture", std::string()), shown += shown.empty() ? "" : ", capture";
    return fmt::format("CREATE TABLE {0}({1});\nCREATE VIEW {2} AS SELECT {3} FROM (SELECT {4} FROM {0} r{5});\n",
                       rows_table_of<Row>(), join(sql.stored_, ", "), Row::table.name, shown.empty() ? "*" : shown,
                       join(sql.selected_, ", "), sql.joins_);
  }

  template <class Field>
  void operator()(std::string_view name, const Field& /*field*/, ColumnOptions /*options*/ = {}) {
    if (name.empty()) return;
    const char* named_in = std::is_same_v<Field, NameId>     ? "names"
                           : std::is_same_v<Field, ThreadId> ? "threads"
                           : std::is_same_v<Field, QueueId>  ? "devices"
                           : std::is_same_v<Field, StackId>  ? "stacks"
                                                             : nullptr;
    const char* type = std::is_same_v<Field, double>                               ? "REAL"
                       : std::is_same_v<Field, std::string> || has_spelling<Field> ? "TEXT"
                                                                                   : "INTEGER";
    stored_.push_back(fmt::format("{}{} {}", name, named_in != nullptr ? "_id" : "", type));
    if (named_in == nullptr) return selected_.push_back(fmt::format("r.{0} AS {0}", name));
    joins_ += fmt::format(" LEFT JOIN {0} of_{1} ON of_{1}.id = r.{1}_id", named_in, name);
    if (has_capture_) joins_ += fmt::format(" AND of_{}.capture = r.capture", name);
    if (name == "thread") selected_.emplace_back("of_thread.pid AS pid, of_thread.tid AS tid");
    selected_.push_back(fmt::format("of_{0}.name AS {0}", name));
    if (name == "waker") selected_.emplace_back("of_waker.tid AS waker_tid");
    if (name == "stack") selected_.emplace_back("stack_id, of_stack.function, of_stack.module, of_stack.location");
    if (name == "name") selected_.emplace_back("coalesce(of_name.category, 'batch') AS category");
  }

 private:
  std::vector<std::string> stored_;
  std::vector<std::string> selected_;
  std::string joins_;
  bool has_capture_ = false;
};

template <class Row>
class RowInserter {
 public:
  RowInserter(const Capture& capture, RowSink& rows) : run_(capture.run), rows_(rows), frames_(capture) {}

  void add(const Row& row) {
    Row::columns(row, *this);
    if constexpr (has_frame_column<Row>)
      rows_.cells().push_back(to_cell(frames_.at(row.anchor().thread, row.anchor().start)));
    rows_.end_row();
  }

  template <class Field>
  void operator()(const char* name, const Field& field, ColumnOptions options = {}) {
    if (*name == '\0') return;
    std::vector<Cell>& cells = rows_.cells();
    if (!options.is_known || (options.known_if != nullptr && !(run_.provenance.*options.known_if))) {
      cells.emplace_back();
    } else if constexpr (std::is_same_v<Field, Nanoseconds>) {
      cells.emplace_back((options.is_timestamp ? field + run_.origin : field).count());
    } else if constexpr (has_spelling<Field>) {
      cells.emplace_back(std::string(name_of(field)));
    } else if constexpr (std::is_enum_v<Field>) {
      cells.push_back(id_cell(field));
    } else if constexpr (std::is_integral_v<Field>) {
      cells.emplace_back(std::int64_t{field});
    } else if constexpr (requires { field.has_value(); }) {
      cells.push_back(to_cell(field));
    } else {
      cells.emplace_back(field);
    }
  }

 private:
  const RunInfo& run_;
  RowSink& rows_;
  FrameNumbers frames_;
};

}  // namespace frametap::inline exports
