// Writes a Parquet file of flat columns that may be null: 64-bit integers, doubles and text. Each column of a row group
// is one page, compressed with zstd, and perhaps a dictionary before it.
#pragma once

#include <functional>
#include <span>

#include "base/table.h"

namespace frametap::parquet {

/// The values are the format's.
enum class Type { integer = 2, real = 5, text = 6 };

/// Stands for NULL among integers, ids and the bits of doubles.
inline constexpr std::int64_t null = INT64_MIN;

/// A column of ids, and those that occur in it. Several columns of the file may be looked up by the same ids.
struct Ids {
  /// No id is negative, or larger than a vector should be long.
  void take(std::span<const std::int64_t> column);

  std::vector<std::int64_t> distinct;
  std::vector<std::uint32_t> places;  ///< For each row, in `distinct`. It is empty if all rows have the same.
  std::size_t rows = 0;

 private:
  std::vector<std::uint32_t> place_of_;  ///< By id, and one more for null. They count from 1 here.
};

class File {
 public:
  struct Column {
    std::string name;
    Type type;
  };

  /// `write` gets the file's bytes, in order.
  File(std::vector<Column> columns, std::function<void(std::string_view)> write);

  /// Each adds the next column of a row group. After the last, the next group begins.
  void add_numbers(std::span<const std::int64_t> values);
  void add_looked_up(const Ids& ids, const std::function<Cell(std::int64_t)>& value_of);
  void add_cells(std::span<const Cell> cells);

  void finish();

 private:
  enum Encoding : std::uint8_t { plain = 0, rle = 3, delta = 5, dictionary = 8 };

  [[nodiscard]] Type next_type() const { return columns_[next_].type; }
  void put_plain(const Cell& cell);
  /// Starts a data page with the levels in `levels_`, or if that is empty with one level for all rows.
  void put_levels(std::size_t rows, bool has_values);
  void write_page(std::size_t count, Encoding encoding, bool is_dictionary);
  void end_column(std::size_t rows, Encoding encoding, std::size_t nulls,
                  std::optional<std::pair<std::int64_t, std::int64_t>> range = {});

  std::vector<Column> columns_;
  std::function<void(std::string_view)> write_;
  std::size_t next_ = 0;
  std::int64_t size_ = 0, column_start_ = 0, data_start_ = 0, unpacked_ = 0, group_bytes_ = 0, all_rows_ = 0;
  std::string chunks_, groups_;
  std::size_t group_count_ = 0;
  std::string page_;
  std::vector<std::uint8_t> packed_;
  std::vector<std::uint32_t> levels_, indices_;
  std::vector<std::int64_t> known_;
};

}  // namespace frametap::parquet
