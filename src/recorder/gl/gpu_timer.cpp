// The part of GpuTimer that issues queries. gpu_results.cpp reads them, and gpu_looks.cpp decides when.
#include "recorder/gl/gpu_timer.h"

#include <GL/gl.h>
#include <GL/glext.h>
#include "recorder/core/memory.h"
#include "recorder/core/recording.h"
#include "recorder/core/thread_stream.h"

namespace frametap::recorder {
namespace {

using wire::GpuOutcome;

constexpr std::uint32_t most_batches = 1024;

std::uint32_t most_steps() {
  const wire::GpuTiming level = recording.settings.opengl_timing;
  return level == wire::GpuTiming::calls || level == wire::GpuTiming::shaders ? 65536 : 8192;
}

template <class T>
T* carve(char*& from, std::size_t count) {
  T* first = reinterpret_cast<T*>(from);
  from += count * sizeof(T);
  return first;
}

}  // namespace

GpuTimer* GpuTimer::create(const TimerDriver& driver) {
  void* pages = map_pages(sizeof(GpuTimer));
  GpuTimer* timer = pages != nullptr ? new (pages) GpuTimer(driver) : nullptr;
  if (timer == nullptr || timer->make_room(1)) return timer;
  timer->destroy();
  return nullptr;
}

std::size_t GpuTimer::bytes_for_room(std::uint32_t times) {
  return times *
         (most_batches * sizeof(Batch) + most_steps() * (sizeof(Step) + sizeof(Interval) + sizeof(QueryPool::Storage)));
}

bool GpuTimer::make_room(std::uint32_t times) {
  void* pages = map_pages(bytes_for_room(times));
  if (pages == nullptr) return false;
  char* rest = static_cast<char*>(pages);
  const std::uint32_t steps = times * most_steps();
  const std::uint32_t batches = times * most_batches;
  queries_.move_to(carve<QueryPool::Storage>(rest, steps), steps);
  steps_.move_to(carve<Step>(rest, steps), steps);
  batches_.move_to(carve<Batch>(rest, batches), batches);
  intervals_ = carve<Interval>(rest, steps);
  if (room_ != nullptr) unmap_pages(room_, bytes_for_room(room_times_));
  room_ = pages;
  room_times_ = times;
  return true;
}

GpuTimer::GpuTimer(const TimerDriver& driver)
    : driver_(driver),
      queries_(driver_),
      clock_(driver.bits, recording.settings.ticks_per_ns),
      flip_waits_(ticks_in(1e6)),
      schedule_(driver.may_queue_presents ? LookSchedule::before_present : LookSchedule::after_present, ticks_in(20e3)),
      questions_(ticks_in(4e3)),
      can_read_clock_(driver.get_integer64 != nullptr) {
  if (!can_read_clock_) store_text(wire::Topic::rough_gpu_clock, {});
}

void GpuTimer::destroy() {
  for (std::uint32_t i = 0; i < batches_.size(); ++i) report_loss(batches_[i], GpuOutcome::unfinished);
  if (is_in_batch()) report_loss(batch_, GpuOutcome::unfinished);
  if (room_ != nullptr) unmap_pages(room_, bytes_for_room(room_times_));
  unmap_pages(this, sizeof(GpuTimer));
}

void GpuTimer::report_loss(const Batch& batch, GpuOutcome outcome) {
  store_note(batch.issued, wire::GpuBatch{identity(), batch.outcome != GpuOutcome::measured ? batch.outcome : outcome});
}

void GpuTimer::add_step(const Step& step) {
  // The last place is kept for the gap that stands for all that did not fit.
  if (steps_.room() == 0) return;
  steps_.push(steps_.room() > 1 ? step : Step{Step::Kind::gap});
  ++batch_.steps;
}

void GpuTimer::begin_piece(wire::Label call) {
  if (last_look_ == 0) collect(Look::at_older);
  const wire::Ticks time = now();
  if (flushes_each_piece()) {
    submit();
    // Unlike glFlush, a fence does not show a half-drawn front buffer.
    driver_.delete_sync(driver_.fence_sync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0));
  }
  if (!is_in_batch()) {
    batch_.issued = time;
    store_note(time, wire::GpuBatchBegun{identity()});
  }
  is_in_piece_ = true;
  if (leaves_frame_out_ && batch_.outcome == GpuOutcome::measured) batch_.outcome = GpuOutcome::not_sampled;
  const bool has_room = steps_.room() > 1 && batches_.room() > 0 && batch_.outcome == GpuOutcome::measured;
  const std::optional<QueryPool::Pair> pair = has_room && !is_lost_ ? queries_.take() : std::nullopt;
  piece_has_queries_ = pair.has_value();
  if (!pair) {
    if (batch_.outcome == GpuOutcome::measured)
      batch_.outcome = has_room ? GpuOutcome::context_lost : GpuOutcome::too_many;
    return;
  }
  // Each piece has two results, and each batch's look asks up to three other things.
  questions_.charge(batch_.last_pair == Batch{}.last_pair ? 5 : 2, time);
  add_step({Step::Kind::piece, WindowWork::none, *pair, call, time, 0});
  batch_.last_pair = *pair;
  queries_.issue(*pair, QueryPool::start);
}

void GpuTimer::end_piece() {
  if (!is_in_piece_) return;
  is_in_piece_ = false;
  if (!piece_has_queries_) return;
  queries_.issue(batch_.last_pair, QueryPool::end);
  steps_.back().closed = now();
}

void GpuTimer::describe_piece(Word context) {
  if (piece_has_queries_) store_note(now(), wire::DrawsBegun{identity(), batch_.issued, context, drawing_});
}

void GpuTimer::note_window_work(WindowWork place) {
  if (is_in_piece_ && piece_has_queries_) steps_.back().window_work = place;
}

void GpuTimer::push_range(std::uint32_t depth, wire::Ticks issued) {
  end_piece();
  add_step({Step::Kind::push, WindowWork::none, depth, 0, issued, 0});
}

void GpuTimer::pop_range(std::uint32_t depth, wire::Ticks issued, wire::Label label) {
  end_piece();
  add_step({Step::Kind::pop, WindowWork::none, depth, label, issued, now()});
}

void GpuTimer::end_batch() {
  if (!is_in_batch()) return;
  if (is_in_piece_ && batch_.outcome == GpuOutcome::measured) batch_.outcome = GpuOutcome::interrupted;
  is_in_piece_ = false;
  if (batches_.room() > 0) {
    batches_.push(batch_);
    batch_ = {};
    return;
  }
  // It has no pieces, since there was no room when it began either. Its ranges pass to the next batch.
  report_loss(batch_, GpuOutcome::too_many);
  batch_ = {.steps = batch_.steps};
  add_step({Step::Kind::gap});
}

void GpuTimer::submit() {
  const wire::Ticks time = now();
  for (std::uint32_t i = batches_.size(); i > 0 && batches_[i - 1].submitted == 0; --i)
    batches_[i - 1].submitted = time;
}

void GpuTimer::spoil_all(GpuOutcome outcome) {
  const auto spoil = [outcome](Batch& batch) {
    if (batch.outcome == GpuOutcome::measured) batch.outcome = outcome;
  };
  for (std::uint32_t i = 0; i < batches_.size(); ++i) spoil(batches_[i]);
  if (is_in_batch()) spoil(batch_);
}

void GpuTimer::keep_clear_of(unsigned name) {
  if (!queries_.give_up(name)) return;
  driver_.delete_queries(1, &name);
  spoil_all(GpuOutcome::interrupted);
}

void GpuTimer::keep_clear_of_deletion(const unsigned* names, int count) {
  // The app's call does the deleting. A replacement may be on its list too, hence the further rounds.
  for (bool has_given_up = true; has_given_up;) {
    has_given_up = false;
    for (int i = 0; i < count; ++i) has_given_up = queries_.give_up(names[i]) || has_given_up;
    if (has_given_up) spoil_all(GpuOutcome::interrupted);
  }
}

bool GpuTimer::times_ranges() const {
  const wire::GpuTiming level = recording.settings.opengl_timing;
  return level == wire::GpuTiming::automatic ? !driver_.is_tiling : level != wire::GpuTiming::frame;
}

bool GpuTimer::share_disjoint_flag(bool was_set) {
  if (was_set) {
    spoil_all(GpuOutcome::disjoint);
    clock_.forget();
  }
  const bool is_set = was_set || owes_disjoint_flag_;
  owes_disjoint_flag_ = false;
  return is_set;
}

}  // namespace frametap::recorder
