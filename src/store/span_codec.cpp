#include "store/span_codec.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "store/planes.h"

namespace frametap::store {
namespace {

/// For each column, the number of planes: names, gaps, durations, inside.
using Widths = std::array<std::uint8_t, 4>;

/// From this many rows on, it pays to give each kind of plane a zstd frame, and so entropy tables, of its own.
constexpr std::size_t rows_for_separate_frames = 512;

}  // namespace

ColumnPacker::ColumnPacker() : zstd_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!zstd_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_compressionLevel, 1);
  // An experimental parameter, so a later zstd may refuse it. Noise is then compressed like the rest, only slower.
  can_skip_search_ = ZSTD_isError(ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_literalCompressionMode, 1)) == 0;
}

template <class Value>
std::uint8_t ColumnPacker::add_planes(std::size_t count, Value value) {
  // By halves: values rarely need more than 32 bits, and narrow loops are twice as fast.
  halves_.resize(count);
  std::uint32_t* __restrict halves = halves_.data();
  std::uint64_t all_bits = 0;
  for (std::size_t row = 0; row < count; ++row) {
    all_bits |= value(row);
    halves[row] = static_cast<std::uint32_t>(value(row));
  }
  const auto width = static_cast<std::uint8_t>((std::bit_width(all_bits) + 7) / 8);
  for (int plane = 0; plane < width; ++plane) {
    if (plane == 4) {
      for (std::size_t row = 0; row < count; ++row)
        halves[row] = static_cast<std::uint32_t>(std::uint64_t{value(row)} >> 32);
    }
    planes_.resize(planes_.size() + count);
    std::uint8_t* __restrict bytes = planes_.data() + planes_.size() - count;
    for (std::size_t row = 0; row < count; ++row)
      bytes[row] = static_cast<std::uint8_t>(halves[row] >> 8 * (plane % 4));
  }
  return width;
}

void ColumnPacker::compress(Bytes planes, Content content, std::vector<std::uint8_t>& out) {
  // The low byte of a time is noise with few values. Searching it for repeats finds only short ones by chance, which
  // cost more time and space than coding each byte on its own. This stride all but skips the search.
  constexpr int stride = 1000;
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_targetLength, content == Content::noise && can_skip_search_ ? stride : 0);
  packed_.resize(std::max(packed_.size(), ZSTD_compressBound(planes.size())));
  const std::size_t size = ZSTD_compress2(zstd_.get(), packed_.data(), packed_.size(), planes.data(), planes.size());
  if (ZSTD_isError(size) != 0) fail("cannot compress the capture: {}.", ZSTD_getErrorName(size));
  out.insert(out.end(), packed_.data(), packed_.data() + size);
}

void ColumnPacker::pack(std::uint32_t owner, const SpanBatch& rows, std::vector<std::uint8_t>& out) {
  const std::size_t count = rows.size();
  const NameId* names = rows.names.data();
  const Nanoseconds* starts = rows.starts.data();
  const Nanoseconds* durations = rows.durations.data();
  const NameId* inside = rows.inside.data();

  Nanoseconds earliest = starts[0];
  for (std::size_t row = 1; row < count; ++row) earliest = std::min(earliest, starts[row]);
  gaps_.resize(count);
  std::uint64_t* __restrict gaps = gaps_.data();
  gaps[0] = zigzag((starts[0] - earliest).count());
  for (std::size_t row = 1; row < count; ++row)
    gaps[row] = zigzag((starts[row] - starts[row - 1] - durations[row - 1]).count());

  planes_.clear();
  const Widths widths = {
      add_planes(count, [=](std::size_t row) { return index_of(names[row]); }),
      add_planes(count, [=](std::size_t row) { return gaps[row]; }),
      add_planes(count, [=](std::size_t row) { return static_cast<std::uint64_t>(durations[row].count()); }),
      add_planes(count, [=](std::size_t row) { return index_of(inside[row]) + 1U; }),
  };
  append_struct(out, RowsHeader{owner, static_cast<std::uint32_t>(count), earliest.count()});
  append_struct(out, widths);

  Bytes rest = planes_;
  if (count >= rows_for_separate_frames) {
    const auto compress_planes = [&](std::size_t number, Content content) {
      if (number > 0) compress(rest.first(number * count), content, out);
      rest = rest.subspan(number * count);
    };
    compress_planes(widths[0], Content::regular);
    for (const std::uint8_t width : {widths[1], widths[2]}) {
      if (width == 0) continue;
      compress_planes(1, Content::noise);
      compress_planes(width - 1U, Content::regular);
    }
  }
  if (!rest.empty()) compress(rest, Content::regular, out);
}

ColumnUnpacker::ColumnUnpacker() : zstd_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  if (!zstd_) throw std::bad_alloc();
}

void ColumnUnpacker::unpack(Bytes payload, std::size_t name_count, SpanBatch& rows) {
  const auto header = take_struct<RowsHeader>(payload);
  const auto widths = take_struct<Widths>(payload);
  const std::size_t count = header.count;
  if (count == 0 || count > max_rows || widths[0] > 4 || widths[1] > 8 || widths[2] > time_bits / 8 || widths[3] > 4) {
    throw Malformed{};
  }
  planes_.resize(count * std::accumulate(widths.begin(), widths.end(), std::size_t{0}));
  if (ZSTD_decompressDCtx(zstd_.get(), planes_.data(), planes_.size(), payload.data(), payload.size()) !=
      planes_.size()) {
    throw Malformed{};
  }

  rows.thread = ThreadId{header.owner};
  rows.resize(count);
  NameId* __restrict names = rows.names.data();
  Nanoseconds* __restrict starts = rows.starts.data();
  Nanoseconds* __restrict durations = rows.durations.data();
  NameId* __restrict inside = rows.inside.data();
  std::uint32_t highest_name = 0;
  std::uint32_t highest_inside = 0;

  const std::uint8_t* gaps = read_column(planes_.data(), widths[0], count, [&](std::size_t row, std::uint64_t value) {
    names[row] = static_cast<NameId>(value);
    highest_name = std::max(highest_name, static_cast<std::uint32_t>(value));
  });
  const std::uint8_t* last =
      read_column(gaps + widths[1] * count, widths[2], count,
                  [&](std::size_t row, std::uint64_t value) { durations[row] = Nanoseconds(value); });
  read_column(last, widths[3], count, [&](std::size_t row, std::uint64_t value) {
    inside[row] = static_cast<NameId>(value - 1);
    highest_inside = std::max(highest_inside, static_cast<std::uint32_t>(value));
  });
  auto end = static_cast<std::uint64_t>(header.earliest_start);
  std::uint64_t start_bits = 0;
  read_column(gaps, widths[1], count, [&](std::size_t row, std::uint64_t value) {
    const std::uint64_t start = end + unzigzag(value);
    starts[row] = Nanoseconds(start);
    start_bits |= start;
    end = start + static_cast<std::uint64_t>(durations[row].count());
  });
  if (highest_name >= name_count || highest_inside > name_count || start_bits >> time_bits != 0) throw Malformed{};
}

}  // namespace frametap::store
