#include "jobs/bench_series.h"

#include "base/error.h"
#include "base/message.h"
#include "base/secrets.h"
#include "base/text.h"
#include "import/registry.h"
#include "system/git.h"
#include "system/machine.h"

namespace frametap::inline jobs {

Series::Series(const Benchmark& benchmark, const BenchOptions& options, const std::string& pairing,
               const BuiltTree* tree)
    : plan(make_plan(benchmark, options.settings, options.app_arguments)), title(benchmark.name), tree_(tree) {
  const std::string& name = benchmark.name;
  const std::string commit = tree != nullptr ? tree->commit() : "";
  if (!commit.empty()) title += " at " + short_commit(commit);
  if (tree != nullptr) tree->take_in(plan);
  if (std::error_code ignored; !std::filesystem::is_directory(plan.cwd, ignored))
    fail("{} is to run in {}, which is not a folder. Check its cwd.", name, plan.cwd.string());
  std::vector<std::string> arguments = plan.profile_flags;
  arguments.emplace_back("--");
  arguments.insert(arguments.end(), plan.command.begin(), plan.command.end());
  try {
    profile_ = options.parse_profile(arguments);
  } catch (const Error& error) {
    fail("benchmark {}: {}", name, error.what());
  }
  RecordingOptions& recording = profile_.recording;
  recording.variables.insert(
      options.settings.of_profile.contains("env-var") ? recording.variables.begin() : recording.variables.end(),
      plan.variables.begin(), plan.variables.end());
  recording.window.phases = plan.phases;
  recording.counts_instructions = true;
  recording.shutdown_timeout = plan.shutdown_timeout;
  recording.leaves_daemons = !plan.settings.of_profile.contains("wait");
  profile_.only_records = plan.has_phases();
  for (wire::GpuTiming* timing : {&recording.opengl_timing, &recording.vulkan_timing}) {
    if (*timing == wire::GpuTiming::none) *timing = wire::GpuTiming::frame;
  }
  if (const auto gpu = plan.settings.of_profile.find("gpu");
      gpu != plan.settings.of_profile.end() && lower_case(join(gpu->second, "")) == "none")
    say("a benchmark always has GPU frame time, so gpu = \"none\" is taken as \"frame\".");
  phases = {{.iteration = {.benchmark = name,
                           .time = timestamp_now(),
                           .note = without_secrets(options.note),
                           .commit = commit.empty() ? git_commit(benchmark.folder) : commit,
                           .setup = plan.setup,
                           .pairing = pairing},
             .side = {.name = title, .pairing = pairing, .setup = plan.setup.text()}}};
  if (const std::string& of_runs = phases.front().iteration.commit; !of_runs.empty())
    recording.tags.try_emplace("commit", of_runs);
  before_runs_ = phases.front();
}

RunRequest Series::request(const std::string& count) const {
  return {&plan, profile_, stem, count.empty() ? title : title + ", " + count, records_whole_};
}

void Series::start_over(const Results& results) {
  has_started_over_ = true;
  for (const PhaseRuns& each : std::exchange(phases, {before_runs_})) {
    for (const Iteration::Run& run : each.iteration.runs) remove_run(results, run.stem);
  }
}

bool Series::add(BenchRun run, const Results& results) {
  records_whole_ = run.was_recorded_whole;
  if (runs() == 0) name_phases(run);
  std::vector<std::string> expected, found;
  for (const PhaseRuns& each : phases) expected.push_back(each.phase);
  for (const BenchRun::Part& part : run.parts) found.push_back(part.phase);
  if (run.failure.empty() && !std::ranges::is_permutation(expected, found)) {
    run.failure = fmt::format("it measured the phases {}, where the first run measured {}", first_few(found),
                              first_few(expected));
    say(fmt::format("{} failed: {}.", title, run.failure));
  }
  if (run.failure.empty() && tree_ != nullptr) {
    run.failure = tree_->check_origin(*open_capture(results.file(run.parts.front().stem, ".ftap")));
    if (!run.failure.empty()) say(fmt::format("{} failed: {}.", title, run.failure));
  }
  for (PhaseRuns& each : phases) {
    // A run that failed may lack the phase. The iteration then refers to the files that there are.
    const auto part = std::ranges::find(run.parts, each.phase, &BenchRun::Part::phase);
    add_part(part != run.parts.end() ? *part : run.parts.front(), each);
    if (run.failure.empty() && each.side.runs.size() == 1 && !has_started_over_) warn_of_shortfall(each);
  }
  fail_with(run.failure);
  return run.failure.empty();
}

void Series::fail_with(const std::string& clause) {
  for (PhaseRuns& each : phases) {
    if (each.iteration.failure.empty()) each.iteration.failure = clause;
  }
}

void Series::name_phases(const BenchRun& first) {
  phases.resize(first.parts.size(), PhaseRuns(phases.front()));
  for (std::size_t i = 0; i < phases.size(); ++i) {
    PhaseRuns& each = phases[i];
    each.phase = first.parts[i].phase;
    if (phases.size() > 1) each.side.name = each.iteration.benchmark = name_with_phase(plan.name, each.phase);
  }
}

void Series::add_part(BenchRun::Part part, PhaseRuns& to) const {
  Digest& digest = to.side.runs.emplace_back(std::move(part.digest));
  std::vector<std::string> variables;
  // Results get mailed around, and a value may be a password.
  for (const auto& [name, value] : plan.settings.env) variables.push_back(name);
  digest.conditions["benchmarks' variables"] = variables.empty() ? "none" : shell_line(variables);
  digest.conditions["options"] = plan.setup.options;
  digest.ended_early = digest.frames < static_cast<double>(plan.frames) && !digest.was_stopped;
  to.iteration.runs.push_back({part.stem,
                               {.conditions = digest.conditions,
                                .ended_early = digest.ended_early,
                                .contention = digest.contention,
                                .frames = digest.frames,
                                .metrics = digest.metrics}});
}

void Series::warn_of_shortfall(const PhaseRuns& phase) const {
  const auto frames = static_cast<std::int64_t>(phase.side.runs.front().frames);
  const bool was_warned = plan.frames > 0 && plan.frames < 100;
  const std::string where = phases.size() > 1 ? " in " + phase.phase : "";
  if (frames > 0 && frames < 100 && !was_warned) {
    warn(fmt::format(
        "only {} frames were recorded{}, too few for a stable measurement. Make the app run for 100 or more.", frames,
        where));
  } else if (frames > 0 && frames < plan.frames && !plan.app_counts_frames) {
    warn(fmt::format("the {} ended after {} of its {} frames.", plan.has_phases() ? "phase " + phase.phase : "app",
                     frames, plan.frames));
  }
}

}  // namespace frametap::inline jobs
