#include "jobs/bench_run.h"

#include <unistd.h>

#include <ctime>
#include <deque>

#include <fcntl.h>
#include <sys/socket.h>
#include "base/error.h"
#include "base/message.h"
#include "base/output_files.h"
#include "base/text.h"
#include "bench/logged_run.h"
#include "bench/printed.h"
#include "compare/comparison_tables.h"
#include "compare/comparison_words.h"
#include "import/marked.h"
#include "import/registry.h"
#include "import/text/lines.h"
#include "jobs/export.h"
#include "jobs/overview.h"
#include "jobs/sides.h"
#include "model/diagnostics.h"
#include "output/writers.h"
#include "reports/why_empty.h"

namespace frametap::inline jobs {
namespace {

std::string usual_stem(const std::string& benchmark) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  char text[32];
  std::strftime(text, sizeof text, "%Y%m%d_%H%M%S", localtime_r(&now, &local));
  return fmt::format("benchmark_{}_{}", benchmark, text);
}

/// The app's last lines, which come before frametap's own summary.
std::string last_words_in(const std::string& log) {
  if (std::error_code ignored; std::filesystem::file_size(log, ignored) == 0) return "";
  const InputFile input = open_input(log);
  text::Lines lines(input.file, log, 200);
  std::deque<std::string> last;
  for (std::string_view line; lines.next(line) && !line.starts_with(overview_heading);) {
    if (!trim(line).empty()) last.emplace_back(line);
    if (last.size() > 8) last.pop_front();
  }
  return last.empty() ? "" : " The app's part of it ends with:\n  " + join({last.begin(), last.end()}, "\n  ");
}

std::string why_it_has_no_frames(const Plan& plan, const std::string& path) {
  const std::unique_ptr<CaptureReader> reader = with_frames(open_capture(path));
  const Capture& capture = reader->capture();
  const bool has_zones = has_any(capture, category::zone) || has_any(capture, category::nvtx_push_pop);
  // What has no frames to count may be measured by its zones.
  if (plan.frames == 0 && has_zones && capture.run.frame_marker.empty()) return "";
  if (!capture.streams.empty()) return "it recorded a single frame, and a frame time needs two";
  std::string why = why_no_frames_with(Analysis(*reader, {}, needs::nothing), "frame_marker in frametap.toml");
  if (const std::int64_t skipped = plan.settings.count("skip_frames").value_or(0); skipped > 0)
    why += fmt::format(" Its first {} are skipped.", counted(static_cast<std::uint64_t>(skipped), "frame"));
  return why.substr(0, why.find_last_not_of('.') + 1);
}

/// What an app does once it has printed its stop text is no part of the measurement, and only gets a warning.
void excuse_shutdown(const Plan& plan, const std::string& path, const std::string& title, RunEnding& ending) {
  if (!plan.settings.of_profile.contains("stop-on-output") || access(path.c_str(), F_OK) != 0) return;
  const std::unique_ptr<CaptureReader> reader = open_capture(path);
  if (const Diagnostic* unseen = reader->capture().diagnostic(diagnostics::stop_text_not_seen);
      unseen != nullptr && ending.exit_status == 0)
    warn(fmt::format("{}: {}", title, unseen->message));
  ExitStatus exit = reader->capture().run.exit;
  if (!std::exchange(exit.is_after_measurement, false)) return;
  if (ending.timed_out || exit.kind == ExitStatus::Kind::shutdown_timed_out ||
      exit.kind == ExitStatus::Kind::window_ended) {
    warn(
        fmt::format("{}: the app finished its measurement but did not exit, and was ended when {} was over. "
                    "The measurement counts.",
                    title, ending.timed_out ? "--timeout" : "--shutdown-timeout"));
  } else if (ending.exit_status != 0) {
    warn(fmt::format("{}: the app finished its measurement, and then ended {}. The measurement counts.", title,
                     exit.describe()));
  }
  ending = {};
}

/// Whether the app used a GPU and ended, while the recording waited in vain for its first present.
bool never_presented(const ProfileOptions& profile, const std::string& path) {
  const RecordingOptions& recording = profile.recording;
  if (recording.window.skip_frames == 0 || !recording.frame_marker.empty() || access(path.c_str(), F_OK) != 0)
    return false;
  try {
    const std::unique_ptr<CaptureReader> reader = open_capture(path);
    const Capture& capture = reader->capture();
    return capture.diagnostic(diagnostics::window_not_reached) != nullptr && !capture.run.device.empty() &&
           capture.run.exit.is_success();
  } catch (const Error&) {
    // The run is then reported as failed.
    return false;
  }
}

struct TimeLimit {
  TimeLimit(Nanoseconds asked, Nanoseconds patience)
      : is_asked_for(patience == Nanoseconds::max() || (asked > Nanoseconds{} && asked <= patience)),
        time(is_asked_for ? asked : patience) {}

  bool is_asked_for;
  Nanoseconds time;
};

std::string failure_of_run(const Plan& plan, const RunEnding& ending, const TimeLimit& limit, const Digest& digest) {
  if (ending.timed_out)
    return fmt::format(
        "it was still running after {:g} s, and was ended; {}", std::round(1e3 * to_seconds(limit.time)) / 1e3,
        limit.is_asked_for ? "--timeout sets that limit" : "--max-time was up, and no other run took a tenth of that");
  if (digest.flaw.kind == Flaw::Kind::app_failed) return "the app ended " + digest.flaw.detail;
  if (ending.exit_status != 0) return fmt::format("the app could not be run (status {})", ending.exit_status);
  if (digest.flaw.kind == Flaw::Kind::no_frames) return why_it_has_no_frames(plan, digest.path);
  return digest.flaw.exists() ? "the capture " + digest.flaw.predicate() : "";
}

void append_summary(const Plan& plan, const BenchRun::Part& run, const std::string& failure, const std::string& path) {
  std::FILE* out = fdopen(open_output(path, O_WRONLY | O_APPEND).release(), "a");
  if (out == nullptr) fail("cannot write {}: {}.", path, describe_errno(errno));
  try {
    // Without phases, the recording has printed this itself.
    if (plan.has_phases() && access(run.digest.path.c_str(), F_OK) == 0) print_overview(run.digest.path, 2, out);
  } catch (const Error& error) {
    say(error.what(), out);
  }
  const std::vector<Side> sides = {{"This run", {{.metrics = run.digest.metrics}}}};
  for (auto& [title, table] : tables_for_people(Comparison(sides, 1), SIZE_MAX, 0)) {
    put(fmt::format("\n ** {} of {}, with means where the Run Summary has medians:\n\n", title,
                    counted(static_cast<std::uint64_t>(run.digest.frames), "frame")),
        out);
    write_table(std::move(table), parse_format("column"), out);
  }
  if (!failure.empty()) put(fmt::format("\nThe run failed: {}.\n", failure), out);
  if (std::fclose(out) != 0) warn(fmt::format("the end of {} is missing: {}.", path, describe_errno(errno)));
}

void export_run(const Settings& settings, const ProfileOptions& profile, const Results& results,
                const std::string& stem) {
  if (profile.only_records) export_beside(results.file(stem, ".ftap"), profile);
  ExportOptions options{.input = {results.file(stem, ".ftap")}, .output = {.quiet = true}};
  if (settings.is_on("tracy")) {
    options.output.path = results.file(stem, ".tracy");
    run_export(options);
  }
  if (!settings.is_on("csv") && !settings.is_on("csv_self")) return;
  options.type = ExportOptions::Type::tracy_csv;
  options.output.path = results.file(stem, ".csv");
  options.csv = {.separator = separator_value(settings.text("csv_sep").value_or("tab")),
                 .self = settings.is_on("csv_self")};
  run_export(options);
}

void tell_of(const Digest& digest, const std::string& title) {
  const auto frames = static_cast<std::uint64_t>(digest.frames);
  std::string figures = frames > 0 ? counted(frames, "frame") : counted(digest.zones.size(), "zone");
  for (const char* name : {metric::frame_time.name, metric::gpu_time.name, isaac_gpu_time}) {
    if (const Metric* found = digest.find(name))
      figures += fmt::format(", {} {} ms", name == std::string_view(metric::frame_time.name) ? "frame time" : name,
                             short_number(found->sample.value));
  }
  say(fmt::format("{}: {}", title, figures));
}

/// It fills in the stem.
LoggedRun prepare(RunRequest& request, const Results& results) {
  ProfileOptions profile = request.profile;
  if (request.records_whole) {
    profile.recording.window.skip_frames = 0;
    profile.recording.window.frame_count.reset();
  }
  if (request.stem.empty()) request.stem = usual_stem(request.plan->name);
  Descriptor log = results.claim(request.stem);
  profile.recording.output = join(
      split(std::filesystem::absolute(results.file(request.stem, ".ftap")).lexically_normal().string(), '%'), "%%");
  return {request.plan, std::move(log), [profile] { return run_profile(profile); }};
}

BenchRun evaluate(const RunRequest& request, RunEnding ending, const TimeLimit& limit, const Results& results) {
  const auto& [its_plan, profile, stem, title, records_whole] = request;
  const Plan& plan = *its_plan;
  const std::string capture_path = results.file(stem, ".ftap");
  BenchRun run{{{{"", stem}, {.path = capture_path}}}, "", records_whole};
  try {
    excuse_shutdown(plan, capture_path, title, ending);
    if (records_whole && !ending.timed_out && ending.exit_status == 0)
      cut_to_steps(plan, profile.recording.window.skip_frames, results, stem);
    if (plan.has_phases() && !ending.timed_out && ending.exit_status == 0) {
      const std::vector<RunPart> parts = cut_into_phases(plan, results, stem);
      run.parts.clear();
      for (const RunPart& part : parts) run.parts.push_back({part, {.path = results.file(part.stem, ".ftap")}});
    }
    for (BenchRun::Part& part : run.parts) {
      if (ending.exit_status == 0 || access(part.digest.path.c_str(), F_OK) == 0)
        part.digest = read_run(results.file(part.stem, ".ftap"), results.file(part.stem, ".log"), {});
      if (run.failure.empty()) run.failure = failure_of_run(plan, ending, limit, part.digest);
      if (run.failure.empty())
        add_printed_figures(plan, results.file(part.stem, ".log"), overview_heading,
                            static_cast<std::size_t>(&part - run.parts.data()), run.parts.size(), part.digest);
      // An app that hangs or crashes as it exits has made all of its zones.
      if (run.failure.empty() || !part.digest.zones.empty()) export_run(plan.settings, profile, results, part.stem);
    }
  } catch (const Error& error) {
    if (run.failure.empty()) run.failure = error.what();
    if (run.failure.ends_with('.')) run.failure.pop_back();
  }
  if (const std::string log_path = results.file(run.parts.front().stem, ".log"); !run.failure.empty())
    say(fmt::format("{} failed: {}.\nThe log is {}.{}", title, run.failure, log_path, last_words_in(log_path)));
  for (const BenchRun::Part& part : run.parts) {
    if (run.failure.empty()) tell_of(part.digest, run.parts.size() > 1 ? title + ", " + part.phase : title);
    append_summary(plan, part, run.failure, results.file(part.stem, ".log"));
  }
  return run;
}

}  // namespace

BenchRun run_once(RunRequest request, const RunSetting& setting) {
  const TimeLimit limit(request.plan->timeout, setting.patience);
  std::vector<LoggedRun> runs;
  runs.push_back(prepare(request, setting.results));
  const RunEnding ending = run_logged(std::move(runs), limit.time,
                                      setting.progress.empty() ? request.title : setting.progress, setting.interrupts)
                               .front();
  if (request.records_whole || ending.timed_out ||
      !never_presented(request.profile, setting.results.file(request.stem, ".ftap")))
    return evaluate(request, ending, limit, setting.results);
  say(
      fmt::format("{}: the app ended before it presented a frame to measure. It runs again and is recorded whole, "
                  "so that its steps can be found. With --frame-marker, that is not needed.",
                  request.title));
  remove_run(setting.results, request.stem);
  request.records_whole = true;
  return run_once(std::move(request), setting);
}

std::array<BenchRun, 2> run_in_slices(RunRequest first, RunRequest second, Nanoseconds slice,
                                      const RunSetting& setting) {
  std::array<int, 2> link{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link.data()) != 0)
    fail("cannot start {}: {}.", first.title, describe_errno(errno));
  first.profile.recording.turns = {link[0], true, slice};
  second.profile.recording.turns = {link[1], false, slice};
  std::vector<LoggedRun> runs;
  runs.emplace_back(prepare(first, setting.results)).own = Descriptor(link[0]);
  runs.emplace_back(prepare(second, setting.results)).own = Descriptor(link[1]);
  const auto [shorter, longer] = std::minmax(first.plan->timeout, second.plan->timeout);
  const TimeLimit limit(shorter > Nanoseconds{} ? shorter + longer : shorter, setting.patience);
  const std::vector<RunEnding> endings = run_logged(std::move(runs), limit.time, setting.progress, setting.interrupts);
  return {evaluate(first, endings[0], limit, setting.results), evaluate(second, endings[1], limit, setting.results)};
}

void remove_run(const Results& results, const std::string& stem) {
  std::vector<std::string> extensions = {".ftap", ".log"};
  for (const std::string& type : export_types())
    extensions.push_back(extension_of(export_type(type).value_or(ExportOptions::Type{})));
  for (const std::string& extension : extensions) remove_file(results.file(stem, extension.c_str()));
}

}  // namespace frametap::inline jobs
