#include "analysis/frames/spins.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "analysis/frames/pacing.h"

namespace frametap::inline analysis {
namespace {

using namespace std::chrono_literals;

/// How long after the GPU has finished, or after a refresh, a spinning call returns at the latest.
constexpr Nanoseconds reaction_time = 250us;
/// How far the GPU's clock may be from the CPU's.
constexpr Nanoseconds clock_error = 50us;

/// What a display that gives no refresh rate most likely has.
constexpr Nanoseconds usual_period = 16'675us;

/// Such a driver does the GPU's work inside any call.
bool draws_in_software(const Capture& capture) {
  static const RE2 software("llvmpipe|softpipe|SwiftShader");
  return RE2::PartialMatch(capture.run.device, software);
}

bool is_whole_refreshes(Nanoseconds step, Nanoseconds period) {
  const auto refreshes = std::llround(to_seconds(step) / to_seconds(period));
  return refreshes > 0 && std::chrono::abs(step - period * refreshes) < step / 200;
}

bool ends_at_a_display_time(const FrameStream& stream, std::size_t index, Nanoseconds end) {
  constexpr std::size_t most_queued = 3;
  for (std::size_t at = index - std::min(index, most_queued); at <= index && at < stream.shown.size(); ++at) {
    if (stream.shown[at] > 0ns && std::chrono::abs(end - stream.shown[at]) < reaction_time) return true;
  }
  return false;
}

std::int64_t last_interval(const FrameStream& stream) {
  return stream.swap_intervals.empty() ? 1 : std::max<std::int64_t>(stream.swap_intervals.back().interval, 1);
}

/// When each process's batches ended, in order.
std::map<ProcessId, std::vector<Nanoseconds>> batch_ends(const CaptureReader& reader) {
  std::map<ProcessId, std::vector<Nanoseconds>> ends;
  for_each_row<GpuWork>(reader, [&](const GpuWork& work) {
    if (work.is_batch() && work.is_measured) ends[reader.capture().threads[work.thread].process].push_back(work.end);
  });
  for (auto& [process, times] : ends) std::ranges::sort(times);
  return ends;
}

/// When the GPU last finished a batch during the stretch.
std::optional<Nanoseconds> last_end_in(const std::vector<Nanoseconds>& ends, const StateSpan& span) {
  const auto after = std::ranges::upper_bound(ends, span.end() + clock_error);
  if (after == ends.begin() || *std::prev(after) <= span.start) return std::nullopt;
  return std::min(*std::prev(after), span.end());
}

}  // namespace

Spins::Kind Spins::kind_of(const Name& name) {
  static const RE2 compiles(
      "gl(Compile|Link|Specialize|ProgramBinary|CreateShaderProgram|Get(Program|Shader)).*"
      "|vkCreate.*");
  static const RE2 only_waits("glFinish.*|e?glClientWaitSync.*|(egl|glX)Wait.*");
  static const RE2 trivial(
      "gl(Clear(Buffer[a-z]+|Color.*|Depth.*|Stencil)?|(Bind|Enable|Disable|Viewport|Scissor|Use|Uniform|Active|Blend"
      "|Depth|Stencil(Func|Op|Mask)|ColorMask|CullFace|Matrix|Load|Push|Pop|PixelStore|VertexAttrib|Is|BeginQuery"
      "|QueryCounter|WaitSync|Invalidate|Discard).*|Get(Error|Integer|Boolean|Float|Double|Query|Sync).*)");
  // CUDA spins by default. Its copies from pageable memory are also work of the thread's.
  if (is_call(name.category) && is_compute(name.category) && name.traits.blocking)
    return name.traits.gpu_work || name.category.api == Api::nvvideo ? Kind::blocking : Kind::only_waits;
  if (!is_graphics_call(name.category) || RE2::FullMatch(name.text, compiles)) return Kind::never_waits;
  if (name.traits.display_wait || RE2::FullMatch(name.text, only_waits)) return Kind::only_waits;
  if (name.traits.blocking) return Kind::blocking;
  return RE2::FullMatch(name.text, trivial) ? Kind::trivial : Kind::may_work;
}

Spins::Spins(const Capture& capture) : slack_(capture.threads.size()) {
  const bool is_software = draws_in_software(capture);
  for (const Name& name : capture.names)
    kinds_.add(is_software && !is_compute(name.category) ? Kind::never_waits : kind_of(name));
}

/// Calls that end a refresh apart are held by the display, unless something else in the frame keeps that beat.
std::vector<Nanoseconds> Spins::find_beats(const Capture& capture) const {
  std::vector<Nanoseconds> found(suspects_.size());
  const Suspect* previous = nullptr;
  for (std::size_t first = 0, last = 0; first < suspects_.size(); first = last) {
    const auto is_of_same_frame = [&](const Suspect& other) {
      return other.frame == suspects_[first].frame && other.span.thread == suspects_[first].span.thread;
    };
    std::size_t longest = first;
    for (; last < suspects_.size() && is_of_same_frame(suspects_[last]); ++last) {
      if (suspects_[last].span.duration > suspects_[longest].span.duration) longest = last;
    }
    const Suspect& suspect = suspects_[longest];
    const FrameStream& stream = capture.streams[suspect.frame.stream];
    const Suspect* before = std::exchange(previous, &suspect);
    const Nanoseconds period = stream.display.refresh.value_or(usual_period);
    if (ends_at_a_display_time(stream, suspect.frame.index, suspect.span.end())) {
      found[longest] = period;
      continue;
    }
    if (stream.display.kind != Display::Kind::window || before == nullptr || before->span.thread != suspect.span.thread)
      continue;
    const Nanoseconds step = suspect.span.end() - before->span.end();
    if (suspect.slack_before - before->slack_after > step / 20) continue;
    const Traits& traits = capture.names[suspect.span.inside].traits;
    if (is_whole_refreshes(step, period)) {
      found[longest] = period;
    } else if (!stream.display.refresh && (traits.draw || traits.present) && is_common_refresh_period(step, 0.005)) {
      found[longest] = step;
    }
  }
  return found;
}

void Spins::judge(const CaptureReader& reader) {
  if (suspects_.empty()) return;
  const Capture& capture = reader.capture();
  std::ranges::sort(suspects_, {}, [](const Suspect& s) { return std::pair(s.span.thread, s.span.start); });
  auto ends = batch_ends(reader);
  const std::vector<Nanoseconds> beats = find_beats(capture);
  std::vector<bool> has_sign(suspects_.size());

  // One call may show a sign by chance, so a sign counts only in a function that shows one in most of its frames.
  struct Habit {
    std::size_t frames = 0;
    std::size_t signs = 0;
    std::optional<FrameRef> last_frame;
  };
  std::map<NameId, Habit> habits;
  std::vector<std::optional<Nanoseconds>> gpu_done(suspects_.size());
  for (std::size_t i = 0; i < suspects_.size(); ++i) {
    const StateSpan& span = suspects_[i].span;
    const Kind kind = kinds_[span.inside];
    gpu_done[i] = last_end_in(ends[capture.threads[span.thread].process], span);
    has_sign[i] = beats[i] != 0ns || kind == Kind::trivial || kind == Kind::only_waits ||
                  gpu_done[i].value_or(span.start) > span.end() - reaction_time;
    Habit& habit = habits[span.inside];
    habit.frames += std::exchange(habit.last_frame, suspects_[i].frame) != suspects_[i].frame ? 1 : 0;
    habit.signs += has_sign[i] ? 1 : 0;
  }

  for (std::size_t i = 0; i < suspects_.size(); ++i) {
    const StateSpan& span = suspects_[i].span;
    const Habit& habit = habits[span.inside];
    Nanoseconds spinning{};
    if (has_sign[i] && habit.signs >= 3 && habit.signs * 2 >= habit.frames) {
      spinning = span.running;
      // Once the GPU is done, the next refresh is at most a period away. Beyond that, the call was at work.
      if (kinds_[span.inside] == Kind::may_work && beats[i] != 0ns)
        spinning = std::min(spinning, gpu_done[i].value_or(span.start) - span.start +
                                          beats[i] * last_interval(capture.streams[suspects_[i].frame.stream]));
    } else if (kinds_[span.inside] != Kind::may_work) {
      // A read-back waits for the GPU, and only then copies.
      const Nanoseconds until_done = gpu_done[i].value_or(span.start) - span.start;
      spinning = std::clamp(until_done - (span.duration - span.running), 0ns, span.running);
    }
    if (spinning > span.spinning)
      found_.emplace_hint(found_.end(), std::pair(span.thread, span.start),
                          Found{spinning - span.spinning, suspects_[i].frame, span.inside});
  }
  suspects_ = {};
}

StateSpan Spins::with_producer_judged(StateSpan span) {
  // Taking a picture that is ready may be work too, but not so much of it.
  constexpr Nanoseconds most_work = 5ms;
  if (!span.for_producer || shows_a_wait(span)) return span;
  span.for_producer = span.running >= most_work;
  if (!span.for_producer) span.inside = no_name;
  if (span.for_producer) span.spinning = span.running;
  return span;
}

StateSpan Spins::applied_to(StateSpan span) const {
  if (!may_be_spin(span)) return span;
  if (const auto found = found_.find({span.thread, span.start}); found != found_.end())
    span.spinning = std::min(span.running, span.spinning + found->second.time);
  return span;
}

}  // namespace frametap::inline analysis
