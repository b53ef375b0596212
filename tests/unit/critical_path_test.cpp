#include "analysis/path/critical_path.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "scene.h"

namespace frametap {
namespace {

using End = Wait::End;

/// Thread 0 presents, and times are in milliseconds.
class Threads {
 public:
  Threads() {
    for (int thread = 0; thread < 4; ++thread) capture_.held.threads.add({});
  }

  void wait(unsigned thread, int from, int to, End end, unsigned waker = 0, bool has_missed = false) {
    capture_.add(Wait{{1ms * from, 1ms * (to - from), NameId{}, ThreadId{thread}},
                      end,
                      NameId{},
                      ThreadId{waker},
                      1ms * to,
                      no_name,
                      has_missed});
  }

  /// Such as "0:100-102 1:102-110".
  [[nodiscard]] std::string path(int begin, int end, int from = 0) const {
    const Interval walked{1ms * begin, 1ms * std::max(end, from)};
    std::vector<std::string> steps;
    for (const PathStep& step : WaitGraph(capture_, {&walked, 1}).walk({}, {walked.begin, 1ms * end}, walked.end))
      steps.push_back(fmt::format("{}:{}-{}", index_of(step.thread), step.begin / 1ms, step.end / 1ms));
    return join(steps, " ");
  }

 private:
  HeldCapture capture_;
};

TEST(CriticalPath, AWorkersJobIsOnItFromItsStart) {
  Threads threads;
  threads.wait(1, 90, 102, End::signal, 0), threads.wait(0, 106, 110, End::signal, 1);
  EXPECT_EQ(threads.path(100, 112), "0:100-102 1:102-110 0:110-112");
}

TEST(CriticalPath, TheHolderOfALockIsOnItOnlyDuringTheWait) {
  Threads threads;
  threads.wait(0, 103, 110, End::unlock, 1);
  EXPECT_EQ(threads.path(100, 112), "0:100-103 1:103-110 0:110-112");
}

TEST(CriticalPath, AStageThatNeverRestsIsAllOfItOverSeveralFrames) {
  Threads threads;
  for (const int frame : {100, 110}) threads.wait(0, frame, frame + 7, End::signal, 1);
  EXPECT_EQ(threads.path(100, 110), "1:100-107 0:107-110");
  EXPECT_EQ(threads.path(100, 110, 120), "1:100-110");
}

TEST(CriticalPath, AThreadThatSignalsMoreOftenThanIsNeededIsNoStage) {
  Threads threads;
  for (const int frame : {100, 110}) threads.wait(0, frame, frame + 3, End::signal, 1, true);
  EXPECT_EQ(threads.path(100, 110, 120), "1:100-103 0:103-110");
}

TEST(CriticalPath, ASleepingWakerDoesNotHideTheWaitersWork) {
  Threads threads;
  threads.wait(1, 99, 109, End::timer), threads.wait(0, 104, 110, End::signal, 1);
  EXPECT_EQ(threads.path(100, 111), "0:100-104 1:104-110 0:110-111");
}

TEST(CriticalPath, WaitsThatTimeOutAndAreMadeAgainCountAsOne) {
  Threads threads;
  threads.wait(0, 101, 106, End::timer), threads.wait(0, 106, 111, End::timer),
      threads.wait(0, 111, 112, End::unlock, 2);
  EXPECT_EQ(threads.path(100, 113), "0:100-101 2:101-112 0:112-113");
}

TEST(CriticalPath, ANewThreadLeadsBackToItsCreator) {
  Threads threads;
  threads.wait(1, 102, 102, End::start, 0), threads.wait(0, 105, 110, End::signal, 1);
  EXPECT_EQ(threads.path(100, 111), "0:100-102 1:102-110 0:110-111");
}

TEST(CriticalPath, AnyRecordsGiveStepsThatCoverTheFrame) {
  std::minstd_rand random(1);  // NOLINT: it is meant to repeat.
  for (int round = 0; round < 2000; ++round) {
    Threads threads;
    for (int count = 0; count < 12; ++count) {
      const auto from = static_cast<int>(95 + random() % 20), length = static_cast<int>(random() % 8);
      threads.wait(random() % 4, from, from + length, static_cast<End>(random() % 6), random() % 4);
    }
    int reached = 100;
    for (const std::string& step : split(threads.path(100, 110, 118), ' ')) {
      ASSERT_EQ(step.substr(2, 3), std::to_string(reached));
      reached = std::stoi(step.substr(6));
    }
    ASSERT_EQ(reached, 110);
  }
}

/// In each frame of 10 ms, the presenting thread waits 8 for a second one.
Budget budget_where(const std::function<void(Scene&, Wait)>& add_other) {
  Scene scene;
  scene.capture.held.run.state_source = "perf";
  const ThreadId other = scene.capture.held.threads.add({.pid = 1, .tid = 2, .name = "other"});
  scene.repeat(30, [&](int) {
    const Nanoseconds start = scene.now;
    scene.os_call("sem_wait", 8ms);
    scene.capture.add(Wait{{start, 8ms, NameId{}, {}}, End::signal, no_name, other, scene.now, no_name, true});
    add_other(scene, {{start, 8ms, NameId{}, other}, End::signal, no_name, {}, scene.now});
    scene.work(1990us), scene.swap();
  });
  return scene.study().budget;
}

TEST(Budget, AThreadOfWhichNothingIsKnownGivesUnknownTime) {
  const Budget budget = budget_where([](Scene&, Wait) {});
  EXPECT_EQ(budget.of(Budget::Kind::code), 1990us);
  EXPECT_EQ(budget.of(Budget::Kind::unknown), 8010us);
}

TEST(Budget, ThreadsThatWaitForEachOtherGiveUnknownTime) {
  const Budget budget = budget_where([](Scene& scene, const Wait& wait) {
    scene.capture.add(wait);
    scene.capture.add(StateSpan{wait.span.thread, no_name, wait.span.start, 10ms, 2ms});
    scene.capture.batches[1].thread = wait.span.thread;
    scene.capture.batches[1].add(wait.span.name, wait.span.start, wait.span.duration);
  });
  EXPECT_NEAR(budget.of(Budget::Kind::code) / 1us, 2000, 15);
  EXPECT_NEAR(budget.of(Budget::Kind::unknown) / 1us, 8000, 15);
}

}  // namespace
}  // namespace frametap
