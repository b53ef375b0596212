// Spans, by column, and the interface through which every format gives them.
#pragma once

#include <functional>

#include "base/raw_vector.h"
#include "base/time.h"
#include "model/capture.h"
#include "model/measures.h"
#include "model/tables.h"

namespace frametap::inline model {

/// Spans of one thread, in the order in which they were stored. That is the order of their ends, except around a
/// callback or a signal handler. Calls are in batches of their own.
struct SpanBatch {
  ThreadId thread{};
  RawVector<NameId> names;
  RawVector<Nanoseconds> starts;
  RawVector<Nanoseconds> durations;
  RawVector<NameId> inside;  ///< The call of a higher layer that a call was made in, or no_name.

  [[nodiscard]] std::size_t size() const { return names.size(); }

  /// New rows are left unset.
  void resize(std::size_t count) {
    names.resize(count);
    starts.resize(count);
    durations.resize(count);
    inside.resize(count);
  }

  void add(NameId name, Nanoseconds start, Nanoseconds duration, NameId around = no_name) {
    names.push_back(name);
    starts.push_back(start);
    durations.push_back(duration);
    inside.push_back(around);
  }

  void set(std::size_t at, NameId name, Nanoseconds start, Nanoseconds duration, NameId around = no_name) {
    names[at] = name;
    starts[at] = start;
    durations[at] = duration;
    inside[at] = around;
  }
};

/// Fills in the next batch, which is never empty, or returns false.
using BatchSource = std::function<bool(SpanBatch&)>;

class CaptureReader {
 public:
  virtual ~CaptureReader() = default;

  [[nodiscard]] virtual const Capture& capture() const = 0;

  /// A new pass over all spans. Batches come in order of their earliest start, and every id in them is in capture().
  /// Another thread may make such a pass while the capture is being read.
  [[nodiscard]] virtual BatchSource spans() const = 0;

  /// Replaces `rows` with one block of their table, which is never empty. Returns false if there is no such block.
  virtual bool read_rows(std::size_t block, AllTables::AnyRows rows) const = 0;
};

/// Rows come in no particular order, except that the samples of a category of memory are in order of time.
template <class Row>
void for_each_row(const CaptureReader& reader, auto visit) {
  std::vector<Row> rows;
  for (std::size_t block = 0; reader.read_rows(block, &rows); ++block) {
    for (const Row& row : rows) visit(row);
  }
}

template <class Row>
bool has_rows_of(const CaptureReader& reader) {
  std::vector<Row> rows;
  return reader.read_rows(0, &rows);
}

}  // namespace frametap::inline model
