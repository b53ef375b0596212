#include "collect/sources/scheduler/thread_life.h"

#include <gtest/gtest.h>

#include <array>

namespace frametap {
namespace {

using namespace std::chrono_literals;
using State = ThreadLife::State;

constexpr NameId swap{1};

/// Running, runnable and blocked, in milliseconds.
using Split = std::array<std::int64_t, 3>;

std::vector<Split> finish(ThreadLife& life, Nanoseconds now, std::vector<StateSpan> spans = {}) {
  life.advance(now, true, spans);
  std::vector<Split> splits;
  splits.reserve(spans.size());
  for (const StateSpan& span : spans) splits.push_back({span.running / 1ms, span.runnable / 1ms, span.blocked() / 1ms});
  return splits;
}

TEST(ThreadLife, TimeOffTheCpuWithoutASleepIsRunnable) {
  ThreadLife life;
  life.add_mark({10ms, no_name, 10ms, true});
  life.add_mark({30ms, swap, 14ms, false});
  life.add_mark({40ms, no_name, 15ms, true});
  EXPECT_EQ(finish(life, 40ms), (std::vector<Split>{{10, 0, 0}, {4, 16, 0}, {1, 0, 9}}));
}

TEST(ThreadLife, WorkFromBeforeItWasFirstSeenGoesIntoNoFrame) {
  ThreadLife life;
  life.add_reading(10ms, {1ms, 0ms});
  life.add_mark({11ms, no_name, 6ms, true});
  life.add_mark({21ms, swap, 8ms, true});
  EXPECT_EQ(finish(life, 21ms).back(), (Split{2, 0, 7}));
}

TEST(ThreadLife, AWaitAfterAWakeUpGoesToTheStretchInWhichItEnded) {
  ThreadLife life;
  life.add_reading(10ms, {10ms, 0ms});
  life.add_mark({10ms, swap, 10ms, true});
  life.add_mark({60ms, no_name, 10ms, true});
  life.add_reading(61ms, {10ms, 30ms});
  // This one is preempted throughout, but only after the reading.
  life.add_mark({160ms, swap, 12ms, false});
  life.add_reading(160ms, {12ms, 128ms});
  EXPECT_EQ(finish(life, 160ms), (std::vector<Split>{{10, 0, 0}, {0, 29, 21}, {2, 98, 0}}));
}

TEST(ThreadLife, ALongWaitForACpuIsNotCutUpAndTakenForSleep) {
  ThreadLife life;
  std::vector<StateSpan> spans;
  for (Nanoseconds time = 10ms; time <= 500ms; time += 10ms) {
    life.add_reading(time, time < 500ms ? SchedulerStatistics{10ms, 0ms} : SchedulerStatistics{15ms, 485ms});
    life.advance(time, false, spans);
  }
  EXPECT_EQ(finish(life, 500ms, spans), (std::vector<Split>{{10, 0, 0}, {5, 485, 0}}));
}

TEST(ThreadLife, SwitchesGiveTheStatesAndTheStatisticsAddTheWakeUps) {
  ThreadLife life;
  life.add_switch(0ms, State::running);
  life.add_switch(3ms, State::preempted);
  life.add_switch(5ms, State::running);
  life.add_mark({6ms, swap, std::nullopt, false});
  life.add_switch(7ms, State::blocked);
  life.add_switch(19ms, State::running);
  life.add_mark({20ms, no_name, std::nullopt, false});
  life.add_reading(20ms, {6ms, 6ms});
  EXPECT_EQ(finish(life, 20ms), (std::vector<Split>{{3, 0, 0}, {0, 2, 0}, {1, 0, 0}, {2, 4, 8}}));
}

}  // namespace
}  // namespace frametap
