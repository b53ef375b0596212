// What the collector finds out that the user should know, and the words for it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/capture.h"
#include "system/program.h"

namespace frametap {

enum class Finding {
  static_program,
  program_32_bit,
  foreign_program,
  privileged_program,
  cleared_environment,
  out_of_reach,
  sandboxed,
  left_running,
  isolated_library,
  recorder_not_loaded,
  missing_function,
  unknown_function,
  out_of_stubs,
  failed_present,
  window_not_reached,
  frames_not_reached,
  collector_behind,
  clock_stepped,
  too_many_threads,
  memory_overwritten,
  write_failed,
};

class Findings {
 public:
  /// `subject` is the program, library, function or cause that the message names.
  void add(Finding finding, const std::string& subject = "", std::uint64_t count = 1);

  /// Adds why the recorder cannot be loaded into this program. Returns false if it can.
  bool add_obstacle(Linkage linkage, const std::string& program);

  [[nodiscard]] bool empty() const { return entries_.empty(); }

  /// The diagnostics that have changed since the last call.
  std::vector<Diagnostic> take_changed();

 private:
  struct Entry {
    std::uint64_t count = 0;
    std::vector<std::string> subjects;
    bool has_more_subjects = false;
    bool changed = false;
  };

  std::map<Finding, Entry> entries_;
};

}  // namespace frametap
