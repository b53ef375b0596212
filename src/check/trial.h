// All the checks of one subject. They are tried in rounds, until each has an answer that can be believed.
#pragma once

#include "check/session.h"

namespace frametap::inline check {

/// The row that says whether the driver starts and draws at all.
inline constexpr char start_check[] = "Driver";
inline constexpr char start_expected[] = "starts and draws";

struct CheckRow {
  std::string check;
  std::string device;
  Answer outcome;  ///< It is never `disturbed`, and always says what was expected.
};

class Trial {
 public:
  /// A driver has hung if it takes longer than `time_to_start`.
  Trial(const Subject& subject, const std::vector<const Check*>& checks, Nanoseconds time_to_start);

  /// Tries each open check once. If the driver breaks down, those after it wait for the next round.
  void run_round(Deadline deadline);
  [[nodiscard]] bool is_over() const;

  [[nodiscard]] std::vector<CheckRow> rows() const;

 private:
  struct Entry {
    const Check* check;
    std::optional<Answer> answer;
    std::vector<Answer> doubts;  ///< Tries that were wrong or disturbed.

    void add(Answer outcome);
    [[nodiscard]] Answer result() const;
  };

  /// What a worker gave for one check.
  struct Runs {
    Entry* entry;
    std::vector<Observed> profiled;
    std::vector<Observed> bare;
  };

  void run_session(bool has_window, Deadline deadline);
  Runs run_check(Entry& entry, Session& session, std::int64_t units, Deadline deadline) const;
  void fail_to_start(const Setback& setback, bool has_window, const std::vector<Entry*>& waiting);
  void judge(Session& session, const std::vector<Runs>& finished) const;

  const Subject& subject_;
  Nanoseconds time_to_start_;
  std::optional<Answer> start_;
  std::vector<Entry> entries_;
};

/// Runs the trials until all are over or the time is up. Those of different GPUs run side by side if there are CPUs
/// enough.
std::vector<CheckRow> run_trials(const Subjects& subjects, const std::vector<const Check*>& checks,
                                 Nanoseconds time_to_start, Deadline deadline);

}  // namespace frametap::inline check
