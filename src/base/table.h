// A report's result: columns, and rows that are pulled one at a time, so that a trace of any length can be printed.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/time.h"

namespace frametap::inline base {

/// What a column holds. Time cells are in nanoseconds, whatever unit they are shown in.
enum class Quantity {
  text,  ///< Mostly text; numbers in it are shown as they are.
  id,    ///< A number whose digits are not grouped.
  count,
  share,  ///< A part of 1, shown as a percentage.
  time,
  value,      ///< A counter's, with as many digits as it takes.
  mean_time,  ///< A time that has a decimal even in nanoseconds.
  mean_count,
  megabytes,  ///< Both have their cells in bytes.
  megabytes_a_second,
};

struct Column {
  std::string name;  ///< Without a unit.
  Quantity quantity;
  /// What becomes of text that is too long for a terminal. At most one column of a table is wrapped.
  enum class Overflow { cut, cut_at_start, wrapped } overflow = Overflow::cut;
};

struct NotMeasured {
  bool operator==(const NotMeasured&) const = default;
};

/// Kept exact, so that a tie rounds the same way on every machine.
struct Fraction {
  std::int64_t numerator;
  std::int64_t denominator;

  bool operator==(const Fraction&) const = default;
};

struct Decimal {
  double value;
  int places;

  bool operator==(const Decimal&) const = default;
};

using Cell = std::variant<NotMeasured, std::int64_t, Fraction, double, Decimal, std::string>;
using Row = std::vector<Cell>;

/// Fills in the next row, or returns false and is not called again.
using RowSource = std::function<bool(Row&)>;

struct Table {
  std::vector<Column> columns;
  RowSource next_row;
  TimeUnit unit = in_nanoseconds;
  std::vector<std::string> notes;    ///< Why some cells are not measured.
  std::vector<std::string> caveats;  ///< Which figures are estimates, or known to be wrong. Always shown.
};

RowSource rows_from(std::vector<Row> rows);

/// Whether `rows` has a row to give. It still gives that row afterwards.
bool has_rows(RowSource& rows);

RowSource first_rows(RowSource rows, std::uint64_t count);

inline Cell to_cell(Nanoseconds time) { return time.count(); }
inline Cell to_cell(std::optional<Nanoseconds> time) { return time ? to_cell(*time) : Cell(); }
inline Cell to_cell(std::uint64_t count) { return static_cast<std::int64_t>(count); }
inline Cell to_cell(std::optional<std::int64_t> count) { return count ? Cell(*count) : Cell(); }
inline Cell to_cell(std::optional<std::int32_t> count) { return count ? Cell(std::int64_t{*count}) : Cell(); }
inline Cell to_cell(std::optional<double> value) { return value ? Cell(*value) : Cell(); }
inline Cell if_known(const std::string& text) { return text.empty() ? Cell() : text; }

inline Cell share_of(Nanoseconds part, Nanoseconds whole) {
  return whole.count() > 0 ? Cell(Fraction{part.count(), whole.count()}) : Cell();
}

}  // namespace frametap::inline base
