// frame_slow: the unusually slow frames, each with what made it so.
#include <fmt/format.h>

#include "analysis/frames/causes.h"
#include "base/text.h"
#include "reports/frames/frame_slow.h"
#include "reports/frames/verdict_text.h"
#include "reports/report.h"
#include "reports/stacks/sampling_notes.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

class Explanation {
 public:
  Explanation(const Capture& capture, std::int64_t frame, const FrameProfile& slow, const StreamStudy& study,
              bool trusts_gpu_ranges)
      : capture_(capture),
        frame_(frame),
        slow_(slow),
        normal_(study.normal),
        cause_(find_cause(capture, slow, study.normal, study.pacing.kind == Pacing::Kind::in_step, trusts_gpu_ranges)) {
  }

  [[nodiscard]] Nanoseconds growth() const {
    if (cause_.kind != Cause::Kind::app_code || cause_.name == no_name) return cause_.growth;
    // The app's code may have grown outside the range too.
    return std::min(cause_.growth, slow_.of(cause_.name).time - normal_.each(normal_.of(cause_.name).time));
  }

  [[nodiscard]] std::string cause() const {
    if (cause_.kind == Cause::Kind::preempted) return "preempted";
    if (cause_.kind == Cause::Kind::stopped) return "stopped";
    return cause_.name != no_name ? text(cause_.name) : "application code";
  }

  /// A thread that was held up from outside was not at fault, wherever it was.
  [[nodiscard]] bool has_function() const {
    return cause_.kind != Cause::Kind::preempted && cause_.kind != Cause::Kind::stopped;
  }
  [[nodiscard]] const Cause& found() const { return cause_; }

  [[nodiscard]] std::string detail() const {
    std::vector<std::string> parts;
    switch (cause_.kind) {
      case Cause::Kind::preempted:
        parts = {"waited for a CPU for " + against(slow_.runnable, normal_.runnable),
                 "mostly in " + (cause_.call != no_name ? text(cause_.call) : "application code")};
        break;
      case Cause::Kind::stopped:
        parts = {fmt::format("the process was stopped for {}, as by Ctrl-Z, a debugger or a paused machine",
                             in_ms(slow_.stopped))};
        break;
      case Cause::Kind::gpu_work:
        parts = {"on the GPU for " + against(slow_.of(cause_.name).time, normal_.of(cause_.name).time),
                 text(cause_.call) + " waited for it"};
        break;
      case Cause::Kind::call:
        parts = describe_call();
        break;
      case Cause::Kind::app_code:
        // Where no calls were recorded, all of a frame is application code.
        parts = cause_.name != no_name && capture_.is_imported() ? describe_call() : describe_app_code();
        break;
    }
    if (const Cause::Issuers& issuers = cause_.issuers;
        !issuers.is_queue && issuers.most > Nanoseconds{} && issuers.heaviest != frame_)
      parts.push_back(fmt::format("frame {} issued that work", issuers.heaviest));
    if (cause_.range != no_name && cause_.range != cause_.name) parts.push_back("in range " + text(cause_.range));
    if (cause_.new_call != no_name)
      parts.push_back(fmt::format("unlike normal frames, it calls {}", text(cause_.new_call)));
    return join(parts, "; ");
  }

 private:
  [[nodiscard]] const std::string& text(NameId name) const { return capture_.names[name].text; }

  [[nodiscard]] std::string against(Nanoseconds time, Nanoseconds normal_total) const {
    return fmt::format("{}, normally {}", in_ms(time), in_ms(normal_.each(normal_total)));
  }

  [[nodiscard]] std::vector<std::string> describe_call() const {
    const Amount now = slow_.of(cause_.name);
    const Amount all = normal_.of(cause_.name);
    const auto frames = static_cast<std::uint64_t>(normal_.frames);
    const std::uint64_t usual = (all.count + frames / 2) / frames;
    std::string normally = usual == 0 ? "none" : in_ms(normal_.each(all.time));
    if (usual != 0 && usual != now.count) normally = fmt::format("{} in {}", counted(usual, "call"), normally);
    std::vector<std::string> parts = {
        fmt::format("{} in {}, normally {}", counted(now.count, "call"), in_ms(now.time), normally)};
    if (const Cause::Issuers& issuers = cause_.issuers; issuers.is_queue) {
      parts.push_back(
          fmt::format("waited for the GPU to finish a queue: {} of work from frames {} to {}, at most {} from each{}",
                      in_ms(slow_.gpu_busy), issuers.first, issuers.last, in_ms(issuers.most),
                      issuers.work != no_name ? ", mostly " + text(issuers.work) : ""));
    } else if (cause_.waited_for_gpu) {
      parts.push_back("waited for the GPU, which was busy for " + against(slow_.gpu_busy, normal_.gpu_busy));
    } else if (cause_.waited_for_producer) {
      parts.emplace_back("waited for a camera or another stream's producer");
    } else if (cause_.os_call != no_name) {
      parts.push_back("mostly in " + text(cause_.os_call));
    }
    return parts;
  }

  [[nodiscard]] std::vector<std::string> describe_app_code() const {
    std::vector<std::string> parts = {fmt::format("{}{}", cause_.name != no_name ? "application code for " : "",
                                                  against(slow_.app_code(), normal_.app_code()))};
    if (const FrameProfile::Gap& gap = slow_.longest_gap; gap.length > cause_.growth / 2) {
      parts.push_back(gap.after == no_name ? fmt::format("from the frame's start to {}", text(gap.before))
                                           : fmt::format("between {} and {}", text(gap.after), text(gap.before)));
    }
    // Waits in recorded calls are blocked time too, but it is not those that grew.
    if (slow_.blocked_elsewhere - normal_.each(normal_.blocked_elsewhere) > cause_.growth / 2) {
      parts.emplace_back("blocked, as in a page fault or a system call that is not recorded");
    }
    return parts;
  }

  const Capture& capture_;
  std::int64_t frame_;
  const FrameProfile& slow_;
  const FrameProfile& normal_;
  Cause cause_;
};

Row row_of(const Analysis& analysis, const SlowFrame& slow) {
  const FrameStream& stream = analysis.capture.streams[slow.frame.stream];
  Row row = {stream.name,          stream.frame_at(slow.frame.index),
             to_cell(slow.time),   to_cell(slow.time - analysis.study->of(slow.frame.stream).sample.median),
             if_known(slow.cause), to_cell(slow.cause_time),
             if_known(slow.detail)};
  const Thread& thread =
      analysis.capture
          .threads[stream.presents[std::min<std::size_t>(slow.frame.index, stream.presents.size() - 1)].thread];
  const bool has_thread = analysis.capture.has_events && analysis.capture.run.provenance.has_threads;
  const Cell thread_cell = has_thread ? Cell(fmt::format("{} ({})", thread.name, thread.tid)) : Cell();
  if (!slow.blame) return row.insert(row.end(), {{}, {}, thread_cell, {}}), row;
  const CallStacks& stacks = analysis.stacks();
  row.insert(row.end(), {stacks[slow.blame->frame.function].name, if_known(stacks.location_of(slow.blame->frame)),
                         thread_cell, stacks.folded(slow.blame->stack)});
  return row;
}

Table make_frame_slow(const Analysis& analysis) {
  std::vector<std::string> notes = {"Cause is n/a: " + why_not_in_file(analysis.capture)};
  if (analysis.capture.has_events)
    notes = {why_no_function(analysis), fmt::format("Cause is n/a beyond the slowest {}. Choose others with --frames.",
                                                    counted(FrameStudy::most_explained, "frame"))};
  if (analysis.capture.has_events && analysis.study->slow_frames().size() <= FrameStudy::most_explained)
    notes.pop_back();
  return {
      .columns = {{"Stream", Quantity::text},
                  {"Frame", Quantity::id},
                  {"Frame Time", Quantity::time},
                  {"Over Median", Quantity::time},
                  {"Cause", Quantity::text},
                  {"Cause Time", Quantity::time},
                  {"Detail", Quantity::text, Column::Overflow::wrapped},
                  {"Function", Quantity::text},
                  {"Location", Quantity::text},
                  {"Thread", Quantity::text},
                  {"Stack", Quantity::text, Column::Overflow::cut_at_start}},
      .next_row =
          [&analysis, frames = SlowFrames(analysis)](Row& row) mutable {
            const std::optional<SlowFrame> slow = frames.next();
            return slow && (row = row_of(analysis, *slow), true);
          },
      .unit = in_milliseconds,
      .notes = std::move(notes),
  };
}

/// A stripped interpreter has only the public ones of these names.
bool takes_the_gil(const std::string& function) {
  return function == "take_gil" || function == "PyEval_RestoreThread" || function == "PyEval_AcquireThread" ||
         function == "PyGILState_Ensure";
}

}  // namespace

SlowFrames::SlowFrames(const Analysis& analysis)
    : analysis_(analysis),
      trusts_gpu_ranges_(analysis.capture.run.timing_of(main_api(analysis.capture)).caveat.empty()) {
  if (const auto& frame = analysis.capture.run.unfinished_frame)
    unfinished_ = analysis.study->of(frame->stream).unfinished;
}

void SlowFrames::find_function(SlowFrame& slow, const std::vector<StackSample>& samples, NameId call,
                               Nanoseconds growth) {
  if (samples.empty()) return;
  const CallStacks& stacks = analysis_.stacks();
  const StreamId stream = slow.frame.stream;
  slow.blame = blamers_.try_emplace(stream, stacks, analysis_.study->of(stream).normal)
                   .first->second.blame(samples, call, growth);
  if (!slow.blame) return;
  const auto& [frame, amount, stack, callees, caller] = *slow.blame;
  if (std::ranges::any_of(stack, [&](StackFrame each) { return takes_the_gil(stacks[each.function].name); }) &&
      call != no_name) {
    // The line that wanted the lock back has done nothing wrong.
    slow.detail += "; it waited for Python's GIL, which another thread held";
    return slow.blame.reset();
  }
  const Function& function = stacks[frame.function];
  std::vector<std::string> parts, called;
  for (const FunctionId callee : callees) {
    const bool is_beside_it = stacks[callee].module == function.module;
    called.push_back(is_beside_it && function.module != python_module ? stacks[callee].name
                                                                      : stacks.describe({callee}));
  }
  if (called.size() > 1) parts.push_back("the time is spread over its calls of " + listed(called));
  if (called.size() == 1 && stacks[callees.front()].name != slow.cause)
    parts.push_back("the function calls " + called.front());
  if (caller) parts.push_back("the function is called from " + stacks.describe(*caller));
  if (!function.debug_package.empty())
    parts.push_back(fmt::format("the package {} would name it", function.debug_package));
  if (!parts.empty()) slow.detail += "; " + (slow.of_function = join(parts, "; "));
}

std::optional<SlowFrame> SlowFrames::next() {
  const Capture& capture = analysis_.capture;
  if (const std::optional<UnfinishedFrame> last = std::exchange(unfinished_, {})) {
    const auto index = static_cast<std::uint32_t>(capture.streams[last->stream].presents.size());
    SlowFrame slow{{last->stream, index}, last->time, last->cause, {}, "it never ended; " + last->whereabouts};
    const std::vector<StackSample>& samples = analysis_.study->of(last->stream).unfinished_samples;
    const NameId call = samples.empty() ? no_name : std::ranges::max(samples, {}, &StackSample::weight).call;
    if (last->cause != "stopped") find_function(slow, samples, call, last->time);
    return slow;
  }
  if (next_ == analysis_.study->slow_frames().size()) return std::nullopt;
  const FrameRef frame = analysis_.study->slow_frames()[next_++];
  const FrameStream& stream = capture.streams[frame.stream];
  const FrameProfile* profile = capture.has_events ? analysis_.study->profile_of(frame) : nullptr;
  if (profile == nullptr) return SlowFrame{frame, frame_time(stream, frame.index)};
  const Explanation why(capture, stream.frame_at(frame.index), *profile, analysis_.study->of(frame.stream),
                        trusts_gpu_ranges_);
  SlowFrame slow{frame, frame_time(stream, frame.index), why.cause(), why.growth(), why.detail()};
  if (why.has_function()) find_function(slow, profile->samples, why.found().call, why.growth());
  return slow;
}

extern const Report frame_slow{
    "frame_slow",
    "Slow Frames",
    Report::Kind::summary,
    needs::causes,
    make_frame_slow,
    why_no_slow_frames,
    "A row for each frame that takes 1.4 times the median and 4 ms more, and stands out from the frames' usual "
    "spread.\n"
    "Cause is the call, range or GPU range that grew most against a normal frame, or else application code,\n"
    "preempted or stopped. "
    "Cause Time is how much it grew.\n"
    "Function is the innermost function of the app's own that has most of the growth, and Location is its line.\n"
    "Stack lists the functions from the outermost to the innermost."};

}  // namespace frametap::inline reports
