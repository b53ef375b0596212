#include <gtest/gtest.h>

#include "scene.h"

namespace frametap {
namespace {

constexpr Nanoseconds refresh_at_60_hz = 16'666'667ns;

TEST(Verdict, AThreadThatWorksAllFrameLongIsTheLimit) {
  Scene scene;
  scene.repeat(50, [&](int) { scene.submit(2ms), scene.work(12ms), scene.swap(); });
  EXPECT_EQ(scene.study().verdict, Verdict::own_thread);
}

TEST(Verdict, AGpuThatIsNeverIdleIsTheLimit) {
  Scene scene;
  scene.repeat(50, [&](int) { scene.submit(20ms), scene.work(1ms), scene.swap(19ms); });
  EXPECT_EQ(scene.study().verdict, Verdict::gpu_saturated);
}

TEST(Verdict, TheLongerTurnIsTheLimitWhereBothTakeTurns) {
  Scene scene;
  scene.repeat(50, [&](int) { scene.work(4ms), scene.submit(10ms), scene.finish(10ms), scene.swap(); });
  EXPECT_EQ(scene.study().verdict, Verdict::gpu_in_turn);
}

TEST(Verdict, AnAppThatWaitsForEachRefreshIsPacedByTheDisplay) {
  Scene scene;
  scene.show_on_display(refresh_at_60_hz);
  scene.repeat(50, [&](int) { scene.submit(3ms), scene.work(1ms), scene.swap_at_refresh(); });
  EXPECT_EQ(scene.study().verdict, Verdict::vsync);
}

TEST(Verdict, AnAppThatIsTooSlowForEachRefreshIsNotPacedByTheDisplay) {
  Scene scene;
  scene.show_on_display(refresh_at_60_hz);
  scene.repeat(50, [&](int) { scene.submit(2ms), scene.work(25ms), scene.swap_at_refresh(); });
  EXPECT_EQ(scene.study().verdict, Verdict::own_thread);
}

TEST(Verdict, AnAppThatSleepsSetsItsOwnPace) {
  Scene scene;
  scene.repeat(50, [&](int) { scene.submit(1ms), scene.work(2ms), scene.os_call("usleep", 14ms), scene.swap(); });
  EXPECT_EQ(scene.study().verdict, Verdict::sleep);
}

TEST(Verdict, AWaitForOtherRanksIsSeenInAFileWithNoOsCalls) {
  Scene scene;
  scene.capture.held.run.traced = {"opengl"};
  scene.repeat(50, [&](int) { scene.work(2ms), scene.library_call("MPI_Barrier", 14ms), scene.swap(); });
  EXPECT_EQ(scene.study().verdict, Verdict::io);
}

TEST(Verdict, AnAppThatReadsForMostOfEachFrameIsBoundByInput) {
  Scene scene;
  scene.repeat(50, [&](int) { scene.submit(1ms), scene.work(2ms), scene.os_call("read", 14ms), scene.swap(); });
  EXPECT_EQ(scene.study().verdict, Verdict::io);
}

TEST(Verdict, AWaitInASwapIsNotExplainedWithoutGpuTimes) {
  Scene scene;
  scene.repeat(50, [&](int) { scene.work(1ms), scene.swap(22ms); });
  EXPECT_EQ(scene.study().verdict, Verdict::wait_not_explained);
}

TEST(Verdict, OneFrameGivesNone) {
  Scene scene;
  scene.swap();
  EXPECT_EQ(scene.study().verdict, Verdict::no_frames);
}

TEST(Pacing, ALimiterThatTheDisplayRoundsUpHasNoSlowFramesAndMissesNothing) {
  for (const int rate : {28, 30, 50}) {
    SCOPED_TRACE(rate);
    Scene scene;
    scene.show_on_display(refresh_at_60_hz);
    scene.repeat(120, [&](int frame) {
      scene.os_call("usleep", std::max<Nanoseconds>(1us, Nanoseconds(1s) * frame / rate + 300us - scene.now));
      scene.submit(100us), scene.work(200us), scene.swap_at_refresh();
    });
    EXPECT_EQ(scene.study().verdict, Verdict::sleep);
    EXPECT_EQ(scene.study().sample.slow.size(), 0);
    EXPECT_EQ(scene.study().missed_vsyncs, 0);
  }
}

TEST(Pacing, AFrameOfThreeRefreshesMissesTwo) {
  Scene scene;
  scene.show_on_display(refresh_at_60_hz);
  scene.repeat(60,
               [&](int frame) { scene.submit(1ms), scene.work(frame == 30 ? 40ms : 2ms), scene.swap_at_refresh(); });
  EXPECT_EQ(scene.study().missed_vsyncs, 2);
}

TEST(Budget, EachKindOfTimeGoesToItsOwnShare) {
  Scene scene;
  scene.repeat(20, [&](int) {
    scene.work(4ms), scene.gl_call("glTexImage2D", 2ms);
    scene.os_call("usleep", 4ms), scene.os_call("pthread_mutex_lock", 5ms), scene.library_call("MPI_Recv", 10ms);
    scene.os_call("poll", 6ms), scene.os_call("read", 7ms);
    scene.submit(8ms), scene.swap(9ms);
  });
  using enum Budget::Kind;
  const Budget& budget = scene.study().budget;
  EXPECT_EQ(budget.frame, 47ms);
  EXPECT_EQ(budget.of(code), 4ms);
  EXPECT_EQ(budget.of(driver), 2ms);
  EXPECT_EQ(budget.of(sleep), 4ms + 6ms);
  EXPECT_EQ(budget.of(io), 7ms + 10ms);
  EXPECT_EQ(budget.of(gpu), 8ms);
  EXPECT_EQ(budget.of(unknown), 5ms + 1ms);
}

/// Each frame has 4 ms of work on each of two queues, and the second starts after `delay`.
Nanoseconds gpu_time_of_two_queues(const char* second_gpu, Nanoseconds delay) {
  Scene scene;
  const QueueId first = scene.capture.held.queues.add({"Vulkan", "GPU 0"});
  const QueueId second = scene.capture.held.queues.add({"CUDA", second_gpu});
  scene.repeat(
      10, [&](int) { scene.submit(4ms, first), scene.submit(4ms, second, delay), scene.work(10ms), scene.swap(); });
  EXPECT_EQ(scene.study().typical.certain_gpu(), scene.analysis().frame_costs->gpu(StreamId{}, 5));
  return scene.study().typical.certain_gpu();
}

TEST(GpuTime, WorkOnOneGpuAddsUp) { EXPECT_EQ(gpu_time_of_two_queues("GPU 0", 4ms), 8ms); }
TEST(GpuTime, WorkThatOverlapsOnOneGpuCountsOnce) { EXPECT_EQ(gpu_time_of_two_queues("GPU 0", 1ms), 5ms); }
TEST(GpuTime, OfTwoGpusTheBusierCounts) { EXPECT_EQ(gpu_time_of_two_queues("GPU 1", 4ms), 4ms); }

}  // namespace
}  // namespace frametap
