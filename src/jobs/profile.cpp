#include "jobs/profile.h"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>
#include "base/message.h"
#include "base/secrets.h"
#include "base/text.h"
#include "collect/attaching.h"
#include "jobs/overview.h"
#include "jobs/stats.h"
#include "launch/app.h"
#include "reports/frames/verdict_text.h"

namespace frametap::inline jobs {
namespace {

/// These clear the environment, and the system would not preload the recorder into them anyway.
void refuse_sudo(const std::vector<std::string>& command, std::vector<std::string> flags) {
  const std::string name = std::filesystem::path(command.front()).filename();
  if (name != "sudo" && name != "doas" && name != "pkexec") return;
  // sudo's own options stay with it. Some of them take a value.
  auto app = command.begin() + 1;
  while (app != command.end() && (app->starts_with('-') || app->find('=') < app->find('/'))) {
    const bool takes_value =
        app->size() == 2 && std::string_view("CDghpRTUu").find(app->back()) != std::string_view::npos;
    app += takes_value && app + 1 != command.end() ? 2 : 1;
  }
  std::error_code ignored;
  flags.insert(flags.begin(), {std::filesystem::read_symlink("/proc/self/exe", ignored), "profile"});
  flags.insert(flags.begin(), command.begin(), app);
  flags.insert(flags.end(), app, command.end());
  fail("the recorder cannot pass through {0}. Put {0} first:\n{1}", name, shell_line(without_secrets(flags)));
}

void print_flight(const FlightResult& flight, const ProfileOptions& options) {
  const FlightOptions& wanted = options.recording.flight;
  if (const WholeRun& all = flight.whole_run; all.mean > Nanoseconds{}) {
    say(fmt::format("the whole run had {} at {:.1f} FPS: median {}, P99 {}, longest {}, {}.",
                    counted(static_cast<std::uint64_t>(all.frames), "frame"), 1 / to_seconds(all.mean),
                    in_ms(all.median), in_ms(all.p99), in_ms(all.longest),
                    counted(static_cast<std::uint64_t>(all.slow_frames), "slow frame")));
  } else if (wanted.watches_frames()) {
    warn(
        "no frames were seen, so none was slow or hung. If the app never presents, name its step with --frame-marker.");
  }
  if (flight.files.empty()) {
    const bool has_failed = flight.write_error != 0 || flight.passed_over > 0;
    return say(has_failed ? "nothing was saved."
               : wanted.has_triggers()
                   ? "nothing was saved, since nothing happened that --save-on names."
                   : "nothing was saved. --save-on says when to save, and so does `frametap save`.");
  }
  const std::string& worst = flight.files.front().path;
  if (options.all_stats) run_stats({.input = {worst}, .console = stderr});
  say(fmt::format("kept {}{}. For the tables of the worst:\n{}", counted(flight.files.size(), "file"),
                  flight.passed_over > 0 ? fmt::format(", and had no room for {} more", flight.passed_over) : "",
                  shell_line({"frametap", "stats", worst.starts_with('-') ? "./" + worst : worst})));
}

void print_result(const RecordingResult& result, const ProfileOptions& options) {
  if (result.path.empty()) {
    for (const Diagnostic& diagnostic : result.diagnostics) {
      if (diagnostic.kind != Diagnostic::Kind::note) warn(diagnostic.message);
    }
    if (result.flight) return print_flight(*result.flight, options);
    say(fmt::format("saw {} and {}, and kept none of it (--output none).", counted(result.calls, "call"),
                    counted(result.frames, "frame")));
    return;
  }
  try {
    if (options.all_stats) {
      run_stats({.input = {result.path}, .console = stderr});
      std::fputc('\n', stderr);
    } else {
      // Two lines name the capture, and one names each export.
      print_overview(result.path, 2 + options.exports.size(), stderr);
    }
    const std::string argument = result.path.starts_with('-') ? "./" + result.path : result.path;
    say(fmt::format("wrote {}. For all of its tables:\n{}", result.path, shell_line({"frametap", "stats", argument})));
  } catch (const Error& error) {
    say(error.what());
  }
  if (result.write_error != 0) {
    warn(fmt::format("{} holds only the start of the run: {}.", result.path, describe_errno(result.write_error)));
  }
}

bool export_result(const RecordingResult& result, const ProfileOptions& options) {
  if (!result.path.empty()) return export_beside(result.path, options);
  if (result.flight) {
    const auto fails = [&](const SavedFile& file) { return !export_beside(file.path, options); };
    return std::ranges::count_if(result.flight->files, fails) == 0 && result.flight->write_error == 0;
  }
  if (!options.exports.empty()) warn("--output none keeps nothing to export.");
  return true;
}

}  // namespace

bool export_beside(const std::string& capture, const ProfileOptions& options) {
  bool wrote_all = true;
  for (const ExportOptions::Type type : options.exports) {
    try {
      run_export({.input = {capture}, .type = type, .output = {.overwrite = options.recording.overwrite}});
    } catch (const std::exception& error) {
      warn(error.what());
      wrote_all = false;
    }
  }
  return wrote_all;
}

int run_profile(const ProfileOptions& options) {
  if (options.tracy_address.empty()) refuse_sudo(options.recording.command, options.flags_as_typed);
  RecordingResult result;
  try {
    RecordingOptions recording = options.recording;
    recording.flight.explain = explain_frame;
    result = options.tracy_address.empty() ? record(recording) : attach_to_tracy(options.tracy_address, recording);
  } catch (const LaunchError& error) {
    say(error.what());
    return error.exit_status;
  }

  // A closed or full standard error must not replace the app's exit status.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  bool wrote_all = result.write_error == 0;
  if (!options.only_records) {
    print_result(result, options);
    wrote_all = export_result(result, options) && wrote_all;
  }
  // A shell leaves its loop or script only if the program died of the interrupt. It reports that as 130 too.
  if (result.ended_by_ctrl_c && parent_is_shell()) std::raise(SIGINT);
  constexpr int own_failure = 125;
  return result.exit_status == 0 && !wrote_all ? own_failure : result.exit_status;
}

}  // namespace frametap::inline jobs
