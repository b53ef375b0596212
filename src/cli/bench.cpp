#include "jobs/bench.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cli/choosing.h"
#include "cli/command.h"
#include "cli/comparing.h"
#include "cli/profile.h"

namespace frametap::inline cli {
namespace {

constexpr char bench_purpose[] = "Run a benchmark of frametap.toml, keep the result and compare it";
constexpr char bench_examples[] = R"(  frametap bench --list
  frametap bench cube --runs 5 --note "before the new culling"
  frametap bench camera --csv -- --num-cameras 4
  frametap bench cube-new --against cube-old --gate)";

/// Each sets the key of frametap.toml that has its name.
void add_setting_flags(Flags& flags, Settings& settings) {
  const auto add = [&](const std::string& flag, const char* value_name, const char* help,
                       const std::function<void(const std::string&)>& check) {
    const auto set = [&settings, check, key = join(split(flag.substr(2), '-'), "_")](const std::string& value) {
      check(value);
      settings.own[key] = {value};
    };
    flags.add(flag, value_name, help, set);
  };
  const auto add_switch = [&](const std::string& flag, const char* help, bool is_of_profile = false) {
    const auto is_value = [](const std::string& word) { return word == "true" || word == "false"; };
    flags.add_optional(flag, "", help, is_value,
                       [&settings, is_value, is_of_profile, name = flag.substr(2)](const std::string& value) {
                         if (!value.empty() && !is_value(value)) fail("'{}' is neither true nor false.", value);
                         auto& values = is_of_profile ? settings.of_profile : settings.own;
                         values[is_of_profile ? name : join(split(name, '-'), "_")].assign(
                             1, value.empty() ? "true" : value);
                       });
  };
  add("--runs", "N", "Run it N times (1; 5 with --against or --gate).",
      [](const std::string& value) { integer_value(value, 1); });
  add("--num-frames", "N", "Measure N frames (600). With 0, until the app ends.",
      [](const std::string& value) { integer_value(value, 0); });
  add("--skip-frames", "N", "Leave out N frames of loading and warm-up.",
      [](const std::string& value) { integer_value(value, 0); });
  flags.add("--frame-marker", "NAME", "A frame ends with this call, range, zone or Python function.",
            [&settings](const std::string& value) {
              if (value.empty()) fail("the name is empty.");
              settings.of_profile["frame-marker"] = {value};
            });
  flags.add("--frame-marker-every", "N", "Only every Nth marker ends a frame.", [&settings](const std::string& value) {
    settings.of_profile["frame-marker-every"] = {std::to_string(marker_count_value(value))};
  });
  add("--timeout", "SEC", "End a run that takes longer (600). 0 is no limit.",
      [](const std::string& value) { parse_time(value, in_seconds); });
  add("--shutdown-timeout", "SEC", "End an app that runs on for longer after its stop_on_output text (30).",
      [](const std::string& value) { parse_time(value, in_seconds); });
  add_switch("--capture-loading", "Record from the launch on.");
  add_switch("--enable-python-profiling", "Record each Python function as a zone.", true);
  add_switch("--csv", "Write Tracy's CSV of each run too.");
  add("--csv-sep", "CHAR", "Its separator (tab).", separator_value);
  add_switch("--csv-self", "Write that CSV with self times.");
  add_switch("--tracy", "Write a .tracy file of each run too.");
}

/// An empty path stands for the nearest frametap.toml.
Config config_at(std::string path) {
  if (path.empty()) path = find_config().value_or("");
  if (path.empty())
    fail(
        "there is no frametap.toml in this folder or above it. Write one like this, or name one with "
        "--config:\n[benchmarks.cube]\ncommand = [\"vkcube\"]");
  return read_config(path, profile_flag_names());
}

int bench_main(const std::vector<std::string>& arguments) {
  BenchOptions options{.parse_profile = parse_profile};
  std::vector<std::string> names;
  std::string config_path;
  bool list = false;
  const auto set = [](std::string& text) {
    return [&text](const std::string& value) {
      if (value.empty()) fail("it is empty.");
      text = value;
    };
  };
  Flags flags("bench", "NAME [-- ARGS...]", bench_purpose, bench_examples);
  flags.add("--benchmark", "NAME", "Another way to give NAME.",
            [&](const std::string& value) { names.push_back(value); });
  flags.add_switch("--list-benchmarks,--list", "List the benchmarks.", list);
  flags.add("--config", "FILE", "In place of the frametap.toml in this folder or above.", set(config_path));
  add_output_dir_flag(flags, options.output_dir);
  flags.add("--output-name", "NAME", "Name the files so, not benchmark_NAME_TIME.", set(options.output_name));
  add_setting_flags(flags, options.settings);
  flags.add("--note", "TEXT", "Say in the history what was changed.",
            [&](const std::string& value) { options.note = value; });
  flags.add_switch("--baseline", "Make this iteration the reference.", options.baseline);
  flags.add("--against", "OTHER", "Take another benchmark as the reference, and run the two in pairs.",
            set(options.against));
  flags.add("--reference", "PATH", "Take stored runs as the reference.", set(options.reference));
  add_gate_flags(flags, options.gate, options.settings);
  add_printing_flags(flags, options.printing);

  const auto benchmarks = [&config_path] {
    std::vector<std::string> all;
    for (const auto& [name, benchmark] : config_at(config_path).benchmarks) all.push_back(name);
    return all;
  };
  for (const char* place : {"", "--benchmark", "--against"}) flags.offer(place, {benchmarks});
  flags.offer("--config", any_file());
  flags.offer("--reference", files_or_iterations(options.output_dir));

  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes != arguments.end() && arguments.front() == completion_flag) {
    // Two dashes as the last word are the start of a flag.
    if (dashes + 1 != arguments.end()) return print_choices(any_file(), ""), 0;
    return flags.parse(arguments, Flags::Operands::anywhere), 0;
  }
  if (dashes != arguments.end()) options.app_arguments.assign(dashes + 1, arguments.end());
  const std::optional<std::vector<std::string>> operands =
      flags.parse({arguments.begin(), dashes}, Flags::Operands::anywhere);
  if (!operands) return 0;
  names.insert(names.end(), operands->begin(), operands->end());
  if (names.size() > 1)
    fail("bench runs one benchmark, and was given {}. Arguments for the app go after --.", shell_line(names));
  if (!options.against.empty() && !options.reference.empty())
    fail("--against and --reference both name the reference. Choose one.");
  if (options.output_name.find('/') != std::string::npos)
    fail("--output-name is a file's name. Its folder goes after --output-dir.");

  const Config config = config_at(config_path);
  if (list) return list_benchmarks(config, options.printing.format), 0;
  if (names.empty()) fail("bench needs the name of a benchmark. `frametap bench --list` lists them.");
  options.name = names.front();
  return run_bench(config, options);
}

}  // namespace

const Command bench_command{"bench", bench_purpose, bench_main, 2};

}  // namespace frametap::inline cli
