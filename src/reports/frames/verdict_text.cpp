#include "reports/frames/verdict_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace frametap::inline reports {
namespace {

using namespace std::chrono_literals;

class VerdictText {
 public:
  VerdictText(const Capture& capture, const StreamStudy& study)
      : capture_(capture), study_(study), typical_(study.typical) {}

  [[nodiscard]] std::string clause() const {
    const std::string frame =
        fmt::format("of {} {} frame", study_.sample.is_average ? "an average" : "a typical", in_ms(typical_.frame));
    switch (study_.verdict) {
      case Verdict::no_frames:
        break;
      case Verdict::nothing_to_go_by:
        return fmt::format(
            "A typical frame takes {}, but the capture has neither thread states nor OS calls to tell why",
            in_ms(study_.sample.median));
      case Verdict::wait_not_explained:
        return fmt::format("The thread spends {} {} in {}, and {}", in_ms(typical_.graphics_wait.in_call), frame,
                           call_of(typical_.graphics_wait), doubt());
      case Verdict::own_thread:
        return fmt::format("The thread is at work for {} {}{}, and {}", in_ms(typical_.cpu()), frame, cpu_details(),
                           gpu());
      case Verdict::other_thread:
        return fmt::format("The thread waits {} {} in {} while thread {} is at work for {}, and {}",
                           in_ms(typical_.lock.in_call), frame, call_of(typical_.lock),
                           name_of_thread(typical_.busiest_other), in_ms(typical_.busiest_other_busy), gpu());
      case Verdict::gpu_saturated:
      case Verdict::gpu_in_turn:
        return fmt::format("The GPU is busy for {} {}, while the thread works for {}{}", in_ms(typical_.certain_gpu()),
                           frame, in_ms(typical_.work),
                           typical_.graphics_wait.call == no_name
                               ? ""
                               : fmt::format(" and waits {} in {}", in_ms(typical_.graphics_wait.in_call),
                                             call_of(typical_.graphics_wait)));
      case Verdict::vsync:
        return fmt::format(
            "Frames come every {}, {}; the thread works for {} of that, and {}",
            in_ms(study_.sample.spread < study_.sample.median / 5 ? study_.sample.median : study_.sample.pace),
            display(), in_ms(typical_.work), gpu());
      case Verdict::sleep:
        return fmt::format("The thread {} {}; it works for {}, and {}", sleep(), frame, in_ms(typical_.work), gpu());
      case Verdict::io:
        return fmt::format(
            "The thread spends {} {} on input and output, most of it in {}; its other work takes {}, and {}",
            in_ms(typical_.io.time), frame, call_of(typical_.io), in_ms(typical_.work), gpu());
      case Verdict::producer:
        return fmt::format("The thread waits {}; it works for {}, and {}", wait_for_producer(frame),
                           in_ms(typical_.work), gpu());
      case Verdict::window_system:
        return fmt::format("The thread waits {} {} for the window system, mostly in {}; it works for {}, and {}",
                           in_ms(typical_.unexplained_wait()), frame, call_of(typical_.graphics_wait),
                           in_ms(typical_.work), gpu());
    }
    return "There is no frame time to judge by: that takes two frames";
  }

 private:
  [[nodiscard]] std::string call_of(const Breakdown::Share& share) const {
    return share.call != no_name ? capture_.names[share.call].text : "a graphics call";
  }

  [[nodiscard]] std::string gpu() const {
    if (!typical_.gpu) return "the GPU's time is not measured";
    const auto [busy, certain] = *typical_.gpu;
    return is_wide_doubt(busy - certain, busy)
               ? fmt::format("the GPU is busy for between {} and {}", in_ms(certain), in_ms(busy))
               : "the GPU is busy for " + in_ms(busy);
  }

  [[nodiscard]] std::string doubt() const {
    if (!typical_.gpu) return "with no GPU time it is not known what for";
    return fmt::format("it is not certain what for: {}", gpu());
  }

  [[nodiscard]] std::string cpu_details() const {
    std::vector<std::string> details;
    const Nanoseconds in_driver =
        std::min(typical_.cpu(), typical_.graphics_work.time + typical_.cpu() - typical_.work);
    if (in_driver > typical_.cpu() / 10) details.push_back(in_ms(in_driver) + " in driver calls");
    if (typical_.runnable > typical_.cpu() / 5) details.push_back(in_ms(typical_.runnable) + " waiting for a CPU");
    return details.empty() ? "" : fmt::format(" ({})", join(details, ", "));
  }

  [[nodiscard]] std::string name_of_thread(std::optional<ThreadId> id) const {
    const Thread& thread = capture_.threads[id.value_or(ThreadId{})];
    return fmt::format("{} ({})", thread.name, thread.tid);
  }

  [[nodiscard]] std::string wait_for_producer(const std::string& frame) const {
    constexpr char producer[] = "a camera or another stream's producer";
    if (typical_.thread_for_producer && typical_.lock.time > typical_.producer.time) {
      return fmt::format("{} {} in {} while thread {} waits for {}", in_ms(typical_.lock.in_call), frame,
                         call_of(typical_.lock), name_of_thread(typical_.thread_for_producer), producer);
    }
    return fmt::format("{} {} for {}, in {}", in_ms(typical_.producer.time), frame, producer,
                       call_of(typical_.producer));
  }

  [[nodiscard]] std::string display() const {
    const Pacing& pacing = study_.pacing;
    if (!pacing.period) return "by all signs in step with the display, which gives no refresh rate";
    const bool skips = study_.sample.pace > *pacing.period * 3 / 2;
    return fmt::format("in step with the {:.1f} Hz display{}", 1 / to_seconds(*pacing.period),
                       skips ? fmt::format(" at swap interval {}", pacing.interval) : "");
  }

  [[nodiscard]] std::string sleep() const {
    const Breakdown::Share& most = *std::max({&typical_.timer, &typical_.lock, &typical_.events},
                                             [](auto* a, auto* b) { return a->in_call < b->in_call; });
    if (typical_.blocked > most.in_call || most.call == no_name)
      return "is blocked, in no recorded call, for " + in_ms(typical_.blocked);
    return fmt::format("{} in {} for {}", &most == &typical_.timer ? "sleeps" : "waits", call_of(most),
                       in_ms(most.in_call));
  }

  const Capture& capture_;
  const StreamStudy& study_;
  const Breakdown& typical_;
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

const char* headline_of(Bound bound, bool has_frames) {
  constexpr const char* headlines[] = {"What limits it is not known", "Limited by the CPU",
                                       "Limited by the GPU",          "Paced by the display",
                                       "Paced by its own waits",      "Limited by input and output"};
  return has_frames ? headlines[static_cast<std::size_t>(bound)] : "No frames to judge by";
}

std::string explain_verdict(const Analysis& analysis) {
  if (!analysis.capture.has_events)
    return "The file does not say what the threads did. `frametap profile` records that.";
  const std::optional<StreamId> id = analysis.selection.main_stream();
  std::string sentence = id ? VerdictText(analysis.capture, analysis.study->of(*id)).clause()
                         : analysis.capture.progress.begin == analysis.capture.progress.end
                             ? "There are no frames to judge by, since nothing was recorded"
                         : analysis.capture.run.frame_marker.empty()
                             ? "There are no frames to judge by; for an app that never presents, use --frame-marker"
                             : "There are no frames to judge by, since the app never reached the frame marker";
  if (const std::vector<std::string>& loaded = analysis.capture.run.compute_libraries; !loaded.empty())
    sentence += fmt::format("; the app has loaded {}, whose GPU work is not measured", join(loaded, " and "));
  return sentence + ".";
}

}  // namespace frametap::inline reports
