// The tables of an export, by the names of their columns. A table or a column that is missing has no values.
#pragma once

#include <initializer_list>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "sql/database.h"

namespace frametap::nsys {

class Tables {
 public:
  using Row = sql::Statement;

  explicit Tables(const std::string& path);
  Tables(const Tables&) = delete;
  Tables& operator=(const Tables&) = delete;

  [[nodiscard]] std::vector<std::string> names_with(std::string_view prefix) const;
  [[nodiscard]] bool has(const std::string& table, const std::string& column) const;
  [[nodiscard]] bool has_rows(const std::string& table) const;

  /// Shows `visit` each row, with these columns in this order.
  template <class Visit>
  void scan(const std::string& table, const std::vector<const char*>& columns, Visit visit,
            std::int64_t most_rows = INT64_MAX) const {
    if (!tables_.contains(table)) return;
    for (Row row(database_, select(table, columns)); most_rows-- > 0 && row.step();) visit(row);
  }

  /// From StringIds, of which only the ids that are asked for are read: it also holds the app's environment.
  [[nodiscard]] std::optional<std::string> find_text(std::optional<std::int64_t> id) const;
  /// With a stand-in for one that is missing.
  [[nodiscard]] std::string text(std::optional<std::int64_t> id) const;

 private:
  [[nodiscard]] std::string select(const std::string& table, const std::vector<const char*>& columns) const;

  sql::Database database_;
  std::map<std::string, std::set<std::string>> tables_;
  mutable std::optional<Row> look_up_;
  /// For a copy of the table that has lost its key.
  std::optional<std::unordered_map<std::int64_t, std::int64_t>> rows_of_ids_;
};

/// A global id holds the machine, the process and the thread.
inline std::int64_t pid_in(std::int64_t global) { return global >> 24 & 0xFF'FFFF; }
inline std::int64_t tid_in(std::int64_t global) { return global & 0xFF'FFFF; }

}  // namespace frametap::nsys
