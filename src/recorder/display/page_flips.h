// Follows the page flips of an app that drives the display itself, through GBM and DRM.
//
// The app's ioctl tells which frame a flip is for, and the event that it reads from the device tells when it happened.
#pragma once

#include <cstdint>

namespace frametap::recorder {

/// A frame of a GBM surface is ready, and may be the next to be flipped to.
void offer_for_page_flip(std::uint64_t surface, std::int64_t frame);

}  // namespace frametap::recorder
