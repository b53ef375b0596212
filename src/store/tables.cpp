#include "store/tables.h"

#include <zstd.h>

#include <numeric>

#include "base/error.h"
#include "store/messages.h"
#include "store/planes.h"

namespace frametap::store {
namespace {

struct TableHeader {
  std::uint32_t columns;
  std::uint32_t rows;
};

constexpr std::uint32_t most_columns = 32;

void require(bool condition) {
  if (!condition) throw Malformed{};
}

template <class T>
constexpr bool is_optional = requires(T value) {
  value.has_value();
};

template <class T>
constexpr bool may_be_none = std::is_same_v<T, NameId> || std::is_same_v<T, StackId> || std::is_same_v<T, AddressId>;

/// Writes one row's fields into the columns. No name and no value are 0, so that a missing column means just that.
struct Encoder {
  std::uint64_t* value;
  std::size_t stride;
  std::string& texts;

  template <class T>
  void operator()(const char* /*name*/, const T& field, ColumnOptions options = {}) {
    if (!options.is_stored) return;
    if constexpr (may_be_none<T>) {
      *value = index_of(field) + 1U;
    } else if constexpr (std::is_same_v<T, std::string>) {
      *value = std::min(field.size(), longest_column_text);
      texts.append(field, 0, *value);
    } else if constexpr (std::is_same_v<T, Nanoseconds>) {
      // A reader refuses any other time, and one stray value must not cost the user the whole capture.
      *value = std::clamp<std::int64_t>(field.count(), 0, (std::int64_t{1} << time_bits) - 1);
    } else if constexpr (std::is_same_v<T, double>) {
      *value = std::bit_cast<std::uint64_t>(field);
    } else if constexpr (is_optional<T>) {
      *value = field ? static_cast<std::uint64_t>(*field) + (*field >= 0 ? 1 : 0) : 0;
    } else {
      *value = static_cast<std::uint64_t>(field);
    }
    *value -= options.base;
    value += stride;
  }
};

struct Decoder {
  const IdCounts& counts;
  const std::uint64_t* next;
  std::size_t stride;
  Bytes& texts;

  template <class T>
  void operator()(const char* /*name*/, T& field, ColumnOptions options = {}) {
    if (!options.is_stored) return;
    const std::uint64_t value = *next + options.base;
    next += stride;
    if constexpr (std::is_same_v<T, ThreadId>) require(value < counts.threads);
    if constexpr (std::is_same_v<T, StreamId>) require(value < counts.streams);
    if constexpr (std::is_same_v<T, QueueId>) require(value < counts.queues);
    if constexpr (std::is_same_v<T, Nanoseconds>) require(value >> time_bits == 0);
    if constexpr (std::is_same_v<T, NameId>) require(value <= counts.names);
    if constexpr (may_be_none<T>) {
      field = static_cast<T>(value - 1);
    } else if constexpr (std::is_same_v<T, std::string>) {
      require(value <= texts.size());
      field.assign(reinterpret_cast<const char*>(texts.data()), value);
      texts = texts.subspan(value);
    } else if constexpr (std::is_same_v<T, double>) {
      field = std::bit_cast<double>(value);
    } else if constexpr (is_optional<T>) {
      field = value != 0 ? T(static_cast<typename T::value_type>(value >> 63 == 0 ? value - 1 : value)) : std::nullopt;
    } else {
      field = static_cast<T>(value);
    }
  }
};

template <class Row>
std::size_t column_count() {
  std::size_t count = 0;
  auto add = [&count](const char*, auto&, ColumnOptions options = {}) { count += options.is_stored ? 1 : 0; };
  const Row row;
  Row::columns(row, add);
  return count;
}

template <class Row>
[[gnu::flatten]] void decode(const IdCounts& counts, const std::uint64_t* values, Bytes texts, std::vector<Row>& rows) {
  for (Row& row : rows) {
    Decoder decoder{counts, values++, rows.size(), texts};
    Row::columns(row, decoder);
    if constexpr (requires { row.is_sound(); }) require(row.is_sound());
  }
}

}  // namespace

void TableCodec::pack(StoredTables::AnyRows rows, std::vector<std::uint8_t>& out) {
  const auto pack_rows = [&]<class Row>(const std::vector<Row>* all) {
    if constexpr (std::is_same_v<Row, Message>) {
      pack_messages(*all, out);
    } else {
      values_.resize(all->size() * column_count<Row>());
      texts_.clear();
      std::uint64_t* value = values_.data();
      for (const Row& row : *all) {
        Encoder encoder{value++, all->size(), texts_};
        Row::columns(row, encoder);
      }
      pack_values(all->size(), out);
    }
  };
  std::visit(pack_rows, rows);
}

void TableCodec::unpack(Bytes payload, const IdCounts& counts, StoredTables::AnyRows rows) {
  const auto unpack_rows = [&]<class Row>(std::vector<Row>* all) {
    if constexpr (std::is_same_v<Row, Message>) {
      unpack_messages(payload, counts, *all);
    } else {
      all->resize(unpack_values(payload, column_count<Row>(), Row::table.fewest_stored_columns));
      decode(counts, values_.data(), Bytes(planes_.data(), planes_.size()).subspan(texts_start_), *all);
    }
  };
  std::visit(unpack_rows, rows);
}

void TableCodec::pack_values(std::size_t rows, std::vector<std::uint8_t>& out) {
  const std::size_t columns = values_.size() / rows;
  append_struct(out, TableHeader{static_cast<std::uint32_t>(columns), static_cast<std::uint32_t>(rows)});
  planes_.clear();
  for (std::size_t column = 0; column < columns; ++column) {
    std::uint64_t* __restrict steps = &values_[column * rows];
    std::uint64_t all_bits = 0, before = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      const std::uint64_t step = steps[row] - before;
      before = steps[row];
      all_bits |= steps[row] = zigzag(static_cast<std::int64_t>(step));
    }
    const int width = out.emplace_back(static_cast<std::uint8_t>((std::bit_width(all_bits) + 7) / 8));
    for (int plane = 0; plane < width; ++plane) {
      planes_.resize(planes_.size() + rows);
      std::uint8_t* __restrict bytes = planes_.data() + planes_.size() - rows;
      for (std::size_t row = 0; row < rows; ++row) bytes[row] = static_cast<std::uint8_t>(steps[row] >> 8 * plane);
    }
  }
  planes_.insert(planes_.end(), texts_.begin(), texts_.end());
  append_compressed(planes_, out);
}

/// Returns the number of rows.
std::size_t TableCodec::unpack_values(Bytes payload, std::size_t columns, std::size_t fewest_columns) {
  const auto header = take_struct<TableHeader>(payload);
  const std::size_t rows = header.rows;
  require(rows > 0 && rows <= max_rows && header.columns >= fewest_columns && header.columns <= most_columns &&
          payload.size() >= header.columns);
  const Bytes widths = payload.first(header.columns);
  payload = payload.subspan(header.columns);
  require(std::ranges::all_of(widths, [](std::uint8_t width) { return width <= 8; }));
  texts_start_ = rows * std::accumulate(widths.begin(), widths.end(), std::size_t{0});
  const std::uint64_t size = ZSTD_getFrameContentSize(payload.data(), payload.size());
  require(size >= texts_start_ && size - texts_start_ <= max_block_bytes);
  planes_.resize(size);
  thread_local const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> zstd(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!zstd) throw std::bad_alloc();
  require(ZSTD_decompressDCtx(zstd.get(), planes_.data(), planes_.size(), payload.data(), payload.size()) ==
          planes_.size());

  values_.resize(rows * columns);
  const std::uint8_t* plane = planes_.data();
  for (std::size_t column = 0; column < columns; ++column) {
    std::uint64_t* __restrict values = &values_[column * rows];
    std::uint64_t value = 0;
    plane = read_column(plane, column < widths.size() ? widths[column] : 0, rows,
                        [&](std::size_t row, std::uint64_t step) { values[row] = value += unzigzag(step); });
  }
  return rows;
}

}  // namespace frametap::store
