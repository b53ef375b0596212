// Adds rows to a table, many with each statement, which is three times as fast as one by one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/table.h"
#include "sql/database.h"

namespace frametap::inline exports {

class Inserter {
 public:
  Inserter(const sql::Database& database, std::string table) : database_(database), table_(std::move(table)) {}

  /// A cell that was not measured is NULL.
  template <class... Cells>
  void add(Cells&&... cells) {
    (cells_.emplace_back(std::forward<Cells>(cells)), ...);
    end_row();
  }
  void add_row(const Row& row) {
    cells_.insert(cells_.end(), row.begin(), row.end());
    end_row();
  }

  /// For a row that is added cell by cell.
  std::vector<Cell>& cells() { return cells_; }
  void end_row() {
    if (++rows_ == rows_at_once) finish();
  }
  void finish();

 private:
  static constexpr std::size_t rows_at_once = 64;

  const sql::Database& database_;
  std::string table_;
  std::vector<Cell> cells_;
  std::size_t rows_ = 0;
  std::optional<sql::Statement> statement_;
};

}  // namespace frametap::inline exports
