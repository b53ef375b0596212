#include "reports/frames/next_step.h"

#include <fmt/format.h>

#include <algorithm>

#include <cmath>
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
  bool is_shared = false;  ///< The presenting thread does some of it too.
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
    const std::size_t first = std::max(study_.range.first, first_timed(capture_.streams[id_]));
    const auto frames = static_cast<std::int64_t>(study_.range.last - first);
    Nanoseconds run{};
    for (std::size_t index = first; index < study_.range.last; ++index) run += frame_time(capture_.streams[id_], index);
    const Nanoseconds saved = std::min(run, (budget_.frame - fastest_after(advice)) * frames);
    // A pace that the app sets is probably intended, and one that the display sets cannot be beaten.
    const bool sets_pace = study_.verdict == Verdict::sleep || study_.verdict == Verdict::producer;
    if (std::string stutter = for_stutter(study_.verdict == Verdict::vsync ? 0ns
                                          : sets_pace                      ? run / 50
                                                                           : saved);
        !stutter.empty())
      return stutter;
    if (study_.verdict == Verdict::vsync)
      return fmt::format(
          "Nothing needs to be faster: the app keeps up with the display, and waits for it for {} of each frame.",
          in_ms(budget_.of(Budget::Kind::display)));
    const auto rate = [frames](Nanoseconds time) { return static_cast<double>(frames) / to_seconds(time); };
    const std::string gain =
        run - saved < run / 20
            ? "that is nearly all of it, so halving it would about double the frame rate"
            : fmt::format("that could raise {:.1f} FPS to at most {:.0f}", rate(run), std::ceil(rate(run - saved)));
    return fmt::format("{}, which takes {} of the {} frame: {}{}.", advice.action, in_ms(advice.time),
                       in_ms(budget_.frame), gain, advice.remark.empty() ? "" : "; " + advice.remark);
  }

 private:
  /// A frame cannot be shorter than the work that the GPU or the presenting thread does for it.
  [[nodiscard]] Nanoseconds fastest_after(const Advice& advice) const {
    using enum Budget::Kind;
    // Less work also means less waiting for a CPU.
    const Nanoseconds waits =
        advice.thread != no_thread
            ? in_proportion(budget_.of(cpu_wait), advice.time, std::max(advice.time, budget_.of(code, kernel)))
            : 0ns;
    Nanoseconds fastest = std::max(1ns, budget_.frame - advice.time - waits - budget_.of(display));
    if (bound_of(study_.verdict) != Bound::gpu) fastest = std::max(fastest, study_.typical.certain_gpu());
    if (advice.thread != study_.presenter && !advice.is_shared)
      fastest = std::max(fastest, study_.typical.of(TimeUse::code, TimeUse::kernel));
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

  [[nodiscard]] std::string on_threads(const std::set<ThreadId>& threads) const {
    return threads.size() > 1 ? " on " + describe_threads(capture_, threads)
           : threads.empty()  ? ""
                              : on_thread(*threads.begin());
  }

  static ThreadId thread_of(const BudgetRow& row) { return row.threads.empty() ? no_thread : *row.threads.begin(); }

  /// Such as "read on /dev/ttyS0 in poll_imu (imu.cpp:40)".
  [[nodiscard]] std::string call_of(const BudgetRow& row) const {
    return fmt::format(
        "{}{}{}{}", row.call != no_name ? capture_.names[row.call].text : "the wait",
        row.object != no_name ? " on " + capture_.names[row.object].text : "",
        row.frame ? " in " + (row.is_module ? function_of(row, stacks_) : stacks_.describe(*row.frame)) : "",
        on_threads(row.threads));
  }

  [[nodiscard]] Advice about_call(const char* verb, const BudgetRow& row, bool is_work) const {
    return {fmt::format("{} {}", verb, call_of(row)), row.time, is_work ? thread_of(row) : no_thread};
  }

  /// If the device that limits the frame was throttled for most of the time, and its full clock would save much.
  [[nodiscard]] std::optional<Advice> for_throttling() const {
    const Bound bound = bound_of(study_.verdict);
    if (bound != Bound::gpu && bound != Bound::cpu) return std::nullopt;
    const std::optional<Throttling> found = analysis_.sensors().throttling_in(
        bound == Bound::gpu ? Sensors::Side::gpu : Sensors::Side::cpu, analysis_.measured_time());
    if (!found || found->share < 0.5 || found->to > found->from * 0.8) return std::nullopt;
    const Nanoseconds work = bound == Bound::gpu ? budget_.of(Budget::Kind::gpu) : budget_.cpu();
    return Advice{fmt::format("Cool the {} or raise its power limit, to end its throttling", found->device),
                  std::chrono::duration_cast<Nanoseconds>(work * (1 - found->to / found->from)), no_thread,
                  found->describe(), true};
  }

  [[nodiscard]] Advice for_typical_frame() const {
    using enum Budget::Kind;
    if (const std::optional<Advice> advice = for_throttling()) return *advice;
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
        if (const NameId call = largest(io).call; call != no_name && capture_.names[call].category.api == Api::mpi)
          return about_call("Even out the ranks' work, or send less, to shorten", largest(io), false);
        return about_call("Do in the background, or less often, the", largest(io), false);
      case Verdict::wait_not_explained:
        return for_unknown();
      default:
        return {};
    }
  }

  [[nodiscard]] Advice for_cpu(Budget::Kind kind) const {
    const BudgetRow& row = largest(kind);
    if (kind == Budget::Kind::code) return for_code();
    if (kind == Budget::Kind::cpu_wait)
      return {"Run fewer threads or programs at once, to shorten the wait for a CPU", budget_.of(kind), no_thread};
    if (kind == Budget::Kind::kernel && row.call == no_name)
      return {"Allow perf to sample the kernel, to see into the time there" + on_thread(thread_of(row)), row.time,
              thread_of(row)};
    if (row.call != no_name && row.time > budget_.of(kind) / 2) return about_call("Spend less time in", row, true);
    return {fmt::format("Make fewer {} calls{}, to cut the work in them",
                        kind != Budget::Kind::driver ? "system"
                        : row.call != no_name && is_compute(capture_.names[row.call].category)
                            ? info(capture_.names[row.call].category.api).name
                            : "graphics",
                        row.call != no_name ? ", starting with " + call_of(row) : ""),
            budget_.of(kind), thread_of(row)};
  }

  [[nodiscard]] Advice for_unknown() const {
    const BudgetRow& row = largest(Budget::Kind::unknown);
    const Budget::Part& part = *budget_.largest(Budget::Kind::unknown, Budget::Kind::unknown);
    if (part.use != TimeUse::polling) return about_call("Find out what ends", row, false);
    Advice advice = about_call("Speed up the other thread's work, to shorten", row, false);
    advice.is_shared = true;
    const ThreadId other = study_.on_path.at(part.thread).polls_for;
    advice.remark = other != no_thread ? fmt::format("thread {} finishes just before the polling ends",
                                                     describe_thread(capture_, other))
                                       : "cpu_sum shows what the other threads do";
    return advice;
  }

  /// The function with the most time on all threads together.
  [[nodiscard]] BudgetRow heaviest_code() const {
    std::map<FunctionId, BudgetRow> sums;
    BudgetRow most = largest(Budget::Kind::code);
    for (const BudgetRow& row : rows_) {
      if (row.kind != Budget::Kind::code || !row.frame) continue;
      const auto [entry, is_new] = sums.try_emplace(row.frame->function, row);
      if (!is_new) entry->second.time += row.time, entry->second.threads.insert(row.threads.begin(), row.threads.end());
      if (entry->second.time > most.time) most = entry->second;
    }
    return most;
  }

  /// The heaviest function if it is a good part of the frame, or else the one that holds most of the others.
  [[nodiscard]] Advice for_code() const {
    BudgetRow row = heaviest_code();
    const bool stands_out = row.frame && !row.is_module && row.time >= budget_.frame / 5;
    if (!stands_out) {
      const ThreadId pool = budget_.pools.at(budget_.largest(Budget::Kind::code, Budget::Kind::code)->thread);
      row.threads.clear(), row.time = {};
      for (const Budget::Part& part : budget_.parts) {
        if (part.kind == Budget::Kind::code && budget_.pools.at(part.thread) == pool)
          row.threads.insert(part.thread), row.time += part.time;
      }
    }
    std::vector<StackSample> samples;
    std::map<StackId, bool> is_wanted;
    Nanoseconds sampled{};
    for (const ThreadId thread : row.threads) {
      for (const StackSample& sample : study_.on_path.at(thread).on_path->samples) {
        const auto [entry, is_new] = is_wanted.try_emplace(sample.stack);
        if (is_new) {
          const std::vector<StackFrame> frames = stacks_.frames_of(sample.stack);
          entry->second = stacks_.activity_in(sample.stack) == CallStacks::Activity::code &&
                          (!stands_out || frames[stacks_.own_frame(frames)].function == row.frame->function);
        }
        if (sample.kind == StackSample::Kind::cpu && entry->second) samples.push_back(sample), sampled += sample.weight;
      }
    }
    const FrameProfile nothing{0};
    const Owner highest = row.frame ? std::max(stacks_[row.frame->function].owner, Owner::library) : Owner::app;
    const std::optional<Blame> blame = Blamer(stacks_, nothing).blame(samples, no_name, sampled, highest);
    return {fmt::format("Speed up {}{}", blame ? stacks_.describe(blame->frame) : "the app's code",
                        on_threads(row.threads)),
            stands_out || !blame ? row.time : in_proportion(row.time, std::min(blame->growth, sampled), sampled),
            thread_of(row), blame ? about_function(stacks_, *blame, "") : "", row.threads.contains(study_.presenter)};
  }

  /// The heaviest kernel or copy, if CUDA and OpenCL have most of the GPU's time.
  [[nodiscard]] std::optional<Advice> for_compute(Nanoseconds time) const {
    const FrameProfile& normal = study_.normal;
    Nanoseconds all{};
    NameId most = no_name;
    for (const auto& [id, amount] : normal.parts) {
      if (const Category category = capture_.names[id].category; !is_gpu_call(category) || !is_compute(category))
        continue;
      all += amount.time;
      if (amount.time > normal.of(most).time) most = id;
    }
    if (most == no_name || all < normal.gpu_busy / 2) return std::nullopt;
    const Name& name = capture_.names[most];
    return Advice{fmt::format("On the GPU, {} {}",
                              name.category.role == Role::gpu_work ? "speed up the kernel" : "move less data with",
                              shortened(name.text, 200)),
                  std::min(time, normal.each(normal.of(most).time))};
  }

  [[nodiscard]] Advice for_gpu() const {
    const Nanoseconds time = budget_.of(Budget::Kind::gpu);
    if (const std::optional<Advice> advice = for_compute(time)) return *advice;
    if (const std::optional<HeaviestDraws> heaviest = heaviest_draws(analysis_.reader, analysis_.selection)) {
      const auto& [target, shader] = *heaviest;
      std::vector<std::string> ways;
      const double most = std::max(shader ? shader->share : 0, target && target->share < 0.95 ? target->share : 0);
      if (shader && shader->share >= most * 0.75) ways.push_back("simplify " + shader->words);
      // An app that draws into one target has all of its work there, which says nothing.
      if (target && (ways.empty() || (target->share >= most * 0.75 && target->share < 0.95)))
        ways.push_back("shrink " + target->words);
      if (!ways.empty())
        return {"On the GPU, " + join(ways, " or "),
                std::min(time, std::chrono::duration_cast<Nanoseconds>(study_.typical.certain_gpu() *
                                                                       (most > 0 && shader ? most : target->share)))};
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

  /// Empty unless the costliest stutter loses more time than this.
  [[nodiscard]] std::string for_stutter(Nanoseconds least) const {
    constexpr std::size_t most_frames = 300;
    const FrameStream& stream = capture_.streams[id_];
    const std::vector<Stutter> stutters = find_stutters(analysis_, most_frames);
    // The frames that were looked at stand for the rest.
    Nanoseconds seen{}, all{};
    for (const Stutter& stutter : stutters) seen += stutter.lost;
    for (const std::uint32_t index : study_.sample.slow) all += frame_time(stream, index) - study_.sample.median;
    for (const auto& [worst, frames, lost, each] : stutters) {
      // The machine is at fault for these.
      if (worst.frame.stream != id_ || worst.cause == "preempted" || worst.cause == "stopped" || worst.cause.empty())
        continue;
      const bool is_hang = worst.frame.index == stream.presents.size();
      if (!is_hang && in_proportion(std::max(all, seen), lost, seen) <= least) break;
      if (!is_hang && worst.cause == "application code" && !worst.blame) continue;
      if (worst.cause == throttled_cause)
        return fmt::format("Cool the {}, or raise its power limit: throttling cost {} in {}.", worst.object,
                           in_ms(lost), counted(frames, "slow frame"));
      const bool is_code = worst.cause == "application code" && worst.blame;
      const std::string place = fmt::format(
          "{}{}{}{}", is_code ? "" : " in " + worst.cause, worst.object.empty() || is_code ? "" : " on " + worst.object,
          worst.blame ? " in " + stacks_.describe(worst.blame->frame) : "", on_thread(worst.thread));
      if (is_hang) return fmt::format("Fix the hang{}.", place);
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
