#include "export/parquet/file.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <unordered_map>

#include "base/text.h"
#include "export/parquet/encodings.h"
#include "export/parquet/thrift.h"
#include "export/tables/row_sink.h"
#include "store/layout.h"

// The numbers of the fields are those of parquet.thrift, in the format's specification.
namespace frametap::parquet {
namespace {

constexpr std::string_view parquet_magic = "PAR1";
constexpr int zstd_codec = 6;

std::string_view bytes_of(const auto& value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }

bool has_value_of(Type type, const Cell& cell) {
  return type == Type::text ? cell != Cell() : number_in(cell).has_value();
}

}  // namespace

void Ids::take(std::span<const std::int64_t> column) {
  const auto slot_of = [](std::int64_t id) { return id == null ? 0 : static_cast<std::size_t>(id) + 1; };
  rows = column.size();
  distinct.clear(), places.clear();
  if (std::ranges::adjacent_find(column, std::not_equal_to()) == column.end())
    return distinct.push_back(column.front());
  places.resize(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t slot = slot_of(column[row]);
    if (slot >= place_of_.size()) place_of_.resize(slot + 1);
    if (place_of_[slot] == 0)
      distinct.push_back(column[row]), place_of_[slot] = static_cast<std::uint32_t>(distinct.size());
    places[row] = place_of_[slot] - 1;
  }
  for (const std::int64_t id : distinct) place_of_[slot_of(id)] = 0;
}

File::File(std::vector<Column> columns, std::function<void(std::string_view)> write)
    : columns_(std::move(columns)), write_(std::move(write)) {
  write_(parquet_magic);
  column_start_ = size_ = parquet_magic.size();
}

void File::put_plain(const Cell& cell) {
  const auto* whole = std::get_if<std::int64_t>(&cell);
  const double number = number_in(cell).value_or(0);
  if (next_type() == Type::real) return void(page_ += bytes_of(number));
  if (next_type() == Type::integer) return void(page_ += bytes_of(whole != nullptr ? *whole : std::llround(number)));
  const auto* given = std::get_if<std::string>(&cell);
  const std::string text = given != nullptr   ? valid_utf8(*given)
                           : whole != nullptr ? std::to_string(*whole)
                                              : fmt::format("{}", number);
  page_.append(bytes_of(static_cast<std::uint32_t>(text.size()))).append(text);
}

void File::put_levels(std::size_t rows, bool has_values) {
  page_.assign(sizeof(std::uint32_t), '\0');
  levels_.empty() ? put_run(page_, has_values ? 1 : 0, rows, 1) : put_runs(page_, levels_, 1);
  const auto size = static_cast<std::uint32_t>(page_.size() - sizeof(std::uint32_t));
  std::memcpy(page_.data(), &size, sizeof size);
  levels_.clear();
}

void File::write_page(std::size_t count, Encoding encoding, bool is_dictionary) {
  packed_.clear();
  store::append_compressed({reinterpret_cast<const std::uint8_t*>(page_.data()), page_.size()}, packed_);
  Thrift about, header;
  about.number(1, Thrift::i32, static_cast<std::int64_t>(count)).number(2, Thrift::i32, encoding);
  if (!is_dictionary) about.number(3, Thrift::i32, rle).number(4, Thrift::i32, rle);
  header.number(1, Thrift::i32, is_dictionary ? 2 : 0).number(2, Thrift::i32, std::ssize(page_));
  const std::string head =
      header.number(3, Thrift::i32, std::ssize(packed_)).nested(is_dictionary ? 7 : 5, about).bytes();
  write_(head), write_({reinterpret_cast<const char*>(packed_.data()), packed_.size()});
  data_start_ = size_;
  size_ += std::ssize(head) + std::ssize(packed_), unpacked_ += std::ssize(head) + std::ssize(page_);
}

void File::end_column(std::size_t rows, Encoding encoding, std::size_t nulls,
                      std::optional<std::pair<std::int64_t, std::int64_t>> range) {
  write_page(rows, encoding, false);
  std::string encodings;
  for (const Encoding each : {rle, encoding, plain}) put_signed(encodings, each);
  const std::size_t encoding_count = encoding == dictionary ? 3 : 2;
  Thrift about, statistics;
  about.number(1, Thrift::i32, static_cast<int>(next_type()))
      .items(2, Thrift::i32, encoding_count, encodings.substr(0, encoding_count));
  about.items(3, Thrift::binary, 1, Thrift::item(columns_[next_].name)).number(4, Thrift::i32, zstd_codec);
  about.number(5, Thrift::i64, static_cast<std::int64_t>(rows)).number(6, Thrift::i64, unpacked_);
  about.number(7, Thrift::i64, size_ - column_start_).number(9, Thrift::i64, data_start_);
  if (encoding == dictionary) about.number(11, Thrift::i64, column_start_);
  statistics.number(3, Thrift::i64, static_cast<std::int64_t>(nulls));
  if (range) statistics.text(5, bytes_of(range->second)).text(6, bytes_of(range->first));
  chunks_ += Thrift().number(2, Thrift::i64, 0).nested(3, about.nested(12, statistics)).bytes();
  group_bytes_ += std::exchange(unpacked_, 0);
  column_start_ = size_;
  if (++next_ < columns_.size()) return;

  Thrift group;
  group.items(1, Thrift::structure, std::exchange(next_, 0), std::exchange(chunks_, {}));
  groups_ += group.number(2, Thrift::i64, std::exchange(group_bytes_, 0))
                 .number(3, Thrift::i64, static_cast<std::int64_t>(rows))
                 .bytes();
  ++group_count_, all_rows_ += static_cast<std::int64_t>(rows);
}

void File::add_numbers(std::span<const std::int64_t> values) {
  const std::size_t rows = values.size();
  std::int64_t low = INT64_MAX, high = INT64_MIN;
  for (const std::int64_t value : values) low = std::min(low, value), high = std::max(high, value);
  if (low == null) {
    known_.clear();
    for (const std::int64_t value : values) {
      levels_.push_back(value != null ? 1 : 0);
      if (value != null) known_.push_back(value);
    }
    values = known_;
    low = values.empty() ? 0 : std::ranges::min(values);
  }
  put_levels(rows, true);
  if (next_type() == Type::real || values.empty()) {
    page_.append(std::string_view(reinterpret_cast<const char*>(values.data()), values.size_bytes()));
    return end_column(rows, plain, rows - values.size());
  }
  put_deltas(page_, values);
  end_column(rows, delta, rows - values.size(), std::pair(low, high));
}

void File::add_looked_up(const Ids& ids, const std::function<Cell(std::int64_t)>& value_of) {
  // Ids that have the same value share its entry, so that a column such as `category` is one run.
  constexpr std::uint32_t none = UINT32_MAX;
  std::vector<std::uint32_t> entries;
  std::unordered_map<std::string, std::uint32_t> known;
  page_.clear();
  for (const std::int64_t id : ids.distinct) {
    const Cell value = value_of(id);
    entries.push_back(none);
    if (!has_value_of(next_type(), value)) continue;
    const std::size_t start = page_.size();
    put_plain(value);
    const auto [entry, is_new] = known.try_emplace(page_.substr(start), static_cast<std::uint32_t>(known.size()));
    if (!is_new) page_.resize(start);
    entries.back() = entry->second;
  }
  if (known.empty()) return put_levels(ids.rows, false), end_column(ids.rows, plain, ids.rows);
  write_page(known.size(), plain, true);

  const bool has_nulls = std::ranges::count(entries, none) > 0, is_one_run = known.size() == 1 && !has_nulls;
  indices_.resize(is_one_run ? 0 : ids.rows);
  for (std::size_t row = 0; row < indices_.size(); ++row) indices_[row] = entries[ids.places[row]];
  if (has_nulls) {
    levels_.resize(ids.rows);
    std::ranges::transform(indices_, levels_.begin(), [](std::uint32_t index) { return index != none ? 1 : 0; });
    std::erase(indices_, none);
  }
  put_levels(ids.rows, true);
  const int width = std::max(1, static_cast<int>(std::bit_width(known.size() - 1)));
  page_ += static_cast<char>(width);
  is_one_run ? put_run(page_, 0, ids.rows, width) : put_runs(page_, indices_, width);
  end_column(ids.rows, dictionary, has_nulls ? ids.rows - indices_.size() : 0);
}

void File::add_cells(std::span<const Cell> cells) {
  for (const Cell& cell : cells) levels_.push_back(has_value_of(next_type(), cell) ? 1 : 0);
  const auto nulls = static_cast<std::size_t>(std::ranges::count(levels_, 0));
  put_levels(cells.size(), true);
  for (const Cell& cell : cells) {
    if (has_value_of(next_type(), cell)) put_plain(cell);
  }
  end_column(cells.size(), plain, nulls);
}

void File::finish() {
  std::string schema = Thrift().text(4, "schema").number(5, Thrift::i32, std::ssize(columns_)).bytes(), orders;
  for (const auto& [name, type] : columns_) {
    constexpr int optional = 1, utf8 = 0;
    Thrift element;
    element.number(1, Thrift::i32, static_cast<int>(type)).number(3, Thrift::i32, optional).text(4, name);
    if (type == Type::text) element.number(6, Thrift::i32, utf8);
    schema += element.bytes();
    // Readers use the statistics only if the column is said to have its type's own order.
    orders += Thrift().nested(1, Thrift()).bytes();
  }
  Thrift about;
  about.number(1, Thrift::i32, 2)
      .items(2, Thrift::structure, columns_.size() + 1, schema)
      .number(3, Thrift::i64, all_rows_);
  about.items(4, Thrift::structure, group_count_, groups_)
      .text(6, "frametap version " FRAMETAP_VERSION " (build none)");
  std::string footer = about.items(7, Thrift::structure, columns_.size(), orders).bytes();
  footer.append(bytes_of(static_cast<std::uint32_t>(footer.size()))).append(parquet_magic);
  write_(footer);
}

}  // namespace frametap::parquet
