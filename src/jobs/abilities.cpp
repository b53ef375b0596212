#include "jobs/abilities.h"

#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "collect/sources/stacks/sampler_choice.h"
#include "launch/environment.h"
#include "system/context_switches.h"
#include "system/machine.h"
#include "system/scheduler.h"

namespace frametap::inline jobs {
namespace {

using Source = Sighting::Source;

constexpr const char *yes = "yes", *partly = "partly", *no = "no";

struct Ability {
  const char* available;
  std::string detail;
};

std::string problem_of(const Survey& survey, Source source) {
  const auto found = survey.problems.find(source);
  return found != survey.problems.end() ? found->second : "";
}

Ability recorder() {
  try {
    return {yes, find_recorder()};
  } catch (const Error& error) {
    return {no, error.what()};
  }
}

Ability gpu_time(const Survey& survey, Source source) {
  const bool is_vulkan = source == Source::vulkan;
  std::vector<std::string> timed;
  std::vector<std::string> gaps;
  for (const Gpu& gpu : survey.gpus) {
    const Sighting* seen = gpu.seen_by(source);
    if (seen == nullptr) continue;
    const std::string name = seen->name.get();
    if (seen->timestamps != Sighting::Has::yes) {
      gaps.push_back(name + " has no timestamps, which a newer driver may offer.");
      continue;
    }
    timed.push_back(name);
    if (!is_vulkan && name.starts_with("llvmpipe"))
      gaps.emplace_back(
          "llvmpipe's range times are estimates; GALLIUM_DRIVER=zink LIBGL_ALWAYS_SOFTWARE=1 gives true ones.");
  }
  if (const std::string problem = problem_of(survey, source); !problem.empty()) {
    gaps.push_back(fmt::format("{}: {}. Install or mend the GPU's driver, or {} to draw in software.",
                               is_vulkan ? "Vulkan" : "EGL", problem,
                               is_vulkan ? "mesa-vulkan-drivers" : "libegl-mesa0"));
  }
  const char* available = timed.empty() ? no : gaps.empty() ? yes : partly;
  if (!timed.empty()) gaps.insert(gaps.begin(), "On " + join(timed, ", ") + '.');
  return {available, join(gaps, " ")};
}

Ability device_memory(const Survey& survey) {
  std::vector<std::string> unknown;
  for (const Gpu& gpu : survey.gpus) {
    if (gpu.memory(survey.machine).used) continue;
    unknown.push_back(
        gpu.first(&Sighting::vendor_id) == nvidia_vendor_id
            ? fmt::format("{} needs NVML, and {}. In a container, add utility to NVIDIA_DRIVER_CAPABILITIES.",
                          gpu.text(&Sighting::name), problem_of(survey, Source::nvml))
            : gpu.text(&Sighting::name) + " needs a Vulkan driver with VK_EXT_memory_budget.");
  }
  const std::string nvml = problem_of(survey, Source::nvml);
  if (unknown.empty() && nvml.starts_with("a driver")) return {partly, "NVML: " + nvml + '.'};
  if (unknown.empty())
    return {survey.gpus.empty() ? no : yes,
            survey.gpus.empty() ? "No GPU was found." : "The memory of a profiled app is followed on any GPU."};
  return {unknown.size() < survey.gpus.size() ? partly : no, join(unknown, " ")};
}

Ability thread_states() {
  try {
    const ContextSwitches switches(getpid());
    return {yes, "From perf's context switches."};
  } catch (const Error& error) {
    return {has_scheduler_statistics() ? partly : no,
            fmt::format("Exact ones take perf's context switches, but {}. Set kernel.perf_event_paranoid to 2 or less, "
                        "or give the container CAP_PERFMON.",
                        error.what())};
  }
}

Ability stack_samples() {
  const SamplerChoice choice = choose_sampler(getpid(), std::chrono::hours(1));
  if (choice.kind == Sampler::perf) return {yes, "From perf."};
  const std::string remedy =
      "For the rest: sudo sysctl kernel.perf_event_paranoid=1, or give the container CAP_PERFMON.";
  if (choice.kind == Sampler::perf_without_kernel) return {yes, "From perf, but not of time in the kernel. " + remedy};
  return {partly, (choice.kind == Sampler::timers ? "From timers, at the kernel's tick rate. "
                                                  : "Only of slow calls and waits. ") +
                      remedy};
}

Ability display_times() {
  std::vector<std::string> displays;
  for (const char* variable : {"WAYLAND_DISPLAY", "DISPLAY"}) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0')
      displays.push_back(fmt::format("{}={}", variable, value));
  }
  if (!displays.empty())
    return {yes, fmt::format("For windows on {}, unless that is a virtual display with no refresh.",
                             join(displays, " or "))};
  return {no, "Neither WAYLAND_DISPLAY nor DISPLAY is set, so only an app that drives a screen itself has them."};
}

Ability steady_timing() {
  const std::string governor = cpu_governor();
  if (!governor.empty() && governor != "performance")
    return {partly,
            fmt::format(
                "The CPU's governor is {}, so its speed varies. Set it to performance; on a Jetson, run jetson_clocks.",
                governor)};
  if (!counter_is_trusted())
    return {partly,
            "The kernel does not trust the processor's counter, so each call costs more to time. Use a machine whose "
            "clocksource is that counter."};
  return {yes, "From the processor's counter."};
}

}  // namespace

std::string best_thread_states() {
  const char* available = thread_states().available;
  return available == yes ? "perf context switches" : available == partly ? "scheduler statistics" : "none";
}

Table describe_abilities(const Survey& survey) {
  const std::pair<const char*, Ability> all[] = {{"Calls, frames and annotations", recorder()},
                                                 {"GPU time, OpenGL", gpu_time(survey, Source::egl)},
                                                 {"GPU time, Vulkan", gpu_time(survey, Source::vulkan)},
                                                 {"Device memory in use", device_memory(survey)},
                                                 {"Thread states", thread_states()},
                                                 {"Stack samples", stack_samples()},
                                                 {"Display times", display_times()},
                                                 {"Steady timing", steady_timing()}};
  std::vector<Row> rows;
  for (const auto& [name, ability] : all) rows.push_back({name, ability.available, ability.detail});
  return {.columns = {{"Measure", Quantity::text},
                      {"Available", Quantity::text},
                      {"Detail", Quantity::text, Column::Overflow::wrapped}},
          .next_row = rows_from(std::move(rows))};
}

}  // namespace frametap::inline jobs
