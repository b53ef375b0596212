// How a benchmark is run this time: its settings, with the flags and the app's arguments applied.
#pragma once

#include <string>
#include <vector>

#include "base/time.h"
#include "bench/config.h"
#include "collect/window.h"

namespace frametap::inline bench {

/// What must be equal for two iterations to be compared. It holds no path of this machine's and no variable's value.
struct Setup {
  std::string arguments;
  std::string options;

  bool operator==(const Setup&) const = default;
  [[nodiscard]] std::string text() const { return arguments + " (" + options + ")"; }
};

struct Plan {
  std::string name;
  Settings settings;
  std::vector<std::string> command;
  std::filesystem::path cwd;
  std::vector<std::pair<std::string, std::string>> variables;
  std::vector<std::pair<std::string, std::string>> inherited;  ///< These take the place of frametap's own variables.
  std::vector<std::string> profile_flags;
  std::int64_t frames = 0;  ///< 0 for as many as the app makes.
  bool app_counts_frames = false;
  Nanoseconds timeout{};  ///< 0 for none.
  Nanoseconds shutdown_timeout{};
  CueOptions::Phases phases;
  Setup setup;

  [[nodiscard]] bool has_phases() const { return !phases.start.empty(); }
};

/// It warns of too few frames.
Plan make_plan(const Benchmark& benchmark, const Settings& from_flags, const std::vector<std::string>& app_arguments);

}  // namespace frametap::inline bench
