#include "cli/profile.h"

#include <algorithm>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "cli/capture_range.h"
#include "cli/choosing.h"
#include "cli/command.h"
#include "cli/flags.h"
#include "cli/flight.h"
#include "cli/traced.h"

namespace frametap::inline cli {
namespace {

constexpr char profile_purpose[] = "Run a program and its children, record their calls and write a capture";
constexpr char profile_examples[] = R"(  frametap profile glmark2-es2 -b build:nframes=100
  frametap profile -o gears -f --duration 5 es2gears_x11
  frametap profile --skip-frames 60 --num-frames 600 -- ./game --level 3
  frametap profile --gpu calls --frame-marker Env.step python train.py
  frametap profile --keep-last 30s --save-on slow:50,hang,crash -o robot ./app
  frametap profile --gpu calls vkcube --c 100
  frametap profile --child-args kit=--/app/profilerBackend=tracy ./run-tests.sh
  frametap profile -t opengl -e vblank_mode=0 glxgears)";

/// Flags of nsys that scripts often pass. Each takes a value.
constexpr char ignored_flags[] =
    "-b,--backtrace -w,--show-output -x,--stop-on-exit "
    "--cpuctxsw --gpuctxsw --syscall --discard-environment "
    "--trace-fork-before-exec --gpu-metrics-device --gpu-metrics-devices "
    "--gpu-metrics-frequency --gpu-metrics-set --cuda-memory-usage --cuda-graph-trace --cuda-flush-interval "
    "--cuda-um-cpu-page-faults --cuda-um-gpu-page-faults --cudabacktrace --osrt-backtrace-depth "
    "--osrt-backtrace-stack-size --osrt-backtrace-threshold --nvtx-domain-include --nvtx-domain-exclude "
    "--sampling-period --samples-per-backtrace --python-sampling --python-backtrace "
    "--resolve-symbols --accelerator-trace";

bool contains(const std::vector<std::string>& list, const std::string& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

/// A comma starts a new variable only if NAME= follows it, so that values such as MESA_DEBUG=flush,context stay whole.
void add_variables(const std::string& list, RecordingOptions& options) {
  bool is_first = true;
  for (const std::string& item : split(list, ',')) {
    const std::size_t equals = item.find('=');
    if (equals != std::string::npos && equals > 0) {
      options.variables.emplace_back(item.substr(0, equals), item.substr(equals + 1));
    } else if (is_first) {
      fail("'{}' is not NAME=VALUE.", item);
    } else {
      options.variables.back().second += ',' + item;
    }
    is_first = false;
  }
}

std::optional<int> kill_signal(const std::string& value) {
  constexpr std::pair<std::string_view, int> signals[] = {
      {"sigterm", SIGTERM}, {"sigkill", SIGKILL}, {"sigint", SIGINT}, {"sighup", SIGHUP}, {"sigquit", SIGQUIT}};
  const std::string name = lower_case(value);
  if (name == "none") return std::nullopt;
  for (const auto& [known, number] : signals) {
    if (name == known || name == known.substr(3)) return number;
  }
  const std::int64_t number = parse_integer(value).value_or(0);
  if (number < 1 || number > SIGRTMAX) fail("'{}' is not none, sigterm, sigkill, sigint or a signal's number.", value);
  return static_cast<int>(number);
}

void add_window_flags(Flags& flags, RecordingOptions& options) {
  WindowOptions& window = options.window;
  flags.add("-y,--delay", "SEC", "Begin recording this long after the launch.",
            [&](const std::string& value) { window.delay = parse_time(value, in_seconds); });
  flags.add("-d,--duration", "SEC", "Record for this long, then end the app.", [&](const std::string& value) {
    // Scripts pass 0 to nsys for no limit.
    window.duration = parse_time(value, in_seconds);
    if (window.duration == Nanoseconds{}) window.duration.reset();
  });
  flags.add("--skip-frames", "N", "Begin recording after N frames.",
            [&](const std::string& value) { window.skip_frames = integer_value(value, 0); });
  flags.add("--start-frame-index", "N", "Begin recording with frame N.",
            [&](const std::string& value) { window.skip_frames = integer_value(value, 1) - 1; });
  flags.add("--duration-frames,--num-frames", "N", "Record N frames, then end the app.", [&](const std::string& value) {
    window.frame_count = integer_value(value, 0);
    if (window.frame_count == 0) window.frame_count.reset();
  });
  flags.add("--start-on-output", "TEXT", "Begin recording when the app prints this.", [&](const std::string& value) {
    if (value.empty()) fail("the text is empty. Give a part of a line that the app prints when it has loaded.");
    window.start_on_output = value;
  });
  flags.add("--stop-on-output", "TEXT", "Record until the app prints this, then end the app.",
            [&](const std::string& value) {
              if (value.empty()) fail("the text is empty. Give a part of a line that the app prints when it is done.");
              window.stop_on_output = value;
            });
  flags.add("--kill", "SIGNAL", "What ends the app: sigterm (the default), sigkill, a number, or none.",
            [&](const std::string& value) { options.kill_signal = kill_signal(value); });
  flags.add("--wait", "WHOM", "all (the default) waits for the app's leftover children too; primary does not.",
            [&](const std::string& value) {
              if (value != "all" && value != "primary") fail("'{}' is neither all nor primary.", value);
              options.wait_for_all = value == "all";
            });
  flags.offer("--kill", one_of({"sigterm", "sigkill", "sigint", "none"}));
  flags.offer("--wait", one_of({"all", "primary"}));
}

wire::GpuTiming gpu_timing(const std::string& value) {
  const std::vector<std::string> names(std::begin(gpu_timing_names), std::end(gpu_timing_names));
  const auto found = std::find(names.begin(), names.end(), lower_case(value));
  if (found == names.end())
    fail("'{}' is not frame, ranges, calls, shaders or none.{}", value, suggestion(value, names));
  return static_cast<wire::GpuTiming>(found - names.begin());
}

wire::GpuTiming nsys_gpu_timing(const std::string& value) {
  const std::string name = lower_case(value);
  if (name == "false" || name == "none") return wire::GpuTiming::none;
  if (name == "true" || name == "batch") return wire::GpuTiming::automatic;
  if (name != "individual") fail("'{}' is not true, false, batch, individual or none.", value);
  return wire::GpuTiming::calls;
}

/// The levels that were given. One alone holds for both APIs.
struct GpuFlags {
  std::optional<wire::GpuTiming> opengl;
  std::optional<wire::GpuTiming> vulkan;

  void apply(RecordingOptions& options) const {
    const auto by_default = [](bool is_traced) {
      return is_traced ? wire::GpuTiming::automatic : wire::GpuTiming::none;
    };
    options.opengl_timing = opengl.value_or(vulkan.value_or(by_default(options.trace_opengl)));
    options.vulkan_timing = vulkan.value_or(opengl.value_or(by_default(options.trace_vulkan)));
  }
};

void add_frame_flags(Flags& flags, RecordingOptions& options, GpuFlags& gpu) {
  flags.add("--gpu", "LEVEL", "Time the GPU by frame, by ranges too (the default), by calls or shaders too, or none.",
            [&](const std::string& value) { gpu.opengl = gpu.vulkan = gpu_timing(value); });
  flags.add("--opengl-gpu-workload", "VALUE", "",
            [&](const std::string& value) { gpu.opengl = nsys_gpu_timing(value); });
  flags.add("--vulkan-gpu-workload", "VALUE", "",
            [&](const std::string& value) { gpu.vulkan = nsys_gpu_timing(value); });
  flags.add("--frame-marker", "NAME", "A frame ends with this call, range, zone or Python function.",
            [&](const std::string& value) {
              if (value.empty())
                fail("the name is empty. Give that of a call, such as glReadPixels, or of a range or a zone.");
              options.frame_marker = value;
            });
  flags.add("--frame-marker-every", "N", "Only every Nth marker ends a frame, as when a step renders N cameras.",
            [&](const std::string& value) { options.frame_marker_every = marker_count_value(value); });
  flags.add_switch("--vsync", "With false, display times are not asked for, only inferred.", options.time_display);
  flags.offer("--gpu", one_of({"frame", "ranges", "calls", "shaders", "none"}));
}

void add_stack_flags(Flags& flags, RecordingOptions& options) {
  flags.add("-s,--sample", "SCOPE",
            "process-tree (the default) takes stacks of all the app's threads; none takes none.",
            [&](const std::string& value) {
              // nsys has the last two as well.
              if (!contains({"process-tree", "none", "cpu", "system-wide"}, value))
                fail("'{}' is neither process-tree nor none.", value);
              if (value == "system-wide") warn("frametap samples only the app's own processes.");
              options.takes_stacks = value != "none";
            });
  flags.add("--sampling-frequency", "HZ", "Stack samples for each second that a thread runs (1000).",
            [&](const std::string& value) {
              options.sampling_frequency = integer_value(value, 10);
              if (options.sampling_frequency > 10'000) fail("'{}' is more than 10000.", value);
            });
  add_symbols_flag(flags, options.symbol_folders);
  flags.offer("--sample", one_of({"process-tree", "none"}));
}

void add_exports(const std::string& list, ProfileOptions& options) {
  for (const std::string& name : split(list, ',')) {
    const std::optional<ExportOptions::Type> type = export_type(name == "json" ? "chrome" : name);
    if (type == ExportOptions::Type::ftap) continue;
    if (!type && name != "none") {
      warn(fmt::format("frametap does not export {}, and goes on without.{}", name, suggestion(name, export_types())));
    } else if (type && std::ranges::find(options.exports, *type) == options.exports.end()) {
      options.exports.push_back(*type);
      options.recording.exported_extensions.push_back(extension_of(*type));
    }
  }
}

void refuse_conflicts(const ProfileOptions& options) {
  const RecordingOptions& recording = options.recording;
  const WindowOptions& window = recording.window;
  if (window.range && !window.start_on_output.empty())
    fail("--capture-range and --start-on-output both say when to begin. Choose one.");
  if (options.tracy_address.empty()) return;
  if (!recording.command.empty())
    fail(
        "--tracy-connect takes the place of the app. Leave it out to start {}: its Tracy clients are found without it.",
        recording.command.front());
  if (window.range || window.starts_on_output() || !window.stop_on_output.empty() || window.delay > Nanoseconds{} ||
      !recording.child_rules.empty() || !recording.variables.empty() || recording.profile_python ||
      recording.flight.keep > Nanoseconds{})
    fail(
        "--keep-last, --delay, --start-on-output, --stop-on-output, --capture-range, --child-args, --env-var and "
        "--enable-python-profiling need an app that frametap starts. They do not go with --tracy-connect.");
}

/// Nothing after printing the help. `show` is shown the flags before they are parsed.
std::optional<ProfileOptions> read_profile_flags(const std::vector<std::string>& arguments,
                                                 const std::function<void(const Flags&)>& show = {}) {
  ProfileOptions options;
  RecordingOptions& recording = options.recording;
  std::vector<std::string> traced;
  std::vector<std::string> ignored;
  GpuFlags gpu;

  Flags flags("profile", "[--] APP [ARGS...]", profile_purpose, profile_examples);
  flags.add("-o,--output", "NAME", "Write NAME.ftap (report%n). Takes %p, %h, %n, %q{VAR}; none writes no file.",
            [&](const std::string& value) { recording.output = value; });
  flags.add_switch("-f,--force-overwrite", "Replace the capture if it exists.", recording.overwrite);
  flags.add("-t,--trace", "LIST", "What to record, or +LIST to add to the default. Frames are always recorded.",
            [&](const std::string& value) {
              for (const std::string& item : list_value(value)) traced.push_back(lower_case(item));
            });
  flags.add("--osrt-threshold", "NS", "Leave out OS calls shorter than this (1000).",
            [&](const std::string& value) { recording.os_threshold = parse_time(value, in_nanoseconds); });
  add_frame_flags(flags, recording, gpu);
  add_stack_flags(flags, recording);
  flags.add_switch("--enable-python-profiling", "Record each Python function as a zone.", recording.profile_python);
  flags.add_switch("--memory", "With false, the app's graphics memory is not followed.", recording.track_memory);
  flags.add_switch("--sensors", "With false, clocks, load, power and temperature are not sampled.",
                   recording.samples_sensors);
  add_window_flags(flags, recording);
  CaptureRangeFlags capture_range(flags);
  // `show` is for a benchmark, which measures whole runs.
  std::string needs_keep_last;
  if (!show) add_flight_flags(flags, recording.flight, needs_keep_last);
  flags.add("--child-args", "NAME=ARGS", "Add these arguments to every program named NAME that is started.",
            [&](const std::string& value) { add_child_rule(value, recording.child_rules); });
  flags.add("--tracy-connect", "HOST:PORT", "Record an app with Tracy that is running already, in place of APP.",
            [&](const std::string& value) {
              if (value.empty()) fail("the address is empty. Write it like localhost:8086.");
              options.tracy_address = value;
            });
  flags.add("--tag", "KEY=VALUE", "Store this in the capture, to group many captures by.",
            [&](const std::string& value) {
              const std::size_t equals = value.find('=');
              if (equals == 0 || equals == std::string::npos) fail("'{}' is not KEY=VALUE.", value);
              if (value.size() > 4096) fail("a tag has at most 4,096 bytes.");
              recording.tags[value.substr(0, equals)] = value.substr(equals + 1);
            });
  flags.add("-e,--env-var", "A=B,...", "Set these variables for the app.",
            [&](const std::string& value) { add_variables(value, recording); });
  flags.add_switch("-n,--inherit-environment", "With false, the app gets only the variables of --env-var.",
                   recording.inherit_environment);
  flags.add_switch("--stats", "Print every summary report in full at the end.", options.all_stats);
  flags.add("--export", "LIST", "Also write these types of `frametap export` beside the capture.",
            [&](const std::string& value) { add_exports(value, options); });
  for (const std::string& names : split(ignored_flags, ' ')) {
    flags.add(names, "VALUE", "",
              [&ignored, names](const std::string&) { ignored.push_back(split(names, ',').back()); });
  }
  flags.offer("--output", any_file());
  flags.offer("--trace", list_of(trace_values()));
  flags.offer("--export", list_of(export_types()));

  if (show) show(flags);
  const std::optional<std::vector<std::string>> command = flags.parse(arguments, Flags::Operands::end_the_flags);
  if (!command) return std::nullopt;
  if (command->empty() && options.tracy_address.empty())
    fail("profile needs a program to run, as in `frametap profile glxgears`.");
  recording.command = *command;
  options.flags_as_typed.assign(arguments.begin(), arguments.end() - static_cast<std::ptrdiff_t>(command->size()));
  if (!traced.empty()) apply_trace(traced, recording);
  gpu.apply(recording);
  capture_range.apply(recording, ignored);
  if (!needs_keep_last.empty() && recording.flight.keep == Nanoseconds{})
    fail("{} is for a flight recording. Add --keep-last, as in --keep-last 30s.", needs_keep_last);
  refuse_conflicts(options);
  if (!ignored.empty()) say(fmt::format("ignoring {}, which only nsys acts on.", join(ignored, ", ")));
  return options;
}

int profile_main(const std::vector<std::string>& arguments) {
  const std::optional<ProfileOptions> options = read_profile_flags(arguments);
  return options ? run_profile(*options) : 0;
}

}  // namespace

ProfileOptions parse_profile(const std::vector<std::string>& arguments) {
  return read_profile_flags(arguments).value_or(ProfileOptions{});
}

void show_profile_flags(const std::function<void(const Flags&)>& show) { read_profile_flags({"app"}, show); }

std::vector<std::string> profile_flag_names() {
  std::vector<std::string> names;
  show_profile_flags([&names](const Flags& flags) { names = flags.long_names(); });
  std::erase(names, "help");
  return names;
}

const Command profile_command{"profile", profile_purpose, profile_main, 125};

}  // namespace frametap::inline cli
