// Reads the columns of an export that become the tables of model/arguments.h.
#pragma once

#include "import/nsys/schema.h"
#include "import/nsys/source.h"

namespace frametap::nsys {

/// The columns that it adds come after the six that every event has.
class ArgumentReader {
 public:
  explicit ArgumentReader(Source& source);

  /// Returns false for an API whose calls have no arguments.
  static bool add_call_columns(Api api, std::vector<const char*>& columns);
  void add_call(const SpanTable& table, const Span& span, const Tables::Row& row);

  static void add_operation_columns(std::string_view table, std::vector<const char*>& columns);
  GpuOperation operation(std::string_view table, const Span& span, Source::CudaDevice device, const Tables::Row& row);

  void read_page_faults();
  void read_queued_packets();

 private:
  /// For a row that starts with its time, twice, and its thread.
  std::optional<Span> instant_in(const Tables::Row& row);

  Source& source_;
  std::map<OptionalInt64, OptionalInt32> priorities_;  ///< By global thread id.
  std::map<std::int64_t, OptionalInt64> ranks_;        ///< By pid.
};

}  // namespace frametap::nsys
