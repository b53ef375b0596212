#include "store/tables.h"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/error.h"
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

std::int64_t amount(std::int64_t value) {
  require(static_cast<std::uint64_t>(value) >> time_bits == 0);
  return value;
}

Nanoseconds time_from(std::int64_t value) { return Nanoseconds(amount(value)); }

template <class Id, class T>
Id id_from(std::int64_t value, const ById<Id, T>& all) {
  require(static_cast<std::uint64_t>(value) < all.size());
  return static_cast<Id>(value);
}

std::int64_t plus_one(NameId name) { return index_of(name) + 1U; }
NameId name_from(std::int64_t value, const Capture& capture) {
  return amount(value) == 0 ? no_name : id_from(value - 1, capture.names);
}

template <std::size_t Columns>
using Row = std::array<std::int64_t, Columns>;

Row<9> to_row(const GpuWork& work) {
  if (!work.is_measured)
    return {index_of(work.thread), plus_one(work.name), work.issued.count(), 0, 0, 0, 0, 0, index_of(work.device)};
  const Nanoseconds idle = work.end - work.start - work.busy;
  return {index_of(work.thread),
          plus_one(work.name),
          work.issued.count(),
          1,
          (work.start - work.issued).count(),
          work.busy.count(),
          idle.count(),
          (work.busy - work.certain).count(),
          index_of(work.device)};
}

void from_row(const Row<9>& row, const Capture& capture, GpuWork& work) {
  const Nanoseconds issued = time_from(row[2]);
  const Nanoseconds start = time_from(static_cast<std::int64_t>(static_cast<std::uint64_t>(row[4]) + issued.count()));
  const Nanoseconds busy = time_from(row[5]);
  require(amount(row[7]) <= row[5]);
  work = {id_from(row[0], capture.threads),
          name_from(row[1], capture),
          issued,
          row[3] != 0,
          start,
          start + busy + time_from(row[6]),
          busy,
          busy - Nanoseconds(row[7]),
          id_from(row[8], capture.devices)};
}

Row<8> to_row(const StateSpan& span) {
  return {index_of(span.thread), plus_one(span.inside),  span.start.count(),    span.running.count(),
          span.runnable.count(), span.blocked().count(), span.spinning.count(), span.for_producer ? 1 : 0};
}

void from_row(const Row<8>& row, const Capture& capture, StateSpan& span) {
  const Nanoseconds running = time_from(row[3]);
  const Nanoseconds runnable = time_from(row[4]);
  span = {id_from(row[0], capture.threads),
          name_from(row[1], capture),
          time_from(row[2]),
          running + runnable + time_from(row[5]),
          running,
          runnable,
          time_from(row[6]),
          row[7] != 0};
  require(span.spinning <= running);
}

Row<3> to_row(const Showing& showing) { return {index_of(showing.stream), showing.frame, showing.time.count()}; }

void from_row(const Row<3>& row, const Capture& capture, Showing& showing) {
  showing = {id_from(row[0], capture.streams), amount(row[1]),
             row[2] == FrameStream::discarded.count() ? FrameStream::discarded : time_from(row[2])};
}

Row<3> to_row(const IntervalChange& item) {
  return {index_of(item.stream), item.change.from_frame, item.change.interval};
}

void from_row(const Row<3>& row, const Capture& capture, IntervalChange& item) {
  require(amount(row[2]) <= FrameStream::SwapInterval::longest);
  item = {id_from(row[0], capture.streams), {amount(row[1]), row[2]}};
}

Row<5> to_row(const CounterSample& sample) {
  return {index_of(sample.thread), plus_one(sample.name), sample.time.count(),
          std::bit_cast<std::int64_t>(sample.value), sample.objects.value_or(-1)};
}

void from_row(const Row<5>& row, const Capture& capture, CounterSample& sample) {
  sample = {id_from(row[0], capture.threads), name_from(row[1], capture), time_from(row[2]),
            std::bit_cast<double>(row[3]), row[4] != -1 ? std::optional(amount(row[4])) : std::nullopt};
  require(sample.name != no_name && std::isfinite(sample.value));
}

/// `values` holds the rows one after the other.
void pack_table(std::span<const std::int64_t> values, std::size_t columns, std::vector<std::uint8_t>& out) {
  const std::size_t rows = values.size() / columns;
  append_struct(out, TableHeader{static_cast<std::uint32_t>(columns), static_cast<std::uint32_t>(rows)});
  std::vector<std::uint64_t> steps(rows);
  std::vector<std::uint8_t> planes;
  for (std::size_t column = 0; column < columns; ++column) {
    std::uint64_t all_bits = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      const std::int64_t before = row > 0 ? values[(row - 1) * columns + column] : 0;
      all_bits |= steps[row] =
          zigzag(static_cast<std::int64_t>(static_cast<std::uint64_t>(values[row * columns + column]) - before));
    }
    out.push_back(static_cast<std::uint8_t>((std::bit_width(all_bits) + 7) / 8));
    for (int plane = 0; plane < out.back(); ++plane) {
      for (const std::uint64_t step : steps) planes.push_back(static_cast<std::uint8_t>(step >> 8 * plane));
    }
  }
  const std::size_t at = out.size();
  out.resize(at + ZSTD_compressBound(planes.size()));
  const std::size_t size = ZSTD_compress(&out[at], out.size() - at, planes.data(), planes.size(), 1);
  if (ZSTD_isError(size) != 0) fail("cannot compress the capture: {}.", ZSTD_getErrorName(size));
  out.resize(at + size);
}

/// Unpacks the first `columns` columns, and returns the number of rows. Those beyond `required` may be missing, and are
/// then 0.
std::size_t unpack_table(Bytes payload, std::size_t columns, std::size_t required, TableScratch& scratch) {
  const auto header = take_struct<TableHeader>(payload);
  const std::size_t rows = header.rows;
  require(rows > 0 && rows <= max_rows && header.columns >= required && header.columns <= most_columns &&
          payload.size() >= header.columns);
  const Bytes widths = payload.first(header.columns);
  payload = payload.subspan(header.columns);
  require(std::all_of(widths.begin(), widths.end(), [](std::uint8_t width) { return width <= 8; }));
  RawVector<std::uint8_t>& planes = scratch.planes;
  planes.resize(rows * std::accumulate(widths.begin(), widths.end(), std::size_t{0}));
  require(ZSTD_decompress(planes.data(), planes.size(), payload.data(), payload.size()) == planes.size());

  scratch.values.resize(rows * columns);
  const std::uint8_t* plane = planes.data();
  for (std::size_t column = 0; column < columns; ++column) {
    std::int64_t* __restrict values = &scratch.values[column * rows];
    std::uint64_t value = 0;
    plane =
        read_column(plane, column < widths.size() ? widths[column] : 0, rows, [&](std::size_t row, std::uint64_t step) {
          value += unzigzag(step);
          values[row] = static_cast<std::int64_t>(value);
        });
  }
  return rows;
}

}  // namespace

template <class T>
void pack_items(std::span<const T> items, std::vector<std::uint8_t>& out) {
  std::vector<std::int64_t> values;
  for (const T& item : items) {
    const auto row = to_row(item);
    values.insert(values.end(), row.begin(), row.end());
  }
  pack_table(values, values.size() / items.size(), out);
}

template <class T>
[[gnu::flatten]] void unpack_items(Bytes payload, const Capture& capture, TableScratch& scratch,
                                   std::vector<T>& items) {
  decltype(to_row(items.front())) row{};
  constexpr std::size_t optional_columns = std::is_same_v<T, GpuWork> ? 1 : std::is_same_v<T, StateSpan> ? 2 : 0;
  const std::size_t rows = unpack_table(payload, row.size(), row.size() - optional_columns, scratch);
  items.resize(rows);
  for (std::size_t at = 0; at < rows; ++at) {
    for (std::size_t column = 0; column < row.size(); ++column) row[column] = scratch.values[column * rows + at];
    from_row(row, capture, items[at]);
  }
}

template void pack_items(std::span<const GpuWork>, std::vector<std::uint8_t>&);
template void pack_items(std::span<const StateSpan>, std::vector<std::uint8_t>&);
template void pack_items(std::span<const Showing>, std::vector<std::uint8_t>&);
template void pack_items(std::span<const IntervalChange>, std::vector<std::uint8_t>&);
template void pack_items(std::span<const CounterSample>, std::vector<std::uint8_t>&);
template void unpack_items(Bytes, const Capture&, TableScratch&, std::vector<CounterSample>&);
template void unpack_items(Bytes, const Capture&, TableScratch&, std::vector<GpuWork>&);
template void unpack_items(Bytes, const Capture&, TableScratch&, std::vector<StateSpan>&);
template void unpack_items(Bytes, const Capture&, TableScratch&, std::vector<Showing>&);
template void unpack_items(Bytes, const Capture&, TableScratch&, std::vector<IntervalChange>&);

}  // namespace frametap::store
