// Asks the kernel about the displays of an app that has no window system, through the app's own DRM descriptor.
#pragma once

#include <cstdint>

#include "recorder/loader/next_symbol.h"

namespace frametap::recorder {

[[gnu::visibility("hidden")]] extern constinit NextSymbol next_ioctl;

/// The descriptor on which the app last set a mode or asked about one, or -1.
int kms_device();
void use_kms_device(int descriptor);

/// In nanoseconds. 0 if the CRTC is off, or is none.
std::int64_t refresh_of_crtc(int descriptor, std::uint32_t crtc);
/// The same for whichever CRTC is on, if all that are agree.
std::int64_t refresh_of_any_crtc(int descriptor);
/// 0 if the plane is off, or is none.
std::uint32_t crtc_of_plane(int descriptor, std::uint32_t plane);

}  // namespace frametap::recorder
