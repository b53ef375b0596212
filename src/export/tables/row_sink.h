// Where the rows of one table go: SQLite, or a Parquet file.
#pragma once

#include <cmath>
#include "base/table.h"

namespace frametap::inline exports {

class RowSink {
 public:
  virtual ~RowSink() = default;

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
  virtual void end_row() = 0;

 private:
  std::vector<Cell> cells_;
};

/// Nothing for a cell that is no number.
inline std::optional<double> number_in(const Cell& cell) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&cell)) return *real;
  if (const auto* fraction = std::get_if<Fraction>(&cell))
    return static_cast<double>(fraction->numerator) / static_cast<double>(fraction->denominator);
  const auto* decimal = std::get_if<Decimal>(&cell);
  if (decimal == nullptr) return std::nullopt;
  const double scale = std::pow(10.0, decimal->places);
  return std::round(decimal->value * scale) / scale;
}

}  // namespace frametap::inline exports
