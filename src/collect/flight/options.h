// What a flight recording keeps, and when it saves.
#pragma once

#include <functional>

#include "model/spans.h"

namespace frametap::inline collect {

struct FlightOptions {
  Nanoseconds keep{};  ///< 0 for an ordinary recording.
  bool on_slow = false;
  std::optional<Nanoseconds> on_longer_than;
  bool on_hang = false, on_crash = false, on_exit = false;
  std::size_t most_files = 20;
  std::uint64_t most_bytes = 1'000'000'000;
  /// Words to follow the event, on why the frame that ended at a time was slow. The time is Nanoseconds::max() for a
  /// hang. It is called on the thread that saves.
  std::function<std::string(std::unique_ptr<CaptureReader>, Nanoseconds)> explain;

  [[nodiscard]] bool watches_frames() const { return on_slow || on_longer_than || on_hang; }
  [[nodiscard]] bool has_triggers() const { return watches_frames() || on_crash || on_exit; }
};

struct SavedFile {
  std::string path;
  FlightSave save;
  std::uint64_t bytes = 0;
  bool is_of_this_run = true;
};

struct FlightResult {
  WholeRun whole_run;
  std::vector<SavedFile> files;   ///< Of this run, the worst first.
  std::uint64_t passed_over = 0;  ///< Saves that the limits refused, or removed later.
  int write_error = 0;
};

}  // namespace frametap::inline collect
