#include "bench/config.h"

#include <glob.h>

#include <algorithm>
#include <set>

#include <re2/re2.h>
#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "base/time.h"
#include "bench/toml.h"
#include "import/registry.h"
#include "import/text/lines.h"
#include "import/text/numbers.h"
#include "launch/cues.h"

namespace frametap::inline bench {
namespace {

namespace fs = std::filesystem;

constexpr char config_name[] = "frametap.toml";
constexpr std::size_t largest_config = 1 << 20;

enum class KeyType { words, list, text, count, flag, seconds, percent, separator, pattern, method };

const std::map<std::string, KeyType> own_keys = {
    {"command", KeyType::words},        {"required_args", KeyType::words},
    {"gate_on", KeyType::list},         {"cwd", KeyType::text},
    {"description", KeyType::text},     {"frames_arg", KeyType::text},
    {"num_frames", KeyType::count},     {"skip_frames", KeyType::count},
    {"runs", KeyType::count},           {"csv", KeyType::flag},
    {"csv_self", KeyType::flag},        {"tracy", KeyType::flag},
    {"capture_loading", KeyType::flag}, {"timeout", KeyType::seconds},
    {"threshold", KeyType::percent},    {"csv_sep", KeyType::separator},
    {"phase_start", KeyType::pattern},  {"phase_ready", KeyType::pattern},
    {"phase_end", KeyType::pattern},    {"shutdown_timeout", KeyType::seconds},
    {"build", KeyType::list},           {"method", KeyType::method},
    {"max_time", KeyType::seconds}};

std::string with_char(std::string text, char from, char to) {
  std::ranges::replace(text, from, to);
  return text;
}

std::string plain_key(std::string_view key) { return with_char(lower_case(key), '-', '_'); }

class ConfigReader {
 public:
  ConfigReader(const std::string& path, const std::vector<std::string>& profile_flags)
      : config_{path}, folder_(fs::absolute(path).lexically_normal().parent_path()), profile_flags_(profile_flags) {}

  Config read() && {
    const TomlNode root =
        parse_toml(text::read_all(open_input(config_.path).file, config_.path, largest_config), config_.path);
    std::map<std::string, const TomlNode*> parts;
    for (const TomlNode& node : root.items) {
      const std::string& key = node.key;
      const std::vector<std::string> known = {"defaults", "discover", "benchmarks"};
      if (std::ranges::find(known, plain_key(key)) == known.end())
        refuse(node, fmt::format("'{}' is none of [defaults], [benchmarks.NAME] and [[discover]].{}", key,
                                 suggestion(key, known)));
      if (!parts.emplace(plain_key(key), &node).second) refuse(node, fmt::format("'{}' is there twice.", key));
    }
    if (const TomlNode* node = parts["defaults"]) defaults_ = settings_in(table_of(*node, "defaults"));
    if (const TomlNode* node = parts["discover"]) {
      for (const TomlNode* each : items_of(*node)) discover(table_of(*each, "discover"));
    }
    if (const TomlNode* node = parts["benchmarks"]) {
      for (const TomlNode& each : table_of(*node, "benchmarks").items) add_named(each.key, each);
    }
    return std::move(config_);
  }

 private:
  using Kind = TomlNode::Kind;

  [[noreturn]] void refuse(const TomlNode& node, const std::string& why) const {
    fail("{}, line {}: {}", config_.path, node.line, why);
  }

  [[nodiscard]] const TomlNode& table_of(const TomlNode& node, const std::string& name) const {
    if (node.kind != Kind::table) refuse(node, fmt::format("{0} must be a table, as under [{0}].", name));
    return node;  // NOLINT(bugprone-return-const-ref-from-parameter): the document outlives the reader.
  }

  static std::vector<const TomlNode*> items_of(const TomlNode& node) {
    if (node.kind != Kind::array) return {&node};
    std::vector<const TomlNode*> items;
    for (const TomlNode& item : node.items) items.push_back(&item);
    return items;
  }

  [[nodiscard]] std::string scalar(const TomlNode& node, const std::string& key) const {
    if (node.kind != Kind::string && node.kind != Kind::number_or_boolean)
      refuse(node, key + " must be a string, a number, true or false.");
    if (node.text.find('\0') != std::string::npos) refuse(node, key + " holds a NUL.");
    return node.text;
  }

  [[nodiscard]] std::vector<std::string> scalars(const TomlNode& node, const std::string& key) const {
    std::vector<std::string> values;
    for (const TomlNode* item : items_of(node)) values.push_back(scalar(*item, key));
    return values;
  }

  [[nodiscard]] std::vector<std::string> own_value(const TomlNode& node, const std::string& key, KeyType type) const {
    if (type == KeyType::list || (type == KeyType::words && node.kind == Kind::array)) return scalars(node, key);
    const std::string value = scalar(node, key);
    try {
      if (type == KeyType::words) return shell_words(value);
      if (const int lowest = key == "runs" ? 1 : 0;
          type == KeyType::count && parse_integer(value).value_or(-1) < lowest)
        fail("'{}' is not a whole number of {} or more.", value, lowest);
      if (type == KeyType::flag && value != "true" && value != "false") fail("'{}' is neither true nor false.", value);
      if (type == KeyType::seconds) parse_time(value, in_seconds);
      if (type == KeyType::method) check_method(value);
      if (type == KeyType::percent) parse_threshold(value);
      if (type == KeyType::separator) separator_value(value);
      if (type == KeyType::pattern) check_line_pattern(value, key == "phase_start" ? 1 : INT32_MAX);
    } catch (const Error& error) {
      refuse(node, fmt::format("{}: {}", key, error.what()));
    }
    return {value};
  }

  /// child_args may be a table, from a program's name to its arguments.
  [[nodiscard]] std::vector<std::string> profile_value(const TomlNode& node, const std::string& key) const {
    if (key != "child_args" || node.kind != Kind::table) return scalars(node, key);
    std::vector<std::string> rules;
    for (const TomlNode& words : node.items)
      rules.push_back(fmt::format("{}={}", words.key,
                                  words.kind == Kind::array ? shell_line(scalars(words, key)) : scalar(words, key)));
    return rules;
  }

  [[nodiscard]] Settings settings_in(const TomlNode& table, const char* other_key = "") const {
    Settings settings;
    std::set<std::string> seen;
    for (const TomlNode& node : table.items) {
      const std::string& typed = node.key;
      const std::string key = plain_key(typed) == "duration_frames" ? "num_frames" : plain_key(typed);
      const std::string flag = with_char(key, '_', '-');
      if (!seen.insert(key).second) refuse(node, key + " is there twice.");
      if (key == "env") {
        for (const TomlNode& value : table_of(node, key).items) {
          if (value.key.empty() || value.key.find('=') != std::string::npos)
            refuse(value, "that is not a variable's name.");
          settings.env[value.key] = scalar(value, value.key);
        }
      } else if (key == "metrics") {
        for (const TomlNode& value : table_of(node, key).items) {
          const std::string& pattern = settings.metrics[value.key] = scalar(value, value.key);
          try {
            check_metric(value.key, pattern);
          } catch (const Error& error) {
            refuse(value, error.what());
          }
        }
      } else if (const auto own = own_keys.find(key); own != own_keys.end()) {
        settings.own[key] = own_value(node, key, own->second);
      } else if (key == "output" || key == "force_overwrite" || key == "tracy_connect") {
        refuse(node, key + " does not go with a benchmark, which starts its app and names its files itself.");
      } else if ((node.kind != Kind::table || key == "child_args") &&
                 std::ranges::find(profile_flags_, flag) != profile_flags_.end()) {
        settings.of_profile[flag] = profile_value(node, key);
      } else if (key != other_key) {
        std::vector<std::string> known = {"env", "metrics", other_key};
        for (const auto& [name, type] : own_keys) known.push_back(name);
        for (const std::string& name : profile_flags_) known.push_back(with_char(name, '-', '_'));
        const std::string hint = std::ranges::count(known, key) == 0 ? suggestion(key, known) : "";
        refuse(node, fmt::format("there is no key '{}'.{}", typed,
                                 hint.empty() && node.kind == Kind::table
                                     ? " A name with dots needs quotes, as in [benchmarks.\"a.b\"]."
                                     : hint));
      }
    }
    return settings;
  }

  [[nodiscard]] std::vector<std::string> matches_of(const std::string& pattern) const {
    const auto literal = [](char c) {
      return c == '*' || c == '?' || c == '[' || c == '\\' ? std::string{'\\', c} : std::string{c};
    };
    std::string escaped;
    for (const char c : pattern.starts_with('/') ? "" : folder_.string() + '/') escaped += literal(c);
    for (const char c : pattern) escaped += c == '*' ? "*" : literal(c);
    glob_t found{};
    std::vector<std::string> paths;
    if (glob(escaped.c_str(), 0, nullptr, &found) == 0) paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    return paths;
  }

  void discover(const TomlNode& table) {
    Settings settings = defaults_;
    settings.overlay(settings_in(table, "scripts"));
    const auto scripts = std::ranges::find(table.items, "scripts", &TomlNode::key);
    const std::string pattern = scripts != table.items.end() ? scripts->text : "";
    if (std::ranges::count(pattern, '*') != 1)
      refuse(table, "[[discover]] needs scripts, a path with one * for the name, like \"benchmarks/benchmark_*.py\".");
    if (settings.list("command").empty())
      refuse(table, "[[discover]] needs a command, like [\"python3\", \"{script}\"].");
    const std::size_t star = pattern.find('*'), after = pattern.size() - star - 1;
    const std::size_t in_name = star - (pattern.rfind('/', star) + 1);
    const std::vector<std::string> paths = matches_of(pattern);
    if (paths.empty()) warn(fmt::format("{}, line {}: nothing matches {}.", config_.path, table.line, pattern));
    for (const std::string& path : paths) {
      const std::string up_to_name = path.substr(0, path.size() - after);
      const std::string name = up_to_name.substr(up_to_name.rfind('/') + 1 + in_name);
      if (!is_benchmark_name(name)) {
        warn(fmt::format("{} is left out, since '{}' cannot be a benchmark's name.", path, name));
      } else if (!config_.benchmarks
                      .emplace(name, Benchmark{name, folder_, fs::path(path).lexically_normal(), settings})
                      .second) {
        refuse(table, fmt::format("both {} and {} would be named {}.", config_.benchmarks[name].script, path, name));
      }
    }
  }

  /// It refines a discovered benchmark of the same name.
  void add_named(const std::string& name, const TomlNode& node) {
    if (!is_benchmark_name(name))
      refuse(
          node,
          fmt::format("'{}' cannot be a benchmark's name, which has at most 100 bytes, no / or @, and no . or - first.",
                      name));
    Benchmark& benchmark = config_.benchmarks.try_emplace(name, Benchmark{name, folder_, "", defaults_}).first->second;
    benchmark.settings.overlay(settings_in(table_of(node, "benchmarks." + name)));
    if (benchmark.settings.list("command").empty())
      refuse(node, fmt::format("the benchmark {} needs a command, like [\"vkcube\"].", name));
  }

  Config config_;
  fs::path folder_;
  const std::vector<std::string>& profile_flags_;
  Settings defaults_;
};

}  // namespace

void Settings::overlay(const Settings& other) {
  for (const auto& [key, value] : other.own) own[key] = value;
  for (const auto& [key, value] : other.of_profile) of_profile[key] = value;
  for (const auto& [key, value] : other.env) env[key] = value;
  for (const auto& [key, value] : other.metrics) metrics[key] = value;
}

std::vector<std::string> Settings::list(const std::string& key) const {
  const auto found = own.find(key);
  return found != own.end() ? found->second : std::vector<std::string>();
}

std::optional<std::string> Settings::text(const std::string& key) const {
  const std::vector<std::string> values = list(key);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

std::optional<std::int64_t> Settings::count(const std::string& key) const {
  return parse_integer(text(key).value_or(""));
}

const Benchmark& Config::find(const std::string& name) const {
  if (const auto found = benchmarks.find(name); found != benchmarks.end()) return found->second;
  std::vector<std::string> known;
  std::string hint;
  for (const auto& [each, benchmark] : benchmarks) {
    known.push_back(each);
    if (!benchmark.script.empty() && fs::path(benchmark.script).stem() == fs::path(name).stem())
      hint = fmt::format(" Did you mean {}?", each);
  }
  fail("{} has no benchmark '{}'.{} It has: {}.", path, name, hint.empty() ? suggestion(name, known) : hint,
       first_few(known));
}

std::optional<fs::path> find_config() {
  std::error_code error;
  fs::path way_up;
  for (fs::path folder = fs::current_path(error); !error; folder = folder.parent_path(), way_up /= "..") {
    if (std::error_code ignored; fs::exists(folder / config_name, ignored)) return way_up / config_name;
    if (folder == folder.parent_path()) break;
  }
  return std::nullopt;
}

Config read_config(const std::string& path, const std::vector<std::string>& profile_flags) {
  if (std::error_code ignored; fs::is_regular_file(path, ignored) && fs::is_empty(path, ignored)) return {path};
  return ConfigReader(path, profile_flags).read();
}

bool is_benchmark_name(const std::string& name) {
  return !name.empty() && name.size() <= 100 && name.front() != '.' && name.front() != '-' &&
         name.find_first_of("/@") == std::string::npos && printable(name) == name;
}

Benchmark benchmark_for(const std::vector<std::string>& command) {
  const std::string name = with_char(fs::path(command.front()).filename(), '@', '_');
  return {is_benchmark_name(name) ? name : "app", fs::current_path(), "", {.own = {{"command", command}}}};
}

void check_method(const std::string& method) {
  if (method != "auto" && method != "pairs" && method != "slices") fail("'{}' is not auto, pairs or slices.", method);
}

void check_metric(const std::string& name, const std::string& pattern) {
  if (trim(name).empty() || printable(name) != name) fail("'{}' cannot be a metric's name.", name);
  check_line_pattern(pattern, 1);
  if (RE2(pattern).NumberOfCapturingGroups() == 0)
    fail("the pattern of {} needs parentheses around the number, as in 'Score: (\\d+)'.", name);
}

double parse_threshold(const std::string& text) {
  const double percent =
      text::parse_number(trim(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0))), '.').value_or(0);
  if (percent <= 0 || percent > 1000) fail("'{}' is not a percentage above 0 and up to 1000.", text);
  return percent / 100;
}

}  // namespace frametap::inline bench
