#include "recorder/vulkan/reporter.h"

#include <algorithm>

#include "recorder/core/recording.h"
#include "recorder/core/thread_stream.h"

namespace frametap::recorder::vulkan {
namespace {

using Kind = Step::Kind;
using wire::NoStamp;

/// Gives the edges of a batch their times, and counts those that have none. It must be shown every step, in order.
class EdgeTimes {
 public:
  EdgeTimes(const Batch& batch, QueueClock::Interval whole)
      : end_(batch.steps.end()), ahead_(batch.steps.begin()), behind_(whole.start), last_(whole.end) {}

  /// 0 for an edge with no time, and for any other step.
  wire::Ticks pass(const Step& step) {
    if (step.kind == Kind::work) behind_ = 0;
    if (step.kind == Kind::stamp && step.time != 0) behind_ = step.time;
    if (step.kind == Kind::work || step.kind == Kind::stamp) return 0;
    const auto is_passed = [](const Step& other) {
      return other.kind != Kind::work && (other.kind != Kind::stamp || other.time == 0);
    };
    while (ahead_ != end_ && (ahead_ <= &step || is_passed(*ahead_))) ++ahead_;
    const wire::Ticks ahead = ahead_ == end_ ? last_ : ahead_->kind == Kind::stamp ? ahead_->time : 0;
    // An edge that has no timestamp of its own keeps clear of what others around it cost.
    const bool looks_back = step.opens() == (step.why_none == NoStamp::none);
    const wire::Ticks preferred = looks_back ? behind_ : ahead;
    const wire::Ticks time = preferred != 0 ? preferred : looks_back ? ahead : behind_;
    if (time == 0) reason_ = step.why_none != NoStamp::none ? step.why_none : NoStamp::no_result;
    return time;
  }

  /// Something has ended that lacks the time of an edge.
  void count_loss() { ++losses_[static_cast<std::size_t>(reason_)]; }

  void report_losses(wire::Ticks issued) const {
    for (std::uint32_t reason = 0; reason < std::size(losses_); ++reason) {
      if (losses_[reason] != 0) store_note(issued, wire::UntimedEdges{reason, losses_[reason]});
    }
  }

 private:
  const Step* end_;
  const Step* ahead_;
  wire::Ticks behind_;
  wire::Ticks last_;
  NoStamp reason_ = NoStamp::no_result;
  std::uint32_t losses_[static_cast<std::size_t>(NoStamp::no_result) + 1]{};
};

}  // namespace

void Reporter::announce(const Batch& batch) const {
  if (!batch.is_counted) return;
  for (const Step& step : batch.steps) {
    if (step.kind == Kind::drawing)
      store_note(batch.issued, wire::DrawsBegun{identity(), batch.issued, device_.number, step.drawing});
  }
  store_note(batch.issued, wire::GpuBatchBegun{identity(), device_.number});
}

void Reporter::store(wire::Ticks issued, std::optional<wire::GpuSpan> span) const {
  if (!span) return;
  span->device = device_.number;
  span->queue = identity();
  store_note(issued, *span);
}

void Reporter::report_label(RangeSums& sums, const Step& edge, bool has_time) {
  if (edge.index >= max_range_depth) return;
  if (edge.kind == Kind::push) sums.push(edge.index, has_time ? edge.time : 0);
  if (edge.kind != Kind::pop) return;
  const std::optional<wire::GpuSpan> span = sums.pop(edge.index, edge.time, edge.label);
  if (has_time) store(edge.time, span);
}

/// Each drawing lasts until the next, and the first and the last reach to the batch's ends, so that they add up to it.
void Reporter::report_draws(const Batch& batch, QueueClock::Interval whole) const {
  EdgeTimes times(batch, whole);
  const wire::Ticks time = now();
  std::optional<wire::DrawsTimed> open;
  for (const Step& step : batch.steps) {
    const wire::Ticks edge = times.pass(step);
    if (step.kind != Kind::drawing) continue;
    if (open) open->end = edge, store_note(time, *open);
    open = wire::DrawsTimed{identity(), batch.issued, open ? edge : whole.start, whole.end, step.index};
  }
  if (open) store_note(time, *open);
}

void Reporter::report_steps(const Batch& batch, QueueClock::Interval whole) {
  EdgeTimes times(batch, whole);
  wire::Ticks reached = whole.start;
  wire::GpuSpan pass{};
  wire::GpuSpan call{};
  std::uint64_t untimed_depths = 0;
  for (const Step& step : batch.steps) {
    const wire::Ticks time = times.pass(step);
    if (step.kind == Kind::push || step.kind == Kind::pop) {
      if (time > reached) buffer_labels_.add_piece(std::exchange(reached, time), time);
      report_label(buffer_labels_, step, time != 0);
      const std::uint64_t depth = step.index < max_range_depth ? std::uint64_t{1} << step.index : 0;
      if (time == 0) untimed_depths |= depth;
      if (step.kind == Kind::pop && (untimed_depths & depth) != 0) times.count_loss();
      if (step.kind == Kind::pop) untimed_depths &= ~depth;
    } else if (step.kind != Kind::work && step.kind != Kind::stamp && step.kind != Kind::drawing) {
      wire::GpuSpan& open = step.kind == Kind::begin_pass || step.kind == Kind::end_pass ? pass : call;
      if (step.opens()) {
        open = {step.label, time};
      } else if (const wire::Ticks start = std::exchange(open.start, 0); start != 0 && time != 0) {
        store(batch.issued, wire::GpuSpan{open.label, start, std::max(start, time), std::max(start, time) - start});
      } else {
        times.count_loss();
      }
    }
  }
  for (; untimed_depths != 0; untimed_depths &= untimed_depths - 1) times.count_loss();
  if (whole.end > reached) buffer_labels_.add_piece(reached, whole.end);
  times.report_losses(batch.issued);
}

void Reporter::weigh_flushes(const Batch& batch, wire::Ticks busy) {
  constexpr std::uint64_t enough_stamps = 200;
  constexpr double small_work_ns = 300'000;
  if (has_told_of_flushes_) return;
  stamps_ += 2 + std::ranges::count(batch.steps, Kind::stamp, &Step::kind);
  busy_ += busy;
  has_told_of_flushes_ =
      stamps_ >= enough_stamps &&
      static_cast<double>(busy_) < static_cast<double>(stamps_) * small_work_ns * recording.settings.ticks_per_ns;
  if (has_told_of_flushes_) store_text(wire::Topic::costly_timestamps, {});
}

void Reporter::report(Batch& batch) {
  if (batch.is_queue_label) {
    for (const Step& step : batch.steps) report_label(queue_labels_, step, true);
    return;
  }
  const QueueClock::Interval whole = batch.awaits_results() ? clock_.place(batch) : QueueClock::Interval{};
  const wire::Ticks busy = whole.end - whole.start;
  // First, so that whoever looks on finds a batch with all that is in it.
  if (batch.outcome == wire::GpuOutcome::measured && device_.times_ranges()) report_steps(batch, whole);
  if (batch.outcome == wire::GpuOutcome::measured && batch.is_counted && device_.times_shaders())
    report_draws(batch, whole);
  if (batch.is_counted)
    store_note(batch.issued, wire::GpuBatch{identity(), batch.outcome, whole.start, whole.end, busy, busy});
  if (batch.outcome != wire::GpuOutcome::measured) {
    for (const Step& step : batch.steps) report_label(buffer_labels_, step, false);
    buffer_labels_.add_gap();
    queue_labels_.add_gap();
    return call_.reset();
  }

  if (device_.is_lavapipe) weigh_flushes(batch, busy);
  queue_labels_.add_piece(whole.start, whole.end);
  if (batch.begins_call) call_ = wire::GpuSpan{static_cast<wire::Label>(batch.function), whole.start, 0, 0};
  if (!call_) return;
  call_->end = std::max(call_->end, whole.end);
  call_->busy += busy;
  if (batch.ends_call) store(batch.issued, std::exchange(call_, std::nullopt));
}

}  // namespace frametap::recorder::vulkan
