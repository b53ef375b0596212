#include "cli/benchmarking.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/comparing.h"
#include "cli/profile.h"

namespace frametap::inline cli {
namespace {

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
  const auto add_switch = [&](const std::string& flag, const char* help) {
    const auto is_value = [](const std::string& word) { return word == "true" || word == "false"; };
    flags.add_optional(flag, "", help, is_value,
                       [&settings, is_value, key = join(split(flag.substr(2), '-'), "_")](const std::string& value) {
                         if (!value.empty() && !is_value(value)) fail("'{}' is neither true nor false.", value);
                         settings.own[key] = {value.empty() ? "true" : value};
                       });
  };
  add("--runs", "N", "Run it N times (1; 5 for a comparison or a gate).",
      [](const std::string& value) { integer_value(value, 1); });
  add("--num-frames", "N", "Measure N frames (600). With 0, until the app ends.",
      [](const std::string& value) { integer_value(value, 0); });
  add("--skip-frames", "N", "Leave out N frames of loading and warm-up.",
      [](const std::string& value) { integer_value(value, 0); });
  add("--method", "METHOD", "How two sides share the machine: auto (the default), pairs or slices.", check_method);
  add("--max-time", "SEC", "A gate measures until it can decide, or for this long.",
      [](const std::string& value) { parse_time(value, in_seconds); });
  add("--build", "COMMAND", "Builds the app in a work tree.", [](const std::string& value) {
    if (trim(value).empty()) fail("the command is empty.");
  });
  flags.add("--metric", "NAME=REGEX", "Compare a figure that the app prints.", [&settings](const std::string& value) {
    const std::size_t equals = value.find('=');
    if (equals == std::string::npos) fail("'{}' is not NAME=REGEX.", value);
    const std::string name = value.substr(0, equals);
    check_metric(name, settings.metrics[name] = value.substr(equals + 1));
  });
  flags.offer("--method", one_of({"auto", "pairs", "slices"}));
  add("--timeout", "SEC", "End a run that takes longer (600). 0 is no limit.",
      [](const std::string& value) { parse_time(value, in_seconds); });
  add("--shutdown-timeout", "SEC", "End an app that runs on for longer after its stop_on_output text (30).",
      [](const std::string& value) { parse_time(value, in_seconds); });
  add_switch("--capture-loading", "Record from the launch on.");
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
        "there is no frametap.toml in this folder or above it. Give a command after --, as in `frametap bench -- "
        "vkcube`, or write one like this, or name one with --config:\n[benchmarks.cube]\ncommand = [\"vkcube\"]");
  return read_config(path, profile_flag_names());
}

}  // namespace

Flags::Handler text_into(std::string& text) {
  return [&text](const std::string& value) {
    if (value.empty()) fail("it is empty.");
    text = value;
  };
}

BenchmarkFlags::BenchmarkFlags(Flags& flags, BenchOptions& options) : flags_(flags), options_(options) {
  options.parse_profile = parse_profile;
  flags.add("--config", "FILE", "In place of the frametap.toml in this folder or above.", text_into(config_path_));
  flags.offer("--config", any_file());
  add_output_dir_flag(flags, options.output_dir);
  flags.add("-o,--output,--output-name", "NAME", "Name the files so, not benchmark_NAME_TIME.",
            [&options](const std::string& value) {
              if (value.find('/') != std::string::npos)
                fail("it is a file's name. Its folder goes after --output-dir.");
              text_into(options.output_name)(value);
            });
  add_setting_flags(flags, options.settings);
  add_gate_flags(flags, options.gate, options.settings);
  add_printing_flags(flags, options.printing);
}

void BenchmarkFlags::add_profile_flag(const std::string& name, const std::string& value) {
  Settings& settings = options_.settings;
  if (name == "tracy-connect") fail("a benchmark starts its app itself.");
  // A benchmark's files get names that are free.
  if (name == "force-overwrite") return;
  if (name == "duration-frames") return void(settings.own["num_frames"] = {std::to_string(integer_value(value, 0))});
  settings.of_profile[name].push_back(value);
}

Choices BenchmarkFlags::benchmarks() const {
  return {[this] {
    std::vector<std::string> all;
    for (const auto& [name, benchmark] : config_at(config_path_).benchmarks) all.push_back(name);
    return all;
  }};
}

std::optional<std::vector<std::string>> BenchmarkFlags::parse(const std::vector<std::string>& arguments) {
  show_profile_flags([this](const Flags& of_profile) {
    flags_.borrow(of_profile, {"tracy-connect", "force-overwrite"},
                  std::bind_front(&BenchmarkFlags::add_profile_flag, this));
  });
  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes != arguments.end() && arguments.front() == completion_flag) {
    // Two dashes as the last word are the start of a flag.
    if (dashes + 1 != arguments.end()) return print_choices(any_file(), ""), std::nullopt;
    return flags_.parse(arguments, Flags::Operands::anywhere);
  }
  if (dashes != arguments.end()) options_.app_arguments.assign(dashes + 1, arguments.end());
  std::optional<std::vector<std::string>> operands =
      flags_.parse({arguments.begin(), dashes}, Flags::Operands::anywhere);
  // As in `profile`, nothing else ends such a run.
  if (options_.settings.of_profile.contains("duration")) options_.settings.own.try_emplace("num_frames", 1, "0");
  return operands;
}

Config BenchmarkFlags::config() {
  if (!options_.name.empty() || options_.app_arguments.empty()) return config_at(config_path_);
  const Benchmark benchmark = benchmark_for(std::exchange(options_.app_arguments, {}));
  options_.name = benchmark.name;
  if (!options_.against.empty() && !options_.against.starts_with(git_prefix)) {
    if (config_path_.empty() && !find_config())
      fail("--against {0} names a benchmark, but there is no frametap.toml. For a commit, write --against git:{0}.",
           options_.against);
    Config config = config_at(config_path_);
    if (!config.benchmarks.emplace(benchmark.name, benchmark).second)
      fail("{} has a benchmark {} already. Give the command a name of its own there.", config.path, benchmark.name);
    return config;
  }
  return {"", {{benchmark.name, benchmark}}};
}

}  // namespace frametap::inline cli
