#include "collect/sources/display/vblank_matcher.h"

#include <gtest/gtest.h>

namespace frametap {
namespace {

using namespace std::chrono_literals;

/// One every 10 ms, from 1 ms on.
VblankMatcher with_presents(int count) {
  VblankMatcher matcher;
  for (int frame = 0; frame < count; ++frame) matcher.add_present(1ms + frame * 10ms);
  return matcher;
}

TEST(VblankMatcher, CompletionsGoToFramesInOrderWhateverTheirSerials) {
  VblankMatcher matcher = with_presents(5);
  EXPECT_EQ(matcher.match_completion(700, 20ms, 0ms), 1);
  EXPECT_EQ(matcher.match_completion(700, 30ms, 0ms), 2);
}

TEST(VblankMatcher, AListenerThatCameLateGoesByTheSerialIfThatCanBeAFrame) {
  EXPECT_EQ(with_presents(9).match_completion(4, 50ms, 45ms), 4);
  EXPECT_EQ(with_presents(9).match_completion(700, 50ms, 45ms), 5);
}

TEST(VblankMatcher, AnUnpacedAppMayBeFarAheadOfItsCompletions) {
  VblankMatcher matcher = with_presents(50);
  for (std::uint32_t frame = 1; frame <= 50; ++frame) EXPECT_EQ(matcher.match_completion(frame, 500ms, 0ms), frame);
}

TEST(VblankMatcher, ACompletionWithNoPresentIsNoFrames) {
  VblankMatcher matcher = with_presents(1);
  EXPECT_EQ(matcher.match_completion(1, 10ms, 0ms), 1);
  EXPECT_EQ(matcher.match_completion(2, 20ms, 0ms), std::nullopt);
}

TEST(VblankMatcher, ACountedSwapWasShownAtTheFirstVblankAfterIt) {
  VblankMatcher matcher;
  matcher.add_present(2ms);
  EXPECT_TRUE(matcher.match_counters(2ms, 0ms, 100, 0, 1).empty());
  matcher.add_present(42ms);
  const auto matches = matcher.match_counters(42ms, 40ms, 104, 1, 1);
  ASSERT_EQ(matches.size(), 1U);
  EXPECT_EQ(std::pair(matches[0].frame, matches[0].time), std::pair(std::int64_t{1}, Nanoseconds(10ms)));
  EXPECT_EQ(matcher.period(), 10ms);
}

TEST(VblankMatcher, APresentThatReturnsAtAVblankWaitedForTheFrameThatWasShownThen) {
  VblankMatcher matcher;
  matcher.add_present(2ms);
  matcher.match_counters(2ms, 0ms, 100, 0, 1);
  matcher.add_present(4ms);
  EXPECT_EQ(matcher.match_counters(30100us, 30ms, 103, 1, 1).at(0).time, 30ms);
}

TEST(VblankMatcher, NoFrameIsShownBeforeItsPresentOrWithAnother) {
  VblankMatcher matcher;
  matcher.match_counters(0ms, 0ms, 100, 0, 1);
  for (const Nanoseconds start : {12ms, 14ms, 16ms}) matcher.add_present(start);
  const auto matches = matcher.match_counters(24ms, 20ms, 102, 3, 1);
  ASSERT_EQ(matches.size(), 1U);
  EXPECT_EQ(matches[0].time, 20ms);
}

}  // namespace
}  // namespace frametap
