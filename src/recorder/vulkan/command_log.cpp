#include "recorder/vulkan/command_log.h"

#include "recorder/core/recording.h"
#include "recorder/core/thread_stream.h"
#include "recorder/vulkan/timestamp.h"

namespace frametap::recorder::vulkan {

using Kind = Step::Kind;
using wire::NoStamp;

void CommandLog::clear() {
  for (const Run& run : runs_) {
    if (run.is_own) spares_.give_back(run.block);
  }
  steps_.clear();
  runs_.clear();
  open_labels_.clear();
  current_run_.reset();
  drawing_.reset();
  pass_ = {};
  awaits_action_ = is_timed_ = starts_by_resuming_ = suspends_ = owes_stamp_ = has_edges_ = false;
}

void CommandLog::begin(const Start& start) {
  clear();
  awaits_action_ = is_timed_ = start.is_timed;
  is_simultaneous_ = start.is_simultaneous;
  ban_ = start.ban;
  const bool can_resume = FRAMETAP_NEXT(device_, vkCmdBeginRendering) != nullptr ||
                          FRAMETAP_NEXT(device_, vkCmdBeginRenderingKHR) != nullptr;
  place_ = can_resume ? Place::unknown : Place::outside;
  if (start.subpass) enter(*start.subpass, false);
}

NoStamp CommandLog::obstacle() const {
  if (ban_ != NoStamp::none) return ban_;
  // There is no work here, so the timestamps on either side will do, unless they are banned too.
  if (place_ == Place::unknown || place_ == Place::suspended)
    return device_.stamps_in_passes ? NoStamp::secondary_contents : NoStamp::tiling;
  if (place_ == Place::outside) return NoStamp::none;
  if (!device_.stamps_in_passes) return NoStamp::tiling;
  return subpass_.is_inline ? NoStamp::none : NoStamp::secondary_contents;
}

NoStamp CommandLog::stamp() {
  if (const NoStamp reason = obstacle(); reason != NoStamp::none) return reason;
  const std::uint8_t views = place_ == Place::in_pass ? subpass_.views : 1;
  const std::uint32_t queries = device_.is_lavapipe && 2 * views <= block_size ? 2 * views : views;
  if (!current_run_ || runs_[*current_run_].used + queries > block_size) {
    const std::optional<QueryBlock> block = runs_.reserve(runs_.size() + 1) ? spares_.take() : std::nullopt;
    if (!block) return NoStamp::no_queries;
    current_run_ = runs_.size();
    runs_.push({*block, 0, true});
  }
  Run& run = runs_[*current_run_];
  const std::uint32_t query = run.block.first + run.used;
  write_timestamp(device_, handle_, run.block.pool, query);
  if (queries > views) hasten_timestamp(device_, handle_, run.block.pool, query + views, place_ == Place::in_pass);
  steps_.push({Kind::stamp, NoStamp::none, views, std::exchange(has_stamp_in_subpass_, true) && views > 1,
               *current_run_ * block_size + run.used});
  run.used += queries;
  owes_stamp_ = false;
  return NoStamp::none;
}

/// The timestamp goes on the side of the edge that it belongs to.
void CommandLog::add_edge(Kind kind, wire::Label label) {
  const bool opens = Step{kind}.opens();
  if (!opens) steps_.push({.kind = kind, .label = label});
  const std::uint32_t place = steps_.size() - 1;
  // One call's end is the next one's start.
  const bool needs_stamp =
      is_timed_ && ((kind != Kind::begin_call && kind != Kind::drawing) || last_on_gpu(steps_) != Kind::stamp);
  const NoStamp why_none = needs_stamp ? stamp() : NoStamp::none;
  if (opens) {
    steps_.push({.kind = kind, .why_none = why_none, .label = label});
  } else if (!steps_.has_failed()) {
    steps_[place].why_none = why_none;
  }
  owes_stamp_ = owes_stamp_ || why_none != NoStamp::none;
  awaits_action_ = is_timed_;
  has_edges_ = true;
}

void CommandLog::find_place(bool resumes) {
  if (place_ != Place::unknown) return;
  starts_by_resuming_ = resumes;
  place_ = resumes ? Place::suspended : Place::outside;
  // If it came twice in one submission, there might be no place between the two to reset its queries.
  if (resumes && is_simultaneous_) ban_ = NoStamp::simultaneous_use;
}

void CommandLog::add_work() {
  if (owes_stamp_) stamp();
  owes_stamp_ = false;
  if (steps_.empty() || steps_.back().kind != Kind::work) steps_.push({Kind::work});
  awaits_action_ = device_.timing == wire::GpuTiming::calls || device_.times_shaders();
}

void CommandLog::push(wire::Label label) {
  add_edge(Kind::push, label);
  if (!steps_.has_failed()) open_labels_.push(steps_.size() - 1);
}

void CommandLog::after_push(wire::Ticks start) {
  if (!steps_.has_failed()) steps_.back().time = start;
}

void CommandLog::after_pop(wire::Ticks end) {
  const std::uint32_t place = steps_.size();
  add_edge(Kind::pop);
  if (steps_.has_failed()) return;
  if (open_labels_.empty()) {
    steps_[place].time = end;
    return;
  }
  Step& push = steps_[open_labels_.pop()];
  const wire::Ticks start = std::exchange(push.time, 0);
  if (recording.settings.trace_vulkan != 0 && end != 0) store_note(start, wire::Range{push.label, end, 1});
}

void CommandLog::act(std::optional<wire::FunctionId> timed) {
  find_place(false);
  if (timed) add_edge(Kind::begin_call, static_cast<wire::Label>(*timed));
  add_work();
}

void CommandLog::after_timed_action() { add_edge(Kind::end_call); }

void CommandLog::set_drawing(const wire::Drawing& drawing) {
  if (drawing_ && steps_[*drawing_].drawing == drawing) return;
  add_edge(Kind::drawing);
  drawing_.reset();
  if (steps_.has_failed()) return;
  drawing_ = steps_.size() - 1;
  steps_.back().drawing = drawing;
}

void CommandLog::draw_with(std::optional<Word> pipeline) {
  find_place(false);
  wire::Drawing drawing = pass_;
  drawing.shader = pipeline.value_or(0);
  drawing.shader_kind = pipeline ? wire::ObjectKind::vulkan_pipeline : wire::ObjectKind::none;
  set_drawing(drawing);
  if (drawing_ && pipeline) ++steps_[*drawing_].index;
}

void CommandLog::draw_into(const wire::Drawing& pass) {
  pass_ = pass;
  // A pass starts by loading or clearing its attachments, unless it is resumed.
  if (is_timed_ && place_ != Place::suspended) set_drawing(pass);
}

void CommandLog::begin_pass(wire::FunctionId function, bool resumes) {
  if (!is_timed_) return;
  find_place(resumes);
  if (!resumes) add_edge(Kind::begin_pass, static_cast<wire::Label>(function));
}

void CommandLog::after_subpass_begins(Subpass subpass, bool suspends) {
  // Attachments are loaded and cleared here, and stored at the end.
  if (is_timed_ && place_ != Place::suspended) steps_.push({Kind::work});
  enter(subpass, suspends);
}

void CommandLog::enter(Subpass subpass, bool suspends) {
  place_ = Place::in_pass;
  subpass_ = subpass;
  suspends_ = suspends;
  has_stamp_in_subpass_ = false;
}

void CommandLog::end_pass() {
  // For the edges that may come before the pass is resumed.
  if (is_timed_ && suspends_) stamp();
}

void CommandLog::after_pass_ends() {
  place_ = suspends_ ? Place::suspended : Place::outside;
  drawing_.reset();
  pass_ = {};
  if (is_timed_ && !suspends_) {
    steps_.push({Kind::work});
    add_edge(Kind::end_pass);
  }
  awaits_action_ = is_timed_;
}

bool CommandLog::must_bracket(const CommandLog& secondary) const {
  return is_timed_ && place_ != Place::in_pass &&
         ((secondary.has_edges_ && secondary.ban_ != NoStamp::none) || secondary.has_only_edges());
}

void CommandLog::before_executing(const CommandLog& secondary) {
  if (secondary.place_ != Place::unknown) find_place(secondary.starts_by_resuming_);
  if (owes_stamp_ || must_bracket(secondary)) stamp();
}

void CommandLog::execute(const CommandLog& secondary) {
  const bool has_action = secondary.place_ != Place::unknown;
  if (has_action) find_place(secondary.starts_by_resuming_);
  owes_stamp_ = false;

  const std::uint32_t base = runs_.size() * block_size;
  for (const Run& run : secondary.runs_) runs_.push({run.block, run.used, false});
  for (Step step : secondary.steps_) {
    if (step.kind == Kind::stamp) step.index += base;
    if (step.kind == Kind::drawing && place_ == Place::in_pass) {
      step.drawing.target = pass_.target;
      step.drawing.second_target = pass_.second_target;
      step.drawing.target_kind = pass_.target_kind;
    }
    steps_.push(step);
  }
  if (has_action && place_ != Place::in_pass)
    place_ = secondary.place_ == Place::suspended ? Place::suspended : Place::outside;
  has_stamp_in_subpass_ = false;
  drawing_.reset();
  has_edges_ = has_edges_ || secondary.has_edges_;
  awaits_action_ = is_timed_;
}

void CommandLog::after_bracketed() { owes_stamp_ = stamp() != NoStamp::none; }

}  // namespace frametap::recorder::vulkan
