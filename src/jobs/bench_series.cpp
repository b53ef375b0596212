#include "jobs/bench_series.h"

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "system/git.h"
#include "system/machine.h"

namespace frametap {

Series::Series(const Config& config, const std::string& name, const BenchOptions& options)
    : plan(make_plan(config.find(name), options.settings, options.app_arguments)) {
  std::vector<std::string> arguments = plan.profile_flags;
  arguments.emplace_back("--");
  arguments.insert(arguments.end(), plan.command.begin(), plan.command.end());
  try {
    profile_ = options.parse_profile(arguments);
  } catch (const Error& error) {
    fail("{}, benchmark {}: {}", config.path, name, error.what());
  }
  RecordingOptions& recording = profile_.recording;
  recording.variables.insert(recording.variables.end(), plan.variables.begin(), plan.variables.end());
  for (wire::GpuTiming* timing : {&recording.opengl_timing, &recording.vulkan_timing}) {
    if (*timing == wire::GpuTiming::none) *timing = wire::GpuTiming::frame;
  }
  if (const auto gpu = plan.settings.of_profile.find("gpu");
      gpu != plan.settings.of_profile.end() && lower_case(join(gpu->second, "")) == "none")
    say("a benchmark always has GPU frame time, so gpu = \"none\" is taken as \"frame\".");
  iteration = {.benchmark = name,
               .time = timestamp_now(),
               .note = options.note,
               .commit = git_commit(config.find(name).folder),
               .setup = plan.setup};
  side = {.name = name, .setup = plan.setup.text()};
}

bool Series::add_run(const Results& results, const std::string& stem, std::size_t of_runs) {
  const std::string title =
      of_runs > 1 ? fmt::format("{}, run {} of {}", plan.name, side.runs.size() + 1, of_runs) : plan.name;
  BenchRun run = run_once(plan, profile_, results, stem, title);
  Digest& digest = side.runs.emplace_back(std::move(run.digest));
  std::vector<std::string> variables;
  // Results get mailed around, and a value may be a password.
  for (const auto& [name, value] : plan.settings.env) variables.push_back(name);
  digest.conditions["benchmarks' variables"] = variables.empty() ? "none" : shell_line(variables);
  digest.conditions["options"] = plan.setup.options;
  digest.ended_early = digest.frames < static_cast<double>(plan.frames) && !digest.was_stopped;
  iteration.runs.push_back({run.stem,
                            {.conditions = digest.conditions,
                             .ended_early = digest.ended_early,
                             .frames = digest.frames,
                             .metrics = digest.metrics}});
  iteration.failure = run.failure;
  if (run.failure.empty() && side.runs.size() == 1) warn_of_shortfall(digest);
  return run.failure.empty();
}

void Series::warn_of_shortfall(const Digest& digest) const {
  const auto frames = static_cast<std::int64_t>(digest.frames);
  const bool was_warned = plan.frames > 0 && plan.frames < 100;
  if (frames > 0 && frames < 100 && !was_warned) {
    warn(fmt::format(
        "only {} frames were recorded, too few for a stable measurement. Make the app run for 100 or more.", frames));
  } else if (frames > 0 && frames < plan.frames && !plan.app_counts_frames) {
    warn(fmt::format("the app ended after {} of its {} frames.", frames, plan.frames));
  }
}

}  // namespace frametap
