#include <gtest/gtest.h>

#include "reports/frames/frame_slow.h"
#include "scene.h"

namespace frametap {
namespace {

/// The function of the one slow frame, among frames of 6 ms of drawing. Empty if it has none.
std::string function_blamed_for(const std::function<void(Scene&)>& stall, std::string* detail = nullptr,
                                const std::string& usual = "main;draw") {
  Scene scene;
  scene.repeat(50, [&](int frame) {
    scene.work_in(usual, 6ms);
    if (frame == 25) stall(scene);
    scene.swap();
  });
  const std::optional<SlowFrame> slow = SlowFrames(scene.analysis()).next();
  if (detail != nullptr) *detail = slow->of_function;
  return slow->blame ? scene.analysis().stacks()[slow->blame->frame.function].name : "";
}

TEST(Blame, GoesToWhatGrewAndNotToWhatIsLongest) {
  EXPECT_EQ(function_blamed_for([](Scene& scene) { scene.work_in("main;update;plan", 5ms); }), "plan");
}

TEST(Blame, GoesToTheCallerOfWhatGrewInSeveralPlaces) {
  const auto load = [](Scene& scene) {
    scene.work_in("main;load;parse", 7ms), scene.work_in("main;load;upload", 6ms);
    scene.os_call_in("main;load;read_file", "read", 8ms);
  };
  std::string detail;
  EXPECT_EQ(function_blamed_for(load, &detail), "load");
  EXPECT_EQ(detail, "the time is spread over its calls of read_file, parse and upload");
}

TEST(Blame, TellsRustsLibraryFromAnAppsNamespaceOfTheSameName) {
  const auto blamed_in = [](const char* stack) {
    return function_blamed_for([&](Scene& scene) { scene.work_in(stack, 9ms); });
  };
  EXPECT_EQ(blamed_in("main;index;core::slice::sort::recurse"), "index");
  EXPECT_EQ(blamed_in("main;index;hashbrown::raw::RawTable::reserve_rehash"), "index");
  EXPECT_EQ(blamed_in("main;update;core::rebuild_navmesh"), "core::rebuild_navmesh");
}

TEST(Blame, IsNotLaidOnALineThatWaitsForTheGil) {
  const auto wait = [](Scene& scene) {
    scene.os_call_in("main;draw;/usr/bin/python3!PyEval_RestoreThread", "pthread_cond_timedwait", 50ms);
  };
  EXPECT_EQ(function_blamed_for(wait), "");
}

TEST(Blame, GoesToTheAppAndNamesTheLibrarysFunction) {
  std::string detail;
  const auto sort = [](Scene& scene) { scene.work_in("main;order;/lib/libc.so.6!qsort;/lib/libc.so.6!memcpy", 9ms); };
  EXPECT_EQ(function_blamed_for(sort, &detail), "order");
  EXPECT_EQ(detail, "the function calls qsort (libc.so.6)");
}

TEST(Blame, GoesIntoTheToolkitIfMainOnlyRunsItsLoop) {
  const auto lay_out = [](Scene& scene) { scene.work_in("main;/usr/lib/libui.so!run;/usr/lib/libui.so!lay_out", 9ms); };
  EXPECT_EQ(function_blamed_for(lay_out, nullptr, "main;/usr/lib/libui.so!run"), "lay_out");
}

TEST(Blame, NeedsThreeSamplesOrASlowCall) {
  EXPECT_EQ(function_blamed_for([](Scene& scene) { scene.work_in("main;plan", 2ms), scene.work(3ms); }), "main");
  EXPECT_EQ(function_blamed_for([](Scene& scene) { scene.work_in("main;plan", 3ms), scene.work(2ms); }), "plan");
  EXPECT_EQ(function_blamed_for([](Scene& scene) { scene.os_call_in("main;save", "fsync", 5ms); }), "save");
}

TEST(Blame, IsNotLaidOnAFewSamplesInALongStallThatHasNoOthers) {
  EXPECT_EQ(function_blamed_for([](Scene& scene) { scene.work_in("main;plan", 4ms), scene.work(50ms); }), "");
}

TEST(Blame, IsNotLaidOnAThreadThatWasPreempted) {
  EXPECT_EQ(function_blamed_for([](Scene& scene) { scene.work_in("main;plan", 4ms), scene.wait_for_cpu(9ms); }), "");
}

}  // namespace
}  // namespace frametap
