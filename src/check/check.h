// A check is a workload whose answer is known, and a judge that holds frametap's analysis of it against that answer.
// To add one, define a Check and list it in catalogue.cpp.
// For each new check, add a lie to the drivers in tests/apps/check that makes its row `wrong`.
#pragma once

#include <span>

#include "analysis/analysis.h"
#include "check/subject.h"
#include "workloads/stage.h"

namespace frametap::inline check {

struct Answer {
  enum class Kind {
    ok,
    wrong,
    skipped,
    disturbed,  ///< Other work on the machine may have spoiled the run. It is tried again, and skipped in the end.
  };

  Kind kind = Kind::skipped;
  std::string expected;  ///< If it is empty, the check's own text stands.
  std::string measured;
  std::string reason;  ///< Why it is skipped or disturbed.

  static Answer skip(std::string why) { return {Kind::skipped, "", "", std::move(why)}; }
  static Answer busy() { return {Kind::disturbed, "", "", "the machine is too busy to tell"}; }
};

/// `is_excused` says that other work on the machine is enough to explain a wrong figure.
Answer conclude(bool is_right, std::string expected, std::string measured, bool is_excused = false);

struct Evidence {
  const Subject& subject;
  const Analysis& analysis;  ///< Of the frames of `seen`, with all folds but the calls of each frame.
  const Observed& seen;      ///< The first of `runs`.
  const std::vector<Observed>& runs;
  const std::vector<Observed>& bare_runs;  ///< One for each of `runs`, if the check is `beside_bare`.

  [[nodiscard]] StreamId stream() const { return analysis.selection.main_stream().value(); }
  [[nodiscard]] const StreamStudy& study() const { return analysis.study->of(stream()); }
  /// Why frametap says that it cannot time this GPU. Empty if it says that it can.
  [[nodiscard]] std::string why_untimed() const;
  /// Whether frametap gives the GPU times of ranges without warning that they are rough.
  [[nodiscard]] bool trusts_ranges() const { return analysis.capture.run.timing_of(subject.api).caveat.empty(); }
  /// The sum of the workload's frame times.
  [[nodiscard]] double duration() const;
};

struct Check {
  enum class Setting {
    offscreen,
    beside_bare,  ///< Offscreen and several times, in turn with a process that is not profiled.
    in_window,
  };

  /// The subjects that get a row.
  enum class For { all, graphics, each_gpu };

  const char* name;
  const char* expected;  ///< For a row that has no figures.
  void (*workload)(Stage&);
  Answer (*judge)(const Evidence&);
  Setting setting = Setting::offscreen;
  bool is_exact = false;  ///< No timing bears on it, so one wrong answer is final.
  For subjects = For::all;
};

/// In the order of their rows.
std::span<const Check* const> all_checks();

/// Whatever its case. Fails, with a suggestion, on a name that no check has.
const Check& find_check(std::string_view name);

inline double to_ms(Nanoseconds time) { return 1000 * to_seconds(time); }

}  // namespace frametap::inline check
