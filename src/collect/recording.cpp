#include "collect/recording.h"

#include <sys/wait.h>

#include <cstdlib>

#include "base/message.h"
#include "base/secrets.h"
#include "base/text.h"
#include "collect/collector.h"
#include "collect/output_file.h"
#include "collect/transport/handover.h"
#include "launch/app.h"
#include "launch/inheritance.h"
#include "launch/supervisor.h"
#include "live/server.h"
#include "system/machine.h"

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

// The collector polls, so that the app never has to wake it. Polling sooner while the app is busy keeps the chunks in
// use few enough to stay in the cache.
constexpr timespec busy_poll_interval{0, 500'000};
constexpr timespec idle_poll_interval{0, 4'000'000};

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

wire::Settings settings_for(const RecordingOptions& options, wire::Clock clock, double tick_length) {
  // A little low, since the tick's length is rough as yet. The collector applies the exact threshold.
  const double threshold_ticks = static_cast<double>(options.os_threshold.count()) / tick_length * 0.99;
  const auto flag = [](bool value) { return value ? 1U : 0U; };
  const std::optional<CaptureRange>& range = options.window.range;
  return {clock,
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
          own_pid_namespace()};
}

/// Perf's records if this user may have them, and else the scheduler's statistics.
wire::StateSource open_state_source(pid_t app, std::optional<ContextSwitches>& switches, RunInfo& run) {
  const char* variable = std::getenv("FRAMETAP_THREAD_STATES");
  const std::string_view chosen = variable != nullptr ? variable : "";
  if (chosen == "none") return wire::StateSource::none;
  if (!chosen.empty() && chosen != "perf" && chosen != "schedstat") {
    fail("FRAMETAP_THREAD_STATES is '{}'. Set it to perf, schedstat or none.", chosen);
  }
  std::string& source = run.facts[fact::thread_states] = "scheduler statistics";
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
              .os_threshold = options.os_threshold};
  if (options.trace_opengl) run.traced.emplace_back("opengl");
  if (options.trace_vulkan) run.traced.emplace_back("vulkan");
  if (options.trace_os) run.traced.emplace_back("osrt");
  if (options.trace_nvtx) run.traced.emplace_back("nvtx");
  if (options.trace_tracy) run.traced.emplace_back("tracy");
  run.facts = {
      {fact::version, "frametap " FRAMETAP_VERSION},
      {fact::started, timestamp_now()},
      {fact::system, describe_system()},
      {fact::clock, clock == wire::Clock::counter ? "processor counter" : "CLOCK_MONOTONIC"},
      {opengl_api.gpu_timing, gpu_timing_names[static_cast<std::size_t>(options.opengl_timing)]},
      {vulkan_api.gpu_timing, gpu_timing_names[static_cast<std::size_t>(options.vulkan_timing)]},
  };
  if (options.profile_python) run.facts[fact::python] = "asked";
  if (options.track_memory) run.facts[fact::memory] = "followed";
  if (options.window.delay > 0ns) run.facts[fact::delay] = std::to_string(options.window.delay.count());
  if (!options.frame_marker.empty()) run.facts[fact::frame_marker] = options.frame_marker;
  const WindowOptions& window = options.window;
  if (window.starts_on_output())
    run.facts[fact::start_on_output] = window.phases.start.empty() ? window.start_on_output : window.phases.start;
  if (!window.stop_on_output.empty()) run.facts[fact::stop_on_output] = window.stop_on_output;
  for (const ChildRule& rule : options.child_rules) {
    std::string& all = run.facts[fact::child_args];
    all += fmt::format("{}{}={}", all.empty() ? "" : "; ", rule.name, shell_line(rule.words));
  }
  if (const std::string governor = cpu_governor(); !governor.empty()) run.facts[fact::cpu_governor] = governor;
  for (const char* variable : {"DISPLAY", "WAYLAND_DISPLAY"}) {
    const std::string value = environment.get(variable).value_or("");
    if (value.empty()) continue;
    std::string& display = run.facts[fact::display];
    display += fmt::format("{}{}={}", display.empty() ? "" : " ", variable, value);
  }
  hide_secrets(run);
  return run;
}

void wait_for_work(const Signals& signals, const Handover& handover, const std::optional<live::Server>& server,
                   const TracyClients& tracy, const timespec& longest) {
  std::vector<pollfd> descriptors = {{signals.descriptor().get(), POLLIN, 0}};
  handover.watch(descriptors);
  tracy.watch(descriptors);
  if (server) server->watch(descriptors);
  ppoll(descriptors.data(), descriptors.size(), &longest, nullptr);
}

void run_to_end(const RecordingOptions& options, const Signals& signals, Handover& handover,
                std::optional<live::Server> server, std::optional<OutputWatch>& watch, Collector& collector,
                Supervisor& supervisor) {
  const auto look_at_output = [&] {
    while (const std::optional<OutputWatch::Sighting> seen = watch ? watch->take_sighting() : std::nullopt)
      collector.see_cue(seen->cue, text_of(seen->name), seen->time);
  };
  const auto is_shutting_down = [&] { return options.shutdown_timeout && collector.window().was_closed_by_output(); };
  bool is_collecting = true;
  std::size_t records = 0;
  while (!supervisor.is_over()) {
    const Nanoseconds awake_until = collector.now();
    wait_for_work(signals, handover, server, collector.tracy(),
                  records >= wire::Chunk::capacity / 4 ? busy_poll_interval : idle_poll_interval);
    collector.stops().add_sleep(collector.now() - awake_until);
    handover.serve();
    if (server) server->receive();
    look_at_output();
    records = is_collecting ? collector.drain() : 0;
    if (server) server->answer(std::bind_front(&Collector::answer, &collector));
    const Nanoseconds now = collector.now();
    supervisor.take_leftovers_as_daemons(options.leaves_daemons && !collector.has_process_with_frames() &&
                                         (collector.has_outlived_measured_process() || supervisor.has_app_failed()));
    supervisor.update(now);
    if (supervisor.is_interrupted() && is_collecting) collector.see_interrupt();
    if (supervisor.is_over() || now < collector.window().end()) continue;

    if (is_shutting_down()) {
      if (now - collector.window().end() >= options.shutdown_timeout && !supervisor.is_ending_app() &&
          collector.tracy().is_ready_for_end())
        supervisor.end_app(options.kill_signal.value_or(SIGTERM), now);
    } else if (options.kill_signal && (options.range_ends_app || !collector.window().was_closed_by_range())) {
      if (!supervisor.is_ending_app() && collector.tracy().is_ready_for_end())
        supervisor.end_app(*options.kill_signal, now);
    } else if (is_collecting && now - collector.window().end() >= time_to_return) {
      collector.finish("after the window, unrecorded");
      is_collecting = false;
      server.reset();
      say("the capture is complete. The app runs on unrecorded, and frametap waits for it.");
    }
  }
  if (watch) watch->finish(supervisor.left_running().empty());
  if (!is_collecting) return;
  look_at_output();
  for (const RunningProcess& process : supervisor.left_running())
    collector.findings().add(Finding::left_running, process.name);
  if (!is_shutting_down()) return collector.finish(supervisor.ending());
  collector.finish(after_measurement +
                   (supervisor.has_ended_app() ? "by frametap, when shutdown_timeout was over" : supervisor.ending()));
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
    environment.load_recorder(recorder, handover.channel());
    if (options.trace_nvtx || options.window.range || !options.frame_marker.empty())
      other_nvtx_tool = environment.inject_into_nvtx(recorder);
  }

  App app(program, with_child_args(options.command, options.child_rules, memory.header().used_child_rules), environment,
          signals, watch);
  if (watch) watch->let_go();
  std::optional<ContextSwitches> switches;
  const wire::StateSource state_source = memory.header().state_source = open_state_source(app.pid(), switches, run);
  OutputFile output(options.output, options.overwrite, app.pid(), options.exported_extensions);
  const TerminalModes terminal;
  const TickScale scale(sample_clocks(clock), tick_length);
  app.start();
  let_go_of_inherited_descriptors();

  std::vector<std::string> child_names;
  for (const ChildRule& rule : options.child_rules) child_names.push_back(rule.name);
  Collector collector(memory.header(), std::bind_front(&SharedMemory::chunk, &memory), output.use(),
                      {std::move(run), settings, options.window, scale, call_cost, options.frame_marker, state_source,
                       std::move(switches), std::move(child_names)});
  collector.findings().add_obstacle(linkage, options.command.front());
  if (other_nvtx_tool) collector.findings().add(Finding::other_nvtx_tool, *other_nvtx_tool);
  Supervisor supervisor(app, signals, options.wait_for_all);
  run_to_end(options, signals, handover, std::move(server), watch, collector, supervisor);
  if (WIFSIGNALED(*app.status())) terminal.restore();
  return {supervisor.exit_status(),         supervisor.ended_by_ctrl_c(),        output.path(),
          collector.builder().span_count(), collector.builder().present_count(), collector.write_error(),
          collector.findings().all()};
}

}  // namespace frametap::inline collect
