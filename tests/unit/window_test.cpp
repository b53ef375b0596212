#include "collect/window.h"

#include <gtest/gtest.h>

namespace frametap {
namespace {

using namespace std::chrono_literals;

/// Frame N of the first surface ends at N * 10 ms. A second surface presents half as often.
Window after_twenty_frames(const WindowOptions& options) {
  Window window(options);
  for (int frame = 1; frame <= 20 && window.depends_on_events(); ++frame) {
    if (frame % 2 == 0) window.see_present({ProcessId{1}, 2}, frame * 10ms - 5ms, frame * 10ms - 4ms);
    window.see_present({ProcessId{1}, 1}, frame * 10ms - 1ms, frame * 10ms);
  }
  return window;
}

TEST(Window, CountsFramesForEachSurface) {
  const Window window = after_twenty_frames({.skip_frames = 3, .frame_count = 5});
  EXPECT_EQ(window.begin(), 30ms);
  EXPECT_EQ(window.end(), 80ms);
}

TEST(Window, OpensWhenBothDelayAndSkippedFramesAreOver) {
  EXPECT_EQ(after_twenty_frames({.delay = 55ms, .skip_frames = 3}).begin(), 55ms);
  EXPECT_EQ(after_twenty_frames({.delay = 15ms, .skip_frames = 3}).begin(), 30ms);
}

TEST(Window, ClosesAtTheEarlierLimit) {
  EXPECT_EQ(after_twenty_frames({.skip_frames = 2, .duration = 25ms, .frame_count = 10}).end(), 45ms);
  EXPECT_EQ(after_twenty_frames({.delay = 52ms, .duration = 1s, .frame_count = 2}).end(), 70ms);
}

TEST(Window, StaysShutIfTooFewFramesCome) { EXPECT_FALSE(after_twenty_frames({.skip_frames = 21}).contains(1h)); }

}  // namespace
}  // namespace frametap
