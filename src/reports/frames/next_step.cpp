#include "reports/frames/next_step.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/gpu/draw_sums.h"
#include "analysis/path/budget_rows.h"
#include "base/text.h"
#include "reports/devices.h"
#include "reports/frames/verdict_text.h"
#include "reports/stacks/stutter_sum.h"

namespace frametap::inline reports {
namespace {

using namespace std::chrono_literals;

/// What to do, to a part of the frame that takes so long.
struct Advice {
  std::string action;
  Nanoseconds time{};
  ThreadId thread = no_thread;  ///< The one that then has less to do.
  std::string remark;
};

class Adviser {
 public:
  Adviser(const Analysis& analysis, StreamId id)
      : analysis_(analysis),
        capture_(analysis.capture),
        id_(id),
        study_(analysis.study->of(id)),
        budget_(study_.budget),
        stacks_(analysis.stacks()),
        rows_(budget_rows(capture_, study_, stacks_)) {}

  [[nodiscard]] std::string sentence() const {
    const Advice advice = for_typical_frame();
    const bool is_paced =
        study_.verdict == Verdict::vsync || study_.verdict == Verdict::sleep || study_.verdict == Verdict::producer;
    if (std::string stutter =
            for_stutter(is_paced ? 0 : 1 - to_seconds(fastest_after(advice)) / to_seconds(budget_.frame));
        !stutter.empty())
      return stutter;
    if (study_.verdict == Verdict::vsync)
      return fmt::format(
          "Nothing needs to be faster: the app keeps up with the display, and waits for it for {} of each frame.",
          in_ms(budget_.of(Budget::Kind::display)));
    const Nanoseconds fastest = fastest_after(advice);
    const std::string gain = fastest < budget_.frame / 20
                                 ? "that is nearly all of it, so halving it would about double the frame rate"
                                 : fmt::format("that could raise {:.1f} FPS to at most {:.1f}",
                                               1 / to_seconds(budget_.frame), 1 / to_seconds(fastest));
    return fmt::format("{}, which takes {} of the {} frame: {}{}.", advice.action, in_ms(advice.time),
                       in_ms(budget_.frame), gain, advice.remark.empty() ? "" : "; " + advice.remark);
  }

 private:
  /// A frame cannot be shorter than the work that the GPU or the presenting thread does for it.
  [[nodiscard]] Nanoseconds fastest_after(const Advice& advice) const {
    Nanoseconds fastest = std::max(1ns, budget_.frame - advice.time - budget_.of(Budget::Kind::display));
    if (bound_of(study_.verdict) != Bound::gpu) fastest = std::max(fastest, study_.typical.certain_gpu());
    if (advice.thread != study_.presenter) fastest = std::max(fastest, study_.typical.work());
    if (const Pacing& pacing = study_.pacing;
        pacing.period && pacing.interval > 0 && pacing.kind > Pacing::Kind::unpaced)
      fastest = *pacing.period * std::max(pacing.interval, (fastest - 1ns) / *pacing.period + 1);
    return std::min(fastest, budget_.frame);
  }

  [[nodiscard]] const BudgetRow& largest(Budget::Kind kind) const {
    static const BudgetRow none{};
    const auto found = std::ranges::find(rows_, kind, &BudgetRow::kind);
    return found != rows_.end() ? *found : none;
  }

  [[nodiscard]] std::string on_thread(ThreadId thread) const {
    return thread == study_.presenter || thread == no_thread ? "" : " on thread " + describe_thread(capture_, thread);
  }

  static ThreadId thread_of(const BudgetRow& row) { return row.threads.empty() ? no_thread : *row.threads.begin(); }

  /// Such as "read on /dev/ttyS0 in poll_imu (imu.cpp:40)".
  [[nodiscard]] std::string call_of(const BudgetRow& row) const {
    return fmt::format(
        "{}{}{}{}", row.call != no_name ? capture_.names[row.call].text : "the wait",
        row.object != no_name ? " on " + capture_.names[row.object].text : "",
        row.frame ? " in " + (row.is_module ? function_of(row, stacks_) : stacks_.describe(*row.frame)) : "",
        on_thread(thread_of(row)));
  }

  [[nodiscard]] Advice about_call(const char* verb, const BudgetRow& row, bool is_work) const {
    return {fmt::format("{} {}", verb, call_of(row)), row.time, is_work ? thread_of(row) : no_thread};
  }

  [[nodiscard]] Advice for_typical_frame() const {
    using enum Budget::Kind;
    switch (study_.verdict) {
      case Verdict::own_thread:
      case Verdict::other_thread:
        return for_cpu(std::max({code, driver, kernel, cpu_wait},
                                [this](auto a, auto b) { return budget_.of(a) < budget_.of(b); }));
      case Verdict::gpu_saturated:
      case Verdict::gpu_in_turn:
        return for_gpu();
      case Verdict::sleep:
        return about_call("Unless this rate is intended, shorten the sleep in", largest(sleep), false);
      case Verdict::producer:
        return {"Raise the camera's rate, to shorten the wait for it", budget_.of(TimeUse::camera)};
      case Verdict::window_system:
        return {"Use a smaller window or a local display, to shorten the wait for the window system", budget_.of(io)};
      case Verdict::io:
        return about_call("Take out of the frame", largest(io), false);
      default:
        return about_call("Find out what ends", largest(unknown), false);
    }
  }

  [[nodiscard]] Advice for_cpu(Budget::Kind kind) const {
    const BudgetRow& row = largest(kind);
    if (kind == Budget::Kind::code) return for_code(row);
    if (kind == Budget::Kind::cpu_wait)
      return {"Run fewer threads or programs at once, to shorten the wait for a CPU", budget_.of(kind),
              study_.presenter};
    if (kind == Budget::Kind::kernel && row.call == no_name)
      return {"Allow perf to sample the kernel, to see into the time there" + on_thread(thread_of(row)), row.time,
              thread_of(row)};
    if (row.call != no_name && row.time > budget_.of(kind) / 2) return about_call("Spend less time in", row, true);
    return {fmt::format("Make fewer {} calls{}, to cut the work in them",
                        kind == Budget::Kind::driver ? "graphics" : "system",
                        row.call != no_name ? ", starting with " + call_of(row) : ""),
            budget_.of(kind), thread_of(row)};
  }

  /// The heaviest function if it is a good part of the frame, or else the one that holds most of the others.
  [[nodiscard]] Advice for_code(const BudgetRow& row) const {
    const bool stands_out = row.frame && !row.is_module && row.time >= budget_.frame / 5;
    const ThreadId thread =
        stands_out ? thread_of(row) : budget_.largest(Budget::Kind::code, Budget::Kind::code)->thread;
    std::vector<StackSample> samples;
    std::map<StackId, bool> is_wanted;
    Nanoseconds sampled{}, time{};
    for (const ThreadId each : stands_out ? row.threads : std::set{thread}) {
      for (const StackSample& sample : study_.on_path.at(each).on_path->samples) {
        const auto [entry, is_new] = is_wanted.try_emplace(sample.stack);
        if (is_new) {
          const std::vector<StackFrame> frames = stacks_.frames_of(sample.stack);
          entry->second = is_sample_of_code({sample.stack, no_name, no_name}, stacks_) &&
                          (!stands_out || frames[stacks_.own_frame(frames)].function == row.frame->function);
        }
        if (sample.kind == StackSample::Kind::cpu && entry->second) samples.push_back(sample), sampled += sample.weight;
      }
    }
    for (const Budget::Part& part : budget_.parts)
      time += part.kind == Budget::Kind::code && part.thread == thread ? part.time : 0ns;
    const FrameProfile nothing{0};
    const Owner highest = row.frame ? std::max(stacks_[row.frame->function].owner, Owner::library) : Owner::app;
    const std::optional<Blame> blame = Blamer(stacks_, nothing).blame(samples, no_name, sampled, highest);
    if (!blame) return {"Speed up the app's code" + on_thread(thread), time, thread};
    return {fmt::format("Speed up {}{}", stacks_.describe(blame->frame), on_thread(thread)),
            stands_out ? row.time : in_proportion(time, std::min(blame->growth, sampled), sampled), thread,
            about_function(stacks_, *blame, "")};
  }

  [[nodiscard]] Advice for_gpu() const {
    const Nanoseconds time = budget_.of(Budget::Kind::gpu);
    if (const std::optional<HeaviestDraws> heaviest = heaviest_draws(analysis_.reader, analysis_.selection)) {
      const auto& [target, shader] = *heaviest;
      // An app that draws into one target has all of its work there, which says nothing.
      const bool names_target = target && (!shader || (target->share > shader->share && target->share < 0.95));
      if (const std::optional<HeavyDraws>& most = names_target ? target : shader)
        return {fmt::format("{} {}", names_target ? "Shrink, or draw less into," : "Simplify, or draw less with,",
                            most->words),
                std::min(time, std::chrono::duration_cast<Nanoseconds>(study_.typical.certain_gpu() * most->share))};
    }
    NameId range = no_name;
    for (const auto& [id, amount] : study_.normal.parts) {
      // Of nested ranges, the innermost that has most of the work.
      if (is_gpu_range(capture_.names[id].category) && amount.time > study_.normal.gpu_busy / 2 &&
          (range == no_name || amount.time < study_.normal.of(range).time))
        range = id;
    }
    if (range != no_name && analysis_.study->trusts_gpu_ranges())
      return {"Reduce the GPU's work in " + capture_.names[range].text,
              std::min(time, study_.normal.each(study_.normal.of(range).time))};
    return {"Reduce the GPU's work", time, no_thread,
            capture_.is_imported() || has_rows_of<GpuDraws>(analysis_.reader)
                ? ""
                : "`frametap profile --gpu shaders` names its shaders and render targets"};
  }

  /// Empty unless the costliest stutter takes more than this share of the run.
  [[nodiscard]] std::string for_stutter(double least_share) const {
    constexpr std::size_t most_frames = 300;
    const FrameStream& stream = capture_.streams[id_];
    const Nanoseconds run = stream.presents[study_.range.last - 1].end - stream.presents[study_.range.first].end;
    for (const auto& [worst, frames, lost] : find_stutters(analysis_, most_frames)) {
      // The machine is at fault for these.
      if (worst.frame.stream != id_ || worst.cause == "preempted" || worst.cause == "stopped" || worst.cause.empty())
        continue;
      if (to_seconds(lost) <= std::max(least_share, 0.002) * to_seconds(run)) break;
      const bool is_code = worst.cause == "application code" && worst.blame;
      const std::string place = fmt::format(
          "{}{}{}{}", is_code ? "" : " in " + worst.cause, worst.object.empty() || is_code ? "" : " on " + worst.object,
          worst.blame ? " in " + stacks_.describe(worst.blame->frame) : "", on_thread(worst.thread));
      if (worst.frame.index == stream.presents.size()) return fmt::format("Fix the hang{}.", place);
      return fmt::format(
          "Fix the stutter{}: that could save {} in {}{}.", place, in_ms(lost), counted(frames, "slow frame"),
          analysis_.study->slow_frames().size() > most_frames ? fmt::format(" of the worst {}", most_frames) : "");
    }
    return "";
  }

  const Analysis& analysis_;
  const Capture& capture_;
  StreamId id_;
  const StreamStudy& study_;
  const Budget& budget_;
  const CallStacks& stacks_;
  std::vector<BudgetRow> rows_;
};

}  // namespace

std::string next_step(const Analysis& analysis) {
  const std::optional<StreamId> id = analysis.selection.main_stream();
  if (!id || !analysis.capture.has_events || analysis.study->of(*id).verdict <= Verdict::nothing_to_go_by) return "";
  return Adviser(analysis, *id).sentence();
}

}  // namespace frametap::inline reports
