#include "bench/plan.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/message.h"
#include "base/secrets.h"
#include "base/text.h"

namespace frametap::inline bench {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t default_frames = 600;
constexpr std::int64_t enough_frames = 100;

std::string replaced(std::string text, std::string_view from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

/// The place of the brace that closes the ${ at `start`.
std::size_t closing_brace(std::string_view text, std::size_t start) {
  int depth = 0;
  for (std::size_t at = start; at < text.size(); ++at) {
    if (text[at] == '{') ++depth;
    if (text[at] == '}' && --depth == 0) return at;
  }
  return std::string_view::npos;
}

/// Takes what is between the braces: NAME, or NAME:-DEFAULT, which gives the default if the variable is unset or empty.
std::string value_of(std::string_view reference, const std::string& cwd) {
  const std::size_t name_end = reference.find(":-");
  const char* value = std::getenv(std::string(reference.substr(0, name_end)).c_str());
  if (value != nullptr && *value != '\0') return value;
  return name_end == std::string_view::npos ? "" : replaced(std::string(reference.substr(name_end + 2)), "{cwd}", cwd);
}

/// An empty entry in a search path means the working folder, so an unset variable takes its colon with it.
std::string expanded(std::string_view text, const std::string& cwd) {
  std::string result;
  for (std::size_t start = 0; (start = text.find("${")) != std::string_view::npos;) {
    const std::size_t end = closing_brace(text, start);
    if (end == std::string_view::npos) break;
    const std::string_view reference = text.substr(start + 2, end - start - 2);
    if (reference.find("${") != std::string_view::npos)
      fail("env has ${{{}}}, but a default cannot hold another variable. Write its value out.", reference);
    const std::string value = value_of(reference, cwd);
    result += replaced(std::string(text.substr(0, start)), "{cwd}", cwd) + value;
    text.remove_prefix(end + 1);
    if (!value.empty()) continue;
    if (text.starts_with(':') && (result.empty() || result.ends_with(':'))) {
      text.remove_prefix(1);
    } else if (text.empty() && result.ends_with(':')) {
      result.pop_back();
    }
  }
  return result + replaced(std::string(text), "{cwd}", cwd);
}

std::string_view flag_of(std::string_view word) { return word.substr(0, word.find('=')); }

bool has_flag(const std::vector<std::string>& words, std::string_view word) {
  return std::ranges::any_of(words, [&](const std::string& each) { return flag_of(each) == flag_of(word); });
}

/// Takes `flag` and its count out of `words`.
std::optional<std::int64_t> take_count(std::vector<std::string>& words, std::string_view flag) {
  std::optional<std::int64_t> count;
  for (auto word = words.begin(); word != words.end();) {
    const bool is_joined = word->size() > flag.size();
    const std::optional<std::int64_t> value = flag_of(*word) != flag    ? std::nullopt
                                              : is_joined               ? parse_integer(word->substr(flag.size() + 1))
                                              : word + 1 != words.end() ? parse_integer(word[1])
                                                                        : std::nullopt;
    word = value ? words.erase(word, word + (is_joined ? 1 : 2)) : word + 1;
    if (value) count = value;
  }
  return count;
}

void warn_if_few(std::int64_t frames) {
  // One command may make many plans.
  static std::int64_t told_of = 0;
  if (frames > 0 && frames < enough_frames && std::exchange(told_of, frames) != frames)
    warn(fmt::format("{} too few for a stable measurement. Use --num-frames {} or more.",
                     counted(static_cast<std::uint64_t>(frames), "frame") + (frames == 1 ? " is" : " are"),
                     enough_frames));
}

/// A required flag may be followed by words that are its values. They come and go with it.
std::vector<std::string> missing_from(const std::vector<std::string>& given, const std::vector<std::string>& required) {
  std::vector<std::string> missing;
  bool is_missing = true, follows_flag = false;
  for (const std::string& word : required) {
    if (word.starts_with('-') || !follows_flag) is_missing = !has_flag(given, word);
    if (word.starts_with('-')) follows_flag = word.find('=') == std::string::npos;
    if (is_missing) missing.push_back(word);
  }
  return missing;
}

void append_all(std::vector<std::string>& words, const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
}

void plan_command(const Benchmark& benchmark, const std::vector<std::string>& app_arguments, Plan& plan) {
  const Settings& settings = plan.settings;
  const std::vector<std::string> required = settings.list("required_args");
  const std::string frames_arg = settings.text("frames_arg").value_or("");
  plan.app_counts_frames = !frames_arg.empty();
  // An app that says when it is done is measured until then.
  const bool ends_itself = !plan.app_counts_frames && (settings.of_profile.contains("stop-on-output") ||
                                                       !settings.text("phase_end").value_or("").empty());
  plan.frames = settings.count("num_frames").value_or(ends_itself ? 0 : default_frames);
  plan.command = settings.list("command");

  // The setup is the same whether the user or frametap gave what is required, and the count.
  std::vector<std::string> given = plan.command;
  append_all(given, app_arguments);
  append_all(plan.command, missing_from(given, required));
  std::vector<std::string> chosen = given;
  const std::optional<std::int64_t> count =
      take_count(given, plan.app_counts_frames ? flag_of(frames_arg) : "--num-frames");
  if (plan.app_counts_frames) {
    chosen = given;
    plan.frames = count.value_or(plan.frames);
    if (!count && plan.frames > 0) {
      const std::string number = std::to_string(plan.frames);
      append_all(plan.command,
                 frames_arg.ends_with('=') ? std::vector{frames_arg + number} : std::vector{frames_arg, number});
    }
  }
  warn_if_few(count && (plan.frames == 0 || *count < plan.frames) ? *count : plan.frames);
  std::vector<std::string> all_required = missing_from(chosen, required);
  for (const std::string& word : required) {
    const auto same = std::ranges::find(chosen, word);
    const bool has_value =
        same != chosen.end() && flag_of(word) == word && same + 1 != chosen.end() && !same[1].starts_with('-');
    if (same != chosen.end() && word.starts_with('-') && !has_value) chosen.erase(same), all_required.push_back(word);
  }
  std::ranges::sort(all_required);
  append_all(chosen, all_required);
  plan.setup.arguments = shell_line(without_secrets(chosen));

  for (std::string& word : plan.command)
    word = replaced(replaced(word, "{cwd}", plan.cwd), "{script}", benchmark.script);
  append_all(plan.command, app_arguments);
  std::string& program = plan.command.front();
  if (std::error_code ignored; program.find('/') != std::string::npos && !fs::exists(plan.cwd / program, ignored) &&
                               fs::exists(benchmark.folder / program, ignored))
    program = (benchmark.folder / program).lexically_normal();
}

void plan_phases(Plan& plan) {
  const Settings& settings = plan.settings;
  const CueOptions::Phases phases{settings.text("phase_start").value_or(""), settings.text("phase_ready").value_or(""),
                                  settings.text("phase_end").value_or("")};
  if (!settings.text("phase_start") && !(phases.ready + phases.end).empty())
    fail("{} has phase_ready or phase_end, but no phase_start. Add that, or use stop_on_output.", plan.name);
  if (phases.start.empty() || settings.is_on("capture_loading")) return;
  for (const char* flag : {"start-on-output", "start-frame-index", "capture-range"}) {
    if (settings.of_profile.contains(flag))
      fail("{} has phase_start and {}, which both say when to begin. Choose one.", plan.name, replaced(flag, "-", "_"));
  }
  plan.phases = phases;
}

void plan_window(Plan& plan) {
  const Settings& settings = plan.settings;
  std::map<std::string, std::vector<std::string>> flags = settings.of_profile;
  if (settings.is_on("capture_loading")) {
    for (const char* name : {"start-on-output", "start-frame-index", "delay"}) flags.erase(name);
  } else {
    // All that comes before the first present is loading.
    const bool has_start = plan.has_phases() || flags.contains("start-on-output") ||
                           flags.contains("start-frame-index") || flags.contains("capture-range");
    const std::int64_t skipped = settings.count("skip_frames").value_or(has_start || plan.frames == 0 ? 0 : 1);
    if (skipped > 0) flags["skip-frames"] = {std::to_string(skipped)};
  }
  flags["num-frames"] = {std::to_string(plan.frames)};
  std::vector<std::string> all;
  for (const auto& [name, values] : flags) {
    for (const std::string& value : values) {
      const std::string word = fmt::format("--{}={}", name, value);
      if (name != "env-var") all.push_back(word);
      // Frames are skipped and counted in each phase, when the capture is cut.
      const bool is_for_phases = plan.has_phases() && (name == "num-frames" || name == "skip-frames");
      if (!is_for_phases && (name != "num-frames" || !plan.app_counts_frames)) plan.profile_flags.push_back(word);
    }
  }
  for (const auto& [key, pattern] : {std::pair{"phase_start", plan.phases.start},
                                     {"phase_ready", plan.phases.ready},
                                     {"phase_end", plan.phases.end}}) {
    if (!pattern.empty()) all.push_back(fmt::format("{}={}", key, pattern));
  }
  plan.setup.options = shell_line(without_secrets(all));
}

}  // namespace

Plan make_plan(const Benchmark& benchmark, const Settings& from_flags, const std::vector<std::string>& app_arguments) {
  Plan plan{benchmark.name, benchmark.settings};
  plan.settings.overlay(from_flags);
  // Variables from a flag come on top of those in the file.
  if (const auto stored = benchmark.settings.of_profile.find("env-var");
      stored != benchmark.settings.of_profile.end() && from_flags.of_profile.contains("env-var")) {
    std::vector<std::string>& all = plan.settings.of_profile["env-var"];
    all.insert(all.begin(), stored->second.begin(), stored->second.end());
  }
  // An empty text turns off the one in [defaults].
  std::erase_if(plan.settings.of_profile,
                [](const auto& flag) { return flag.first == "stop-on-output" && join(flag.second, "").empty(); });
  plan.cwd = (benchmark.folder / plan.settings.text("cwd").value_or("") / "").lexically_normal().parent_path();
  for (const auto& [name, value] : plan.settings.env) plan.variables.emplace_back(name, expanded(value, plan.cwd));
  plan.timeout = parse_time(plan.settings.text("timeout").value_or("600"), in_seconds);
  plan.shutdown_timeout = parse_time(plan.settings.text("shutdown_timeout").value_or("30"), in_seconds);
  plan_command(benchmark, app_arguments, plan);
  plan_phases(plan);
  plan_window(plan);
  return plan;
}

}  // namespace frametap::inline bench
