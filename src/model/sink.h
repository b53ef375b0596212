// Where a decoder of another tool's data puts what it finds. What is not overridden is dropped.
#pragma once

#include <string>

#include "model/spans.h"

namespace frametap::inline model {

struct FrameSet {
  std::string marker;  ///< No two sets have the same.
  bool has_gaps = false;
  std::int64_t first_frame = 1;
};

class CaptureSink {
 public:
  virtual ~CaptureSink() = default;

  /// Comes first, and may come again.
  virtual void describe(const RunInfo& /*run*/, std::int64_t /*pid*/, Nanoseconds /*end*/) {}
  virtual void warn(const Diagnostic& /*diagnostic*/) {}

  virtual NameId define(const Name& name) = 0;
  virtual void redefine(NameId /*id*/, const Name& /*name*/) {}
  virtual ThreadId add_thread(std::int64_t /*tid*/) { return {}; }
  virtual void name_thread(ThreadId /*id*/, std::int64_t /*tid*/, const std::string& /*name*/) {}
  /// In place of the two above, for a file with several processes. The ids count from 0.
  virtual void define_thread(const Thread& /*thread*/) {}
  virtual QueueId add_queue() { return {}; }
  virtual void describe_queue(QueueId /*id*/, const Queue& /*queue*/) {}

  /// It may change the batch, which has from 1 to `most_spans` rows.
  virtual void add_spans(SpanBatch& batch) = 0;
  virtual void add_frame(const FrameSet& /*set*/, const Present& /*frame*/) {}
  virtual void add_row(AllTables::AnyRow /*row*/) {}
  template <class Row>
  void add(const Row& row) {
    add_row(&row);
  }
  /// With all its presents, in place of frames one by one.
  virtual void add_stream(const FrameStream& /*stream*/) {}

  static constexpr std::size_t most_spans = 8192;
};

}  // namespace frametap::inline model
