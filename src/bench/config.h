// The benchmarks of a frametap.toml: those that it names, and those that it discovers.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace frametap::inline bench {

/// Values are kept as they would be typed after a flag. They were checked when they were read.
struct Settings {
  std::map<std::string, std::vector<std::string>> own;
  std::map<std::string, std::vector<std::string>> of_profile;  ///< By the flag's name.
  std::map<std::string, std::string> env;
  std::map<std::string, std::string> metrics;  ///< The pattern of each figure that the app prints.

  /// What `other` has takes the place of what is here.
  void overlay(const Settings& other);
  [[nodiscard]] std::vector<std::string> list(const std::string& key) const;
  [[nodiscard]] std::optional<std::string> text(const std::string& key) const;
  [[nodiscard]] std::optional<std::int64_t> count(const std::string& key) const;
  [[nodiscard]] bool is_on(const std::string& key) const { return text(key) == "true"; }
};

struct Benchmark {
  std::string name;
  std::filesystem::path folder;  ///< That of the file.
  std::string script;            ///< If it was discovered.
  Settings settings;
};

struct Config {
  std::string path;
  std::map<std::string, Benchmark> benchmarks;

  /// Fails with a suggestion.
  [[nodiscard]] const Benchmark& find(const std::string& name) const;
};

/// In this folder or above it.
std::optional<std::filesystem::path> find_config();

/// `profile_flags` are the long names of profile's flags, which are keys too.
Config read_config(const std::string& path, const std::vector<std::string>& profile_flags);

/// Whether it can stand in a file's name and before the @ of an iteration.
bool is_benchmark_name(const std::string& name);

/// For a command that has no frametap.toml. It is named after its program, and runs in the working folder.
Benchmark benchmark_for(const std::vector<std::string>& command);

/// These fail on what is not a value of theirs.
void check_method(const std::string& method);
void check_metric(const std::string& name, const std::string& pattern);

/// Takes "5" and "5%", and gives 0.05.
double parse_threshold(const std::string& text);

}  // namespace frametap::inline bench
