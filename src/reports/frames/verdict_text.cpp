#include "reports/frames/verdict_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "reports/devices.h"

namespace frametap::inline reports {
namespace {

using namespace std::chrono_literals;

/// Whether the kind of part that the verdict names is the largest, but under half of the frame.
bool is_split(const StreamStudy& study) {
  using enum Budget::Kind;
  const Budget& budget = study.budget;
  const Bound bound = bound_of(study.verdict);
  const Nanoseconds most = std::max({budget.cpu(), budget.of(gpu), budget.of(io)});
  return (bound == Bound::cpu || bound == Bound::gpu || bound == Bound::io) && study.verdict != Verdict::producer &&
         most < (budget.frame - budget.of(display)) / 2;
}

/// A clause, or nothing.
std::string about_unmeasured_work(const Capture& capture, Api api) {
  const auto is_any = [&](auto accept) {
    return std::ranges::any_of(capture.names,
                               [&](const Name& name) { return name.category.api == api && accept(name); });
  };
  const bool is_traced = was_traced(capture, api);
  if (std::ranges::count(capture.run.compute_libraries, info(api).name) == 0 ||
      is_any([](const Name& name) { return is_gpu_call(name.category); }) ||
      (is_traced && !is_any([](const Name& name) { return name.traits.gpu_work; })))
    return "";
  return fmt::format("; the app has loaded {}, whose GPU work is not measured{}", info(api).name,
                     is_traced ? "" : fmt::format(" unless you add `-t +{}`", info(api).trace_value));
}

class VerdictText {
 public:
  VerdictText(const Capture& capture, const StreamStudy& study)
      : capture_(capture),
        study_(study),
        typical_(study.typical),
        budget_(study.budget),
        frame_(
            fmt::format("{} {} frame", study.sample.is_average ? "an average" : "a typical", in_ms(typical_.frame))) {}

  [[nodiscard]] std::string clause() const {
    using enum Budget::Kind;
    const std::string work = in_ms(typical_.work());
    switch (study_.verdict) {
      case Verdict::no_frames:
        break;
      case Verdict::nothing_to_go_by:
        return fmt::format(
            "A typical frame takes {}, but the capture has neither thread states nor OS calls to tell why",
            in_ms(study_.sample.median));
      case Verdict::wait_not_explained:
        return unexplained(*budget_.largest(unknown, unknown));
      case Verdict::own_thread:
      case Verdict::other_thread:
        return fmt::format("{}, and {}{}", work_on(budget_.largest(code, cpu_wait)->thread), gpu_load(),
                           other_parts(code, cpu_wait));
      case Verdict::gpu_saturated:
      case Verdict::gpu_in_turn: {
        const auto [call, time] = typical_.main_call(TimeUse::graphics_idle, TimeUse::graphics_busy);
        return fmt::format("The GPU is busy for {} of {}, while the thread works for {}{}{}",
                           in_ms(typical_.certain_gpu()), frame_, work,
                           call == no_name ? "" : fmt::format(" and waits {} in {}", in_ms(time), text_of(call)),
                           other_parts(gpu, gpu));
      }
      case Verdict::vsync:
        return fmt::format(
            "Frames come every {}, {}; the thread works for {} of that, and {}",
            in_ms(study_.sample.spread < study_.sample.median / 5 ? study_.sample.median : study_.sample.pace),
            display_rate(), work, gpu_load());
      case Verdict::sleep: {
        const Budget::Part& part = *budget_.largest(sleep, sleep);
        return fmt::format("{} sleeps in {} for {} of {}{}; {}", subject(part.thread), text_of(part.call),
                           in_ms(part.time), frame_, while_presenter_waits(part.thread), the_rest(part.thread));
      }
      case Verdict::io: {
        const Budget::Part& part = *budget_.largest(io, io);
        return fmt::format("{} spends {} of {} on input and output, most of it in {}{}; {}{}", subject(part.thread),
                           in_ms(budget_.of(io)), frame_, text_of(part.call), while_presenter_waits(part.thread),
                           the_rest(part.thread), other_parts(io, io));
      }
      case Verdict::producer: {
        const Budget::Part& part = *std::ranges::find(budget_.parts, TimeUse::camera, &Budget::Part::use);
        return fmt::format("{} waits {} of {} for a camera or another stream's producer, in {}{}; {}",
                           subject(part.thread), in_ms(budget_.of(TimeUse::camera)), frame_, text_of(part.call),
                           while_presenter_waits(part.thread), the_rest(part.thread));
      }
      case Verdict::window_system: {
        const Budget::Part& part = *budget_.largest(io, io);
        return fmt::format("{} waits {} of {} for the window system, mostly in {}; {}{}", subject(part.thread),
                           in_ms(budget_.of(TimeUse::window_socket)), frame_, text_of(part.call), the_rest(part.thread),
                           other_parts(io, io));
      }
    }
    return "There is no frame time to judge by: that takes two frames";
  }

 private:
  [[nodiscard]] std::string text_of(NameId call) const {
    return call != no_name ? capture_.names[call].text : "no recorded call";
  }

  [[nodiscard]] std::string pool_name(ThreadId thread) const {
    std::set<ThreadId> pool;
    for (const auto& [id, first] : budget_.pools) {
      if (first == budget_.pools.at(thread)) pool.insert(id);
    }
    return (pool.size() > 1 ? "pool " : "thread ") + describe_threads(capture_, pool);
  }

  [[nodiscard]] std::string subject(ThreadId thread) const {
    return thread == study_.presenter ? "The thread" : "The " + pool_name(thread);
  }

  [[nodiscard]] std::string work_on(ThreadId main) const {
    Nanoseconds its{};
    for (const Budget::Part& part : budget_.parts)
      its += part.kind <= Budget::Kind::cpu_wait && budget_.pools.at(part.thread) == budget_.pools.at(main) ? part.time
                                                                                                            : 0ns;
    const std::string work = fmt::format("at work for {} of {}{}", in_ms(budget_.cpu()), frame_, cpu_details());
    if (its > budget_.cpu() * 9 / 10)
      return fmt::format("{} is {}{}", subject(main), work, while_presenter_waits(main));
    return fmt::format("One thread after another is {}, with {} of that on the {}{}", work, in_ms(its),
                       main == study_.presenter ? "presenting one" : pool_name(main), while_presenter_waits(main));
  }

  [[nodiscard]] std::string while_presenter_waits(ThreadId thread) const {
    const auto [call, time] = typical_.main_call(TimeUse::unknown, TimeUse::unknown);
    if (thread == study_.presenter || call == no_name) return "";
    return fmt::format(", while the presenting thread waits {} in {}", in_ms(time), text_of(call));
  }

  [[nodiscard]] std::string the_rest(ThreadId thread) const {
    return fmt::format("{} works for {}, and {}", thread == study_.presenter ? "it" : "the presenting thread",
                       in_ms(typical_.work()), gpu_load());
  }

  [[nodiscard]] std::string unexplained(const Budget::Part& part) const {
    if (part.thread == no_thread)
      return fmt::format("For {} of {}, the thread waits for one of which nothing was recorded", in_ms(part.time),
                         frame_);
    const std::string spends = fmt::format("{} spends {} of {} in {}{}", subject(part.thread), in_ms(part.time), frame_,
                                           text_of(part.call), while_presenter_waits(part.thread));
    if (part.use == TimeUse::polling)
      return fmt::format("{} {} for {} of {}{}, and it is not known for which thread; {}", subject(part.thread),
                         part.call != no_name ? "polls with " + text_of(part.call) : "spins in a wait loop",
                         in_ms(part.time), frame_, while_presenter_waits(part.thread), gpu_load());
    if (part.use == TimeUse::unknown)
      return fmt::format("{}, and it is not known what ended that wait; {}", spends, the_rest(part.thread));
    return spends + (typical_.gpu ? ", and it is not certain what for: " + gpu_load()
                                  : ", and with no GPU time it is not known what for");
  }

  /// Where the largest kind of part is under half of the frame, the reader needs the others too. Every
  /// sentence gives the GPU's time already.
  [[nodiscard]] std::string other_parts(Budget::Kind first, Budget::Kind last) const {
    using enum Budget::Kind;
    if (!is_split(study_)) return "";
    std::vector<std::string> parts;
    for (const auto& [from, to, words] : {std::tuple{code, cpu_wait, "on the CPU"},
                                          {display, display, "waiting for a refresh"},
                                          {io, io, "on input and output"},
                                          {sleep, sleep, "asleep"},
                                          {unknown, unknown, "in waits that are not explained"}}) {
      if ((from != first || to != last) && budget_.of(from, to) >= budget_.frame / 10)
        parts.push_back(fmt::format("{} {}", in_ms(budget_.of(from, to)), words));
    }
    return parts.empty() ? "" : "; the frame also spends " + listed(parts);
  }

  [[nodiscard]] std::string gpu_load() const {
    if (!typical_.gpu) return "the GPU's time is not measured";
    const auto [busy, certain] = *typical_.gpu;
    return is_wide_doubt(busy - certain, busy)
               ? fmt::format("the GPU is busy for between {} and {}", in_ms(certain), in_ms(busy))
               : "the GPU is busy for " + in_ms(busy);
  }

  [[nodiscard]] std::string cpu_details() const {
    std::vector<std::string> details;
    for (const auto& [kind, words] : {std::pair{Budget::Kind::driver, " in driver calls"},
                                      {Budget::Kind::kernel, " in system calls"},
                                      {Budget::Kind::cpu_wait, " waiting for a CPU"}}) {
      if (budget_.of(kind) > budget_.cpu() / (kind == Budget::Kind::driver ? 10 : 5))
        details.push_back(in_ms(budget_.of(kind)) + words);
    }
    return details.empty() ? "" : fmt::format(" ({})", join(details, ", "));
  }

  [[nodiscard]] std::string display_rate() const {
    const Pacing& pacing = study_.pacing;
    if (!pacing.period) return "by all signs in step with the display, which gives no refresh rate";
    const bool skips = study_.sample.pace > *pacing.period * 3 / 2;
    return fmt::format("in step with the {:.1f} Hz display{}", 1 / to_seconds(*pacing.period),
                       skips ? fmt::format(" at swap interval {}", pacing.interval) : "");
  }

  const Capture& capture_;
  const StreamStudy& study_;
  const Breakdown& typical_;
  const Budget& budget_;
  std::string frame_;
};

}  // namespace

std::string in_ms(Nanoseconds time) {
  const int places = time >= 1ms || time == 0ns ? 1 : time >= 100us ? 2 : time >= 10us ? 3 : 4;
  return group_digits(fmt::format("{:.{}f}", 1000 * to_seconds(time), places)) + " ms";
}

const char* name_of(Bound bound) {
  constexpr const char* names[] = {"unknown", "cpu", "gpu", "vsync", "sleep", "io"};
  return names[static_cast<std::size_t>(bound)];
}

std::string headline_of(const Analysis& analysis) {
  constexpr const char* headlines[] = {"What limits it is not known", "Limited by the CPU",
                                       "Limited by the GPU",          "Paced by the display",
                                       "Paced by its own waits",      "Limited by input and output"};
  const std::optional<StreamId> id = analysis.selection.main_stream();
  if (!id || analysis.study->of(*id).sample.typical.empty()) return "No frames to judge by";
  if (!analysis.capture.has_events) return headlines[0];
  const StreamStudy& study = analysis.study->of(*id);
  return is_split(study) ? "Limited by several things in turn"
                         : headlines[static_cast<std::size_t>(bound_of(study.verdict))];
}

std::string explain_verdict(const Analysis& analysis) {
  if (!analysis.capture.has_events)
    return "The file does not say what the threads did. `frametap profile` records that.";
  const std::optional<StreamId> id = analysis.selection.main_stream();
  std::string sentence = id ? VerdictText(analysis.capture, analysis.study->of(*id)).clause()
                         : analysis.capture.progress.begin == analysis.capture.progress.end
                             ? "There are no frames to judge by, since nothing was recorded"
                         : analysis.capture.run.frame_marker.empty()
                             ? "There are no frames to judge by: the app never presented, and no loop was found in its "
                               "calls; name what ends a step with --frame-marker"
                             : "There are no frames to judge by, since the app never reached the frame marker";
  for (const Api api : {Api::cuda, Api::opencl}) sentence += about_unmeasured_work(analysis.capture, api);
  return sentence + ".";
}

}  // namespace frametap::inline reports
