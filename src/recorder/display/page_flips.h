// Follows the page flips of an app that drives the display itself.
//
// The app's request tells which frame a flip is for, and the event that it reads from the device tells when it
// happened.
#pragma once

#include <cstdint>

namespace frametap::recorder {

/// A frame of a GBM surface is ready, and may be the next to be flipped to.
void offer_for_page_flip(std::uint64_t surface, std::int64_t frame);

/// What the event of a flip will say. `crtc` is 0 if only the event tells.
struct FlipEvent {
  std::uint64_t user_data;
  std::uint32_t crtc;
};

/// A flip has been asked for, to a frame that was offered or to this one.
void expect_flip_of_offered_frame(int descriptor, FlipEvent event);
void expect_flip(int descriptor, FlipEvent event, std::uint64_t surface, std::int64_t frame);

}  // namespace frametap::recorder
