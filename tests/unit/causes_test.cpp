#include <gtest/gtest.h>

#include "reports/frames/frame_slow.h"
#include "scene.h"

namespace frametap {
namespace {

/// Frame 20 of 40 also does `extra`.
SlowFrame slow_frame_with(const std::function<void(Scene&)>& extra) {
  Scene scene;
  scene.repeat(40, [&](int frame) {
    scene.range("physics", [&] { scene.work(5ms); });
    scene.gl_call("glDrawArrays", 1ms);
    if (frame == 20) extra(scene);
    scene.submit(1ms), scene.finish(1ms), scene.swap();
  });
  SlowFrames all(scene.analysis());
  const SlowFrame slowest = all.next().value_or(SlowFrame{});
  EXPECT_EQ(slowest.frame.index, 19);
  EXPECT_FALSE(all.next());
  return slowest;
}

TEST(Causes, ACallThatNormalFramesDoNotMake) {
  const SlowFrame slow = slow_frame_with([](Scene& scene) { scene.gl_call("glCompileShader", 30ms); });
  EXPECT_EQ(slow.cause, "glCompileShader");
  EXPECT_EQ(slow.cause_time, 30ms);
  EXPECT_EQ(slow.detail, "1 call in 30.0 ms, normally none");
}

TEST(Causes, TheCallThatGrewMostAndNotTheLongest) {
  const SlowFrame slow =
      slow_frame_with([](Scene& scene) { scene.gl_call("glDrawArrays", 4ms), scene.os_call("read", 4500us); });
  EXPECT_EQ(slow.cause, "read");
}

TEST(Causes, TheAppsOwnCode) {
  const SlowFrame slow = slow_frame_with([](Scene& scene) { scene.work(25ms); });
  EXPECT_EQ(slow.cause, "application code");
  EXPECT_EQ(slow.cause_time, 25ms);
  EXPECT_EQ(slow.detail, "30.0 ms, normally 5.0 ms; between glDrawArrays and glFinish");
}

TEST(Causes, TheInnermostRangeThatHoldsTheGrowth) {
  const auto load = [](Scene& scene) {
    scene.range("update", [&] { scene.work(1ms), scene.range("load", [&] { scene.work(25ms); }); });
  };
  EXPECT_EQ(slow_frame_with(load).cause, "load");
}

TEST(Causes, AWaitForACpu) {
  const SlowFrame slow = slow_frame_with([](Scene& scene) { scene.wait_for_cpu(20ms); });
  EXPECT_EQ(slow.cause, "preempted");
  EXPECT_EQ(slow.cause_time, 20ms);
}

TEST(Causes, AWaitForTheGpu) {
  const SlowFrame slow = slow_frame_with([](Scene& scene) { scene.submit(20ms), scene.finish(20ms); });
  EXPECT_EQ(slow.cause, "glFinish");
  EXPECT_NE(slow.detail.find("waited for the GPU, which was busy for 21.0 ms, normally 1.0 ms"), std::string::npos);
}

TEST(Causes, AStopOfTheProcess) {
  const auto stop = [](Scene& scene) {
    scene.capture.held.run.stops.push_back({1, scene.now, scene.now + 300ms});
    scene.gl_call("glDrawArrays", 300ms);
  };
  EXPECT_EQ(slow_frame_with(stop).cause, "stopped");
}

TEST(Causes, ABarrierOfMpi) {
  EXPECT_EQ(slow_frame_with([](Scene& scene) { scene.library_call("MPI_Barrier", 50ms); }).cause, "MPI_Barrier");
}

}  // namespace
}  // namespace frametap
