#include "collect/sources/stacks/sampler_choice.h"

#include "base/error.h"

namespace frametap::inline collect {
namespace {

/// Earlier kernels raise the signal of a CPU-time timer in the interrupt, where it may end a system call early. This is
/// the release that gained CONFIG_POSIX_CPU_TIMERS_TASK_WORK, which cannot be turned off.
#if defined(__x86_64__)
constexpr std::pair first_kernel_with_safe_timers(5L, 9L);
#else
constexpr std::pair first_kernel_with_safe_timers(5L, 16L);
#endif

}  // namespace

SamplerChoice choose_sampler(pid_t app, Nanoseconds period) {
  const char* variable = std::getenv("FRAMETAP_SAMPLER");
  const std::string_view chosen = variable != nullptr ? variable : "";
  if (!chosen.empty() && chosen != "perf" && chosen != "timers")
    fail("FRAMETAP_SAMPLER is '{}'. Set it to perf or timers. --sample none turns stacks off.", chosen);
  if (period == Nanoseconds{}) return {};
  if (chosen == "timers") return {Sampler::timers};
  try {
    stacks::PerfSampler perf(app, period);
    return {perf.sees_kernel() ? Sampler::perf : Sampler::perf_without_kernel, std::move(perf)};
  } catch (const Error& error) {
    if (chosen == "perf") fail("FRAMETAP_SAMPLER is perf, which is not to be had: {}.", error.what());
    return {kernel_version() >= first_kernel_with_safe_timers ? Sampler::timers : Sampler::none, std::nullopt,
            fmt::format("perf was refused ({})", error.what())};
  }
}

}  // namespace frametap::inline collect
