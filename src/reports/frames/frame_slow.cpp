// frame_slow: the unusually slow frames, each with what made it so.
#include <fmt/format.h>

#include "analysis/frames/causes.h"
#include "base/text.h"
#include "reports/devices.h"
#include "reports/frames/frame_slow.h"
#include "reports/frames/verdict_text.h"
#include "reports/report.h"
#include "reports/stacks/sampling_notes.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {
namespace {

class Explanation {
 public:
  Explanation(const Capture& capture, std::int64_t frame, const Suspect& suspect)
      : capture_(capture),
        frame_(frame),
        slow_(suspect.slow),
        normal_(suspect.normal),
        cause_(suspect.cause),
        holdup_(suspect.holdup) {}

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

  [[nodiscard]] std::string object() const {
    if (const NameId object = object_of_call().first; object != no_name) return text(object);
    const bool is_lock =
        holdup_ != nullptr && holdup_->ended.end == Wait::End::unlock && holdup_->ended.object != no_name;
    return is_lock ? text(holdup_->ended.object) : "";
  }

  /// How another thread held the frame up.
  [[nodiscard]] std::string holdup() const {
    if (holdup_ == nullptr) return "";
    const Wait &first = holdup_->first_wait, &last = holdup_->ended;
    const bool is_lock = last.end == Wait::End::unlock && last.object != no_name;
    const std::string what = is_lock ? fmt::format("{}, held by thread", text(last.object)) : "thread";
    const bool is_direct = first.span.thread == last.span.thread;
    return fmt::format(
        "{} waited{} for {} {}", text(first.span.name),
        is_direct ? "" : fmt::format(", through thread {},", describe_thread(capture_, last.span.thread)), what,
        describe_thread(capture_, holdup_->thread));
  }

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

  /// The object that has a good part of the growth of the call that is the cause.
  [[nodiscard]] std::pair<NameId, Amount> object_of_call() const {
    const std::pair<NameId, Amount> found = slow_.object_of(cause_.call);
    const bool is_cause =
        cause_.kind == Cause::Kind::call && !cause_.waited_for_gpu && found.second.time >= cause_.growth / 4;
    return is_cause ? found : std::pair(no_name, Amount{});
  }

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
    if (const auto [object, amount] = object_of_call(); object != no_name)
      parts.push_back(amount.count > 0 ? fmt::format("{} of {}", counted(amount.count, "byte"), text(object))
                                       : "on " + text(object));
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
    if (const FrameProfile::Gap& gap = slow_.longest_gap; gap.length > cause_.growth / 2 && holdup_ == nullptr) {
      parts.push_back(gap.after == no_name ? fmt::format("from the frame's start to {}", text(gap.before))
                                           : fmt::format("between {} and {}", text(gap.after), text(gap.before)));
    }
    // Waits in recorded calls are blocked time too.
    const auto blocked_in_code = [this](const FrameProfile& profile) {
      Nanoseconds time = profile.blocked_elsewhere;
      for (const auto& [id, amount] : profile.parts)
        time -= is_os_call(capture_.names[id].category) ? amount.time : Nanoseconds{};
      return std::max(time, Nanoseconds{});
    };
    // Another thread's states may be too coarse to tell.
    if (holdup_ == nullptr && blocked_in_code(slow_) - normal_.each(blocked_in_code(normal_)) > cause_.growth / 2) {
      parts.emplace_back("blocked, as in a page fault or a system call that is not recorded");
    }
    return parts;
  }

  const Capture& capture_;
  std::int64_t frame_;
  const FrameProfile& slow_;
  const FrameProfile& normal_;
  const Cause& cause_;
  const Holdup* holdup_;
};

Row row_of(const Analysis& analysis, const SlowFrame& slow) {
  const FrameStream& stream = analysis.capture.streams[slow.frame.stream];
  Row row = {stream.name,          stream.frame_at(slow.frame.index),
             to_cell(slow.time),   to_cell(slow.time - analysis.study->of(slow.frame.stream).sample.median),
             if_known(slow.cause), to_cell(slow.cause_time),
             if_known(slow.detail)};
  const bool has_thread = analysis.capture.has_events && analysis.capture.run.provenance.has_threads;
  const Cell thread = has_thread ? Cell(describe_thread(analysis.capture, slow.thread)) : Cell();
  if (slow.blame) {
    const CallStacks& stacks = analysis.stacks();
    row.insert(row.end(), {stacks[slow.blame->frame.function].name, if_known(stacks.location_of(slow.blame->frame)),
                           thread, stacks.folded(slow.blame->stack)});
  } else {
    row.insert(row.end(), {{}, {}, thread, {}});
  }
  row.insert(row.end() - 1, if_known(slow.object));
  row.emplace_back(slow.is_loading ? "loading" : "running");
  return row;
}

Table make_frame_slow(const Analysis& analysis) {
  std::vector<std::string> notes = {"Cause is n/a: " + why_not_in_file(analysis.capture)};
  if (analysis.capture.has_events)
    notes = {why_no_function(analysis), fmt::format("Cause is n/a beyond the slowest {}. Choose others with --frames.",
                                                    counted(FrameStudy::most_explained, "frame"))};
  if (analysis.capture.has_events && analysis.study->slow_frames().size() <= FrameStudy::most_explained)
    notes.pop_back();
  if (analysis.capture.has_events)
    notes.emplace_back("Object is n/a unless the cause is a wait or a call on one file, shader or texture.");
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
                  {"Object", Quantity::text, Column::Overflow::cut_at_start},
                  {"Stack", Quantity::text, Column::Overflow::cut_at_start},
                  {"Phase", Quantity::text}},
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

Suspect suspect_in(const Analysis& analysis, FrameRef frame) {
  const Capture& capture = analysis.capture;
  const StreamStudy& study = analysis.study->of(frame.stream);
  const FrameProfile& slow = *analysis.study->profile_of(frame);
  const bool trusts_gpu_ranges = analysis.study->trusts_gpu_ranges();
  const Cause cause =
      find_cause(capture, slow, study.normal, study.pacing.kind == Pacing::Kind::in_step, trusts_gpu_ranges);
  const Holdup* holdup = analysis.study->holdup_of(frame);
  if (holdup == nullptr || cause.kind != Cause::Kind::call || !slow.waits.contains(cause.call) ||
      holdup->growth < cause.growth / 3)
    return {slow, study.normal, cause};
  Cause its = find_cause(capture, *holdup->slow, *holdup->normal, false, trusts_gpu_ranges);
  // If nothing is known of what the other thread did, the wait for it is all that can be named.
  return its.growth >= cause.growth / 10 ? Suspect{*holdup->slow, *holdup->normal, its, holdup}
                                         : Suspect{slow, study.normal, cause};
}

namespace {

/// Throttling is the cause if the lower clock alone accounts for most of what the GPU's or the thread's work grew by.
bool blame_throttling(const Analysis& analysis, const Suspect& suspect, SlowFrame& slow) {
  const Cause& cause = suspect.cause;
  const auto work = cause.waited_for_gpu ? &FrameProfile::gpu_busy : &FrameProfile::running;
  const Nanoseconds usual = suspect.normal.each(suspect.normal.*work), growth = suspect.slow.*work - usual;
  if (growth <= Nanoseconds{} || (!cause.waited_for_gpu && growth < cause.growth / 2)) return false;
  const std::optional<Throttling> found = analysis.sensors().throttling_of_frame(
      cause.waited_for_gpu ? Sensors::Side::gpu : Sensors::Side::cpu, interval_of(analysis.capture, slow.frame));
  if (!found || to_seconds(usual) * (found->from / found->to - 1) < to_seconds(growth) * 0.6) return false;
  slow.cause = throttled_cause;
  slow.cause_time = growth;
  slow.object = found->device;
  slow.detail =
      fmt::format("{}; {} for {}, normally {}", found->describe(),
                  cause.waited_for_gpu ? "the GPU was busy" : "the thread ran", in_ms(usual + growth), in_ms(usual));
  return true;
}

}  // namespace

std::string about_function(const CallStacks& stacks, const Blame& blame, const std::string& known_call) {
  const Function& function = stacks[blame.frame.function];
  std::vector<std::string> parts, called;
  for (const FunctionId callee : blame.callees) {
    const bool is_beside_it = stacks[callee].module == function.module;
    called.push_back(is_beside_it && function.module != python_module ? stacks[callee].name
                                                                      : stacks.describe({callee}));
  }
  if (called.size() > 1) parts.push_back("the time is spread over its calls of " + listed(called));
  if (called.size() == 1 && stacks[blame.callees.front()].name != known_call)
    parts.push_back("the function calls " + called.front());
  if (blame.caller) parts.push_back("the function is called from " + stacks.describe(*blame.caller));
  if (!function.debug_package.empty())
    parts.push_back(fmt::format("the package {} would name it", function.debug_package));
  return join(parts, "; ");
}

std::string describe_loading(const Analysis& analysis) {
  const std::optional<StreamId> id = analysis.selection.main_stream();
  if (!id || analysis.study->of(*id).sample.loading.empty()) return "";
  const FrameSample& sample = analysis.study->of(*id).sample;
  Nanoseconds time{};
  for (const std::uint32_t index : sample.loading) time += interval_of(analysis.capture, {*id, index}).length();
  const std::int64_t first_after = analysis.capture.streams[*id].frame_at(sample.loaded);
  return fmt::format("The start-up has {} of {} in all, which `--frames {}:` leaves out.",
                     counted(sample.loading.size(), "long frame"), in_ms(time), first_after);
}

SlowFrames::SlowFrames(const Analysis& analysis) : analysis_(analysis) {
  if (const auto& frame = analysis.capture.run.unfinished_frame)
    unfinished_ = analysis.study->of(frame->stream).unfinished;
}

std::optional<Blame> SlowFrames::blame(const FrameProfile& normal, const std::vector<StackSample>& samples, NameId call,
                                       Nanoseconds growth) {
  if (samples.empty()) return std::nullopt;
  return blamers_.try_emplace(&normal, analysis_.stacks(), normal).first->second.blame(samples, call, growth);
}

void SlowFrames::describe_function(SlowFrame& slow, NameId call) {
  if (!slow.blame) return;
  const CallStacks& stacks = analysis_.stacks();
  const auto wants_the_gil = [&](StackFrame each) { return takes_the_gil(stacks[each.function].name); };
  if (call != no_name && std::ranges::any_of(slow.blame->stack, wants_the_gil)) {
    // The line that wanted the lock back has done nothing wrong.
    slow.detail += "; it waited for Python's GIL, which another thread held";
    return slow.blame.reset();
  }
  slow.of_function = about_function(stacks, *slow.blame, slow.cause);
  if (!slow.of_function.empty()) slow.detail += "; " + slow.of_function;
}

void SlowFrames::explain(SlowFrame& slow) {
  const Suspect suspect = suspect_in(analysis_, slow.frame);
  if (blame_throttling(analysis_, suspect, slow)) return;
  const Explanation why(analysis_.capture, analysis_.capture.streams[slow.frame.stream].frame_at(slow.frame.index),
                        suspect);
  slow.cause = why.cause();
  slow.cause_time = why.growth();
  slow.object = why.object();
  slow.of_thread = why.holdup();
  slow.detail = slow.of_thread.empty() ? why.detail() : fmt::format("{}; {}", slow.of_thread, why.detail());
  if (suspect.holdup != nullptr) {
    slow.thread = suspect.holdup->thread;
    slow.cause_time = std::min(why.growth(), suspect.holdup->growth);
  }
  // Whatever a lock's holder did, the frame would not have been slow without the lock.
  if (const Wait* wait = suspect.holdup != nullptr ? &suspect.holdup->first_wait : nullptr;
      wait != nullptr && wait->end == Wait::End::unlock) {
    slow.detail = fmt::format("{}; there, {} grew: {}", slow.of_thread, slow.cause, why.detail());
    slow.cause = analysis_.capture.names[wait->span.name].text;
    slow.cause_time = suspect.holdup->growth;
    if (wait->object != no_name) slow.object = analysis_.capture.names[wait->object].text;
  }
  if (!why.has_function()) return;
  NameId call = suspect.cause.call;
  slow.blame = blame(suspect.normal, suspect.slow.samples, call, why.growth());
  // Of a tool that the app runs, the user can edit only the line that waits for it.
  const auto& threads = analysis_.capture.threads;
  if (suspect.holdup != nullptr &&
      threads[slow.thread].program != threads[presenter_of(analysis_.capture, slow.frame)].program &&
      (!slow.blame || !analysis_.stacks()[slow.blame->frame.function].is_named)) {
    call = suspect.holdup->first_wait.span.name;
    if (const std::optional<Blame> own = blame(analysis_.study->of(slow.frame.stream).normal,
                                               analysis_.study->profile_of(slow.frame)->samples, call, why.growth());
        own && analysis_.stacks()[own->frame.function].is_named) {
      slow.blame = own;
      slow.cause = analysis_.capture.names[call].text;
    }
  }
  describe_function(slow, call);
}

SlowFrame SlowFrames::explain_hang(const UnfinishedFrame& last) {
  const Capture& capture = analysis_.capture;
  const Presents& presents = capture.streams[last.stream].presents;
  const StreamStudy& study = analysis_.study->of(last.stream);
  SlowFrame slow{{last.stream, static_cast<std::uint32_t>(presents.size())},
                 last.time,
                 last.cause,
                 {},
                 "it never ended; " + last.whereabouts};
  slow.thread = presents.back().thread;
  for (const Wait& wait : study.unfinished_waits) {
    const std::string object = wait.object != no_name ? capture.names[wait.object].text : "an object";
    if (slow.object.empty()) slow.object = object;
    slow.detail += fmt::format("{} waits for {}", &wait == study.unfinished_waits.data() ? "; it" : ", which", object);
    if (wait.end == Wait::End::signal)
      slow.detail += ", which until then was always signalled by thread " + describe_thread(capture, wait.waker);
    if (wait.end == Wait::End::unlock) slow.detail += ", held by thread " + describe_thread(capture, wait.waker);
    if (wait.has_waker() && wait.waker == presents.back().thread) slow.detail += ", so this is a deadlock";
  }
  const auto blame_on = [&](ThreadId thread, const FrameProfile& normal) {
    const std::vector<StackSample>& samples = study.unfinished_samples.at(thread);
    const NameId call = samples.empty() ? no_name : std::ranges::max(samples, {}, &StackSample::weight).call;
    // Another thread may have been looked at only late in the hang.
    slow.blame = blame(normal, samples, call, thread == presents.back().thread ? last.time : last.time / 10);
    describe_function(slow, call);
    if (slow.blame) slow.thread = thread;
  };
  static const FrameProfile nothing{0};
  if (last.cause == "stopped") return slow;
  if (!study.unfinished_waits.empty() && study.unfinished_waits.front().has_waker())
    blame_on(study.unfinished_waits.front().waker, nothing);
  if (!slow.blame) blame_on(slow.thread, study.normal);
  return slow;
}

Nanoseconds SlowFrame::begin(const Capture& capture) const {
  const FrameStream& stream = capture.streams[frame.stream];
  return frame.index < stream.presents.size() ? frame_begin(stream, frame.index) : stream.presents.back().end;
}

std::optional<SlowFrame> SlowFrames::next() {
  const Capture& capture = analysis_.capture;
  if (const std::optional<UnfinishedFrame> last = std::exchange(unfinished_, {})) return explain_hang(*last);
  if (next_ == analysis_.study->slow_frames().size()) return std::nullopt;
  const FrameRef frame = analysis_.study->slow_frames()[next_++];
  SlowFrame slow{frame, interval_of(capture, frame).length()};
  slow.thread = presenter_of(capture, frame);
  slow.is_loading = analysis_.study->is_loading(frame);
  if (capture.has_events && analysis_.study->profile_of(frame) != nullptr) explain(slow);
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
    "preempted, stopped or throttled. "
    "Cause Time is how much it grew.\n"
    "Function is the innermost function of the app's own that has most of the growth, and Location is its line.\n"
    "Thread is the one that held the frame up, and Object is the file, shader, texture or lock that the time went on.\n"
    "Stack lists the functions from the outermost to the innermost.\n"
    "Phase is loading for the frames of the app's start-up, which come last, and otherwise running."};

}  // namespace frametap::inline reports
