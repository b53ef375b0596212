// The part of GpuTimer that reads the queries and reports them.
#include <GL/gl.h>
#include <GL/glext.h>

#include <utility>
#include "recorder/core/recording.h"
#include "recorder/core/thread_stream.h"
#include "recorder/gl/gpu_timer.h"
#include "recorder/gpu/batch_sum.h"
#include "recorder/gpu/plausibility.h"

namespace frametap::recorder {
namespace {

using wire::GpuOutcome;

/// Asking about a query makes the driver flush it, so work that the app has not submitted is left alone this long.
/// So is all work where asking would wait for it.
constexpr double patience_ns = 100e6;

}  // namespace

void GpuTimer::calibrate() {
  if (!can_read_clock_ || is_lost_ || !clock_.wants_calibration(now())) return;
  if (clock_.is_set() && now() < no_calibration_before_) return;
  // A first call may have to set things up.
  for (int tries = clock_.is_set() ? 1 : 2; tries > 0; --tries) {
    std::int64_t gpu = 0;
    const wire::Ticks before = now();
    driver_.get_integer64(GL_TIMESTAMP, &gpu);
    const wire::Ticks after = now();
    if (tries > 1 || gpu == 0) continue;
    if (!clock_.calibrate(before, static_cast<std::uint64_t>(gpu), after)) spoil_all(GpuOutcome::disjoint);
    // Some drivers answer by waiting for the GPU. They are then held to a thousandth of the time.
    slow_calibrations_ = after - before > ticks_in(200e3) ? slow_calibrations_ + 1 : 0;
    if (slow_calibrations_ > 1) no_calibration_before_ = after + 1000 * (after - before);
  }
}

template <class Question>
auto GpuTimer::ask(Question question) {
  const wire::Ticks before = now();
  const auto answer = question();
  const wire::Ticks duration = now() - before;
  slowest_answer_ = std::max(slowest_answer_.value_or(0), duration - std::min(duration, 2 * questions_.round_trip()));
  return answer;
}

std::uint32_t GpuTimer::count_finished(Look look) {
  const wire::Ticks time = now();
  std::uint32_t count = 0;
  for (; count < batches_.size(); ++count) {
    const Batch& batch = batches_[count];
    if (batch.submitted == 0) {
      // llvmpipe would do on the app's own CPUs what it may otherwise never do at all.
      if (driver_.is_llvmpipe || (!is_crowded() && time - batch.issued < ticks_in(patience_ns))) break;
      submit();
      store_text(wire::Topic::added_flush, {});
      if (driver_.waits_when_asked) break;
    } else if ((look == Look::at_older && batch.submitted > std::max(last_look_, last_wait_)) ||
               (look != Look::at_finished && driver_.waits_when_asked &&
                (batch.submitted > older_looks_[2] || time - batch.submitted < ticks_in(patience_ns)))) {
      break;
    }
    // Results become available in order, so a batch's last query speaks for all.
    const auto is_finished = [&] { return queries_.is_available(batch.last_pair, QueryPool::end); };
    if (batch.last_pair != Batch{}.last_pair && !(count == 0 ? ask(is_finished) : is_finished())) break;
  }
  return count;
}

std::optional<wire::Ticks> GpuTimer::collect(Look look) {
  slowest_answer_.reset();
  std::uint32_t finished = 0;
  std::optional<QueryBufferUnbound> unbound;
  const auto unbind = [&] { return unbound.emplace(driver_).succeeded(); };
  bool has_queries = false;
  for (std::uint32_t i = 0; i < batches_.size() && !has_queries; ++i)
    has_queries = batches_[i].last_pair != Batch{}.last_pair;
  if (!batches_.empty() && !is_lost_ && (!has_queries || driver_.bind_buffer == nullptr || ask(unbind)))
    finished = count_finished(look);
  if (is_lost_) finished = batches_.size();

  // After the results are in and before they are believed, as EXT_disjoint_timer_query asks.
  if (driver_.has_disjoint_flag && !is_lost_ && ((finished > 0 && has_queries) || last_look_ == 0)) {
    int flag = 0;
    driver_.get_integer(gl_gpu_disjoint, &flag);
    if (flag != 0) owes_disjoint_flag_ = share_disjoint_flag(true);
  }
  calibrate();
  for (; finished > 0; --finished) {
    report(batches_[0]);
    batches_.drop(1);
  }
  if (batches_.empty() && !is_in_batch()) {
    for (; batch_.steps > 0; --batch_.steps, steps_.drop(1)) report_range_edge(steps_[0]);
  }
  // These ended before the next batch began, and need not wait for it.
  for (Batch& next = batches_.empty() ? batch_ : batches_[0];
       next.steps > 0 && steps_[0].kind == Step::Kind::pop && steps_[0].closed <= next.issued;
       --next.steps, steps_.drop(1))
    report_range_edge(steps_[0]);
  older_looks_ = {last_look_, older_looks_[0], older_looks_[1]};
  last_look_ = now();
  return slowest_answer_;
}

GpuOutcome GpuTimer::read_pieces(const Batch& batch) {
  std::uint32_t first = batch.steps;
  std::uint32_t last = 0;
  for (std::uint32_t i = 0; i < batch.steps; ++i) {
    if (steps_[i].kind != Step::Kind::piece) continue;
    const std::optional<std::uint64_t> start = queries_.read(steps_[i].index, QueryPool::start);
    // Mesa answers on the app's own thread, however long that takes.
    const wire::Ticks asked = !driver_.is_mesa && (first == batch.steps || i % 16 == 0) ? now() : 0;
    const std::optional<std::uint64_t> end = start ? queries_.read(steps_[i].index, QueryPool::end) : std::nullopt;
    if (asked != 0) questions_.note_answer(now() - asked);
    if (!start || !end) {
      is_lost_ = true;
      spoil_all(GpuOutcome::context_lost);
      return GpuOutcome::context_lost;
    }
    intervals_[i] = {*start, *end};
    first = std::min(first, i);
    last = i;
  }

  const std::uint64_t gpu_origin = intervals_[first].start;
  const wire::Ticks time = now();
  if (!can_read_clock_ || !clock_.is_set()) clock_.keep_between(batch.issued, gpu_origin, intervals_[last].end, time);
  const wire::Ticks origin = clock_.to_ticks(gpu_origin, batch.submitted + (time - batch.submitted) / 2);
  std::int64_t reached = 0;
  bool is_plausible = gpu_origin != 0;
  for (std::uint32_t i = first; i <= last; ++i) {
    if (steps_[i].kind != Step::Kind::piece) continue;
    const std::int64_t start = std::max(reached, clock_.ticks_between(gpu_origin, intervals_[i].start));
    const std::int64_t end = clock_.ticks_between(gpu_origin, intervals_[i].end);
    is_plausible = is_plausible && (end > start - tolerance() || driver_.stamps_each_tile);
    reached = std::max(start, end);
    intervals_[i] = {origin + static_cast<wire::Ticks>(start), origin + static_cast<wire::Ticks>(reached)};
  }
  if (is_plausible && is_possible(batch.issued, origin, intervals_[last].end, time)) {
    implausible_in_a_row_ = 0;
    return GpuOutcome::measured;
  }

  // Either the clock has jumped, or queries and readings are not on the same clock.
  clock_.forget();
  if (++implausible_in_a_row_ == implausible_until_distrust && can_read_clock_) {
    can_read_clock_ = false;
    store_text(wire::Topic::rough_gpu_clock, {});
  }
  calibrate();
  return GpuOutcome::implausible;
}

GpuOutcome GpuTimer::leave_out_flip_waits(const Batch& batch) {
  const Refreshes refreshes{recording.header->refresh_period.load(std::memory_order_relaxed),
                            recording.header->recent_vblank.load(std::memory_order_relaxed)};
  GpuOutcome outcome = GpuOutcome::measured;
  for (std::uint32_t i = 0; i < batch.steps; ++i) {
    if (steps_[i].kind != Step::Kind::piece) continue;
    Interval& piece = intervals_[i];
    const auto start = flip_waits_.start_of_work(steps_[i].window_work, piece.start, piece.end, refreshes);
    piece.start = start.value_or(piece.start);
    if (!start) outcome = GpuOutcome::waited_for_flip;
  }
  return outcome;
}

void GpuTimer::report_draws(const Batch& batch) {
  const wire::Ticks time = now();
  wire::Ticks reached = last_end_;
  for (std::uint32_t i = 0, next = 0; i < batch.steps; i = next) {
    for (next = i + 1; next < batch.steps && steps_[next].kind != Step::Kind::piece;) ++next;
    if (steps_[i].kind != Step::Kind::piece) continue;
    Interval& piece = intervals_[i];
    wire::Ticks ready = driver_.stamps_each_tile ? batch.submitted : 0;
    if (flushes_each_piece()) {
      if (next < batch.steps) ready = steps_[next].issued;
      piece.start = std::min(piece.start, std::max(ready, std::exchange(reached, piece.end)));
    }
    store_note(time, wire::DrawsTimed{identity(), batch.issued, piece.start, piece.end, steps_[i].draws, ready,
                                      flushes_each_piece() ? 1U : 0U});
  }
}

/// llvmpipe's timestamps are those of the last tile that it drew. Where the whole batch was drawn after its submission,
/// that tile's times are stretched over all of the drawing, so that the groups add up to the frame.
void GpuTimer::spread_over_all_tiles(const Batch& batch) {
  Interval tile{};
  for (std::uint32_t i = 0; i < batch.steps; ++i) {
    if (steps_[i].kind == Step::Kind::piece)
      tile = {tile.start != 0 ? tile.start : intervals_[i].start, intervals_[i].end};
  }
  const wire::Ticks from = std::max(batch.submitted, last_end_);
  if (batch.submitted == 0 || tile.start <= from || tile.end <= tile.start) return;
  const double factor = static_cast<double>(tile.end - from) / static_cast<double>(tile.end - tile.start);
  for (std::uint32_t i = 0; i < batch.steps; ++i) {
    if (steps_[i].kind != Step::Kind::piece) continue;
    for (std::uint64_t* time : {&intervals_[i].start, &intervals_[i].end})
      *time = from + static_cast<wire::Ticks>(static_cast<double>(*time - tile.start) * factor);
  }
}

void GpuTimer::report_range_edge(const Step& step) {
  if (step.kind == Step::Kind::gap) ranges_.add_gap();
  if (step.kind == Step::Kind::push) ranges_.push(step.index, step.issued);
  if (step.kind != Step::Kind::pop) return;
  std::optional<wire::GpuSpan> span = ranges_.pop(step.index, step.issued, step.label);
  if (span) span->queue = identity(), store_note(step.issued, *span);
}

void GpuTimer::report(Batch& batch) {
  if (batch.outcome == GpuOutcome::measured) batch.outcome = read_pieces(batch);
  if (batch.outcome == GpuOutcome::measured) batch.outcome = leave_out_flip_waits(batch);
  const bool is_measured = batch.outcome == GpuOutcome::measured;
  if (is_measured && recording.settings.opengl_timing == wire::GpuTiming::shaders) report_draws(batch);
  if (is_measured && driver_.is_llvmpipe && !flushes_each_piece()) spread_over_all_tiles(batch);
  BatchSum sum(batch.submitted);
  for (std::uint32_t i = 0; i < batch.steps; ++i) {
    const Step& step = steps_[i];
    if (step.kind == Step::Kind::piece) queries_.give_back(step.index);
    // A range that was closed before the batch's first call had no work in it.
    if (!is_measured && (step.kind != Step::Kind::pop || step.closed > batch.issued) && step.kind != Step::Kind::push) {
      ranges_.add_gap();
    }
    if (step.kind != Step::Kind::piece) {
      report_range_edge(step);
    } else if (is_measured) {
      const auto [start, end] = intervals_[i];
      sum.add(start, end, step.closed);
      ranges_.add_piece(start, end);
      if (step.label != wire::no_marker)
        store_note(step.issued, wire::GpuSpan{step.label, start, end, end - start, identity()});
    }
  }
  steps_.drop(batch.steps);
  if (!is_measured) {
    ranges_.add_gap();
    return report_loss(batch, batch.outcome);
  }
  if (driver_.stamps_each_tile && !flushes_each_piece()) sum.correct_for_tiles(last_end_);
  wire::GpuBatch result = sum.result(identity());
  result.shares_submission = batches_.size() > 1 && batches_[1].submitted == batch.submitted ? 1 : 0;
  last_end_ = result.end;
  store_note(batch.issued, result);
}

}  // namespace frametap::recorder
