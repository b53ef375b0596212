#include "import/loops.h"

#include <gtest/gtest.h>

#include <random>

#include "model/held_capture.h"

namespace frametap {
namespace {

using namespace std::chrono_literals;

/// One thread's calls, at exact times.
class OffScreen {
 public:
  OffScreen() {
    capture_.held.threads.add({.pid = 1, .tid = 1, .name = "main", .program = "sim"});
    capture_.batches.resize(1);
  }

  /// Each stretch of work is up to a fifth longer, by chance.
  void work(Nanoseconds time) { now += time + time * std::uniform_int_distribution(0, 200)(random) / 1000; }
  void draw() { call({"glDrawArrays", calls_of(Api::opengl), {.draw = true, .gpu_work = true}}, 50us); }
  void upload() { call({"glTexImage2D", calls_of(Api::opengl), {.gpu_work = true}}, 50us); }
  void clear() { call({"glClear", calls_of(Api::opengl), {.gpu_work = true}}, 5us); }
  void flush() { call({"glFlush", calls_of(Api::opengl), {.flush_point = true}}, 5us); }
  void read() { call({"glReadPixels", calls_of(Api::opengl), {.flush_point = true, .blocking = true}}, 500us); }
  void sleep(Nanoseconds time) { call({"usleep", category::os}, time); }
  void camera() { work(80us), clear(), draw(), read(); }

  void steps(int count, const std::function<void(int)>& step) {
    for (int number = 1; number <= count; ++number) step(number), ends.push_back(now);
  }

  std::vector<Loop> loops(std::int64_t every = 0) {
    capture_.held.progress.end = now;
    return find_render_loops(capture_, every);
  }

  void expect_steps(const std::string& marker, std::int64_t every) {
    const std::vector<Loop> found = loops();
    ASSERT_EQ(found.size(), 1U);
    EXPECT_EQ(found[0].marker, marker);
    EXPECT_EQ(found[0].every, every);
    EXPECT_TRUE(found[0].ends.ends() == ends);
  }

  Nanoseconds now{};
  std::vector<Nanoseconds> ends;
  std::mt19937 random{1};  // NOLINT(cert-*): the same in every run.

 private:
  void call(const Name& name, Nanoseconds time) {
    const auto [entry, is_new] = ids_.try_emplace(name.text);
    if (is_new) entry->second = capture_.held.names.add(name);
    capture_.batches[0].add(entry->second, std::exchange(now, now + time), time);
  }

  HeldCapture capture_;
  std::map<std::string, NameId> ids_;
};

TEST(Loops, CamerasThatFollowOneStepOfPhysicsAreOneStep) {
  for (int cameras = 1; cameras <= 8; ++cameras) {
    SCOPED_TRACE(cameras);
    OffScreen app;
    app.steps(30, [&](int) {
      app.work(100us);
      for (int camera = 0; camera < cameras; ++camera) app.camera();
    });
    app.expect_steps("glReadPixels", cameras);
  }
}

TEST(Loops, TwoCamerasWithDepthAreOneStepEvenIfDepthTakesLongerThanPhysics) {
  OffScreen app;
  app.steps(30, [&](int) {
    app.work(200us);
    for (int camera = 0; camera < 2; ++camera) app.camera(), app.work(2ms), app.read();
  });
  app.expect_steps("glReadPixels", 4);
}

TEST(Loops, PhysicsStandsOutAmongTheShortStretchesOfASlowRenderer) {
  OffScreen app;
  app.steps(30, [&](int) {
    app.work(300us);
    for (int camera = 0; camera < 2; ++camera) {
      for (int mesh = 0; mesh < 50; ++mesh) app.work(100us), app.draw();
      app.read();
    }
  });
  app.expect_steps("glReadPixels", 2);
}

TEST(Loops, StepsKeepTheirEdgesAfterAWarmUpAndBeyondTheSample) {
  OffScreen app;
  app.steps(1, [&](int) { app.camera(); });
  app.steps(9000, [&](int) { app.work(1ms), app.camera(), app.camera(), app.camera(); });
  app.expect_steps("glReadPixels", 3);
}

TEST(Loops, ARareStallIsNoStep) {
  OffScreen app;
  app.steps(400, [&](int step) { app.work(step % 10 == 0 ? 30ms : 1ms), app.camera(); });
  app.expect_steps("glReadPixels", 1);
}

TEST(Loops, PacedStepsStayApartThoughEveryThirdIsLong) {
  OffScreen app;
  app.steps(90, [&](int step) { app.sleep(5ms), app.work(step % 3 == 0 ? 4ms : 1ms), app.camera(); });
  app.expect_steps("glReadPixels", 1);
}

TEST(Loops, NoiseNeverJoinsSteps) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    OffScreen app;
    app.random.seed(seed);
    app.steps(10 + static_cast<int>(seed), [&](int) { app.work(1us * (app.random() % 1000)), app.camera(); });
    app.expect_steps("glReadPixels", 1);
  }
}

TEST(Loops, AWaitIsABetterMarkerThanAFlushAndThatThanAClear) {
  OffScreen reading, flushing, clearing;
  reading.steps(20, [&](int) { reading.draw(), reading.flush(), reading.camera(); });
  reading.expect_steps("glReadPixels", 1);
  flushing.steps(20, [&](int) { flushing.clear(), flushing.draw(), flushing.flush(); });
  flushing.expect_steps("glFlush", 1);
  clearing.steps(20, [&](int) { clearing.draw(), clearing.clear(); });
  clearing.expect_steps("glClear", 1);
}

TEST(Loops, ScenesMayDifferInPace) {
  OffScreen app;
  app.steps(100, [&](int step) { app.work(step <= 50 ? 20ms : 1ms), app.camera(); });
  app.expect_steps("glReadPixels", 1);
}

TEST(Loops, ACallThatIsAlsoMadeAtTheStartGainsNothingByThat) {
  OffScreen app;
  app.flush(), app.work(1s);
  app.steps(40, [&](int) { app.draw(), app.flush(), app.camera(); });
  app.expect_steps("glReadPixels", 1);
}

TEST(Loops, TheUsersCountComesFirst) {
  OffScreen app;
  app.steps(30, [&](int) { app.work(1ms), app.camera(), app.camera(); });
  EXPECT_EQ(app.loops(1).at(0).ends.size(), 60U);
  EXPECT_EQ(app.loops(6).at(0).ends.size(), 10U);
}

TEST(Loops, WhatIsNoLoopGetsNoFrames) {
  OffScreen few, loading, brief, serving;
  few.steps(5, [&](int) { few.camera(); });
  EXPECT_EQ(few.loops().size(), 0U);
  loading.steps(100, [&](int) { loading.upload(), loading.flush(); });
  EXPECT_EQ(loading.loops().size(), 0U);
  brief.steps(20, [&](int) { brief.camera(); });
  brief.work(10s);
  EXPECT_EQ(brief.loops().size(), 0U);
  serving.steps(200, [&](int) { serving.work(1ms * (1 << serving.random() % 10)), serving.camera(); });
  EXPECT_EQ(serving.loops().size(), 0U);
}

/// The steps that are found in 3 s of a Python loop of two lines, which is sampled each millisecond beside a viewer.
std::vector<Loop> sampled_loop(const std::function<bool(Nanoseconds)>& is_in_second_line) {
  HeldCapture capture;
  capture.held.run.sample_period = 1ms;
  capture.held.threads.add({.pid = 1, .tid = 1});
  const ThreadId viewer = capture.held.threads.add({.pid = 1, .tid = 2});
  Presents& presents = capture.held.streams[capture.held.streams.add({})].presents;
  for (Nanoseconds time = 7ms; time < 3s; time += 7ms) presents.push_back({viewer, time, time});
  capture.add(CodeModule{.kind = CodeModule::Kind::python});
  for (std::uint32_t at = 0; at < 2; ++at) {
    capture.add(CodeAddress{});
    capture.add(CodeName{AddressId{at}, false, "main", "/home/sim.py", 10 + at});
    capture.add(StackNode{no_stack, AddressId{at}});
  }
  for (Nanoseconds time = 500us; time < 3s; time += 1ms)
    capture.add(StackSample{{}, time, 1ms, StackId{is_in_second_line(time) ? 1U : 0U}});
  return find_loops_beside_viewers(capture);
}

TEST(Loops, LinesOfPythonShowStepsOnlyIfNoneCanBeMissed) {
  const std::vector<Loop> found = sampled_loop([](Nanoseconds time) { return time % 25ms < 21ms; });
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].marker, "sim.py:11");
  EXPECT_EQ(found[0].ends.size(), 120U);
  EXPECT_EQ(sampled_loop([](Nanoseconds time) { return time % 10'300us < 700us; }).size(), 0U);
  std::mt19937 random(1);  // NOLINT(cert-*): the same in every run.
  for (unsigned percent = 5; percent < 100; percent += 5)
    EXPECT_EQ(sampled_loop([&](Nanoseconds) { return random() % 100 < percent; }).size(), 0U) << percent;
}

}  // namespace
}  // namespace frametap
