// Tells the collector what the GPU did for a queue's batches, and for the labels, passes and calls in them.
#pragma once

#include "recorder/gpu/range_sums.h"
#include "recorder/vulkan/queue_clock.h"

namespace frametap::recorder::vulkan {

class Reporter {
 public:
  Reporter(const Device& device, const Family& family) : device_(device), clock_(device, family) {}

  void calibrate() { clock_.calibrate(); }
  /// When a batch has been submitted.
  void announce(const Batch& batch) const;
  /// In the order of submission. If the batch awaits results, they must be there.
  void report(Batch& batch);

 private:
  [[nodiscard]] std::uint64_t identity() const { return reinterpret_cast<Word>(this); }
  void store(wire::Ticks issued, std::optional<wire::GpuSpan> span) const;
  void report_label(RangeSums& sums, const Step& edge, bool has_time);
  void report_draws(const Batch& batch, QueueClock::Interval whole) const;
  void report_steps(const Batch& batch, QueueClock::Interval whole);
  /// Says so if lavapipe's timestamps take much of the time that they measure.
  void weigh_flushes(const Batch& batch, wire::Ticks busy);

  const Device& device_;
  QueueClock clock_;
  RangeSums buffer_labels_;
  RangeSums queue_labels_;
  std::uint64_t stamps_ = 0;
  wire::Ticks busy_ = 0;
  bool has_told_of_flushes_ = false;
  std::optional<wire::GpuSpan> call_;  ///< The submitting call's batches so far, unless one was not measured.
};

}  // namespace frametap::recorder::vulkan
