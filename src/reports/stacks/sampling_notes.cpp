#include "reports/stacks/sampling_notes.h"

#include <fmt/format.h>

#include "model/diagnostics.h"
#include "reports/why_empty.h"

namespace frametap::inline reports {

std::string describe_sampler(const RunInfo& run) {
  const double rate = run.sample_period > Nanoseconds{} ? 1.003 / to_seconds(run.sample_period) : 0;
  switch (run.sampler) {
    case Sampler::none:
      return "only of calls and waits";
    case Sampler::perf:
      return fmt::format("perf, at {:.0f} Hz", rate);
    case Sampler::perf_without_kernel:
      return fmt::format("perf, at {:.0f} Hz, outside the kernel", rate);
    case Sampler::timers:
      return fmt::format("CPU-time timers, at {:.0f} Hz or the kernel's tick rate if that is lower", rate);
    default:
      return "";
  }
}

std::string why_not_sampled(const Capture& capture) {
  if (!capture.has_events) return why_not_in_file(capture);
  if (const Diagnostic* refused = capture.diagnostic(diagnostics::no_stack_samples)) return refused->message;
  if (capture.is_imported() || capture.run.sampler != Sampler::off) return "";
  return "it was recorded without stacks. Profile again, with no --sample none.";
}

std::string why_no_cpu_samples(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  std::string why = why_not_sampled(capture);
  if (const Diagnostic* stopped = capture.diagnostic(diagnostics::sampling_stopped)) why = stopped->message;
  if (why.empty() && !analysis.filter.as_typed.empty() && has_rows_of<StackSample>(analysis.reader))
    why = fmt::format("none passes the filter ({}). Widen it or leave it out.", analysis.filter.as_typed);
  if (why.empty() && capture.run.sampler == Sampler::timers)
    why =
        "no thread that the recorder is in ran for long enough. perf samples any program. To allow it: sudo sysctl "
        "kernel.perf_event_paranoid=1";
  if (why.empty()) why = capture.is_imported() ? "the file has none." : "no thread ran for long enough.";
  return fmt::format("no stack samples in {}: {}", capture.path, why);
}

std::string why_no_function(const Analysis& analysis) {
  std::string why = why_not_sampled(analysis.capture);
  if (why.empty() && analysis.capture.is_imported() && !has_rows_of<StackSample>(analysis.reader))
    why = "the file has no stacks.";
  if (!why.empty()) return "Function is n/a: " + why;
  return "Function is n/a where the thread was preempted or stopped, or no function has most of the growth in three "
         "samples or more. Location is n/a for code that was built without -g.";
}

std::vector<std::string> sampling_caveats(const Analysis& analysis, Nanoseconds sampled) {
  const Capture& capture = analysis.capture;
  std::vector<std::string> caveats;
  for (const DiagnosticType* type :
       {&diagnostics::samples_lost, &diagnostics::sampling_stopped, &diagnostics::stacks_not_read,
        &diagnostics::python_without_stacks, &diagnostics::no_libdw}) {
    if (const Diagnostic* found = capture.diagnostic(*type)) caveats.push_back(found->message);
  }
  if (capture.run.sampler != Sampler::perf_without_kernel) return caveats;
  Nanoseconds running{};
  for_each_row<StateSpan>(analysis.reader, [&](const StateSpan& span) {
    if (analysis.selection.keeps(span.thread))
      running += clipped(span, analysis.selection.begin(), analysis.selection.end()).running;
  });
  if (running - sampled > running / 10 && running > std::chrono::milliseconds(100))
    caveats.push_back(fmt::format(
        "The threads ran for {:.0f}% longer than this, in the kernel, where this user may not take samples. To allow "
        "that: sudo sysctl kernel.perf_event_paranoid=1",
        100 * to_seconds(running - sampled) / to_seconds(std::max(sampled, capture.run.sample_period))));
  return caveats;
}

}  // namespace frametap::inline reports
