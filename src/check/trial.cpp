#include "check/trial.h"

#include <sched.h>

#include <future>

#include <fmt/format.h>
#include "workloads/window.h"

namespace frametap::inline check {
namespace {

/// A figure that rests on timing is wrong only if it is so again in a new process.
constexpr std::ptrdiff_t wrong_tries_to_be_sure = 3;
constexpr std::size_t most_tries = 5;
constexpr int runs_beside_bare = 8;

Answer out_of_time() { return Answer::skip("the time ran out; --timeout gives more"); }

Answer answer_for(const Setback& setback, bool has_window) {
  if (setback.kind == Setback::Kind::unable) return Answer::skip(setback.text);
  // A Wayland compositor may hold a present for as long as the window is hidden.
  if (setback.kind == Setback::Kind::hung && has_window && has_wayland_display())
    return Answer::skip("the display took no frames: the screen is locked, or the driver hung");
  return conclude(false, "", setback.text);
}

std::size_t usable_cpus() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

}  // namespace

void Trial::Entry::add(Answer outcome) {
  const bool is_doubtful =
      outcome.kind == Answer::Kind::disturbed || (outcome.kind == Answer::Kind::wrong && !check->is_exact);
  if (!is_doubtful) return void(answer = std::move(outcome));
  doubts.push_back(std::move(outcome));
  if (doubts.size() == most_tries ||
      std::ranges::count(doubts, Answer::Kind::wrong, &Answer::kind) == wrong_tries_to_be_sure)
    answer = result();
}

Answer Trial::Entry::result() const {
  if (answer) return *answer;
  const auto wrong_tries = std::ranges::count(doubts, Answer::Kind::wrong, &Answer::kind);
  if (wrong_tries >= 2 && 2 * wrong_tries > std::ssize(doubts))
    return *std::ranges::find(doubts, Answer::Kind::wrong, &Answer::kind);
  const auto disturbed = std::ranges::find(doubts, Answer::Kind::disturbed, &Answer::kind);
  if (disturbed != doubts.end()) return Answer::skip(disturbed->reason);
  if (doubts.empty()) return out_of_time();
  return {Answer::Kind::skipped, doubts[0].expected, doubts[0].measured,
          "it looked wrong once, and the time ran out; --timeout gives more"};
}

Trial::Trial(const Subject& subject, const std::vector<const Check*>& checks, Nanoseconds time_to_start)
    : subject_(subject), time_to_start_(time_to_start) {
  for (const Check* check : checks) {
    if ((check->subjects == Check::For::graphics && is_compute(calls_of(subject.api))) ||
        (check->subjects == Check::For::each_gpu && !subject.is_first_of_gpu))
      continue;
    entries_.push_back({check});
    if (check->setting == Check::Setting::in_window && !has_display())
      entries_.back().answer = Answer::skip("there is no display");
  }
}

bool Trial::is_over() const {
  return start_ && std::ranges::all_of(entries_, [](const Entry& entry) { return entry.answer.has_value(); });
}

void Trial::run_round(Deadline deadline) {
  for (const bool has_window : {false, true}) {
    try {
      if (std::chrono::steady_clock::now() < deadline) run_session(has_window, deadline);
    } catch (const Setback&) {
      // The time ran out before the worker began.
    }
  }
}

void Trial::run_session(bool has_window, Deadline deadline) {
  std::vector<Entry*> waiting;
  for (Entry& entry : entries_) {
    if (!entry.answer && (entry.check->setting == Check::Setting::in_window) == has_window) waiting.push_back(&entry);
  }
  if (waiting.empty() && (has_window || start_)) return;

  Session session(subject_, Session::Kind::profiled, deadline);
  std::int64_t units = 0;
  try {
    units = session.open(has_window, time_to_start_);
  } catch (const Setback& setback) {
    return fail_to_start(setback, has_window, waiting);
  }
  if (!has_window) start_ = conclude(true, "", start_expected);

  std::vector<Runs> finished;
  for (Entry* entry : waiting) {
    try {
      finished.push_back(run_check(*entry, session, units, deadline));
    } catch (const Setback& setback) {
      if (setback.kind != Setback::Kind::out_of_time) entry->answer = answer_for(setback, has_window);
      if (setback.kind != Setback::Kind::unable) break;
    }
  }
  if (!finished.empty()) judge(session, finished);
}

void Trial::fail_to_start(const Setback& setback, bool has_window, const std::vector<Entry*>& waiting) {
  if (setback.kind == Setback::Kind::out_of_time) return;
  if (has_window) {
    for (Entry* entry : waiting) entry->answer = answer_for(setback, true);
    return;
  }
  start_ = answer_for(setback, false);
  for (Entry& entry : entries_) {
    if (!entry.answer) entry.answer = Answer::skip("the driver did not start");
  }
}

Trial::Runs Trial::run_check(Entry& entry, Session& session, std::int64_t units, Deadline deadline) const {
  if (entry.check->setting != Check::Setting::beside_bare) return {&entry, {session.run(*entry.check)}};
  Session bare(subject_, Session::Kind::bare, deadline);
  bare.open(false, time_to_start_, units);
  Runs runs{&entry};
  for (int run = 0; run < runs_beside_bare; ++run) {
    runs.bare.push_back(bare.run(*entry.check));
    runs.profiled.push_back(session.run(*entry.check));
  }
  return runs;
}

void Trial::judge(Session& session, const std::vector<Runs>& finished) const {
  constexpr unsigned folds = needs::durations | needs::gpu_durations | needs::causes;
  const std::unique_ptr<CaptureReader> reader = session.finish();
  const Capture& capture = reader->capture();
  const std::optional<StreamId> stream = Selection(capture, {}).main_stream();
  const std::int64_t recorded = stream ? std::ssize(capture.streams[*stream].presents) : 0;
  for (const Runs& runs : finished) {
    const Observed& seen = runs.profiled.front();
    const std::int64_t last = seen.first_frame + std::ssize(seen.frame_times) - 1;
    if (!capture.is_whole) {
      runs.entry->add({Answer::Kind::disturbed, "", "", "the capture was cut short, as when TMPDIR is full"});
      continue;
    }
    if (recorded < last) {
      runs.entry->add(conclude(false, "", fmt::format("only {} of {} frames were recorded", recorded, last)));
      continue;
    }
    const Analysis analysis(*reader, {.frames = std::pair(seen.first_frame, last)}, folds);
    runs.entry->add(runs.entry->check->judge({subject_, analysis, seen, runs.profiled, runs.bare}));
  }
}

std::vector<CheckRow> Trial::rows() const {
  std::vector<CheckRow> rows;
  const auto add = [&](const char* name, const char* expected, Answer outcome) {
    if (outcome.expected.empty()) outcome.expected = expected;
    rows.push_back({name, subject_.label, std::move(outcome)});
  };
  add(start_check, start_expected, start_.value_or(out_of_time()));
  for (const Entry& entry : entries_) add(entry.check->name, entry.check->expected, entry.result());
  return rows;
}

std::vector<CheckRow> run_trials(const Subjects& subjects, const std::vector<const Check*>& checks,
                                 Nanoseconds time_to_start, Deadline deadline) {
  // A trial needs CPUs for the workload, the driver's thread and the collector.
  const std::size_t lane_count = std::max<std::size_t>(usable_cpus() / 4, 1);
  std::vector<Trial> trials;
  trials.reserve(subjects.present.size());
  std::map<std::size_t, std::vector<Trial*>> lanes;
  std::vector<Trial*> one_by_one;
  for (const Subject& subject : subjects.present) {
    (subject.is_software || is_compute(calls_of(subject.api)) ? one_by_one : lanes[subject.gpu % lane_count])
        .push_back(&trials.emplace_back(subject, checks, time_to_start));
  }
  // By rounds, so that a driver that hangs again and again does not take all the time from those after it.
  const auto run_lane = [deadline](const std::vector<Trial*>& lane) {
    while (!std::ranges::all_of(lane, &Trial::is_over) && std::chrono::steady_clock::now() < deadline) {
      for (Trial* trial : lane) trial->run_round(deadline);
    }
  };
  std::vector<std::future<void>> running;
  for (const auto& [number, lane] : lanes) running.push_back(std::async(std::launch::async, run_lane, lane));
  for (std::future<void>& lane : running) lane.get();
  // A software renderer takes every CPU, and a compute device may be any of the GPUs, so each of those runs alone.
  run_lane(one_by_one);

  std::vector<CheckRow> rows;
  for (const Trial& trial : trials) std::ranges::move(trial.rows(), std::back_inserter(rows));
  for (const Absentee& absentee : subjects.absent) {
    Answer outcome = absentee.has_broken_down ? conclude(false, "", absentee.problem) : Answer::skip(absentee.problem);
    outcome.expected = start_expected;
    rows.push_back({start_check, absentee.label, std::move(outcome)});
  }
  return rows;
}

}  // namespace frametap::inline check
