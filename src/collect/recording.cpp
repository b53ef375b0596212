#include "collect/recording.h"

#include <sys/wait.h>

#include <cstdlib>

#include <fmt/format.h>
#include <re2/re2.h>
#include "base/message.h"
#include "base/secrets.h"
#include "base/text.h"
#include "collect/flight/flight_recorder.h"
#include "collect/output_file.h"
#include "collect/sources/app_sources.h"
#include "collect/sources/count_log.h"
#include "collect/sources/cue_log.h"
#include "collect/sources/libraries/system_call_log.h"
#include "collect/sources/live_requests.h"
#include "collect/sources/sensor_log.h"
#include "collect/sources/stacks/sampler_choice.h"
#include "collect/transport/handover.h"
#include "devices/sysfs.h"
#include "launch/app.h"
#include "launch/inheritance.h"
#include "launch/supervisor.h"
#include "live/server.h"
#include "model/diagnostics.h"
#include "system/machine.h"

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

/// With --kill none, how long after the window's end the calls that began in it get to return.
constexpr Nanoseconds time_to_return = 200ms;

wire::Clock choose_clock() {
  const char* variable = std::getenv("FRAMETAP_CLOCK");
  const std::string_view chosen = variable != nullptr ? variable : "";
  if (chosen.empty()) return counter_is_trusted() ? wire::Clock::counter : wire::Clock::monotonic;
  if (chosen != "counter" && chosen != "monotonic")
    fail("FRAMETAP_CLOCK is '{}'. Set it to counter or monotonic.", chosen);
  return chosen == "counter" ? wire::Clock::counter : wire::Clock::monotonic;
}

wire::Label label_of(const std::string& name) {
  return wire::label_of(name.data(), std::min(name.size(), wire::max_label_bytes));
}

wire::Label frame_marker_of(const RecordingOptions& options) {
  const std::string& name = options.frame_marker;
  if (name.empty()) return wire::no_marker;
  for (std::uint32_t id = 0; id < wire::function_count; ++id) {
    if (name != wire::name_of(wire::FunctionId{id})) continue;
    if (!wire::is_graphics(wire::FunctionId{id}) && !options.trace_os)
      fail("--frame-marker {} needs osrt in --trace.", name);
    return id;
  }
  return label_of(name);
}

/// Such as `step`, `Env.step` or `mujoco.mj_step`.
bool is_python_name(const std::string& name) {
  static const RE2 dotted(R"([\pL_][\pL\pN_]*(\.([\pL_][\pL\pN_]*|<locals>))*)");
  return RE2::FullMatch(name, dotted) && name != own_frame_mark && name != tracy_frame_mark;
}

/// A little off the round figure, so that the samples do not keep step with an app's own timer.
Nanoseconds sample_period_of(const RecordingOptions& options) {
  return options.takes_stacks ? Nanoseconds(1'003'009'000 / options.sampling_frequency) : 0ns;
}

wire::Settings settings_for(const RecordingOptions& options, wire::Clock clock, double tick_length) {
  // A little low, since the tick's length is rough as yet. The collector applies the exact threshold.
  const double threshold_ticks = static_cast<double>(options.os_threshold.count()) / tick_length * 0.99;
  const auto flag = [](bool value) { return value ? 1U : 0U; };
  const std::optional<CaptureRange>& range = options.window.range;
  wire::Settings settings{clock,
                          flag(options.trace_opengl),
                          flag(options.trace_vulkan),
                          flag(options.trace_os),
                          flag(options.trace_nvtx),
                          flag(options.trace_tracy),
                          flag(options.profile_python),
                          flag(options.track_memory),
                          static_cast<wire::Ticks>(threshold_ticks),
                          1 / tick_length,
                          options.opengl_timing,
                          options.vulkan_timing,
                          flag(options.time_display),
                          frame_marker_of(options),
                          range ? label_of(range->name) : 0,
                          range && range->domain ? label_of(*range->domain) : 0,
                          own_pid_namespace(),
                          static_cast<std::uint64_t>(sample_period_of(options).count()),
                          static_cast<std::uint32_t>(options.frame_marker_every)};
  settings.libraries = options.libraries;
  settings.preloaded = preloaded_among(options.named_libraries);
  settings.trace_system_calls = flag(options.trace_system_calls);
  settings.is_jetson = flag(options.libraries.has(wire::Library::cuda) && find_jetson(sysfs_root()));
  if (const std::string& name = options.frame_marker;
      settings.frame_marker > wire::no_marker && name.size() < sizeof settings.python_marker && is_python_name(name))
    name.copy(settings.python_marker, name.size());
  return settings;
}

/// Perf's records if this user may have them, and else the scheduler's statistics.
wire::StateSource open_state_source(pid_t app, std::optional<ContextSwitches>& switches, RunInfo& run) {
  const char* variable = std::getenv("FRAMETAP_THREAD_STATES");
  const std::string_view chosen = variable != nullptr ? variable : "";
  if (chosen == "none") return wire::StateSource::none;
  if (!chosen.empty() && chosen != "perf" && chosen != "schedstat") {
    fail("FRAMETAP_THREAD_STATES is '{}'. Set it to perf, schedstat or none.", chosen);
  }
  std::string& source = run.state_source = "scheduler statistics";
  if (chosen == "schedstat") return wire::StateSource::scheduler_statistics;
  try {
    switches.emplace(app);
  } catch (const Error& error) {
    if (chosen == "perf") fail("FRAMETAP_THREAD_STATES is perf, which is not to be had: {}.", error.what());
    source += fmt::format(" ({})", error.what());
    return wire::StateSource::scheduler_statistics;
  }
  source = "perf context switches";
  return wire::StateSource::context_switches;
}

std::string locate(const std::string& name, const Environment& environment) {
  const std::string search_path = environment.get("PATH").value_or("/usr/local/bin:/usr/bin:/bin");
  if (std::optional<std::string> program = find_program(name, search_path)) return *program;
  const bool is_here = name.find('/') == std::string::npos && find_program(name, ".");
  const std::size_t equals = name.find('=');
  std::string advice = name.find('/') == std::string::npos ? " It is not on the PATH." : "";
  if (is_here) advice = fmt::format(" For the one in this folder, write ./{}.", name);
  if (equals != std::string::npos && equals < name.find('/'))
    advice = fmt::format(" To set a variable, write -e {}.", without_secrets(name));
  throw LaunchError(fmt::format("cannot find the program '{}'.{}", without_secrets(name), advice), 127);
}

RunInfo describe_run(const RecordingOptions& options, const Environment& environment, wire::Clock clock) {
  RunInfo run{.command = options.command,
              .environment = environment.graphics_variables(),
              .tags = options.tags,
              .os_threshold = options.os_threshold};
  if (options.trace_opengl) run.traced.emplace_back("opengl");
  if (options.trace_vulkan) run.traced.emplace_back("vulkan");
  if (options.trace_os) run.traced.emplace_back("osrt");
  if (options.trace_nvtx) run.traced.emplace_back("nvtx");
  if (options.trace_tracy) run.traced.emplace_back("tracy");
  for (const char* const& name : wire::library_names) {
    if (options.libraries.has(static_cast<wire::Library>(&name - wire::library_names))) run.traced.emplace_back(name);
  }
  if (options.trace_system_calls) run.traced.emplace_back("syscall");
  run.version = "frametap " FRAMETAP_VERSION;
  run.started = timestamp_now();
  run.system = describe_system();
  run.cpu_governor = cpu_governor();
  run.clock = clock == wire::Clock::counter ? "processor counter" : "CLOCK_MONOTONIC";
  for (const auto& [api, timing] :
       {std::pair{Api::opengl, options.opengl_timing}, {Api::vulkan, options.vulkan_timing}}) {
    run.gpu_timing[api].level = timing == wire::GpuTiming::automatic
                                    ? GpuTiming::Level::ranges
                                    : static_cast<GpuTiming::Level>(static_cast<int>(timing) + 1);
  }
  if (options.profile_python) run.python = PythonProfiling::asked;
  run.follows_memory = options.track_memory;
  run.samples_sensors = options.samples_sensors;
  run.counts_uploads = options.trace_opengl;
  run.delay = options.window.delay;
  run.frame_marker = options.frame_marker;
  run.frame_marker_every = options.frame_marker_every;
  const WindowOptions& window = options.window;
  run.start_on_output = window.phases.start.empty() ? window.start_on_output : window.phases.start;
  run.stop_on_output = window.stop_on_output;
  for (const ChildRule& rule : options.child_rules) {
    std::string& all = run.child_args;
    all += fmt::format("{}{}={}", all.empty() ? "" : "; ", rule.name, shell_line(rule.words));
  }
  for (const char* variable : {"DISPLAY", "WAYLAND_DISPLAY"}) {
    const std::string value = environment.get(variable).value_or("");
    if (value.empty()) continue;
    std::string& display = run.display;
    display += fmt::format("{}{}={}", display.empty() ? "" : " ", variable, value);
  }
  hide_secrets(run);
  return run;
}

void run_to_end(const RecordingOptions& options, const Signals& signals, Handover& handover,
                std::optional<OutputWatch>& output, Collector& collector, const AppSources& sources,
                Supervisor& supervisor, std::optional<Turns>& turns, FlightRecorder* flight) {
  Target& target = collector.target();
  const Window& window = target.window;
  const auto is_shutting_down = [&] { return options.shutdown_timeout && window.was_closed_by_output(); };
  const auto after_window = [&](Nanoseconds now) {
    if (is_shutting_down() || (options.kill_signal && (options.range_ends_app || !window.was_closed_by_range()))) {
      const bool is_due = !is_shutting_down() || now - window.end() >= options.shutdown_timeout;
      if (is_due && !supervisor.is_ending_app() && sources.tracy.is_ready_for_end() &&
          sources.compute.is_ready_for_end())
        supervisor.end_app(options.kill_signal.value_or(SIGTERM), now);
    } else if (!collector.is_finished() && now - window.end() >= time_to_return && sources.compute.is_ready_for_end()) {
      collector.finish({ExitStatus::Kind::still_running});
      say("the capture is complete. The app runs on unrecorded, and frametap waits for it.");
    }
  };
  const auto watch = [&](std::vector<pollfd>& descriptors) {
    descriptors.push_back({signals.descriptor().get(), POLLIN, 0});
    handover.watch(descriptors);
  };
  collector.run(watch, [&] {
    if (collector.has_input()) handover.serve();
    const Nanoseconds now = target.now();
    supervisor.take_leftovers_as_daemons(
        options.leaves_daemons && !target.builder.has_living_surface() &&
        (sources.calls.has_outlived_measured_process() || supervisor.has_app_failed()));
    supervisor.update(now);
    if (turns) turns->update();
    if (flight != nullptr && supervisor.has_app_crashed()) flight->see_crash(supervisor.ending());
    if (supervisor.take_interrupt()) sources.hangs.see_interrupt(now);
    if (!supervisor.is_over() && now >= window.end()) after_window(now);
    return !supervisor.is_over();
  });
  if (output) output->finish(supervisor.left_running().empty());
  if (collector.is_finished()) return;
  // The last of the output may hold the stop text.
  collector.do_round();
  for (const RunningProcess& process : supervisor.left_running())
    target.findings.add(diagnostics::left_running, process.name);
  ExitStatus exit = supervisor.ending();
  exit.is_after_measurement = is_shutting_down();
  if (is_shutting_down() && exit.kind == ExitStatus::Kind::window_ended)
    exit.kind = ExitStatus::Kind::shutdown_timed_out;
  collector.finish(exit);
}

}  // namespace

RecordingResult record(const RecordingOptions& options) {
  Environment environment = options.inherit_environment ? Environment::of_this_process() : Environment();
  for (const auto& [name, value] : options.variables) environment.set(name, value);
  const std::string program = locate(options.command.front(), environment);
  const Linkage linkage = inspect_program(program);

  const wire::Clock clock = choose_clock();
  const double tick_length = measure_tick_length(clock);
  const wire::Settings settings = settings_for(options, clock, tick_length);
  const double call_cost = estimate_call_cost_ns(clock, tick_length);

  Signals signals;
  std::optional<OutputWatch> watch;
  if (options.window.starts_on_output() || !options.window.stop_on_output.empty()) watch.emplace(options.window);
  SharedMemory memory(settings);
  publish(options.child_rules, environment);
  Handover handover(memory);
  live::Server server(handover.socket_name() + live::socket_suffix);
  RunInfo run = describe_run(options, environment, clock);
  // Another kind of dynamic linker would complain of the recorder, or refuse to start the app.
  std::optional<std::string> other_nvtx_tool;
  if (linkage != Linkage::is_32_bit && linkage != Linkage::foreign) {
    const std::string recorder = find_recorder();
    environment.load_recorder(recorder, handover.channel(), options.named_libraries);
    if (options.trace_nvtx || options.window.range || !options.frame_marker.empty())
      other_nvtx_tool = environment.inject_into_nvtx(recorder);
  }

  App app(program, with_child_args(options.command, options.child_rules, memory.header().used_child_rules), environment,
          signals, watch);
  if (watch) watch->let_go();
  std::optional<ContextSwitches> switches;
  const wire::StateSource state_source = memory.header().state_source = open_state_source(app.pid(), switches, run);
  run.sample_period = sample_period_of(options);
  SamplerChoice sampler = choose_sampler(app.pid(), run.sample_period);
  run.sampler = sampler.kind;
  memory.header().samples_with_timers = sampler.kind == Sampler::timers ? 1 : 0;
  InstructionCounter instructions = options.counts_instructions ? InstructionCounter(app.pid()) : InstructionCounter();
  std::optional<SystemCalls> system_calls;
  std::string why_no_system_calls;
  try {
    if (options.trace_system_calls) system_calls.emplace(app.pid());
  } catch (const Error& error) {
    why_no_system_calls = error.what();
  }
  const bool is_flight = options.flight.keep > 0ns;
  std::optional<SavedFiles> saved_files;
  if (is_flight) saved_files.emplace(options.output, options.overwrite, app.pid(), options.flight);
  OutputFile output(is_flight ? "none" : options.output, options.overwrite, app.pid(), options.exported_extensions);
  const TerminalModes terminal;
  const TickScale scale(sample_clocks(clock), tick_length);
  app.start();
  let_go_of_inherited_descriptors();

  std::vector<std::string> child_names;
  for (const ChildRule& rule : options.child_rules) child_names.push_back(rule.name);
  const std::shared_ptr<store::BlockRing> ring = is_flight ? make_ring(options.flight) : nullptr;
  Collector collector(ring ? ring : store::file_sink(output.use()), {std::move(run), settings, options.window, scale});
  Target& target = collector.target();
  if (watch) collector.add(std::make_unique<CueLog>(target, *watch));
  const AppSources sources = add_app_sources(
      collector, {memory.header(), std::bind_front(&SharedMemory::chunk, &memory), call_cost, std::move(child_names)},
      state_source, std::move(switches), {std::move(sampler.perf), options.symbol_folders});
  collector.add(std::make_unique<CountLog>(target, std::move(instructions)));
  if (system_calls) collector.add(std::make_unique<SystemCallLog>(target, sources.states, std::move(*system_calls)));
  if (!why_no_system_calls.empty()) target.findings.add(diagnostics::no_system_calls, why_no_system_calls);
  if (options.samples_sensors) collector.add(std::make_unique<SensorLog>(target));
  if (sampler.kind == Sampler::none) target.findings.add(diagnostics::no_stack_samples, sampler.why_no_perf);
  FlightRecorder* flight = nullptr;
  live::Server::Save save;
  if (saved_files) {
    flight = &collector.add(
        std::make_unique<FlightRecorder>(target, sources, ring, std::move(*saved_files), options.flight));
    save = std::bind_front(&FlightRecorder::save_now, flight);
  }
  collector.add(std::make_unique<LiveRequests>(std::move(server), sources.answer, save));
  target.findings.add_obstacle(linkage, options.command.front());
  if (other_nvtx_tool) target.findings.add(diagnostics::other_nvtx_tool, *other_nvtx_tool);
  Supervisor supervisor(app, signals, options.wait_for_all);
  std::optional<Turns> turns;
  if (options.turns) turns.emplace(*options.turns, app, signals, supervisor, collector);
  run_to_end(options, signals, handover, watch, collector, sources, supervisor, turns, flight);
  if (WIFSIGNALED(*app.status())) terminal.restore();
  return {supervisor.exit_status(),
          supervisor.ended_by_ctrl_c(),
          output.path(),
          target.builder.span_count(),
          target.builder.present_count(),
          target.builder.writer().error(),
          target.findings.all(),
          flight != nullptr ? std::optional(flight->result()) : std::nullopt};
}

}  // namespace frametap::inline collect
