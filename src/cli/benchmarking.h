// What `bench` and `bisect` share: the flags that say how a benchmark is run, and finding that benchmark.
#pragma once

#include "cli/flags.h"
#include "jobs/bench.h"

namespace frametap::inline cli {

class BenchmarkFlags {
 public:
  BenchmarkFlags(Flags& flags, BenchOptions& options);

  /// Call it once the command has added its own flags. Returns the operands before any `--`, or nothing after printing
  /// the help or a completion.
  std::optional<std::vector<std::string>> parse(const std::vector<std::string>& arguments);
  /// With no name in the options, the words after the `--` are the benchmark.
  Config config();
  [[nodiscard]] Choices benchmarks() const;

 private:
  void add_profile_flag(const std::string& name, const std::string& value);

  Flags& flags_;
  BenchOptions& options_;
  std::string config_path_;
};

/// A handler that refuses an empty value.
Flags::Handler text_into(std::string& text);

}  // namespace frametap::inline cli
