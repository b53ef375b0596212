// The tables of Tracy's csvexport, for any capture.
#pragma once

#include <cstdio>
#include <string>

#include "analysis/calls/moments.h"
#include "model/sink.h"

namespace frametap::inline exports {

struct TracyCsvOptions {
  enum class Rows { totals, zones, gpu_zones, messages };

  Rows rows = Rows::totals;
  std::string separator = "\t";
  bool self = false;
  std::string filter;  ///< A part of the name, in either case.
};

/// Adds up spans by name. It can take them straight from a decoder.
class TracyTotals final : public CaptureSink {
 public:
  void describe(const RunInfo& /*run*/, std::int64_t /*pid*/, Nanoseconds end) override { recorded_time_ = end; }
  void warn(const Diagnostic& diagnostic) override { diagnostics_.push_back(diagnostic); }
  NameId define(const Name& name) override { return times_.add({}), names_.add(name); }
  void add_spans(SpanBatch& batch) override;
  void add_time(NameId name, Nanoseconds time) { times_[name].add(time); }

  /// Returns the number of rows.
  std::uint64_t write(const TracyCsvOptions& options, std::FILE* out) const;
  [[nodiscard]] const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  ById<NameId, Name> names_;
  ById<NameId, Moments> times_;
  Nanoseconds recorded_time_{};
  std::vector<Diagnostic> diagnostics_;
};

/// Returns the number of rows.
std::uint64_t write_tracy_csv(const CaptureReader& reader, const TracyCsvOptions& options, std::FILE* out);

}  // namespace frametap::inline exports
