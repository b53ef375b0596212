// Table blocks: the rows of any declared table, as columns of integers.
#pragma once

#include <bit>
#include <span>
#include <vector>

#include <string>
#include "base/raw_vector.h"
#include "model/capture.h"
#include "model/tables.h"
#include "store/catalog.h"
#include "store/layout.h"

namespace frametap::store {

/// When a frame reached the display. The reader folds this table and the next into the streams.
struct Showing {
  static constexpr TableInfo table{7, "", "", 3};

  StreamId stream{};
  std::int64_t frame = 0;
  std::int64_t time = 0;  ///< Or FrameStream::discarded.

  static void columns(auto& row, auto& column) { column("", row.stream), column("", row.frame), column("", row.time); }
  [[nodiscard]] bool is_sound() const {
    return frame >> time_bits == 0 && (time >> time_bits == 0 || time == FrameStream::discarded.count());
  }
};

struct IntervalChange {
  static constexpr TableInfo table{8, "", "", 3};

  StreamId stream{};
  FrameStream::SwapInterval change{};

  static void columns(auto& row, auto& column) {
    column("", row.stream), column("", row.change.from_frame), column("", row.change.interval);
  }
  [[nodiscard]] bool is_sound() const {
    return change.from_frame >> time_bits == 0 && change.interval >= 0 &&
           change.interval <= FrameStream::SwapInterval::longest;
  }
};

using StoredTables = AllTables::With<Showing, IntervalChange>;

/// Puts both tables into the streams, which have their presents. `read(block, rows)` is as CaptureReader::read_rows.
void add_display_times(Capture& capture, auto read) {
  std::vector<Showing> showings;
  for (std::size_t block = 0; read(block, showings); ++block) {
    for (const auto& [id, frame, time] : showings) {
      FrameStream& stream = capture.streams[id];
      const auto index = static_cast<std::size_t>(frame - stream.first_frame);
      if (index >= stream.presents.size()) continue;
      stream.shown.resize(stream.presents.size(), FrameStream::not_known);
      stream.shown[index] = Nanoseconds(time);
    }
  }
  std::vector<IntervalChange> changes;
  for (std::size_t block = 0; read(block, changes); ++block) {
    for (const auto& [id, change] : changes) capture.streams[id].swap_intervals.push_back(change);
  }
  for (FrameStream& stream : capture.streams)
    std::ranges::stable_sort(stream.swap_intervals, {}, &FrameStream::SwapInterval::from_frame);
}

/// Calls `visit(id)` for each id of this type in a row, which it may change.
template <class Id, class Row>
void for_each_id(Row& row, auto visit) {
  auto column = [&]<class Field>(const char* /*name*/, Field& field, ColumnOptions /*options*/ = {}) {
    if constexpr (std::is_same_v<std::remove_const_t<Field>, Id>) visit(field);
  };
  std::remove_const_t<Row>::columns(row, column);
}

class TableCodec {
 public:
  /// Appends the payload for between 1 and max_rows rows.
  void pack(StoredTables::AnyRows rows, std::vector<std::uint8_t>& out);
  /// Throws Malformed, also if a row does not fit the capture.
  void unpack(Bytes payload, const IdCounts& counts, StoredTables::AnyRows rows);

 private:
  void pack_values(std::size_t rows, std::vector<std::uint8_t>& out);
  std::size_t unpack_values(Bytes payload, std::size_t columns, std::size_t fewest_columns);

  RawVector<std::uint8_t> planes_;  ///< The texts of all rows follow the planes.
  std::size_t texts_start_ = 0;
  std::string texts_;
  RawVector<std::uint64_t> values_;  ///< Column after column.
};

}  // namespace frametap::store
